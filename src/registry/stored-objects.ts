import type { ObjectReader } from '../auth/objects.ts';
import { type Kind, keyOf } from '../kube/kind.ts';
import type { KubeObject } from '../kube/types.ts';
import type { Collection, Entry, Store, View } from '../store/store.ts';
import { collectionOf } from './keys.ts';

/** The entries of one namespace, or of all, from a key onwards. `0` is the character after `/`. */
export function entriesIn<V>(view: View<V>, namespace: string | undefined, start?: string): Iterable<Entry<V>> {
  return namespace ? view.range(start ?? `${namespace}/`, `${namespace}0`) : view.range(start);
}

export class StoredObjects implements ObjectReader {
  readonly #store: Store<KubeObject>;
  readonly #collections = new WeakMap<Kind, Collection<KubeObject>>();

  constructor(store: Store<KubeObject>) {
    this.#store = store;
  }

  get<T>(kind: Kind<T>, name: string, namespace?: string): T | undefined {
    return this.collection(kind).get(kind.namespaced ? keyOf({ name, namespace }) : name)?.value as T | undefined;
  }

  list<T>(kind: Kind<T>, namespace?: string): readonly T[] {
    const collection = this.collection(kind);
    if (collection.size === 0) return [];
    return Array.from(entriesIn(collection.view(), kind.namespaced ? namespace : ''), ({ value }) => value as T);
  }

  count(kind: Kind): number {
    return this.collection(kind).size;
  }

  subscribe<T>(kind: Kind<T>, listener: (object: T | undefined, previous: T | undefined) => void): () => void {
    return this.collection(kind).subscribe(({ entry, previous }) => listener(entry?.value as T, previous?.value as T));
  }

  collection(kind: Kind): Collection<KubeObject> {
    let collection = this.#collections.get(kind);
    if (collection === undefined) {
      collection = this.#store.collection(collectionOf(kind));
      this.#collections.set(kind, collection);
    }
    return collection;
  }
}
