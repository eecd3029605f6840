// Pods that wait for a node. Interchangeable pods wait as one group, so a change costs one try however many they are.
import { Heap, type HeapItem } from '../kube/heap.ts';
import { Line, type Spot } from './line.ts';
import type { Change, NodeFilter, Plugin } from './plugin.ts';
import type { Profile } from './profile.ts';
import type { NodeInfo, PodInfo } from './state/node-info.ts';

export interface Waiting extends PodInfo {
  readonly profile: Profile;
  /** Its place in line among pods of its priority. */
  readonly arrival: number;
  readonly nominated: NodeInfo | undefined;
}

/** What is known of a group that fitted nowhere. */
export interface Setback {
  readonly refusers: ReadonlySet<Plugin>;
  readonly screen: NodeFilter;
  readonly mayPreempt: boolean;
}

export interface Group extends HeapItem {
  readonly id: string;
  readonly members: Line<Waiting>;
  /** The members that have not been told yet why they wait. */
  readonly untold: Set<Waiting>;
  first: Waiting;
  /** Undefined if any node might do. */
  setback: Setback | undefined;
  /** The nodes that have changed for the better since the setback. */
  readonly leads: Set<NodeInfo>;
}

/** Beyond this, a search of the whole cluster is simpler than keeping a list. */
const MOST_LEADS = 100;

const inLine = ({ first: a }: Group, { first: b }: Group): number =>
  b.template.priority - a.template.priority || a.arrival - b.arrival;

function isPromising(node: NodeInfo, { setback, first }: Group, lowestPriority: number): boolean {
  const refusal = setback?.screen(node);
  if (refusal === undefined) return true;
  return refusal.preemptionMayHelp && setback?.mayPreempt === true && lowestPriority < first.template.priority;
}

export class SchedulingQueue {
  readonly #groups = new Map<string, Group>();
  readonly #byPod = new Map<string, { readonly spot: Spot<Waiting>; readonly group: Group }>();
  /** The groups that are worth a try, by their first member. */
  readonly #due = new Heap(inLine);
  readonly #setBack = new Set<Group>();
  readonly #byRefuser = new Map<Plugin, Set<Group>>();
  readonly #improved = new Set<NodeInfo>();
  /**
   * Improved nodes, and the stuck groups that have yet to be offered them, the next in line last. A group is asked only
   * when its turn comes, by which time the room has mostly been taken and a glance is enough.
   */
  #round: { readonly nodes: readonly NodeInfo[]; readonly groups: Group[] } = { nodes: [], groups: [] };

  get stuckGroups(): number {
    return this.#setBack.size;
  }

  get hasWork(): boolean {
    return this.#due.least !== undefined || this.#improved.size > 0;
  }

  get(key: string): Waiting | undefined {
    return this.#byPod.get(key)?.spot.item;
  }

  add(waiting: Waiting, groupId: string): Group {
    const group = this.#groups.get(groupId) ?? this.#found(groupId, waiting);
    this.#byPod.set(waiting.key, { spot: group.members.join(waiting), group });
    group.untold.add(waiting);
    if (waiting.arrival < group.first.arrival) group.first = waiting;
    this.#reopen(group);
    return group;
  }

  remove(key: string): Waiting | undefined {
    const entry = this.#byPod.get(key);
    if (entry === undefined) return undefined;
    const { spot, group } = entry;
    const waiting = spot.item;
    this.#byPod.delete(key);
    group.members.leave(spot);
    group.untold.delete(waiting);
    if (waiting !== group.first) return waiting;
    const next = group.members.first;
    if (next) {
      group.first = next;
      if (this.#due.has(group)) this.#due.put(group);
    } else {
      this.#due.delete(group);
      this.#groups.delete(group.id);
      this.#clearSetback(group);
    }
    return waiting;
  }

  /** The group to try next. It stays next until its first member is removed or it is parked. */
  next(lowestPriority: number): Group | undefined {
    if (this.#improved.size > 0) {
      while (this.#round.groups.length > 0) this.#offer(lowestPriority);
      this.#round = { nodes: [...this.#improved], groups: [...this.#setBack].sort((a, b) => inLine(b, a)) };
      this.#improved.clear();
    }
    for (;;) {
      const due = this.#due.least;
      const stuck = this.#round.groups.at(-1);
      if (!stuck || (due && inLine(due, stuck) < 0)) return due;
      this.#offer(lowestPriority);
    }
  }

  /** Sets a group aside until something changes. Without a setback, the one that it had still holds. */
  park(group: Group, setback?: Setback): void {
    this.#due.delete(group);
    group.leads.clear();
    if (setback === undefined) return;
    this.#clearSetback(group);
    group.setback = setback;
    this.#setBack.add(group);
    for (const plugin of setback.refusers) {
      if (plugin.mayHelp) this.#byRefuser.set(plugin, (this.#byRefuser.get(plugin) ?? new Set<Group>()).add(group));
    }
  }

  /** The members to tell why they wait: those that have never been told, and the first few. */
  takeAudience(group: Group, few: number): Set<Waiting> {
    const audience = new Set([...group.members.firstFew(few), ...group.untold]);
    group.untold.clear();
    return audience;
  }

  /** The node is new, has changed, or has lost a pod. */
  improve(node: NodeInfo): void {
    if (this.#setBack.size > 0) this.#improved.add(node);
  }

  /** Offers a change to the plugins that have refused pods. */
  consider(change: Change): void {
    if (this.#setBack.size === 0) return;
    for (const [plugin, groups] of this.#byRefuser) {
      if (change.type === 'object' && !plugin.reads?.some((kind) => kind === change.kind)) continue;
      for (const group of groups) if (plugin.mayHelp?.(change, group.first)) this.#reopen(group);
    }
  }

  reopenAll(): void {
    for (const group of this.#setBack) this.#reopen(group);
  }

  #found(id: string, first: Waiting): Group {
    const group: Group = {
      id,
      members: new Line(),
      untold: new Set(),
      first,
      setback: undefined,
      leads: new Set(),
      heapIndex: -1,
    };
    this.#groups.set(id, group);
    return group;
  }

  /** Offers the round's nodes to the next stuck group in line. */
  #offer(lowestPriority: number): void {
    const group = this.#round.groups.pop();
    if (group?.setback === undefined) return;
    const { leads } = group;
    for (const node of this.#round.nodes) if (isPromising(node, group, lowestPriority)) leads.add(node);
    if (leads.size > MOST_LEADS) this.#reopen(group);
    else if (leads.size > 0) this.#due.put(group);
  }

  #reopen(group: Group): void {
    this.#clearSetback(group);
    this.#due.put(group);
  }

  #clearSetback(group: Group): void {
    // `clear` allocates a new table, even for an empty set.
    if (group.leads.size > 0) group.leads.clear();
    if (group.setback === undefined) return;
    for (const plugin of group.setback.refusers) this.#byRefuser.get(plugin)?.delete(group);
    this.#setBack.delete(group);
    group.setback = undefined;
  }
}
