import type { ComponentContext } from '../client/component.ts';
import { messageOf } from '../kube/errors.ts';

const MOST_IN_FLIGHT = 32;

interface Sending {
  /** The write about the same pod that must end first. */
  readonly before: Promise<void> | undefined;
  done: Promise<void> | undefined;
}

/**
 * Writes in the background, so that the next pod need not wait for the API. Those about one pod stay in order.
 * None starts before the sender pauses: a run of decisions and then one of writes is cheaper than the two in turn.
 */
export class Outbox {
  readonly #context: ComponentContext;
  readonly #latest = new Map<string, Sending>();
  #onRoom: (() => void) | undefined;

  constructor(context: ComponentContext) {
    this.#context = context;
  }

  send(key: string, write: () => Promise<void>): void {
    if (this.#context.signal.aborted) return;
    const sending: Sending = { before: this.#latest.get(key)?.done, done: undefined };
    this.#latest.set(key, sending);
    sending.done = this.#carryOut(key, sending, write);
  }

  async #carryOut(key: string, sending: Sending, write: () => Promise<void>): Promise<void> {
    const { clock, logger } = this.#context;
    const release = clock.hold();
    await sending.before;
    try {
      await write();
    } catch (error) {
      logger.debug(`the scheduler could not write about ${key}: ${messageOf(error)}`);
    }
    if (this.#latest.get(key) === sending) this.#latest.delete(key);
    if (this.#latest.size < MOST_IN_FLIGHT) {
      this.#onRoom?.();
      this.#onRoom = undefined;
    }
    release();
  }

  /** For one caller at a time. Undefined if there is no need to wait. */
  room(): Promise<void> | undefined {
    if (this.#latest.size < MOST_IN_FLIGHT) return undefined;
    return new Promise((resolve) => {
      this.#onRoom = resolve;
    });
  }
}
