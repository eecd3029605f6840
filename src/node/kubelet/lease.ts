import type { ComponentContext } from '../../client/component.ts';
import type { Timer } from '../../clock/clock.ts';
import { VirtualClock } from '../../clock/virtual.ts';
import { isAlreadyExists, isConflict, isNotFound, messageOf } from '../../kube/errors.ts';
import { microTimestamp, seconds } from '../../kube/time.ts';
import { Lease, type Node } from '../../kube/types.ts';

export const LEASE_NAMESPACE = 'kube-node-lease';
const DURATION_SECONDS = 40;
const LEASE_INTERVAL: number = seconds(DURATION_SECONDS / 4);
const FIRST_RETRY = 200;

/** Keeps one node's lease, on a timer of its own: nothing that happens to status writes can hold it up. */
export class LeaseController {
  readonly #context: ComponentContext;
  readonly #node: Pick<Node['metadata'], 'name' | 'uid'>;
  readonly #interval: number;
  #lease: Lease | undefined;
  #timer: Timer | undefined;
  #failures = 0;
  #running = false;

  constructor(context: ComponentContext, { metadata: { name, uid } }: Node, interval = LEASE_INTERVAL) {
    this.#context = context;
    this.#node = { name, uid };
    this.#interval = interval;
  }

  /** Resolves after the first attempt. On the virtual clock the lease is then renewed once in each `advance`. */
  async start(): Promise<void> {
    const { clock } = this.#context;
    if (this.#running) return;
    this.#running = true;
    if (clock instanceof VirtualClock) this.#timer = clock.afterAdvance(() => void this.renew());
    await this.#renewAndPlan();
  }

  stop(): void {
    this.#running = false;
    this.#timer?.cancel();
  }

  /** Never rejects. */
  async renew(): Promise<void> {
    const { clock, logger, signal } = this.#context;
    try {
      this.#lease = await clock.track(this.#write());
      this.#failures = 0;
    } catch (error) {
      this.#lease = undefined;
      if (this.#failures++ === 0 && !signal.aborted) {
        logger.warn(`cannot renew the lease of node ${this.#node.name}: ${messageOf(error)}`);
      }
    }
  }

  async #renewAndPlan(): Promise<void> {
    const { clock, signal } = this.#context;
    const began = clock.now();
    await this.renew();
    if (!this.#running || signal.aborted || clock.virtual) return;
    const delay = this.#failures > 0 ? Math.min(FIRST_RETRY * 2 ** this.#failures, this.#interval) : this.#interval;
    this.#timer?.cancel();
    this.#timer = clock.at(began + delay, () => void this.#renewAndPlan());
  }

  async #write(): Promise<Lease> {
    const { client, clock } = this.#context;
    const { name, uid } = this.#node;
    const ref = { namespace: LEASE_NAMESPACE, name };
    const spec = {
      holderIdentity: name,
      leaseDurationSeconds: DURATION_SECONDS,
      renewTime: microTimestamp(clock.now()),
    };
    const ownerReferences = [{ apiVersion: 'v1', kind: 'Node', name, uid }];
    try {
      return await (this.#lease
        ? client.update(Lease, { ...this.#lease, spec })
        : client.create(Lease, { metadata: { ...ref, ownerReferences }, spec }));
    } catch (error) {
      if (!isConflict(error) && !isAlreadyExists(error) && !isNotFound(error)) throw error;
      return client.modify(Lease, ref, (lease) => ({
        ...lease,
        metadata: { ...lease.metadata, ownerReferences },
        spec,
      }));
    }
  }
}
