// The nodes that are on their way, and the groups whose nodes have failed to come.
import { onStop } from '../client/component.ts';
import { formatDuration, minutes } from '../kube/time.ts';
import { Node } from '../kube/types.ts';
import type { Member } from '../node/fleet.ts';
import { hasTaint, isReady } from './marks.ts';
import type { Scope } from './scope.ts';

const FIRST_BACKOFF = minutes(5);
const LONGEST_BACKOFF = minutes(30);
const NOT_READY_TAINT = { key: 'node.kubernetes.io/not-ready' };

const hasArrived = (node: Node | undefined): boolean =>
  node !== undefined && isReady(node) && !hasTaint(node, NOT_READY_TAINT);

export class Arrivals {
  readonly #scope: Scope;
  readonly #coming = new Map<string, Member>();
  readonly #backoffs = new Map<string, { readonly length: number; readonly until: number }>();

  constructor(scope: Scope) {
    const { context, fleet } = scope;
    const nodes = context.informers.of(Node);
    this.#scope = scope;
    const onMember = (member: Member, change: 'added' | 'removed'): void => {
      if (change === 'added') {
        if (!hasArrived(nodes.getByKey(member.name))) this.#coming.set(member.name, member);
      } else if (this.#coming.delete(member.name) && !member.boot && !nodes.getByKey(member.name)) {
        this.#backOff(member.group);
        scope.announce('Warning', 'FailedToScaleUpGroup', `Scale-up failed for group ${member.group}`);
      }
      scope.wake();
    };
    onStop(context, fleet.onChange(onMember));
    const onNode = (node: Node | undefined, _: unknown, name: string): void => {
      const member = this.#coming.get(name);
      if (member === undefined || !hasArrived(node)) return;
      this.#coming.delete(name);
      this.#backoffs.delete(member.group);
    };
    onStop(context, nodes.onChange(onNode));
  }

  get coming(): ReadonlyMap<string, Member> {
    return this.#coming;
  }

  isBackedOff(groupName: string): boolean {
    return !this.#scope.hasCome(this.#backoffs.get(groupName)?.until ?? -Infinity);
  }

  /** Gives up the nodes that are overdue. One that has registered is from now on just an unready node. */
  async expire(): Promise<void> {
    const { context, fleet, settings } = this.#scope;
    const patience = settings.maxNodeProvisionTime;
    const overdue = [...this.#coming.values()].filter(({ since }) => this.#scope.hasCome(since + patience));
    if (overdue.length === 0) return;
    for (const { name } of overdue) this.#coming.delete(name);
    for (const group of new Set(overdue.map((member) => member.group))) {
      this.#backOff(group);
      const message = `Nodes added to group ${group} failed to register within ${formatDuration(patience)}`;
      this.#scope.announce('Warning', 'ScaleUpTimedOut', message);
    }
    const names = overdue.map(({ name }) => name).filter((name) => !context.informers.of(Node).getByKey(name));
    for (const name of names) this.#scope.announce('Normal', 'DeleteUnregistered', `Removed unregistered node ${name}`);
    if (names.length > 0) await fleet.removeNodes(names);
  }

  #backOff(groupName: string): void {
    const now = this.#scope.context.clock.now();
    const earlier = this.#backoffs.get(groupName);
    if (earlier && earlier.until > now) return;
    const length = earlier ? Math.min(earlier.length * 2, LONGEST_BACKOFF) : FIRST_BACKOFF;
    this.#backoffs.set(groupName, { length, until: now + length });
  }
}
