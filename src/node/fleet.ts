// The nodes that stand for node groups: making, taking back and removing them.
import { type ComponentContext, onStop } from '../client/component.ts';
import type { Timer } from '../clock/clock.ts';
import type { Awaitable } from '../kube/awaitable.ts';
import { ignoreNotFound, messageOf, UsageError } from '../kube/errors.ts';
import { equal, omit, own } from '../kube/json.ts';
import { isTerminal } from '../kube/pods.ts';
import { Lease, Node, Pod, type Taint } from '../kube/types.ts';
import {
  DEFAULT_ZONES,
  fleetKindOf,
  GROUP_LABEL,
  INDEX_ANNOTATION,
  KUBELET_PORT,
  type NodeGroup,
  type NodeTemplate,
  nodeOf,
  ZONE_LABEL,
} from './groups.ts';
import { byNodeName } from '../client/indexes.ts';
import { Kubelet, type KubeletOptions } from './kubelet/kubelet.ts';
import { LEASE_NAMESPACE } from './kubelet/lease.ts';
import type { Provider } from './provider.ts';

export interface FleetOptions extends KubeletOptions {
  /** Should give the same provider to groups that can share one. */
  providerFor(group: NodeGroup): Awaitable<Provider>;
  /** Where the kubelet API really listens. Without it, each node has a simulated address. */
  readonly endpoint?: { readonly address: string; readonly port: number };
}

/** Where a node says that its kubelet is. */
export interface KubeletEndpoint {
  readonly address: string;
  readonly port: number;
  /** Whether the address is real. */
  readonly joined: boolean;
}

export interface Member {
  readonly name: string;
  readonly group: string;
  readonly index: number;
  readonly zone: string;
  readonly address: string;
  /** When it was asked for. */
  readonly since: number;
  /** Set while it has no Node yet. */
  boot: Timer | undefined;
}

interface GroupState {
  group: NodeGroup;
  readonly provider: Provider;
  readonly members: Map<string, Member>;
  lastIndex: number;
}

export type MemberListener = (member: Member, change: 'added' | 'removed') => void;

export class Fleet {
  readonly kubelet: Kubelet;
  readonly #context: ComponentContext;
  readonly #options: FleetOptions;
  readonly #groups = new Map<string, GroupState>();
  readonly #members = new Map<string, Member>();
  readonly #listeners = new Set<MemberListener>();
  readonly #groupListeners = new Set<(group: NodeGroup) => Awaitable<void>>();
  readonly #addresses = new Set<string>();
  #lastAddress = 0;

  constructor(context: ComponentContext, options: FleetOptions) {
    this.#context = context;
    this.#options = options;
    this.kubelet = new Kubelet(context, {
      ...options,
      onNodeDeleted: (name) => {
        this.#forget(name);
        options.onNodeDeleted?.(name);
      },
    });
    const unsubscribe = context.informers.of(Node).onChange((node, previous) => {
      const address = (node ?? previous)?.status.addresses?.[0]?.address ?? '';
      if (node) this.#addresses.add(address);
      else this.#addresses.delete(address);
    });
    onStop(context, () => {
      unsubscribe();
      for (const { boot } of this.#members.values()) boot?.cancel();
    });
  }

  groups(): NodeGroup[] {
    return [...this.#groups.values()].map(({ group }) => group);
  }

  /** Oldest first, those that are booting included. */
  members(groupName: string): Member[] {
    return [...(this.#groups.get(groupName)?.members.values() ?? [])];
  }

  sizeOf(groupName: string): number {
    return this.#groups.get(groupName)?.members.size ?? 0;
  }

  member(nodeName: string): Member | undefined {
    return this.#members.get(nodeName);
  }

  /** Calls back for each member that is already there, then for every change, until the result is called. */
  onChange(listener: MemberListener): () => void {
    for (const member of this.#members.values()) listener(member, 'added');
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Calls back at the end of each `setGroup`, which waits for it, until the result is called. */
  onGroupSet(listener: (group: NodeGroup) => Awaitable<void>): () => void {
    this.#groupListeners.add(listener);
    return () => void this.#groupListeners.delete(listener);
  }

  /**
   * Adds or changes a group, takes back the Nodes that it had before a restart, and brings it to its size at once.
   * A group that scales by itself keeps the size it has, within its limits.
   */
  async setGroup(group: NodeGroup): Promise<void> {
    const known = this.#groups.get(group.name);
    const state = known ?? (await this.#adopt(group));
    const old = state.group;
    state.group = group;
    if (known) await Promise.all(this.members(group.name).map((member) => this.#relabel(member, old, group)));
    const { count, min = 0, max = Infinity } = group;
    const scales = group.min !== undefined || group.max !== undefined;
    const wanted = scales && state.members.size > 0 ? state.members.size : (count ?? min);
    await this.resize(group.name, Math.min(Math.max(wanted, min), max));
    for (const listener of this.#groupListeners) await listener(group);
  }

  async removeGroup(name: string): Promise<void> {
    if (!this.#groups.has(name)) return;
    await this.resize(name, 0);
    this.#groups.delete(name);
  }

  /** Takes no boot time. The newest nodes go first. */
  async resize(groupName: string, count: number): Promise<void> {
    const state = this.#stateOf(groupName);
    const added = Array.from({ length: count - state.members.size }, () => this.#enrol(state));
    await Promise.all(added.map((member) => this.#launch(member)));
    await this.removeNodes(
      this.members(groupName)
        .slice(count)
        .map(({ name }) => name),
    );
  }

  /** Asks for one more node, which registers after the group's boot time. By default, in the zone that has fewest. */
  grow(groupName: string, zone?: string): Member {
    const state = this.#stateOf(groupName);
    const { clock, logger } = this.#context;
    const member = this.#enrol(state, zone, true);
    member.boot = clock.after(state.group.bootTime ?? 0, () => {
      member.boot = undefined;
      this.#launch(member).catch((error: unknown) => logger.debug(`node ${member.name}: ${messageOf(error)}`));
    });
    this.#tell(member, 'added');
    return member;
  }

  /** Cordons the nodes, deletes their pods without asking any budget, and deletes them. */
  async removeNodes(names: readonly string[]): Promise<void> {
    const { client, informers } = this.#context;
    const cordon = { spec: { unschedulable: true } };
    const podsOn = (name: string): Pod[] => informers.of(Pod).lookup(byNodeName, name);
    const busy = names.filter((name) => !podsOn(name).every(isTerminal));
    await Promise.all(busy.map((name) => client.patch(Node, { name }, 'merge', cordon).catch(ignoreNotFound)));
    for (const name of names) {
      this.#forget(name);
      this.kubelet.remove(name);
      await client.delete(Node, { name }).catch(ignoreNotFound);
      await client.delete(Lease, { namespace: LEASE_NAMESPACE, name }).catch(ignoreNotFound);
      const pods = podsOn(name).map(({ metadata }) => client.delete(Pod, metadata, { gracePeriodSeconds: 0 }));
      await Promise.all(pods.map((deletion) => deletion.catch(ignoreNotFound)));
    }
  }

  /** The Node that a member is or will be; or, given a group and a zone, one like its next. */
  templateOf(group: NodeGroup, place: Pick<Member, 'index' | 'zone' | 'address'>): NodeTemplate {
    const { endpoint } = this.#options;
    return nodeOf(group, { ...place, kubeletPort: endpoint?.port ?? KUBELET_PORT, joined: endpoint !== undefined });
  }

  /** For a further node, in a group or not. */
  newEndpoint(): KubeletEndpoint {
    const { address = this.#newAddress(), port = KUBELET_PORT } = this.#options.endpoint ?? {};
    return { address, port, joined: this.#options.endpoint !== undefined };
  }

  /** Whether a Node belongs to someone else, although it may bear the name of one of our groups. */
  #isForeign(node: Node): boolean {
    return fleetKindOf(node) !== (this.#options.endpoint ? 'joined' : 'own');
  }

  /** Passes over the names that others' Nodes have. */
  #nextIndex({ group, lastIndex }: GroupState): number {
    for (let index = lastIndex + 1; ; index++) {
      const holder = this.#context.informers.of(Node).getByKey(`${group.name}-${index}`);
      if (holder === undefined || !this.#isForeign(holder)) return index;
    }
  }

  #stateOf(groupName: string): GroupState {
    const state = this.#groups.get(groupName);
    if (state === undefined) throw new UsageError(`there is no node group "${groupName}"`);
    return state;
  }

  async #adopt(group: NodeGroup): Promise<GroupState> {
    const nodes = this.#context.informers.of(Node);
    const provider = await this.#options.providerFor(group);
    await nodes.synced;
    const state = this.#groups.get(group.name) ?? { group, provider, members: new Map(), lastIndex: 0 };
    this.#groups.set(group.name, state);
    const found = nodes
      .list()
      .filter((node) => !this.#isForeign(node))
      .flatMap(({ metadata: { name, labels, annotations, creationTimestamp }, status }): Member[] => {
        const index = Number(own(annotations, INDEX_ANNOTATION));
        if (own(labels, GROUP_LABEL) !== group.name || !(index > 0) || this.#members.has(name)) return [];
        const address = this.#options.endpoint?.address ?? status.addresses?.[0]?.address ?? this.#newAddress();
        const zone = own(labels, ZONE_LABEL) ?? '';
        return [
          { name, group: group.name, index, zone, address, since: Date.parse(creationTimestamp), boot: undefined },
        ];
      });
    for (const member of found.sort((a, b) => a.index - b.index)) this.#keep(state, member);
    for (const member of found) this.#tell(member, 'added');
    await Promise.all(found.map((member) => this.#launch(member)));
    return state;
  }

  #enrol(state: GroupState, zone = emptiestZone(state), quietly = false): Member {
    const { address } = this.newEndpoint();
    const place = { index: this.#nextIndex(state), zone, address };
    const { name } = this.templateOf(state.group, place).metadata;
    const member = { ...place, name, group: state.group.name, since: this.#context.clock.now(), boot: undefined };
    this.#keep(state, member);
    if (!quietly) this.#tell(member, 'added');
    return member;
  }

  #keep(state: GroupState, member: Member): void {
    state.lastIndex = Math.max(state.lastIndex, member.index);
    state.members.set(member.name, member);
    this.#members.set(member.name, member);
  }

  async #launch(member: Member): Promise<void> {
    const { group, provider } = this.#stateOf(member.group);
    const template = this.templateOf(group, member);
    try {
      await this.kubelet.add({ ...template, metadata: { ...template.metadata, name: member.name } }, provider);
    } catch (error) {
      if (!this.#members.has(member.name)) return;
      this.#forget(member.name);
      this.kubelet.remove(member.name);
      throw error;
    }
  }

  #forget(name: string): void {
    const member = this.#members.get(name);
    if (member === undefined) return;
    member.boot?.cancel();
    this.#members.delete(name);
    this.#groups.get(member.group)?.members.delete(name);
    this.#tell(member, 'removed');
  }

  #tell(member: Member, change: 'added' | 'removed'): void {
    for (const listener of this.#listeners) listener(member, change);
  }

  /** Carries a change of the group over to a Node, and keeps what others have put on it. */
  async #relabel(member: Member, oldGroup: NodeGroup, group: NodeGroup): Promise<void> {
    const [old, next] = [this.templateOf(oldGroup, member), this.templateOf(group, member)];
    if (member.boot || equal(old, next)) return;
    this.kubelet.nodes.update(next);
    const ours = [...(old.spec?.taints ?? []), ...(next.spec?.taints ?? [])];
    const isForeign = ({ key, effect }: Taint): boolean =>
      !ours.some((each) => each.key === key && each.effect === effect);
    const change = ({ metadata, spec, ...rest }: Node): Node =>
      ({
        ...rest,
        metadata: {
          ...metadata,
          labels: {
            ...omit(metadata.labels ?? {}, ...Object.keys(old.metadata.labels ?? {})),
            ...next.metadata.labels,
          },
        },
        spec: { ...spec, taints: [...(spec.taints?.filter(isForeign) ?? []), ...(next.spec?.taints ?? [])] },
      }) as Node;
    await this.#context.client.modify(Node, member, change).catch(ignoreNotFound);
  }

  /** From 10.0.0.2 to 10.63.255.254, clear of the Services and the pods. */
  #newAddress(): string {
    for (;;) {
      const at = (this.#lastAddress = (this.#lastAddress + 1) % 2 ** 22);
      const address = `10.${at >> 16}.${(at >> 8) & 255}.${at & 255}`;
      if ((at & 255) > 1 && (at & 255) < 255 && !this.#addresses.has(address)) return address;
    }
  }
}

function emptiestZone({ group, members }: GroupState): string {
  const zones = group.zones?.length ? group.zones : DEFAULT_ZONES;
  const counts = new Map(zones.map((zone) => [zone, 0]));
  for (const { zone } of members.values()) if (counts.has(zone)) counts.set(zone, (counts.get(zone) ?? 0) + 1);
  return [...counts].reduce((fewest, each) => (each[1] < fewest[1] ? each : fewest))[0];
}
