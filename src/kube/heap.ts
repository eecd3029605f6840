export interface HeapItem {
  /** Belongs to the heap. -1 while the item is not in it. */
  heapIndex: number;
}

/** A binary heap whose items know their place, so that any of them can be moved or taken out. */
export class Heap<T extends HeapItem> {
  readonly #items: T[] = [];
  readonly #compare: (a: T, b: T) => number;

  constructor(compare: (a: T, b: T) => number) {
    this.#compare = compare;
  }

  get least(): T | undefined {
    return this.#items[0];
  }

  has(item: T): boolean {
    return item.heapIndex >= 0;
  }

  /** Adds the item, or moves it to where it now belongs. */
  put(item: T): void {
    this.#sift(item, this.has(item) ? item.heapIndex : this.#items.push(item) - 1);
  }

  delete(item: T): void {
    if (!this.has(item)) return;
    const last = this.#items.pop() as T;
    if (last !== item) this.#sift(last, item.heapIndex);
    item.heapIndex = -1;
  }

  clear(): void {
    for (const item of this.#items.splice(0)) item.heapIndex = -1;
  }

  /** Moves a gap up or down until the item belongs in it. */
  #sift(item: T, gap: number): void {
    const items = this.#items;
    while (gap > 0 && this.#compare(item, items[(gap - 1) >> 1] as T) < 0) gap = this.#fill(gap, (gap - 1) >> 1);
    for (let child = 2 * gap + 1; child < items.length; child = 2 * gap + 1) {
      if (child + 1 < items.length && this.#compare(items[child + 1] as T, items[child] as T) < 0) child++;
      if (this.#compare(items[child] as T, item) >= 0) break;
      gap = this.#fill(gap, child);
    }
    items[gap] = item;
    item.heapIndex = gap;
  }

  /** Gives the new gap. */
  #fill(gap: number, from: number): number {
    const item = this.#items[from] as T;
    this.#items[gap] = item;
    item.heapIndex = gap;
    return from;
  }
}
