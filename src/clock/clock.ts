import { timestamp } from '../kube/time.ts';
import { Timers } from './timers.ts';

export interface Timer {
  cancel(): void;
}

/** How many pieces of work run between two visits to the event loop. Counted, not timed, to stay repeatable. */
const TURN_SIZE = 48;
/** A visit costs more than most steps of a virtual cluster do, so up to this many pauses in a row go without one. */
const MOST_BRIEF_PAUSES = 16;

/**
 * The cluster's time, and its account of work in progress. Times are milliseconds since 1970.
 * Everything that waits or works in the background goes through it, so that it can tell when the cluster is idle.
 */
export abstract class Clock {
  /** Whether time moves only through `advance`. */
  abstract readonly virtual: boolean;
  /** The latest result of `uniqueNanos`, from which a fork goes on. */
  lastNanos = 0n;
  protected readonly timers = new Timers();
  #busy = 0;
  #loading = 0;
  #idleWaiters: (() => void)[] = [];
  #turnsLeft = TURN_SIZE;
  #briefPauses = 0;
  #nextTurn: Promise<void> | undefined;
  #stopped = false;
  #second = Number.NaN;
  #timestamp = '';

  abstract now(): number;

  /** A time, by default the present, as the API writes it. All that is stamped in one second shares one string. */
  timestamp(time = this.now()): string {
    const second = Math.floor(time / 1000);
    if (second !== this.#second) this.#timestamp = timestamp(time);
    this.#second = second;
    return this.#timestamp;
  }

  /** Told after the earliest timer may have changed. */
  protected abstract timersChanged(): void;

  /** Timers that are due together fire in the order in which they were set. The callback must not throw. */
  at(time: number, callback: () => void): Timer {
    if (this.#stopped) return { cancel: () => {} };
    const timer = this.timers.add(time, callback);
    this.timersChanged();
    return timer;
  }

  after(delay: number, callback: () => void): Timer {
    return this.at(this.now() + delay, callback);
  }

  /** Resolves after the delay, or at once when the signal aborts. Never sleep while holding the clock busy. */
  sleep(delay: number, signal?: AbortSignal): Promise<void> {
    if (signal?.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const wake = (): void => {
        timer.cancel();
        signal?.removeEventListener('abort', wake);
        resolve();
      };
      const timer = this.after(delay, wake);
      signal?.addEventListener('abort', wake);
    });
  }

  /** Marks the cluster busy until the result is called, which must happen exactly once. */
  hold(): () => void {
    this.#busy++;
    return this.#release;
  }

  readonly #release = (): void => {
    if (--this.#busy > 0 || this.#idleWaiters.length === 0) return;
    for (const wake of this.#idleWaiters.splice(0)) wake();
  };

  /** Keeps the cluster busy during a wait on the outside: a disk, a webhook, another process. */
  async track<T>(work: Promise<T>): Promise<T> {
    const release = this.hold();
    try {
      return await work;
    } finally {
      release();
    }
  }

  /** `track` for a lazy import. On the virtual clock other work pauses, or the import's speed would order events. */
  async load<T>(module: Promise<T>): Promise<T> {
    if (this.virtual) this.#loading++;
    try {
      return await this.track(module);
    } finally {
      if (this.virtual) this.#loading--;
    }
  }

  /** Starts work that nothing waits for, and that must not reject. A clock may be set up to let it wait. */
  atLeisure(work: () => Promise<void>): Promise<void> | undefined {
    return work();
  }

  /** Await this before each piece of background work, so that sockets get served in between. */
  turn(): Promise<void> | undefined {
    if (this.#nextTurn === undefined && --this.#turnsLeft > 0) return undefined;
    return this.nextTurn();
  }

  /** Lets other background work go first, and sockets too, though on the virtual clock not each time. */
  nextTurn(): Promise<void> {
    return (this.#nextTurn ??= this.#takeTurn());
  }

  /** The time in nanoseconds, made larger at each call, for names that must differ and sort by age. */
  uniqueNanos(): bigint {
    const now = BigInt(this.now()) * 1_000_000n;
    this.lastNanos = now > this.lastNanos ? now : this.lastNanos + 1n;
    return this.lastNanos;
  }

  async #takeTurn(): Promise<void> {
    this.#busy++;
    await (this.#turnsLeft > 0 ? this.#pause() : eventLoop());
    while (this.#loading > 0) await eventLoop();
    this.#turnsLeft = TURN_SIZE;
    this.#nextTurn = undefined;
    this.#release();
  }

  /** Resolves once every promise chain has run as far as it can. */
  #pause(): Promise<void> {
    if (this.virtual && ++this.#briefPauses % MOST_BRIEF_PAUSES !== 0) return endOfMicrotasks();
    return eventLoop();
  }

  /** Resolves once everything that is due now has happened. */
  settle(): Promise<void> {
    return this.#settle(eventLoop);
  }

  /** Like `settle`, for when no client is waiting for the result. */
  protected settleBriefly(): Promise<void> {
    return this.#settle(() => this.#pause());
  }

  async #settle(pause: () => Promise<void>): Promise<void> {
    do {
      if (this.#busy > 0) await new Promise<void>((resolve) => this.#idleWaiters.push(resolve));
      // Promise chains that hold nothing may still be about to start more work.
      await pause();
    } while (!this.#stopped && (this.#busy > 0 || this.timers.fire(this.now())));
  }

  get stopped(): boolean {
    return this.#stopped;
  }

  /** Drops every timer, and ignores later ones. */
  stop(): void {
    this.#stopped = true;
    this.timers.clear();
    this.timersChanged();
  }
}

function eventLoop(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}

/** Node runs a tick that a microtask has asked for only when no microtask is left. */
function endOfMicrotasks(): Promise<void> {
  return new Promise((resolve) => void Promise.resolve().then(() => process.nextTick(resolve)));
}
