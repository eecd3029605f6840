import type { Awaitable } from '../kube/awaitable.ts';
import { VersionedCollection } from './collection.ts';
import {
  type Change,
  type Codec,
  type CommitListener,
  type CommitResult,
  imageOf,
  type LocalStore,
  type StoreImage,
  type Write,
} from './store.ts';

export interface MemoryOptions<V> {
  /** How many changes a collection remembers, at least. Undefined leaves it at the default. */
  readonly historyLimit?: (collection: string) => number | undefined;
  /** What to start with. The store shares its memory, and leaves it as it is. */
  readonly image?: StoreImage<V>;
}

const DEFAULT_HISTORY_LIMIT = 10_000;

export function emptyImage<V>(revision = 1): StoreImage<V> {
  return { revision, collections: new Map(), notes: new Map() };
}

/** The whole state in memory. It is a back end by itself, and the read side of those that keep state elsewhere. */
export class MemoryStore<V> implements LocalStore<V> {
  revision: number;
  readonly notes: Map<string, unknown>;
  readonly #startRevision: number;
  readonly #codec: Codec<V>;
  readonly #historyLimit: MemoryOptions<V>['historyLimit'];
  readonly #collections = new Map<string, VersionedCollection<V>>();
  readonly #listeners = new Set<CommitListener<V>>();

  constructor(codec: Codec<V>, { historyLimit, image = emptyImage() }: MemoryOptions<V> = {}) {
    this.#codec = codec;
    this.#historyLimit = historyLimit;
    this.revision = this.#startRevision = image.revision;
    this.notes = new Map(image.notes);
    for (const [name, view] of image.collections) this.collection(name).copyFrom(view);
  }

  collection(name: string): VersionedCollection<V> {
    let collection = this.#collections.get(name);
    if (collection === undefined) {
      const historyLimit = this.#historyLimit?.(name) ?? DEFAULT_HISTORY_LIMIT;
      collection = new VersionedCollection(name, this, this.#startRevision, historyLimit);
      this.#collections.set(name, collection);
    }
    return collection;
  }

  collections(): Iterable<VersionedCollection<V>> {
    return this.#collections.values();
  }

  commit(writes: readonly Write<V>[]): Awaitable<CommitResult<V>> {
    for (let i = 0; i < writes.length; i++) {
      const { collection, key, expect } = writes[i] as Write<V>;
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
    for (let i = 0; i < writes.length; i++) {
      const write = writes[i] as Write<V>;
      const collection = this.collection(write.collection);
      const previous = collection.get(write.key);
      if (previous === undefined && write.value === undefined) continue;
      const key = previous?.key ?? write.key;
      const entry =
        write.value === undefined
          ? undefined
          : {
              key,
              value: this.#codec.stamp(write.value, revision, write.isFresh),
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
    if (this.#listeners.size > 0) for (const listener of this.#listeners) listener(changes, changed);
    return changes;
  }

  async note(name: string, value: unknown): Promise<void> {
    this.applyNote(name, value);
  }

  applyNote(name: string, value: unknown): void {
    if (value === undefined) this.notes.delete(name);
    else this.notes.set(name, value);
  }

  subscribe(listener: CommitListener<V>): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  catchUp(): undefined {
    return undefined;
  }

  async close(): Promise<void> {}
}

/** The same values, as if they had all been created at one revision. */
export function movedTo<V>(image: StoreImage<V>, revision: number, codec: Codec<V>): StoreImage<V> {
  const store = new MemoryStore(codec, { image: { ...emptyImage(revision), notes: image.notes } });
  for (const [name, view] of image.collections) {
    const collection = store.collection(name);
    for (const { key, value } of view.range()) {
      collection.load({
        key,
        value: codec.stamp(value, revision),
        createRevision: revision,
        modRevision: revision,
        version: 1,
      });
    }
  }
  return imageOf(store);
}
