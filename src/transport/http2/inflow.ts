// The body of a request, on its way from the connection to whoever reads it.
import { Readable } from 'node:stream';
import type { BodyReceiver } from '../exchange.ts';

/** A body that nobody reads yet is held, and earns the client no credit to send more. */
export class Inflow {
  #state: 'open' | 'ended' | 'abandoned' = 'open';
  readonly #credit: (bytes: number) => void;
  #receiver: BodyReceiver | undefined;
  #readable: Readable | undefined;
  /** One buffer, so that a body in tiny frames takes no more memory than another. */
  #held: Buffer | undefined;
  #heldBytes = 0;
  #owed = 0;
  #isPaused = false;

  constructor(credit: (bytes: number) => void) {
    this.#credit = credit;
  }

  get readable(): Readable {
    if (this.#readable) return this.#readable;
    const readable = new Readable({
      read: () => {
        this.#isPaused = false;
        this.#repay();
      },
    });
    this.receive({
      take: (chunk) => (this.#isPaused = !readable.push(chunk)),
      end: () => readable.push(null),
      abandon: () => readable.destroy(),
    });
    return (this.#readable = readable);
  }

  receive(receiver: BodyReceiver): void {
    if (this.#state === 'abandoned') return receiver.abandon();
    this.#receiver = receiver;
    if (this.#held) receiver.take(this.#held.subarray(0, this.#heldBytes));
    this.#held = undefined;
    this.#repay();
    if (this.#state === 'ended') receiver.end();
  }

  push(chunk: Buffer): void {
    this.#owed += chunk.length;
    if (this.#state === 'open' && chunk.length > 0) {
      if (this.#receiver === undefined) return this.#hold(chunk);
      // The copy lets go of whatever else the socket read with it.
      this.#receiver.take(Buffer.from(chunk));
    }
    if (this.#held === undefined) this.#repay();
  }

  end(): void {
    if (this.#state !== 'open') return;
    this.#state = 'ended';
    this.#receiver?.end();
  }

  /** From here on, what comes is dropped. A body that is whole can still be read. */
  close(): void {
    this.#isPaused = false;
    this.#repay();
    if (this.#state !== 'open') return;
    this.#state = 'abandoned';
    this.#held = undefined;
    this.#receiver?.abandon();
  }

  #hold(chunk: Buffer): void {
    const size = this.#heldBytes + chunk.length;
    if (this.#held === undefined || size > this.#held.length) {
      const larger = Buffer.allocUnsafe(size + this.#heldBytes);
      this.#held?.copy(larger);
      this.#held = larger;
    }
    this.#held.set(chunk, this.#heldBytes);
    this.#heldBytes = size;
  }

  #repay(): void {
    const owed = this.#owed;
    if (this.#isPaused || owed === 0) return;
    this.#owed = 0;
    this.#credit(owed);
  }
}
