import { Batch } from './batch.ts';
import { Clock, type Timer } from './clock.ts';

const VIRTUAL_EPOCH: number = Date.UTC(2025, 0, 1);

/** Time that moves only when told to. Work that is due always runs; only time waits. */
export class VirtualClock extends Clock {
  readonly virtual = true;
  #now: number;
  #advancing: Promise<void> = Promise.resolve();
  #firingSoon = false;
  readonly #afterAdvance = new Set<() => void>();
  readonly #leisurely: Batch | undefined;

  /** `leisure` is how long the work given to `atLeisure` may wait. */
  constructor({ startTime = VIRTUAL_EPOCH, leisure }: { startTime?: number; leisure?: number } = {}) {
    super();
    this.#now = startTime;
    this.#leisurely = leisure === undefined ? undefined : new Batch(this, leisure);
  }

  override atLeisure(work: () => Promise<void>): Promise<void> | undefined {
    if (this.#leisurely === undefined) return work();
    this.#leisurely.add(work);
    return undefined;
  }

  now(): number {
    return this.#now;
  }

  /** Moves time forward from timer to timer, each time the cluster is idle. Calls that overlap take turns. */
  advance(duration: number): Promise<void> {
    this.#advancing = this.#advancing.then(() => this.#runUntil(this.#now + duration));
    return this.#advancing;
  }

  /** Calls back at the end of each `advance`: the place for heartbeats, which would make idle time cost something. */
  afterAdvance(callback: () => void): Timer {
    this.#afterAdvance.add(callback);
    return { cancel: () => void this.#afterAdvance.delete(callback) };
  }

  async #runUntil(target: number): Promise<void> {
    await this.settle();
    while (this.timers.next <= target) {
      this.#now = Math.max(this.#now, this.timers.next);
      this.timers.fire(this.#now);
      await this.settleBriefly();
    }
    this.#now = target;
    if (this.stopped) return;
    for (const callback of this.#afterAdvance) callback();
    await this.settle();
  }

  protected timersChanged(): void {
    if (this.#firingSoon || this.timers.next > this.#now) return;
    this.#firingSoon = true;
    const release = this.hold();
    setImmediate(() => {
      this.timers.fire(this.#now);
      this.#firingSoon = false;
      this.timersChanged();
      release();
    });
  }
}
