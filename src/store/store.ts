// The contract of every back end. The store knows no Kubernetes: it holds values under keys, and numbers its commits.
import type { Awaitable } from '../kube/awaitable.ts';

export interface Entry<V> {
  /** Within its collection. */
  readonly key: string;
  readonly value: V;
  readonly createRevision: number;
  readonly modRevision: number;
  /** How many times the key has been written since it was created. */
  readonly version: number;
}

/** One key's part in a commit. A deletion has no `entry`, and a creation no `previous`. */
export interface Change<V> {
  readonly revision: number;
  readonly key: string;
  readonly entry: Entry<V> | undefined;
  readonly previous: Entry<V> | undefined;
}

/** What the store must be told about its values. */
export interface Codec<V> {
  /** The bytes to keep, without the revision: etcd tells that only after the commit. */
  encode(value: V): Uint8Array;
  /** The result may share its equal parts with `similar`, as values did before they were written down. */
  decode(bytes: Uint8Array, similar?: V): V;
  /** The value as readers see it once it has a revision. One that `isFresh` may be changed instead of copied. */
  stamp(value: V, revision: number, isFresh?: boolean): V;
}

export interface Write<V> {
  readonly collection: string;
  readonly key: string;
  /** Undefined deletes the key. */
  readonly value: V | undefined;
  /** The commit is refused unless this is the key's `modRevision` (0: absent). Pending commits count. */
  readonly expect?: number;
  /** The value was made for this write, and nothing else holds it or its metadata. */
  readonly isFresh?: boolean;
}

/** `changes` are in the order of the writes. Deleting an absent key makes none. */
export type CommitResult<V> =
  | { readonly committed: true; readonly revision: number; readonly changes: readonly Change<V>[] }
  /** By the time a refusal is reported, reads show the commit that caused it. */
  | { readonly committed: false };

/** A collection as it was at one revision. Later commits do not disturb it. */
export interface View<V> {
  readonly revision: number;
  get(key: string): Entry<V> | undefined;
  /** The entries from `start` up to, but not including, `end`, in key order. */
  range(start?: string, end?: string): Iterable<Entry<V>>;
}

/** The keys under one prefix, such as `/registry/pods/`. Reads see durable commits only, and never wait. */
export interface Collection<V> {
  readonly name: string;
  readonly size: number;
  /** History starts after this revision: `view` and `changesSince` work from here on. */
  readonly compactedAt: number;
  get(key: string): Entry<V> | undefined;
  /** As it is now, or as it was at a past revision; undefined if that has left the history. */
  view(): View<V>;
  view(revision: number): View<V> | undefined;
  /** Up to about `limit` changes after a revision, whole commits only; undefined if some have left the history. */
  changesSince(revision: number, limit: number): readonly Change<V>[] | undefined;
  /** Calls back for each change as it becomes visible, until the result is called. The listener must not commit. */
  subscribe(listener: (change: Change<V>) => void): () => void;
  /** Forgets the changes up to and including a revision, apart from the latest `keep` of all. */
  compact(revision: number, keep?: number): void;
}

export interface Store<V> {
  /** The latest revision that reads can see. */
  readonly revision: number;
  /** Small JSON values that last as long as the entries do, but have no revision and no watchers. */
  readonly notes: ReadonlyMap<string, unknown>;
  collection(name: string): Collection<V>;
  collections(): Iterable<Collection<V>>;
  /** Makes all the writes at one new revision, or none. The result comes once they are durable and visible. */
  commit(writes: readonly Write<V>[]): Awaitable<CommitResult<V>>;
  /** Resolves once reads see all that any writer has had acknowledged. Undefined where they always do. */
  catchUp(): Promise<void> | undefined;
  close(): Promise<void>;
}

/** A store whose only writer is this process. */
export interface LocalStore<V> extends Store<V> {
  /** Undefined removes the note. Resolves once that is durable and visible. */
  note(name: string, value: unknown): Promise<void>;
  /** Like a collection's `subscribe`, for all collections, and once for each commit. */
  subscribe(listener: CommitListener<V>): () => void;
}

/** `collections` names the collection of each change. */
export type CommitListener<V> = (changes: readonly Change<V>[], collections: readonly { name: string }[]) => void;

/** All that a store held at one revision, without its history. It never changes. */
export interface StoreImage<V> {
  readonly revision: number;
  readonly collections: ReadonlyMap<string, View<V>>;
  readonly notes: ReadonlyMap<string, unknown>;
}

/** Takes time for each collection, not for each entry: the image shares the store's memory. */
export function imageOf<V>(store: Store<V>): StoreImage<V> {
  const filled = [...store.collections()].filter(({ size }) => size > 0);
  return {
    revision: store.revision,
    collections: new Map(filled.map((collection) => [collection.name, collection.view()])),
    notes: new Map(store.notes),
  };
}
