// Taints the nodes that are to go, drains them and deletes them.
import { byNodeName } from '../client/indexes.ts';
import { ignoreNotFound, isNotFound, messageOf } from '../kube/errors.ts';
import { keyOf } from '../kube/kind.ts';
import { isTerminal } from '../kube/pods.ts';
import { minutes, seconds } from '../kube/time.ts';
import { Node, Pod, type Taint } from '../kube/types.ts';
import { annotationOf, CANDIDATE_TAINT, DOOMED_TAINT, hasTaint, isDaemonPod, isMirrorPod } from './marks.ts';
import type { Scope } from './scope.ts';

/** Lets the scheduler see the taint. */
const TAINT_DELAY = seconds(5);
const EVICTION_RETRY = seconds(10);
const EVICTION_LIMIT = minutes(2);
const TERMINATION_HEADROOM = seconds(30);

export interface Removal {
  readonly name: string;
  /** Those that need another place. Without any, the node counts as empty. */
  readonly pods: readonly Pod[];
}

export class Remover {
  readonly #scope: Scope;
  readonly #leaving = new Map<string, Removal>();
  #marked = new Set<string>();
  #pausedUntil = -Infinity;

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  get leaving(): ReadonlyMap<string, Removal> {
    return this.#leaving;
  }

  /** No further removal begins before this time. */
  get pausedUntil(): number {
    return this.#pausedUntil;
  }

  /** Takes back the taints of an earlier process that was stopped halfway. */
  async cleanUp(): Promise<void> {
    const { context, fleet } = this.#scope;
    for (const node of context.informers.of(Node).list()) {
      const { name } = node.metadata;
      if (fleet.member(name) === undefined) continue;
      if (hasTaint(node, CANDIDATE_TAINT)) this.#marked.add(name);
      if (hasTaint(node, DOOMED_TAINT)) await this.#setTaint(name, DOOMED_TAINT, false);
    }
  }

  /** Steers new pods away from these nodes, and no others. */
  async mark(names: readonly string[]): Promise<void> {
    const wanted = new Set(names);
    for (const name of this.#marked) if (this.#leaving.has(name)) wanted.add(name);
    for (const name of this.#marked) if (!wanted.has(name)) await this.#setTaint(name, CANDIDATE_TAINT, false);
    for (const name of wanted) if (!this.#marked.has(name)) await this.#setTaint(name, CANDIDATE_TAINT, true);
    this.#marked = wanted;
  }

  /** The rest goes on in the background. */
  begin(removal: Removal): void {
    const { context, settings } = this.#scope;
    const { clock, logger } = context;
    this.#leaving.set(removal.name, removal);
    this.#pause(settings.scaleDownDelayAfterDelete);
    void this.#remove(removal)
      .catch((error: unknown) => clock.track(this.#giveUp(removal.name, error)))
      .catch((error: unknown) => logger.debug(`node ${removal.name} stays tainted: ${messageOf(error)}`))
      .finally(() => {
        this.#leaving.delete(removal.name);
        this.#scope.wake();
      });
  }

  #pause(time: number): void {
    this.#pausedUntil = Math.max(this.#pausedUntil, this.#scope.context.clock.now() + time);
  }

  async #remove({ name, pods }: Removal): Promise<void> {
    const { context, fleet, events } = this.#scope;
    const { clock, signal } = context;
    const node = await clock.track(this.#setTaint(name, DOOMED_TAINT, true));
    if (node === undefined) return;
    events.normal(node, 'ScaleDown', 'marked the node as toBeDeleted/unschedulable');
    if (pods.length === 0)
      this.#scope.announce('Normal', 'ScaleDownEmpty', `Scale-down: removing empty node "${name}"`);
    else {
      const keys = pods.map(({ metadata }) => keyOf(metadata)).join(',');
      this.#scope.announce('Normal', 'ScaleDown', `Scale-down: removing node ${name}, pods to reschedule: ${keys}`);
    }
    await clock.sleep(TAINT_DELAY, signal);
    if (!signal.aborted) await this.#drain(name, pods.length > 0);
    if (!signal.aborted) await clock.track(fleet.removeNodes([name]));
  }

  async #drain(name: string, isOccupied: boolean): Promise<void> {
    const { informers } = this.#scope.context;
    const present = informers
      .of(Pod)
      .lookup(byNodeName, name)
      .filter((pod) => !isTerminal(pod) && !isMirrorPod(pod));
    const tenants = present.filter((pod) => !isDaemonPod(pod));
    const daemons = present.filter(
      (pod) => isDaemonPod(pod) && (annotationOf(pod, 'enable-ds-eviction') ?? String(isOccupied)) === 'true',
    );
    for (const pod of daemons) this.#evict(pod).catch(() => {});
    const outcomes = await Promise.allSettled(tenants.map((pod) => this.#evictPatiently(pod)));
    const failure = outcomes.find((outcome) => outcome.status === 'rejected');
    if (failure) throw failure.reason;
    await this.#awaitEnd(tenants);
  }

  #evict({ metadata: { name, namespace, uid }, spec }: Pod): Promise<unknown> {
    const { context, settings } = this.#scope;
    const longest = Math.floor(settings.maxGracefulTermination / 1000);
    const gracePeriodSeconds = Math.min(spec.terminationGracePeriodSeconds ?? 30, longest);
    const deleteOptions = { gracePeriodSeconds, preconditions: { uid } };
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name, namespace }, deleteOptions };
    return context.clock.track(context.client.subresource('create', Pod, { name, namespace }, 'eviction', eviction));
  }

  async #evictPatiently(pod: Pod): Promise<void> {
    const { context, events } = this.#scope;
    const { clock, signal } = context;
    const deadline = clock.now() + EVICTION_LIMIT;
    events.normal(pod, 'ScaleDown', 'deleting pod for node scale down');
    while (!signal.aborted && this.#isThere(pod)) {
      try {
        await this.#evict(pod);
        return;
      } catch (error) {
        if (isNotFound(error)) return;
        if (clock.now() >= deadline) {
          events.warning(pod, 'ScaleDownFailed', 'failed to delete pod for ScaleDown');
          throw error;
        }
      }
      await clock.sleep(EVICTION_RETRY, signal);
    }
  }

  #isThere({ metadata }: Pod): boolean {
    const pod = this.#scope.context.informers.of(Pod).get(metadata);
    return pod?.metadata.uid === metadata.uid && !isTerminal(pod);
  }

  async #awaitEnd(pods: readonly Pod[]): Promise<void> {
    const { context, settings } = this.#scope;
    const { clock, informers } = context;
    const patience = settings.maxGracefulTermination + TERMINATION_HEADROOM;
    const deadline = clock.now() + patience;
    const haveEnded = (): boolean => !pods.some((pod) => this.#isThere(pod));
    const waiting = new AbortController();
    const ending = informers.of(Pod).until(() => haveEnded() || clock.now() >= deadline);
    await Promise.race([ending, clock.sleep(patience, waiting.signal)]);
    waiting.abort();
    if (!haveEnded()) throw new Error('pods remaining after timeout');
  }

  async #giveUp(name: string, error: unknown): Promise<void> {
    this.#pause(this.#scope.settings.scaleDownDelayAfterFailure);
    const node = await this.#setTaint(name, DOOMED_TAINT, false);
    const message = `failed to drain the node, aborting ScaleDown: ${messageOf(error)}`;
    if (node) this.#scope.events.warning(node, 'ScaleDownFailed', message);
  }

  /** The hard taint comes and goes with a cordon. Gives the node, if it still exists. */
  #setTaint(name: string, taint: Taint, isWanted: boolean): Promise<Node | undefined> {
    const { client, clock } = this.#scope.context;
    const change = (node: Node): Node => {
      if (hasTaint(node, taint) === isWanted) return node;
      const others = node.spec.taints?.filter(({ key }) => key !== taint.key) ?? [];
      const taints = isWanted ? [...others, { ...taint, value: String(Math.floor(clock.now() / 1000)) }] : others;
      const unschedulable = taint === DOOMED_TAINT ? isWanted : node.spec.unschedulable;
      return { ...node, spec: { ...node.spec, taints, unschedulable } };
    };
    return client.modify(Node, { name }, change).catch(ignoreNotFound);
  }
}
