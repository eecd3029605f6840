import { Heap, type HeapItem } from '../kube/heap.ts';

class PendingTimer implements HeapItem {
  readonly time: number;
  readonly sequence: number;
  readonly callback: () => void;
  heapIndex = -1;
  readonly #heap: Heap<PendingTimer>;

  constructor(heap: Heap<PendingTimer>, time: number, sequence: number, callback: () => void) {
    this.#heap = heap;
    this.time = time;
    this.sequence = sequence;
    this.callback = callback;
  }

  /** It leaves at once, so that it holds no memory until its time. */
  cancel(): void {
    this.#heap.delete(this);
  }
}

const earliestFirst = (a: PendingTimer, b: PendingTimer): number => a.time - b.time || a.sequence - b.sequence;

export class Timers {
  readonly #heap = new Heap(earliestFirst);
  #sequence = 0;

  /** When the earliest timer is due; infinity if there is none. */
  get next(): number {
    return this.#heap.least?.time ?? Number.POSITIVE_INFINITY;
  }

  add(time: number, callback: () => void): PendingTimer {
    const timer = new PendingTimer(this.#heap, time, this.#sequence++, callback);
    this.#heap.put(timer);
    return timer;
  }

  /** Fires the timers that are due, except those that the callbacks set, and tells whether there were any. */
  fire(now: number): boolean {
    const heap = this.#heap;
    const horizon = this.#sequence;
    let fired = false;
    for (let timer = heap.least; timer && timer.time <= now && timer.sequence < horizon; timer = heap.least) {
      heap.delete(timer);
      timer.callback();
      fired = true;
    }
    return fired;
  }

  clear(): void {
    this.#heap.clear();
  }
}
