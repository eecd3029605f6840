import { own } from '../kube/json.ts';
import { keyOf, type ObjectRef } from '../kube/kind.ts';
import { matches, type Selector } from '../kube/selectors.ts';
import type { KubeObject } from '../kube/types.ts';

/** The values under which an object can be looked up. An index is known by its function, so define it once. */
export type Indexer<T> = (object: T) => IndexValues;
type IndexValues = string | readonly string[] | undefined;

/** Indexes hold slots, not objects, so that a change which keeps an object's index values costs them nothing. */
interface Slot<T> {
  object: T;
}

type Index<T> = Map<string, Set<Slot<T>>>;

interface NamedIndex<T> {
  readonly indexer: Indexer<T>;
  readonly index: Index<T>;
}

const EQUALITIES = ['=', '==', 'In'];

const byNamespace: Indexer<KubeObject> = ({ metadata }) => metadata.namespace ?? '';
const byOwner: Indexer<KubeObject> = ({ metadata: { ownerReferences: owners } }) =>
  owners?.length === 1 ? owners[0]?.uid : owners?.map(({ uid }) => uid);

/** Objects of one kind by key, with indexes that are built when first used. Results are in order of arrival. */
export class Cache<T extends KubeObject> {
  readonly #slots = new Map<string, Slot<T>>();
  /** A list, since there are few, and every change walks them all. */
  readonly #indexes: NamedIndex<T>[] = [];
  readonly #labelIndexers = new Map<string, Indexer<T>>();

  get size(): number {
    return this.#slots.size;
  }

  get(ref: ObjectRef): T | undefined {
    return this.getByKey(keyOf(ref));
  }

  getByKey(key: string): T | undefined {
    return this.#slots.get(key)?.object;
  }

  list(): T[] {
    const objects: T[] = [];
    for (const slot of this.#slots.values()) objects.push(slot.object);
    return objects;
  }

  lookup(indexer: Indexer<T>, value: string): T[] {
    return objectsIn(this.#index(indexer).get(value));
  }

  count(indexer: Indexer<T>, value: string): number {
    return this.#index(indexer).get(value)?.size ?? 0;
  }

  inNamespace(namespace: string | undefined): T[] {
    return this.lookup(byNamespace, namespace ?? '');
  }

  /** The objects that have an owner reference to this uid, whether or not it is their controller. */
  ownedBy(uid: string): T[] {
    return this.lookup(byOwner, uid);
  }

  /** The objects of one namespace that a selector matches, found through its rarest label. */
  select(namespace: string | undefined, selector: Selector): T[] {
    let fewest = this.#index(byNamespace).get(namespace ?? '');
    for (const { key, operator, values } of selector) {
      if (fewest === undefined || !EQUALITIES.includes(operator) || values.length !== 1) continue;
      const labelled = this.#index(this.#byLabel(key)).get(values[0] as string);
      if (labelled === undefined || labelled.size < fewest.size) fewest = labelled;
    }
    return objectsIn(fewest).filter(
      ({ metadata }) => (metadata.namespace ?? '') === (namespace ?? '') && matches(selector, metadata.labels),
    );
  }

  /** Stores or removes an object, and gives the one that was there. */
  protected store(key: string, object: T | undefined): T | undefined {
    const known = this.#slots.get(key);
    const slot = known ?? (object && { object });
    if (slot === undefined) return undefined;
    const previous = known?.object;
    if (object === undefined) this.#slots.delete(key);
    else if (known === undefined) this.#slots.set(key, slot);
    else slot.object = object;
    const indexes = this.#indexes;
    for (let i = 0; i < indexes.length; i++) {
      const { indexer, index } = indexes[i] as NamedIndex<T>;
      const before = previous && indexer(previous);
      const after = object && indexer(object);
      if (before !== after) move(index, slot, before, after);
    }
    return previous;
  }

  protected forEach(visit: (object: T, key: string) => void): void {
    this.#slots.forEach((slot, key) => visit(slot.object, key));
  }

  protected keys(): string[] {
    return [...this.#slots.keys()];
  }

  #byLabel(key: string): Indexer<T> {
    const indexer = this.#labelIndexers.get(key) ?? (({ metadata }: T) => own(metadata.labels, key));
    this.#labelIndexers.set(key, indexer);
    return indexer;
  }

  #index(indexer: Indexer<T>): Index<T> {
    for (const known of this.#indexes) if (known.indexer === indexer) return known.index;
    const index: Index<T> = new Map();
    for (const slot of this.#slots.values()) move(index, slot, undefined, indexer(slot.object));
    this.#indexes.push({ indexer, index });
    return index;
  }
}

function move<T>(index: Index<T>, slot: Slot<T>, before: IndexValues, after: IndexValues): void {
  if (typeof before !== 'object' && typeof after !== 'object') {
    if (before !== undefined) leave(index, before, slot);
    if (after !== undefined) join(index, after, slot);
    return;
  }
  for (const value of listOf(before)) if (!listOf(after).includes(value)) leave(index, value, slot);
  for (const value of listOf(after)) join(index, value, slot);
}

function listOf(values: IndexValues): readonly string[] {
  return typeof values === 'string' ? [values] : (values ?? []);
}

function objectsIn<T>(slots: ReadonlySet<Slot<T>> | undefined): T[] {
  const objects: T[] = [];
  if (slots) for (const slot of slots) objects.push(slot.object);
  return objects;
}

function join<T>(index: Index<T>, value: string, slot: Slot<T>): void {
  const slots = index.get(value);
  if (slots) slots.add(slot);
  else index.set(value, new Set<Slot<T>>().add(slot));
}

function leave<T>(index: Index<T>, value: string, slot: Slot<T>): void {
  const slots = index.get(value);
  if (slots?.delete(slot) && slots.size === 0) index.delete(value);
}
