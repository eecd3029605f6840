import type { Clock, Timer } from '../clock/clock.ts';
import { messageOf, StatusError } from '../kube/errors.ts';
import type { Logger } from '../kube/logger.ts';
import { seconds } from '../kube/time.ts';

/** What to do with a key next: nothing until it is added again, or look again after so many milliseconds. */
export type Outcome = undefined | { readonly revisitIn: number };

export const settled: Outcome = undefined;
export const revisitIn = (delay: number): Outcome => ({ revisitIn: delay });

export interface WorkQueueOptions {
  readonly name: string;
  readonly clock: Clock;
  readonly logger: Logger;
  /** How many keys may be in hand at once, which matters when writes wait on a disk or a network. */
  readonly workers?: number;
  /** A throw means a retry with back-off. It must not sleep: time cannot advance while a key is in hand. */
  process(key: string): Promise<Outcome | void> | Outcome | void;
}

interface Item {
  readonly key: string;
  /** Whether a change has come that no look has yet begun on. */
  isDue: boolean;
}

const FIRST_RETRY = 5;
const LONGEST_RETRY = seconds(1000);

/**
 * Keys that need a look. Each is held once however often it is added, and is never in two hands at once.
 * Keys are taken in rounds, with other work let in between, so that a burst of changes to one costs one look.
 * Nothing is processed before `start`.
 */
export class WorkQueue {
  readonly #options: WorkQueueOptions;
  /** Every key that is waiting or in hand. */
  readonly #items = new Map<string, Item>();
  #waiting: Item[] = [];
  #round: readonly Item[] = [];
  /** How many of the round's keys the workers have taken. */
  #taken = 0;
  readonly #failures = new Map<string, number>();
  readonly #delayed = new Map<string, { readonly time: number; readonly timer: Timer }>();
  #workers = 0;
  #roundPlanned = false;
  /** Lets go of the clock, which is held from when a round is planned until it begins. */
  #release = (): void => {};
  #state: 'new' | 'running' | 'stopped' = 'new';

  constructor(options: WorkQueueOptions) {
    this.#options = options;
  }

  add(key: string): void {
    if (this.#state === 'stopped') return;
    const known = this.#items.get(key);
    if (known !== undefined) {
      known.isDue = true;
      return;
    }
    const item = { key, isDue: true };
    this.#items.set(key, item);
    this.#waiting.push(item);
    this.#planRound();
  }

  /** Of several delays for one key, the one that ends first counts. */
  addAfter(key: string, delay: number): void {
    if (delay <= 0) return this.add(key);
    const { clock } = this.#options;
    const time = clock.now() + Math.ceil(delay);
    const earlier = this.#delayed.get(key);
    if (this.#state === 'stopped' || (earlier && earlier.time <= time)) return;
    earlier?.timer.cancel();
    const timer = clock.at(time, () => {
      this.#delayed.delete(key);
      this.add(key);
    });
    this.#delayed.set(key, { time, timer });
  }

  /** Drops a key's pending delay, for an object that is gone. */
  forget(key: string): void {
    this.#delayed.get(key)?.timer.cancel();
    this.#delayed.delete(key);
  }

  start(): void {
    if (this.#state === 'new') this.#state = 'running';
    this.#planRound();
  }

  stop(): void {
    this.#state = 'stopped';
    this.#items.clear();
    this.#waiting = [];
    this.#round = [];
    for (const { timer } of this.#delayed.values()) timer.cancel();
    this.#delayed.clear();
  }

  #planRound(): void {
    const isUnderWay = this.#roundPlanned || this.#taken < this.#round.length;
    if (isUnderWay || this.#state !== 'running' || this.#waiting.length === 0) return;
    const { clock } = this.#options;
    this.#roundPlanned = true;
    this.#release = clock.hold();
    void clock.nextTurn().then(this.#beginRound);
  }

  readonly #beginRound = (): void => {
    const { workers = 8 } = this.#options;
    this.#roundPlanned = false;
    this.#round = this.#waiting;
    this.#taken = 0;
    this.#waiting = [];
    while (this.#workers < workers && this.#taken < this.#round.length) void this.#work();
    this.#release();
  };

  async #work(): Promise<void> {
    const { clock } = this.#options;
    const release = clock.hold();
    this.#workers++;
    while (this.#taken < this.#round.length) {
      const item = this.#round[this.#taken++] as Item;
      const { key } = item;
      await clock.turn();
      // Changes made up to here are covered by the look that is about to start.
      item.isDue = false;
      try {
        const outcome = this.#state === 'stopped' ? settled : await this.#options.process(key);
        if (this.#failures.size > 0) this.#failures.delete(key);
        if (outcome) this.addAfter(key, outcome.revisitIn);
      } catch (error) {
        this.#retry(key, error);
      }
      this.#putDown(item);
    }
    if (--this.#workers === 0) this.#round = [];
    this.#planRound();
    release();
  }

  #putDown(item: Item): void {
    if (item.isDue && this.#state !== 'stopped') {
      this.#waiting.push(item);
      this.#planRound();
    } else this.#items.delete(item.key);
  }

  #retry(key: string, error: unknown): void {
    if (this.#state === 'stopped') return;
    const { name, logger } = this.#options;
    const failures = this.#failures.get(key) ?? 0;
    this.#failures.set(key, failures + 1);
    const message = `${name} will retry ${key}: ${messageOf(error)}`;
    // The API's refusals are part of normal life, and reach the user as Events and conditions.
    if (error instanceof StatusError || failures > 0) logger.debug(message);
    else logger.error(message, { error });
    const asked = error instanceof StatusError ? seconds(error.details?.retryAfterSeconds ?? 0) : 0;
    this.addAfter(key, Math.min(Math.max(FIRST_RETRY * 2 ** failures, asked), LONGEST_RETRY));
  }
}
