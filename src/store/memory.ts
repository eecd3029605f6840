import { VersionedCollection } from './collection.ts';
import type { Change, Codec, CommitResult, Store, Write } from './store.ts';

export interface MemoryOptions {
  /** How many changes each collection remembers, at least. */
  readonly historyLimit?: number;
  readonly revision?: number;
}

const DEFAULT_HISTORY_LIMIT = 10_000;

/** The whole state in memory. It is a back end by itself, and the read side of those that keep state elsewhere. */
export class MemoryStore<V> implements Store<V> {
  revision: number;
  readonly #startRevision: number;
  readonly #codec: Codec<V>;
  readonly #historyLimit: number;
  readonly #collections = new Map<string, VersionedCollection<V>>();

  constructor(codec: Codec<V>, { historyLimit = DEFAULT_HISTORY_LIMIT, revision = 1 }: MemoryOptions = {}) {
    this.#codec = codec;
    this.#historyLimit = historyLimit;
    this.revision = this.#startRevision = revision;
  }

  collection(name: string): VersionedCollection<V> {
    let collection = this.#collections.get(name);
    if (collection === undefined) {
      collection = new VersionedCollection(name, this, this.#startRevision, this.#historyLimit);
      this.#collections.set(name, collection);
    }
    return collection;
  }

  collections(): Iterable<VersionedCollection<V>> {
    return this.#collections.values();
  }

  async commit(writes: readonly Write<V>[]): Promise<CommitResult<V>> {
    for (const { collection, key, expect } of writes) {
      if (expect !== undefined && expect !== (this.collection(collection).get(key)?.modRevision ?? 0)) {
        return { committed: false };
      }
    }
    const revision = this.revision + 1;
    return { committed: true, revision, changes: this.apply(revision, writes) };
  }

  /** Makes a commit visible. Listeners hear of it only when all of it can be read. */
  apply(revision: number, writes: readonly Write<V>[]): Change<V>[] {
    const changes: Change<V>[] = [];
    const changed: VersionedCollection<V>[] = [];
    for (const write of writes) {
      const collection = this.collection(write.collection);
      const previous = collection.get(write.key);
      if (previous === undefined && write.value === undefined) continue;
      const key = previous?.key ?? write.key;
      const entry =
        write.value === undefined
          ? undefined
          : {
              key,
              value: this.#codec.stamp(write.value, revision),
              createRevision: previous?.createRevision ?? revision,
              modRevision: revision,
              version: (previous?.version ?? 0) + 1,
            };
      const change = { revision, key, entry, previous };
      collection.record(change);
      changes.push(change);
      changed.push(collection);
    }
    this.revision = revision;
    for (let i = 0; i < changes.length; i++) changed[i]?.announce(changes[i] as Change<V>);
    return changes;
  }

  /** An independent store with the same entries and no history. It shares their memory. */
  fork(): MemoryStore<V> {
    const copy = new MemoryStore(this.#codec, { historyLimit: this.#historyLimit, revision: this.revision });
    for (const collection of this.collections()) copy.collection(collection.name).copyFrom(collection);
    return copy;
  }

  catchUp(): undefined {
    return undefined;
  }

  async close(): Promise<void> {}
}
