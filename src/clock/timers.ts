class PendingTimer {
  readonly time: number;
  readonly sequence: number;
  readonly callback: () => void;
  /** Its place in the heap, or -1 once it has fired or been cancelled. */
  position = -1;
  readonly #timers: Timers;

  constructor(timers: Timers, time: number, sequence: number, callback: () => void) {
    this.#timers = timers;
    this.time = time;
    this.sequence = sequence;
    this.callback = callback;
  }

  cancel(): void {
    this.#timers.remove(this);
  }
}

const precedes = (a: PendingTimer, b: PendingTimer): boolean =>
  a.time < b.time || (a.time === b.time && a.sequence < b.sequence);

/** A binary heap of timers. A cancelled timer leaves at once, so that it holds no memory until its time. */
export class Timers {
  readonly #heap: PendingTimer[] = [];
  #sequence = 0;

  /** When the earliest timer is due; infinity if there is none. */
  get next(): number {
    return this.#heap[0]?.time ?? Number.POSITIVE_INFINITY;
  }

  add(time: number, callback: () => void): PendingTimer {
    const timer = new PendingTimer(this, time, this.#sequence++, callback);
    this.#place(timer, this.#heap.length);
    return timer;
  }

  remove(timer: PendingTimer): void {
    const { position } = timer;
    if (position < 0) return;
    timer.position = -1;
    const last = this.#heap.pop();
    if (last !== undefined && last !== timer) this.#place(last, position);
  }

  /** Fires the timers that are due, except those that the callbacks set, and tells whether there were any. */
  fire(now: number): boolean {
    const horizon = this.#sequence;
    let fired = false;
    for (let timer = this.#heap[0]; timer && timer.time <= now && timer.sequence < horizon; timer = this.#heap[0]) {
      this.remove(timer);
      timer.callback();
      fired = true;
    }
    return fired;
  }

  clear(): void {
    for (const timer of this.#heap.splice(0)) timer.position = -1;
  }

  #place(timer: PendingTimer, start: number): void {
    const heap = this.#heap;
    let position = start;
    const moveFrom = (source: number): void => {
      const moved = heap[source] as PendingTimer;
      heap[position] = moved;
      moved.position = position;
      position = source;
    };
    while (position > 0 && precedes(timer, heap[(position - 1) >> 1] as PendingTimer)) moveFrom((position - 1) >> 1);
    for (let child = 2 * position + 1; child < heap.length; child = 2 * position + 1) {
      const right = heap[child + 1];
      if (right !== undefined && precedes(right, heap[child] as PendingTimer)) child++;
      if (!precedes(heap[child] as PendingTimer, timer)) break;
      moveFrom(child);
    }
    heap[position] = timer;
    timer.position = position;
  }
}
