// What etcd refuses in a transaction without looking at any key.
import { Code, etcdError, type GrpcError } from '../etcd-protocol/grpc.ts';
import type { Operation, Txn } from '../etcd-protocol/messages.ts';
import { holds, type Span, spanOf } from './keyspace.ts';

const MAX_OPERATIONS = 128;
const MAX_REQUEST_BYTES = 1.5 * 1024 * 1024;

export const refusal = (problem: string): GrpcError => etcdError(Code.invalidArgument, problem);

function checkShape({ compare, success, failure }: Txn, budget: number): void {
  const count = Math.max(compare.length, success.length, failure.length);
  if (count > budget) throw refusal('too many operations in txn request');
  if (compare.some(({ key }) => key === '')) throw refusal('key is not provided');
  for (const { requestRange, requestPut, requestDeleteRange, requestTxn } of [...success, ...failure]) {
    const keyed = requestRange ?? requestPut ?? requestDeleteRange;
    if (keyed?.key === '') throw refusal('key is not provided');
    if (requestPut?.ignoreValue && requestPut.value.length > 0) throw refusal('value is provided');
    if (requestPut?.ignoreLease && requestPut.lease !== 0n) throw refusal('lease is provided');
    if (requestTxn) checkShape(requestTxn, budget - count);
    else if (keyed === undefined) throw refusal('key not found');
  }
}

/** No key may be put twice, or put and deleted. The two branches of a transaction exclude each other, so they may. */
function checkOverlaps(operations: readonly Operation[]): { puts: Set<string>; deletes: Span[] } {
  // etcd does not see a deletion "from this key on" as overlapping anything.
  const deletes = operations.flatMap(({ requestDeleteRange: each }) =>
    each && each.rangeEnd !== '\0' ? [spanOf(each)] : [],
  );
  const puts = new Set<string>();
  const add = (key: string): void => {
    if (puts.has(key) || deletes.some((span) => holds(span, key))) throw refusal('duplicate key given in txn request');
    puts.add(key);
  };
  for (const { requestTxn } of operations) {
    if (requestTxn === undefined) continue;
    const [success, failure] = [checkOverlaps(requestTxn.success), checkOverlaps(requestTxn.failure)];
    for (const key of new Set([...success.puts, ...failure.puts])) add(key);
    deletes.push(...success.deletes, ...failure.deletes);
  }
  for (const { requestPut } of operations) if (requestPut) add(requestPut.key);
  return { puts, deletes };
}

/** The operations of both branches, at every depth. */
function allOperations({ success, failure }: Txn): Operation[] {
  return [...success, ...failure].flatMap((each) => [each, ...(each.requestTxn ? allOperations(each.requestTxn) : [])]);
}

/** Every key that a transaction may read or write; undefined if it cannot write. Throws if it is malformed. */
export function footprintOf(txn: Txn): Span[] | undefined {
  checkShape(txn, MAX_OPERATIONS);
  checkOverlaps(txn.success);
  checkOverlaps(txn.failure);
  const operations = allOperations(txn);
  if (!operations.some((each) => each.requestPut ?? each.requestDeleteRange)) return undefined;
  const size = operations.reduce((sum, { requestPut: put }) => sum + (put ? put.key.length + put.value.length : 0), 0);
  if (size > MAX_REQUEST_BYTES) throw refusal('request is too large');
  const keyed = operations.flatMap(
    (each): readonly { key: string }[] =>
      each.requestTxn?.compare ??
      [each.requestRange, each.requestPut, each.requestDeleteRange].filter((part) => part !== undefined),
  );
  return [...txn.compare, ...keyed].map(spanOf);
}
