// What the parts of the autoscaler share, and when its next scan is.
import { type ComponentContext, onStop } from '../client/component.ts';
import { EventRecorder } from '../client/events.ts';
import { WorkQueue } from '../client/work-queue.ts';
import type { KubeObject } from '../kube/types.ts';
import type { Fleet } from '../node/fleet.ts';
import type { Settings } from './settings.ts';

/** Events about the whole cluster name this ConfigMap, where people look for them. */
const STATUS = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { namespace: 'kube-system', name: 'cluster-autoscaler-status' },
} as KubeObject;
const SCAN = 'scan';

/**
 * Scans fall on the same ticks as those of a loop would. A tick is passed over unless something has changed or a
 * deadline has come, since its scan would decide the same as the one before.
 */
export class Scope {
  readonly context: ComponentContext;
  readonly fleet: Fleet;
  readonly settings: Settings;
  readonly events: EventRecorder;
  readonly #queue: WorkQueue;
  readonly #origin: number;
  /** The earliest tick that has been asked for since the latest scan began. */
  #nextScan = Infinity;

  constructor(context: ComponentContext, fleet: Fleet, settings: Settings, scan: () => Promise<void>) {
    this.context = context;
    this.fleet = fleet;
    this.settings = settings;
    this.events = new EventRecorder(context, { component: 'cluster-autoscaler' });
    this.#origin = context.clock.now();
    const process = (): Promise<void> => {
      this.#nextScan = Infinity;
      return scan();
    };
    this.#queue = new WorkQueue({ ...context, name: 'cluster-autoscaler', workers: 1, process });
    this.#queue.start();
    onStop(context, () => this.#queue.stop());
  }

  /** Asks for a scan at the next tick. */
  wake(): void {
    this.wakeAt(this.context.clock.now() + 1);
  }

  /** If the time has not come, there will be a scan when it has. Each scan must ask anew. */
  hasCome(time: number): boolean {
    if (time <= this.context.clock.now()) return true;
    this.wakeAt(time);
    return false;
  }

  announce(type: 'Normal' | 'Warning', reason: string, message: string): void {
    // A listener may be the caller, and must not write.
    this.context.clock.after(0, () => this.events[type === 'Normal' ? 'normal' : 'warning'](STATUS, reason, message));
  }

  /** Asks for a scan at the first tick from this time on. */
  wakeAt(time: number): void {
    if (time === Infinity) return;
    const { scanInterval } = this.settings;
    const tick = this.#origin + Math.ceil((time - this.#origin) / scanInterval) * scanInterval;
    const now = this.context.clock.now();
    if (now < this.#nextScan && this.#nextScan <= tick) return;
    this.#nextScan = tick;
    this.#queue.addAfter(SCAN, tick - now);
  }
}
