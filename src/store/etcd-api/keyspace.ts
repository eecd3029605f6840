// A store's collections as etcd's one flat space of keys.
import { compareText } from '../../kube/json.ts';
import { keyOfText, textOfKey } from '../etcd-protocol/fields.ts';
import { Code, etcdError, type GrpcError } from '../etcd-protocol/grpc.ts';
import type { KeyValue } from '../etcd-protocol/messages.ts';
import type { Change, Codec, Collection, Entry, LocalStore, Write } from '../store.ts';

/** From `start` up to, but not including, `end`. */
export interface Span {
  readonly start: string;
  readonly end: string;
}

export interface Payload {
  readonly value: Uint8Array;
  readonly lease: bigint;
}

/** How the keys of etcd's clients live among a store's own. */
export interface Layout<V> {
  readonly codec: Codec<V>;
  /** Every collection but `clientCollection` has a name that starts with this. Its keys are read-only. */
  readonly ownPrefix: string;
  readonly clientCollection: string;
  wrap(payload: Payload): V;
  unwrap(value: V): Payload;
}

/** A key whose value is worked out only if somebody asks for it. */
export interface Row extends Omit<KeyValue, keyof Payload> {
  readonly payload: () => Payload;
}

export interface KeyChange {
  readonly revision: number;
  readonly key: string;
  readonly row: Row | undefined;
  readonly previous: Row | undefined;
}

/** Sorts after every key, since the characters of keys stand for bytes. */
const LAST = '\uffff';
const COMPACTION_NOTE = 'etcd/compaction';
export const EVERYTHING: Span = { start: '', end: LAST };

export function spanOf({ key, rangeEnd = '' }: { key: string; rangeEnd?: string }): Span {
  return { start: key, end: rangeEnd === '' ? `${key}\0` : rangeEnd === '\0' ? LAST : rangeEnd };
}

export const holds = ({ start, end }: Span, key: string): boolean => key >= start && key < end;
export const overlap = (a: Span, b: Span): boolean => a.start < b.end && b.start < a.end;
export const byKey = (a: Row, b: Row): number => compareText(a.key, b.key);
const under = (prefix: string): Span => ({ start: prefix, end: prefix + LAST });

export function keyValueOf({ payload, ...row }: Row): KeyValue {
  return { ...row, ...payload() };
}

const compacted = (): GrpcError => etcdError(Code.outOfRange, 'mvcc: required revision has been compacted');
const inFuture = (): GrpcError => etcdError(Code.outOfRange, 'mvcc: required revision is a future revision');

export class Keyspace<V> {
  readonly store: LocalStore<V>;
  readonly #layout: Layout<V>;
  readonly #clientKeys: Collection<V>;

  constructor(store: LocalStore<V>, layout: Layout<V>) {
    this.store = store;
    this.#layout = layout;
    this.#clientKeys = store.collection(layout.clientCollection);
    this.#forgetHistory();
  }

  /** The oldest revision that clients have left readable. */
  get compaction(): number {
    return (this.store.notes.get(COMPACTION_NOTE) as number | undefined) ?? -1;
  }

  isReadOnly(key: string): boolean {
    return key.startsWith(this.#layout.ownPrefix);
  }

  /** Throws unless the span can be read as it was at that revision. */
  requireRevision(span: Span, revision: number): void {
    if (revision > this.store.revision) throw inFuture();
    if (revision < Math.max(this.compaction, this.#historyStart(span))) throw compacted();
  }

  /** In key order. */
  rows(span: Span, revision: number, { writableOnly = false } = {}): Row[] {
    const collections = writableOnly ? [this.#clientKeys] : this.#collectionsIn(span);
    const rows = collections.flatMap((collection) =>
      this.#entriesIn(collection, span, revision)
        .map((entry) => this.#rowOf(collection.name, entry))
        .filter(({ key }) => holds(span, key)),
    );
    return collections.length > 1 ? rows.sort(byKey) : rows;
  }

  /** The revision at which a watch of the span can start at the earliest. Nothing ever happens at the first. */
  oldestWatchable(span: Span): number {
    const start = this.#historyStart(span);
    return Math.max(this.compaction, start > 1 ? start + 1 : 0);
  }

  /** All the span's changes from a revision up to `through`, which is chosen to keep them few. */
  changesFrom(span: Span, revision: number, limit: number): { changes: KeyChange[]; through: number } {
    let through = this.store.revision;
    const changes = this.#collectionsIn(span).flatMap((collection) => {
      const found = collection.changesSince(Math.max(revision - 1, 1), limit) ?? [];
      if (found.length >= limit) through = Math.min(through, found.at(-1)?.revision ?? through);
      return found.map((change) => this.changeOf(collection.name, change));
    });
    const wanted = changes.filter((change) => change.revision <= through && holds(span, change.key));
    return { changes: wanted.sort((a, b) => a.revision - b.revision), through };
  }

  changeOf(collection: string, { revision, key, entry, previous }: Change<V>): KeyChange {
    return {
      revision,
      key: this.#keyOf(collection, key),
      row: entry && this.#rowOf(collection, entry),
      previous: previous && this.#rowOf(collection, previous),
    };
  }

  /** A transaction can write a key twice, and etcd never shows the state in between as the previous one. */
  rowBefore({ revision, key, row, previous }: KeyChange): Row | undefined {
    if (revision <= this.compaction || row?.createRevision === revision) return undefined;
    return previous?.modRevision === revision ? this.rows(spanOf({ key }), revision - 1)[0] : previous;
  }

  /** Calls back with each commit's changes to clients' keys. */
  onClientChange(listener: (change: KeyChange) => void): () => void {
    return this.#clientKeys.subscribe((change) => listener(this.changeOf(this.#clientKeys.name, change)));
  }

  writeOf(key: string, payload: Payload | undefined): Write<V> {
    return { collection: this.#clientKeys.name, key, value: payload && this.#layout.wrap(payload) };
  }

  async compact(revision: number): Promise<void> {
    if (revision <= this.compaction) throw compacted();
    if (revision > this.store.revision) throw inFuture();
    await this.store.note(COMPACTION_NOTE, revision);
    this.#forgetHistory();
  }

  /** A watch may start at the compaction point, so the changes made at it stay. */
  #forgetHistory(): void {
    for (const collection of this.store.collections()) collection.compact(this.compaction - 1);
  }

  #historyStart(span: Span): number {
    return Math.max(...this.#collectionsIn(span).map(({ compactedAt }) => compactedAt));
  }

  #collectionsIn(span: Span): Collection<V>[] {
    if (!overlap(span, under(this.#layout.ownPrefix))) return [this.#clientKeys];
    return [...this.store.collections()].filter((each) => each === this.#clientKeys || overlap(span, under(each.name)));
  }

  /** May hold more than the span. */
  #entriesIn(collection: Collection<V>, { start, end }: Span, revision: number): Entry<V>[] {
    const { name } = collection;
    const isClients = collection === this.#clientKeys;
    // Only ASCII is sure to sort alike as text and as bytes.
    const inside = (bound: string): string | undefined =>
      isClients ? bound : bound.startsWith(name) && textOfKey(bound) === bound ? bound.slice(name.length) : undefined;
    if (isClients && end === `${start}\0` && revision === this.store.revision) {
      const entry = collection.get(start);
      return entry ? [entry] : [];
    }
    const view = collection.view(revision);
    if (view === undefined) throw compacted();
    return [...view.range(inside(start), inside(end))];
  }

  #keyOf(collection: string, key: string): string {
    return collection === this.#clientKeys.name ? key : keyOfText(collection + key);
  }

  #rowOf(collection: string, { key, value, createRevision, modRevision, version }: Entry<V>): Row {
    const layout = this.#layout;
    const payload = (): Payload =>
      collection === layout.clientCollection ? layout.unwrap(value) : { value: layout.codec.encode(value), lease: 0n };
    return { key: this.#keyOf(collection, key), createRevision, modRevision, version, payload };
  }
}
