import { setImmediate as eventLoop, setTimeout as pause } from 'node:timers/promises';

const PAUSE_PER_STREAM_MS = 0.5;
const SHORTEST_PAUSE_MS = 3;
const LONGEST_PAUSE_MS = 50;

/**
 * Says when watches may write. A write to a socket costs about the same for one event as for twenty, so the more
 * watches wrote last time, the longer the next round waits for events to gather. A few never wait.
 */
export class Flushes {
  #next: Promise<void> | undefined;
  #waiting = 0;
  #notBefore = 0;
  #latest: { readonly parts: readonly Buffer[]; readonly joined: Buffer } | undefined;

  next(): Promise<void> {
    this.#waiting++;
    return (this.#next ??= this.#wait());
  }

  /** Watches of the same objects have the same events to send, and can send one copy of them. */
  join(parts: readonly Buffer[]): Buffer {
    const latest = this.#latest;
    if (latest?.parts.length === parts.length && latest.parts.every((part, at) => part === parts[at]))
      return latest.joined;
    this.#latest = { parts, joined: Buffer.concat(parts) };
    return this.#latest.joined;
  }

  async #wait(): Promise<void> {
    const left = this.#notBefore - performance.now();
    await (left >= SHORTEST_PAUSE_MS ? pause(left, undefined, { ref: false }) : eventLoop());
    this.#notBefore = performance.now() + Math.min(this.#waiting * PAUSE_PER_STREAM_MS, LONGEST_PAUSE_MS);
    this.#waiting = 0;
    this.#next = undefined;
  }
}
