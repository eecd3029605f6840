// Registers any number of nodes, and keeps their status and leases.
import { type ComponentContext, onStop } from '../../client/component.ts';
import type { Informer } from '../../client/informer.ts';
import { type Outcome, revisitIn, settled, WorkQueue } from '../../client/work-queue.ts';
import type { Timer } from '../../clock/clock.ts';
import { findCondition } from '../../kube/conditions.ts';
import { isAlreadyExists, isConflict, messageOf, StatusError } from '../../kube/errors.ts';
import { equal } from '../../kube/json.ts';
import { minutes, seconds } from '../../kube/time.ts';
import { Node } from '../../kube/types.ts';
import type { NodeTemplate } from '../groups.ts';
import type { NodeHealth, ProviderBase } from '../provider.ts';
import { isDown } from './host.ts';
import { LeaseController } from './lease.ts';
import { marked } from './node-marks.ts';
import { nodeStatus } from './node-status.ts';

export interface NodeControllerOptions {
  readonly leaseInterval?: number;
  /** Asked at every change. The status of a Node that it refuses is left to someone else; its lease is kept. */
  nodeFilter?(node: Node): boolean;
  /** Told of a Node that someone has deleted. Like a real kubelet, we do not register it again. */
  onNodeDeleted?(name: string): void;
}

interface Registration {
  template: NodeTemplate;
  readonly provider: ProviderBase;
  health: NodeHealth;
  /** Until the first ping has ended, nothing is known that could be reported. */
  awaitsPing?: boolean;
  lease?: LeaseController;
  pingTimer?: Timer;
  down: boolean;
  /** The Node's status, if that has been found to be what the template and the health call for. */
  agreed?: Node['status'];
  /** Set until the node is in service. */
  pending?: { resolve(node: Node): void; reject(error: unknown): void };
}

const HEALTHY: NodeHealth = { ready: true };
const PING_INTERVAL = seconds(10);
const REPORT_INTERVAL = minutes(5);

/** A refusal that asking again will not change. */
const isFinal = (error: unknown): boolean => error instanceof StatusError && [400, 401, 403, 422].includes(error.code);

export class NodeController {
  readonly #context: ComponentContext;
  readonly #options: NodeControllerOptions;
  readonly #nodes: Informer<Node>;
  readonly #queue: WorkQueue;
  readonly #registrations = new Map<string, Registration>();

  constructor(context: ComponentContext, options: NodeControllerOptions = {}) {
    const { informers, clock, logger } = context;
    this.#context = context;
    this.#options = options;
    this.#nodes = informers.of(Node);
    this.#queue = new WorkQueue({
      name: 'node-status',
      clock,
      logger,
      workers: 16,
      process: (name) => this.#sync(name),
    });
    const unsubscribe = this.#nodes.onChange((node, _, name) => {
      if (!this.#registrations.has(name)) return;
      if (node) return this.#queue.add(name);
      this.remove(name);
      options.onNodeDeleted?.(name);
    });
    onStop(context, () => {
      unsubscribe();
      this.#queue.stop();
      for (const name of this.#registrations.keys()) this.remove(name);
    });
  }

  async start(): Promise<void> {
    await this.#nodes.synced;
    this.#queue.start();
  }

  /** Resolves once the Node is there with its status and lease. One that exists keeps its labels and taints. */
  add(template: NodeTemplate, provider: ProviderBase): Promise<Node> {
    const { name } = template.metadata;
    this.remove(name);
    return new Promise((resolve, reject) => {
      const awaitsPing = provider.ping !== undefined;
      const registration = {
        template,
        provider,
        health: HEALTHY,
        awaitsPing,
        down: false,
        pending: { resolve, reject },
      };
      this.#registrations.set(name, registration);
      if (awaitsPing) void this.#ping(name, registration);
      else this.#queue.add(name);
    });
  }

  /** Reports the template's status from now on. */
  update(template: NodeTemplate): void {
    const registration = this.#registrations.get(template.metadata.name);
    if (registration) {
      registration.template = template;
      registration.agreed = undefined;
    }
    this.revisit(template.metadata.name);
  }

  revisit(name: string): void {
    this.#queue.add(name);
  }

  /** Leaves the Node as it is. */
  remove(name: string): void {
    const registration = this.#registrations.get(name);
    registration?.lease?.stop();
    registration?.pingTimer?.cancel();
    registration?.pending?.reject(new Error(`node ${name} was stopped before it had registered`));
    this.#registrations.delete(name);
    this.#queue.forget(name);
  }

  isAlive(name: string): boolean {
    const node = this.#nodes.getByKey(name);
    return this.#registrations.has(name) && node !== undefined && !isDown(node);
  }

  async #ping(name: string, registration: Registration): Promise<void> {
    const { clock } = this.#context;
    const ask = async (): Promise<NodeHealth> => (await registration.provider.ping?.()) ?? HEALTHY;
    registration.health = await clock
      .track(ask())
      .catch((error: unknown) => ({ ready: false, message: messageOf(error) }));
    registration.awaitsPing = false;
    registration.agreed = undefined;
    if (this.#registrations.get(name) !== registration) return;
    this.#queue.add(name);
    registration.pingTimer = clock.after(PING_INTERVAL, () => void this.#ping(name, registration));
  }

  async #sync(name: string): Promise<Outcome> {
    const registration = this.#registrations.get(name);
    if (registration === undefined || registration.awaitsPing) return settled;
    try {
      const node = this.#nodes.getByKey(name) ?? (await this.#register(registration));
      if (this.#registrations.get(name) !== registration) return settled;
      await this.#keepLease(node, registration);
      const outcome =
        registration.down || this.#options.nodeFilter?.(node) === false
          ? settled
          : await this.#report(node, registration);
      registration.pending?.resolve(this.#nodes.getByKey(name) ?? node);
      registration.pending = undefined;
      return outcome;
    } catch (error) {
      // The change that we missed brings another look.
      if (isConflict(error) || isAlreadyExists(error)) return revisitIn(seconds(1));
      if (registration.pending === undefined || !isFinal(error)) throw error;
      registration.pending.reject(error);
      this.remove(name);
      return settled;
    }
  }

  #register(registration: Registration): Promise<Node> {
    const status = this.#statusOf(undefined, registration);
    return this.#context.client.create(Node, { ...registration.template, status });
  }

  async #keepLease(node: Node, registration: Registration): Promise<void> {
    const wasRunning = registration.lease !== undefined && !registration.down;
    const lease = (registration.lease ??= new LeaseController(this.#context, node, this.#options.leaseInterval));
    registration.down = isDown(node);
    if (!registration.down) return lease.start();
    lease.stop();
    // On the virtual clock the lease may be old, and the wait for the node must count from now.
    if (wasRunning) await lease.renew();
  }

  async #report(found: Node, registration: Registration): Promise<Outcome> {
    const { client, clock } = this.#context;
    // Only heartbeats could differ, and the virtual clock has none.
    const stands = clock.virtual && registration.agreed === found.status;
    const status = stands ? found.status : this.#statusOf(found, registration);
    const isStored = equal(status, found.status);
    if (isStored) registration.agreed = found.status;
    const node = isStored ? found : await client.updateStatus(Node, { ...found, status });
    const wanted = marked(node, registration.health);
    if (wanted !== node) await client.update(Node, wanted);
    return clock.virtual ? settled : revisitIn(REPORT_INTERVAL);
  }

  #statusOf(node: Node | undefined, { template, provider, health }: Registration): NodeTemplate['status'] {
    const { clock } = this.#context;
    const lastReport = findCondition(node?.status.conditions, 'Ready')?.lastHeartbeatTime ?? '';
    const heartbeat = !clock.virtual && clock.now() - Date.parse(lastReport) >= REPORT_INTERVAL;
    const now = clock.timestamp();
    const runtime = provider.runtime ?? 'kubetwin://provider';
    return nodeStatus(node?.status, { declared: template.status ?? {}, health, runtime, now, heartbeat });
  }
}
