// When each node was last heard from, by our own clock. A heartbeat costs a note, never a look at the node.
import { seconds } from '../../kube/time.ts';
import { Lease, Node } from '../../kube/types.ts';
import type { ReconcileContext } from '../controller.ts';
import { readyCondition } from './health.ts';
import { isInherited } from './inherited.ts';

const LEASE_NAMESPACE = 'kube-node-lease';
const GRACE_PERIOD = seconds(50);
const STARTUP_GRACE_PERIOD = seconds(60);

export class Heartbeats {
  readonly #context: ReconcileContext;
  /** A node that is known to be alive has no entry. */
  readonly #heard = new Map<string, number>();

  constructor(context: ReconcileContext) {
    this.#context = context;
    context.watch(Lease, (lease, previous) => {
      if (lease?.metadata.namespace !== LEASE_NAMESPACE) return;
      const { name } = lease.metadata;
      if (!context.informers.of(Node).getByKey(name)) return;
      if (lease.spec.renewTime !== previous?.spec.renewTime) this.#hear(name);
      if (!this.#isAlive(name)) context.enqueue({ name }, this.#heard.has(name) ? GRACE_PERIOD : 0);
    });
    context.watch(Node, (node, previous) => {
      if (node === undefined) return void this.#heard.delete(previous?.metadata.name ?? '');
      const [now, before] = [readyCondition(node), readyCondition(previous)];
      const spoke = now?.lastHeartbeatTime !== before?.lastHeartbeatTime || now?.status !== before?.status;
      if (spoke && now?.status !== 'Unknown') this.#hear(node.metadata.name);
    });
  }

  /** When the node counts as lost, unless it is heard from before. */
  deadlineOf(node: Node): number {
    const { name } = node.metadata;
    if (this.#isAlive(name) || !this.#heard.has(name)) this.#hear(name);
    return (this.#heard.get(name) ?? Infinity) + (readyCondition(node) ? GRACE_PERIOD : STARTUP_GRACE_PERIOD);
  }

  #isAlive(name: string): boolean {
    return this.#context.settings.isNodeAlive?.(name) ?? false;
  }

  #hear(name: string): void {
    if (this.#isAlive(name)) this.#heard.delete(name);
    else this.#heard.set(name, Math.min(this.#context.clock.now(), this.#heardByParent(name)));
  }

  /** Infinity, unless this is a fork that has had no news of the node. */
  #heardByParent(name: string): number {
    const context = this.#context;
    const node = context.informers.of(Node).getByKey(name);
    const lease = context.informers.of(Lease).get({ namespace: LEASE_NAMESPACE, name });
    if (!node || !isInherited(context, node) || (lease && !isInherited(context, lease))) return Infinity;
    const times = [node.metadata.creationTimestamp, readyCondition(node)?.lastHeartbeatTime, lease?.spec.renewTime];
    return Math.max(...times.map((time) => Date.parse(time ?? '') || 0));
  }
}
