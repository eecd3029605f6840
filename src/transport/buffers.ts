// What one port holds for clients that send or read slowly. Small bodies and answers are not counted at all.
import { setImmediate as eventLoop } from 'node:timers/promises';
import { getHeapStatistics } from 'node:v8';
import { seconds } from '../kube/time.ts';

interface Holder {
  destroy(): void;
  onClose(callback: () => void): void;
}

export const LARGE_BYTES = 64 * 1024;
/** As long as the real server gives a request. */
export const PATIENCE = seconds(60);

const MIB = 1024 * 1024;
const MAX_UNREAD_BYTES = 512 * MIB;

const heapLimit = (): number => getHeapStatistics().heap_size_limit;

/** Bytes by holder, in the order in which they came. */
class Ledger {
  total = 0;
  readonly entries = new Map<Holder, { bytes: number; readonly since: number }>();

  add(holder: Holder, bytes: number): void {
    const entry = this.entries.get(holder);
    if (entry) entry.bytes += bytes;
    else this.entries.set(holder, { bytes, since: performance.now() });
    this.total += bytes;
  }

  remove(holder: Holder): void {
    this.total -= this.entries.get(holder)?.bytes ?? 0;
    this.entries.delete(holder);
  }

  breakOff(holder: Holder): void {
    this.remove(holder);
    holder.destroy();
  }
}

export class Buffers {
  readonly #bodies = new Ledger();
  readonly #unread = new Ledger();
  readonly #maxUnreadBytes: number;
  /** A body takes several times its size on the heap once it is parsed. */
  readonly #maxBodyBytes = heapLimit() / 16;
  #lastTurn = Promise.resolve();

  constructor(maxUnreadBytes = Math.min(MAX_UNREAD_BYTES, heapLimit() / 2)) {
    this.#maxUnreadBytes = maxUnreadBytes;
  }

  /** Sets room aside for a body until its exchange ends. False if there is none. */
  reserveBody(holder: Holder, bytes: number): boolean {
    const bodies = this.#bodies;
    for (const [other, { since }] of bodies.entries) {
      if (bodies.total + bytes <= this.#maxBodyBytes || performance.now() - since < PATIENCE) break;
      bodies.breakOff(other);
    }
    if (bodies.total + bytes > this.#maxBodyBytes) return false;
    if (!bodies.entries.has(holder)) holder.onClose(() => bodies.remove(holder));
    bodies.add(holder, bytes);
    return true;
  }

  /** Counts bytes that wait for a client, until `read`. To make room, those who have waited longest are broken off. */
  holdAnswer(holder: Holder, bytes: number): void {
    const unread = this.#unread;
    for (const other of unread.entries.keys()) {
      if (unread.total + bytes <= this.#maxUnreadBytes) break;
      if (other !== holder) unread.breakOff(other);
    }
    unread.add(holder, bytes);
  }

  /**
   * Where much is unread, large answers are made one at a time: what a client that was broken off held is freed only
   * in a later round of the event loop.
   */
  turn(): Promise<void> | undefined {
    if (this.#unread.total < this.#maxUnreadBytes / 2) return undefined;
    return (this.#lastTurn = this.#lastTurn.then(() => eventLoop()));
  }

  read(holder: Holder): void {
    this.#unread.remove(holder);
  }
}
