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

const FIRST_RETRY = 5;
const LONGEST_RETRY = seconds(1000);

/**
 * Keys that need a look. Each is held once however often it is added, and is never in two hands at once.
 * Keys are taken in rounds, with other work let in between, so that a burst of changes to one costs one look.
 * Nothing is processed before `start`.
 */
export class WorkQueue {
  readonly #options: WorkQueueOptions;
  #waiting = new Set<string>();
  /** The keys of the current round that no worker has taken yet. */
  #round = new Set<string>();
  readonly #inHand = new Set<string>();
  readonly #addedInHand = new Set<string>();
  readonly #failures = new Map<string, number>();
  readonly #delayed = new Map<string, { readonly time: number; readonly timer: Timer }>();
  #cursor: Iterator<string> = this.#round.values();
  #workers = 0;
  #roundPlanned = false;
  #state: 'new' | 'running' | 'stopped' = 'new';

  constructor(options: WorkQueueOptions) {
    this.#options = options;
  }

  add(key: string): void {
    if (this.#state === 'stopped' || this.#round.has(key)) return;
    if (this.#inHand.has(key)) this.#addedInHand.add(key);
    else this.#waiting.add(key);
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
    this.#waiting.clear();
    this.#round.clear();
    for (const { timer } of this.#delayed.values()) timer.cancel();
    this.#delayed.clear();
  }

  #planRound(): void {
    if (this.#roundPlanned || this.#state !== 'running' || this.#round.size > 0 || this.#waiting.size === 0) return;
    const { clock, workers = 8 } = this.#options;
    this.#roundPlanned = true;
    const release = clock.hold();
    void clock.nextTurn().then(() => {
      this.#roundPlanned = false;
      this.#round = this.#waiting;
      this.#waiting = new Set();
      this.#cursor = this.#round.values();
      while (this.#workers < workers && this.#round.size > 0) void this.#work();
      release();
    });
  }

  async #work(): Promise<void> {
    const { clock } = this.#options;
    const release = clock.hold();
    this.#workers++;
    while (this.#round.size > 0) {
      const key = this.#cursor.next().value as string;
      this.#round.delete(key);
      this.#inHand.add(key);
      await clock.turn();
      // Changes made up to here are covered by the look that is about to start.
      this.#addedInHand.delete(key);
      try {
        const outcome = this.#state === 'stopped' ? settled : await this.#options.process(key);
        this.#failures.delete(key);
        if (outcome) this.addAfter(key, outcome.revisitIn);
      } catch (error) {
        this.#retry(key, error);
      }
      this.#inHand.delete(key);
      if (this.#addedInHand.delete(key)) this.add(key);
    }
    this.#workers--;
    this.#planRound();
    release();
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
