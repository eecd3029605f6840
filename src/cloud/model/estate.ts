import type { Clock, Timer } from '../../clock/clock.ts';
import type { Logger } from '../../kube/logger.ts';
import { seconds } from '../../kube/time.ts';
import { Inventory, type Resources } from './inventory.ts';

export interface EstateOptions {
  readonly resources: Resources;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly delay: number;
  /** Makes the disk and the running clusters match. */
  realise(resources: Resources): Promise<void>;
}

const RETRY_DELAY = seconds(5);

/** Holds every cloud's resources, lets one call at a time change them, and ends each change when it is due. */
export class Estate {
  readonly #options: EstateOptions;
  #resources: Resources;
  #queue: Promise<unknown> = Promise.resolve();
  #timer: Timer | undefined;
  #closed = false;

  constructor(options: EstateOptions) {
    this.#options = options;
    this.#resources = options.resources;
  }

  get resources(): Resources {
    return this.#resources;
  }

  async start(): Promise<void> {
    await this.#enqueue(() => this.#options.realise(this.#resources));
    this.#armTimer();
  }

  /** Resolves once what `work` wrote has taken effect. If it throws, or cannot take effect, nothing has changed. */
  transact<T>(work: (inventory: Inventory) => T): Promise<T> {
    const { clock, delay } = this.#options;
    return this.#enqueue(async () => {
      const inventory = new Inventory(this.#resources, clock.now(), delay);
      const result = work(inventory);
      if (inventory.resources !== this.#resources) await this.#commit(inventory.resources);
      return result;
    });
  }

  /** Lets the call in hand finish, and refuses the rest. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#queue;
    this.#timer?.cancel();
  }

  #enqueue<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(() => (this.#closed ? Promise.reject(new Error('kubetwin is stopping')) : work()));
    this.#queue = result.catch(() => {});
    return result;
  }

  async #commit(resources: Resources): Promise<void> {
    try {
      await this.#options.realise(resources);
    } catch (error) {
      await this.#options.realise(this.#resources);
      throw error;
    }
    this.#resources = resources;
    this.#armTimer();
  }

  #armTimer(notBefore = 0): void {
    const { clock, logger } = this.#options;
    let next = Number.POSITIVE_INFINITY;
    for (const { change } of this.#resources.values()) if (change) next = Math.min(next, change.endsAt);
    this.#timer?.cancel();
    if (next === Number.POSITIVE_INFINITY) return;
    this.#timer = clock.at(Math.max(next, notBefore), () => {
      this.transact((inventory) => inventory.finishDueChanges()).catch((error: unknown) => {
        if (this.#closed) return;
        logger.error('a change could not be finished, and will be tried again', { error });
        this.#armTimer(clock.now() + RETRY_DELAY);
      });
    });
  }
}
