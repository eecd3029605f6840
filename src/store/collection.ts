import { SortedMap } from '../kube/sorted-map.ts';
import type { Change, Collection, Entry, View } from './store.ts';

type Tree<V> = SortedMap<string, Entry<V>>;

/** Enough for the objects of a large cluster that are changing at one time, and still filed in a few milliseconds. */
const MOST_UNFILED = 20_000;

const compareKeys = (a: string, b: string): number => (a < b ? -1 : a === b ? 0 : 1);
const emptyTree = <V>(): Tree<V> => new SortedMap<string, Entry<V>>(undefined, compareKeys);

class TreeView<V> implements View<V> {
  readonly revision: number;
  readonly #tree: Tree<V>;

  constructor(tree: Tree<V>, revision: number) {
    this.#tree = tree;
    this.revision = revision;
  }

  static treeOf<V>(view: View<V>): Tree<V> {
    if (view instanceof TreeView) return (view as TreeView<V>).#tree.clone();
    const tree = emptyTree<V>();
    for (const entry of view.range()) tree.set(entry.key, entry);
    return tree;
  }

  get(key: string): Entry<V> | undefined {
    return this.#tree.get(key);
  }

  *range(start = '', end?: string): Iterable<Entry<V>> {
    for (const [key, entry] of this.#tree.entries(start, [])) {
      if (end !== undefined && key >= end) return;
      yield entry;
    }
  }
}

/**
 * The entries of one collection and their recent changes.
 * History is bounded for each collection, so that a busy one does not expire the watchers of a quiet one.
 */
export class VersionedCollection<V> implements Collection<V> {
  readonly name: string;
  compactedAt: number;
  readonly #clock: { readonly revision: number };
  readonly #historyLimit: number;
  size = 0;
  #tree: Tree<V> = emptyTree();
  /** What the tree has yet to be told. Only a view needs order, and many entries never meet one. */
  readonly #unfiled = new Map<string, Entry<V>>();
  /** A write asks for its key several times over. */
  #latestKey: string | undefined;
  #latestEntry: Entry<V> | undefined;
  #history: Change<V>[] = [];
  readonly #listeners = new Set<(change: Change<V>) => void>();

  constructor(name: string, clock: { readonly revision: number }, compactedAt: number, historyLimit: number) {
    this.name = name;
    this.#clock = clock;
    this.compactedAt = compactedAt;
    this.#historyLimit = historyLimit;
  }

  get(key: string): Entry<V> | undefined {
    if (key === this.#latestKey) return this.#latestEntry;
    this.#remember(key, this.#unfiled.get(key) ?? this.#tree.get(key));
    return this.#latestEntry;
  }

  view(): View<V>;
  view(revision: number): View<V> | undefined;
  view(revision = this.#clock.revision): View<V> | undefined {
    if (revision < this.compactedAt) return undefined;
    this.#file();
    const tree = this.#tree.clone();
    for (const { key, previous } of this.#history.slice(this.#firstAfter(revision)).reverse()) {
      if (previous) tree.set(key, previous);
      else tree.delete(key);
    }
    return new TreeView(tree, revision);
  }

  changesSince(revision: number, limit: number): readonly Change<V>[] | undefined {
    if (revision < this.compactedAt) return undefined;
    const start = this.#firstAfter(revision);
    const last = this.#history[start + limit - 1];
    return this.#history.slice(start, last && this.#firstAfter(last.revision));
  }

  subscribe(listener: (change: Change<V>) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Adds an entry that was loaded from elsewhere, with no history and no notice. */
  load(entry: Entry<V>): void {
    this.#file();
    this.#tree.set(entry.key, entry);
    this.size = this.#tree.size;
    this.#remember(entry.key, entry);
  }

  /** Starts from a view of another collection, in constant time. The two then change independently. */
  copyFrom(view: View<V>): void {
    this.#tree = TreeView.treeOf(view);
    this.#unfiled.clear();
    this.size = this.#tree.size;
    this.#remember(undefined, undefined);
  }

  record(change: Change<V>): void {
    const { key, entry, previous } = change;
    this.size += (entry ? 1 : 0) - (previous ? 1 : 0);
    if (entry) this.#unfiled.set(key, entry);
    else this.#remove(key);
    if (this.#unfiled.size > MOST_UNFILED) this.#file();
    this.#remember(key, entry);
    this.#history.push(change);
    // Trimming a quarter at a time keeps the cost for each change constant.
    const surplus = this.#history.length - this.#historyLimit;
    if (surplus > this.#historyLimit / 4) this.compact(this.#history[surplus - 1]?.revision ?? 0);
  }

  announce(change: Change<V>): void {
    for (const listener of this.#listeners) listener(change);
  }

  compact(upTo: number, keep = 0): void {
    // The tree may still hold earlier versions of unfiled entries, and they are history too.
    if (upTo >= this.#clock.revision) this.#file();
    const revision = keep === 0 ? upTo : Math.min(upTo, (this.#history.at(-keep)?.revision ?? 0) - 1);
    if (revision <= this.compactedAt) return;
    this.#history = this.#history.slice(this.#firstAfter(revision));
    this.compactedAt = revision;
  }

  #file(): void {
    if (this.#unfiled.size === 0) return;
    this.#unfiled.forEach((entry, key) => this.#tree.set(key, entry));
    this.#unfiled.clear();
  }

  #remove(key: string): void {
    this.#unfiled.delete(key);
    this.#tree.delete(key);
  }

  #remember(key: string | undefined, entry: Entry<V> | undefined): void {
    this.#latestKey = key;
    this.#latestEntry = entry;
  }

  #firstAfter(revision: number): number {
    let low = 0;
    let high = this.#history.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#history[middle] as Change<V>).revision <= revision) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
