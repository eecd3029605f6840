// Filters, sorts and cuts the rows of a range request.
import type { RangeAnswer, RangeRequest } from '../etcd-protocol/messages.ts';
import { byKey, keyValueOf, type Row } from './keyspace.ts';

const ORDERS: Readonly<Record<RangeRequest['sortTarget'], (a: Row, b: Row) => number>> = {
  KEY: byKey,
  VERSION: (a, b) => a.version - b.version,
  CREATE: (a, b) => a.createRevision - b.createRevision,
  MOD: (a, b) => a.modRevision - b.modRevision,
  VALUE: (a, b) => Buffer.compare(a.payload().value, b.payload().value),
};

const within = (value: number, min: number, max: number): boolean => value >= min && (max === 0 || value <= max);

/** `rows` are in key order. */
export function answerRange(rows: readonly Row[], request: RangeRequest): RangeAnswer {
  const { sortOrder, sortTarget, minModRevision, maxModRevision, minCreateRevision, maxCreateRevision } = request;
  if (request.countOnly) return { count: rows.length };
  const limit = request.limit > 0 ? request.limit : rows.length;
  // Given a target but no order, etcd cuts before it sorts.
  const needsAll = sortOrder !== 'NONE' || minModRevision || maxModRevision || minCreateRevision || maxCreateRevision;
  const kept = (needsAll ? rows : rows.slice(0, limit + 1)).filter(
    (row) =>
      within(row.modRevision, minModRevision, maxModRevision) &&
      within(row.createRevision, minCreateRevision, maxCreateRevision),
  );
  const order = ORDERS[sortTarget];
  kept.sort(sortOrder === 'DESCEND' ? (a, b) => order(b, a) : order);
  const kvs = kept.slice(0, limit).map(keyValueOf);
  return {
    kvs: request.keysOnly ? kvs.map((kv) => ({ ...kv, value: undefined })) : kvs,
    more: kept.length > limit,
    count: rows.length,
  };
}
