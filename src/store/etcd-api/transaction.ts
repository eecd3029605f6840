// Works out what a transaction writes and answers, without changing anything.
import { Code, etcdError } from '../etcd-protocol/grpc.ts';
import type {
  Compare,
  DeleteRequest,
  Operation,
  OperationAnswer,
  PutRequest,
  RangeRequest,
  Txn,
  TxnAnswer,
} from '../etcd-protocol/messages.ts';
import type { Write } from '../store.ts';
import { refusal } from './checks.ts';
import { byKey, holds, type Keyspace, keyValueOf, type Row, type Span, spanOf } from './keyspace.ts';
import { leaseNotFound } from './leases.ts';
import { answerRange } from './range.ts';

const NO_BYTES = new Uint8Array();
const ABSENT: Row = {
  key: '',
  createRevision: 0,
  modRevision: 0,
  version: 0,
  payload: () => ({ value: NO_BYTES, lease: 0n }),
};
/** Stands for the revision of the commit until that is known. It is larger than any other, as the real one will be. */
const NEXT = Number.MAX_SAFE_INTEGER;

function difference(row: Row, compare: Compare): number {
  switch (compare.target) {
    case 'VERSION':
      return row.version - (compare.version ?? 0);
    case 'CREATE':
      return row.createRevision - (compare.createRevision ?? 0);
    case 'MOD':
      return row.modRevision - (compare.modRevision ?? 0);
    case 'VALUE':
      return Buffer.compare(row.payload().value, compare.value ?? NO_BYTES);
    case 'LEASE':
      return Number(row.payload().lease - (compare.lease ?? 0n));
  }
}

function satisfies(row: Row, compare: Compare): boolean {
  const sign = difference(row, compare);
  return { EQUAL: sign === 0, NOT_EQUAL: sign !== 0, GREATER: sign > 0, LESS: sign < 0 }[compare.result];
}

/** An answer that lacks only the revision at which the writes were committed. */
type Answer<T> = (committedAt: number) => T;

const rowAt = (row: Row, revision: number): Row =>
  row.modRevision === NEXT
    ? { ...row, modRevision: revision, createRevision: Math.min(row.createRevision, revision) }
    : row;

export class Transaction<V> {
  readonly writes: Write<V>[] = [];
  readonly answer: Answer<TxnAnswer>;
  readonly #keyspace: Keyspace<V>;
  readonly #revision: number;
  readonly #outcomes = new Map<Txn, boolean>();
  /** What the operations so far have made of the keys that they wrote. */
  readonly #written = new Map<string, Row | undefined>();

  /** As in etcd, all comparisons and checks see the keys as they were before the first operation. */
  constructor(txn: Txn, keyspace: Keyspace<V>, hasLease: (id: bigint) => boolean, isAlone: boolean) {
    this.#keyspace = keyspace;
    this.#revision = keyspace.store.revision;
    const chosen = this.#choose(txn);
    for (const { requestPut } of chosen) if (requestPut) this.#checkPut(requestPut, hasLease, isAlone);
    for (const { requestRange: range } of chosen) {
      if (range && range.revision > 0) keyspace.requireRevision(spanOf(range), range.revision);
    }
    this.answer = this.#run(txn);
  }

  #choose(txn: Txn): Operation[] {
    const succeeded = txn.compare.every((compare) => {
      const rows = this.#rows(spanOf(compare));
      if (rows.length === 0) return compare.target !== 'VALUE' && satisfies(ABSENT, compare);
      return rows.every((row) => satisfies(row, compare));
    });
    this.#outcomes.set(txn, succeeded);
    return (succeeded ? txn.success : txn.failure).flatMap((each) =>
      each.requestTxn ? this.#choose(each.requestTxn) : each,
    );
  }

  #checkPut(put: PutRequest, hasLease: (id: bigint) => boolean, isAlone: boolean): void {
    this.#requireWritable(put.key);
    const lacksLease = put.lease !== 0n && !hasLease(put.lease);
    // For a put that came outside any transaction, etcd looks for the lease before the key.
    if (lacksLease && isAlone) throw leaseNotFound();
    if ((put.ignoreValue || put.ignoreLease) && this.#rows(spanOf(put)).length === 0) throw refusal('key not found');
    if (lacksLease) throw leaseNotFound();
  }

  #requireWritable(key: string): void {
    if (this.#keyspace.isReadOnly(key)) throw etcdError(Code.permissionDenied, 'permission denied');
  }

  #rows(span: Span): Row[] {
    const stored = this.#keyspace.rows(span, this.#revision);
    if (this.#written.size === 0) return stored;
    const written = [...this.#written.values()].filter((row): row is Row => row !== undefined && holds(span, row.key));
    return [...stored.filter(({ key }) => !this.#written.has(key)), ...written].sort(byKey);
  }

  #run(txn: Txn): Answer<TxnAnswer> {
    const succeeded = this.#outcomes.get(txn);
    const answers = (succeeded ? txn.success : txn.failure).map((each) => this.#perform(each));
    return (committedAt) => ({ header: {}, succeeded, responses: answers.map((answer) => answer(committedAt)) });
  }

  #perform({ requestRange, requestPut, requestDeleteRange, requestTxn }: Operation): Answer<OperationAnswer> {
    if (requestRange) return this.#range(requestRange);
    if (requestPut) return this.#put(requestPut);
    if (requestDeleteRange) return this.#delete(requestDeleteRange);
    const answer = this.#run(requestTxn as Txn);
    return (committedAt) => ({ responseTxn: answer(committedAt) });
  }

  /** An operation reports the new revision only if it, or one before it, has written. */
  #header(): Answer<{ revision: number }> {
    const wrote = this.writes.length > 0;
    return (committedAt) => ({ revision: wrote ? committedAt : this.#revision });
  }

  #range(request: RangeRequest): Answer<OperationAnswer> {
    const span = spanOf(request);
    const rows = request.revision > 0 ? this.#keyspace.rows(span, request.revision) : this.#rows(span);
    const header = this.#header();
    return (at) => ({
      responseRange: {
        header: header(at),
        ...answerRange(
          rows.map((row) => rowAt(row, at)),
          request,
        ),
      },
    });
  }

  #put(request: PutRequest): Answer<OperationAnswer> {
    const { key } = request;
    const [previous] = this.#rows(spanOf(request));
    const payload = {
      value: (request.ignoreValue ? (previous ?? ABSENT).payload() : request).value,
      lease: (request.ignoreLease ? (previous ?? ABSENT).payload() : request).lease,
    };
    const version = (previous?.version ?? 0) + 1;
    const createRevision = previous?.createRevision ?? NEXT;
    this.#written.set(key, { key, createRevision, modRevision: NEXT, version, payload: () => payload });
    this.writes.push(this.#keyspace.writeOf(key, payload));
    const shown = request.prevKv ? previous : undefined;
    return (at) => ({ responsePut: { header: { revision: at }, prevKv: shown && keyValueOf(rowAt(shown, at)) } });
  }

  #delete(request: DeleteRequest): Answer<OperationAnswer> {
    this.#requireWritable(request.key);
    const rows = this.#rows(spanOf(request));
    for (const { key } of rows) {
      this.#requireWritable(key);
      this.#written.set(key, undefined);
      this.writes.push(this.#keyspace.writeOf(key, undefined));
    }
    const header = this.#header();
    const shown = request.prevKv ? rows : [];
    return (at) => ({
      responseDeleteRange: {
        header: header(at),
        deleted: rows.length,
        prevKvs: shown.map((row) => keyValueOf(rowAt(row, at))),
      },
    });
  }
}
