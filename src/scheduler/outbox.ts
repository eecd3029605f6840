import type { ComponentContext } from '../client/component.ts';
import { messageOf } from '../kube/errors.ts';

const MOST_IN_FLIGHT = 32;

/**
 * Writes in the background, so that the next pod need not wait for the API. Those about one pod stay in order.
 * None starts before the sender pauses: a run of decisions and then one of writes is cheaper than the two in turn.
 */
export class Outbox {
  readonly #context: ComponentContext;
  readonly #latest = new Map<string, Promise<void>>();
  #onRoom: (() => void) | undefined;

  constructor(context: ComponentContext) {
    this.#context = context;
  }

  send(key: string, write: () => Promise<void>): void {
    const { clock, logger, signal } = this.#context;
    if (signal.aborted) return;
    const release = clock.hold();
    const done = (this.#latest.get(key) ?? Promise.resolve())
      .then(write)
      .catch((error: unknown) => logger.debug(`the scheduler could not write about ${key}: ${messageOf(error)}`))
      .then(() => {
        if (this.#latest.get(key) === done) this.#latest.delete(key);
        if (this.#latest.size < MOST_IN_FLIGHT) this.#onRoom?.();
        release();
      });
    this.#latest.set(key, done);
  }

  /** For one caller at a time. Undefined if there is no need to wait. */
  room(): Promise<void> | undefined {
    if (this.#latest.size < MOST_IN_FLIGHT) return undefined;
    return new Promise((resolve) => {
      this.#onRoom = resolve;
    });
  }
}
