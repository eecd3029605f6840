/** A cache that keeps the entries used most recently: at least `limit` of them, and at most twice as many. */
export class BoundedMap<K, V> {
  readonly #limit: number;
  #recent = new Map<K, V>();
  #older = new Map<K, V>();

  constructor(limit: number) {
    this.#limit = limit;
  }

  get(key: K): V | undefined {
    const recent = this.#recent.get(key);
    if (recent !== undefined) return recent;
    const older = this.#older.get(key);
    if (older !== undefined) this.set(key, older);
    return older;
  }

  set(key: K, value: V): V {
    if (this.#recent.size >= this.#limit) this.age();
    this.#recent.set(key, value);
    return value;
  }

  delete(key: K): void {
    this.#recent.delete(key);
    this.#older.delete(key);
  }

  /** Forgets the entries that have not been used since the last time. */
  age(): void {
    this.#older = this.#recent;
    this.#recent = new Map();
  }
}
