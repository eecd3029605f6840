// The messages and methods of etcd's v3 API.
import {
  bool,
  bytes,
  choice,
  id,
  int,
  key,
  later,
  list,
  type MessageType,
  message,
  optional,
  type Part,
  text,
  type Whole,
} from './fields.ts';

const header = [1, message({ clusterId: [1, id], memberId: [2, id], revision: [3, int], raftTerm: [4, int] })] as const;
const Nothing = message({});
const OnlyHeader = message({ header });

export const KeyValue = message({
  key: [1, key],
  createRevision: [2, int],
  modRevision: [3, int],
  version: [4, int],
  value: [5, bytes],
  lease: [6, id],
});
export type KeyValue = Whole<typeof KeyValue>;

const RangeRequest = message({
  key: [1, key],
  rangeEnd: [2, key],
  limit: [3, int],
  revision: [4, int],
  sortOrder: [5, choice('NONE', 'ASCEND', 'DESCEND')],
  sortTarget: [6, choice('KEY', 'VERSION', 'CREATE', 'MOD', 'VALUE')],
  keysOnly: [8, bool],
  countOnly: [9, bool],
  minModRevision: [10, int],
  maxModRevision: [11, int],
  minCreateRevision: [12, int],
  maxCreateRevision: [13, int],
});
export type RangeRequest = Whole<typeof RangeRequest>;
const RangeResponse = message({ header, kvs: [2, list(KeyValue)], more: [3, bool], count: [4, int] });
export type RangeAnswer = Part<typeof RangeResponse>;

const PutRequest = message({
  key: [1, key],
  value: [2, bytes],
  lease: [3, id],
  prevKv: [4, bool],
  ignoreValue: [5, bool],
  ignoreLease: [6, bool],
});
export type PutRequest = Whole<typeof PutRequest>;
const PutResponse = message({ header, prevKv: [2, optional(KeyValue)] });

const DeleteRequest = message({ key: [1, key], rangeEnd: [2, key], prevKv: [3, bool] });
export type DeleteRequest = Whole<typeof DeleteRequest>;
const DeleteResponse = message({ header, deleted: [2, int], prevKvs: [3, list(KeyValue)] });

const Compare = message({
  result: [1, choice('EQUAL', 'GREATER', 'LESS', 'NOT_EQUAL')],
  target: [2, choice('VERSION', 'CREATE', 'MOD', 'VALUE', 'LEASE')],
  key: [3, key],
  version: [4, optional(int)],
  createRevision: [5, optional(int)],
  modRevision: [6, optional(int)],
  value: [7, optional(bytes)],
  lease: [8, optional(id)],
  rangeEnd: [64, key],
});
export type Compare = Whole<typeof Compare>;

export interface Operation {
  readonly requestRange?: RangeRequest;
  readonly requestPut?: PutRequest;
  readonly requestDeleteRange?: DeleteRequest;
  readonly requestTxn?: Txn;
}

export interface Txn {
  readonly compare: readonly Compare[];
  readonly success: readonly Operation[];
  readonly failure: readonly Operation[];
}

export interface OperationDraft {
  readonly requestRange?: Partial<RangeRequest>;
  readonly requestPut?: Partial<PutRequest>;
  readonly requestDeleteRange?: Partial<DeleteRequest>;
  readonly requestTxn?: TxnDraft;
}

export interface TxnDraft {
  readonly compare?: readonly Partial<Compare>[];
  readonly success?: readonly OperationDraft[];
  readonly failure?: readonly OperationDraft[];
}

export interface OperationAnswer {
  readonly responseRange?: RangeAnswer;
  readonly responsePut?: Part<typeof PutResponse>;
  readonly responseDeleteRange?: Part<typeof DeleteResponse>;
  readonly responseTxn?: TxnAnswer;
}

export type Header = Part<(typeof header)[1]>;

export interface TxnAnswer {
  readonly header?: Header;
  readonly succeeded?: boolean;
  readonly responses?: readonly OperationAnswer[];
}

const RequestOp = message({
  requestRange: [1, optional(RangeRequest)],
  requestPut: [2, optional(PutRequest)],
  requestDeleteRange: [3, optional(DeleteRequest)],
  requestTxn: [4, later<Txn, TxnDraft>(() => TxnRequest)],
});
const TxnRequest: MessageType<Txn, TxnDraft> = message({
  compare: [1, list(Compare)],
  success: [2, list(RequestOp)],
  failure: [3, list(RequestOp)],
});
const ResponseOp = message({
  responseRange: [1, optional(RangeResponse)],
  responsePut: [2, optional(PutResponse)],
  responseDeleteRange: [3, optional(DeleteResponse)],
  responseTxn: [4, later<TxnAnswer, TxnAnswer>(() => TxnResponse)],
});
const TxnResponse: MessageType<TxnAnswer> = message({ header, succeeded: [2, bool], responses: [3, list(ResponseOp)] });

const WatchCreate = message({
  key: [1, key],
  rangeEnd: [2, key],
  startRevision: [3, int],
  progressNotify: [4, bool],
  filters: [5, list(choice('NOPUT', 'NODELETE'))],
  prevKv: [6, bool],
  watchId: [7, id],
});
export type WatchCreate = Whole<typeof WatchCreate>;
const WatchRequest = message({
  createRequest: [1, optional(WatchCreate)],
  cancelRequest: [2, optional(message({ watchId: [1, id] }))],
  progressRequest: [3, optional(Nothing)],
});
export type WatchRequest = Whole<typeof WatchRequest>;
const WatchEvent = message({ type: [1, choice('PUT', 'DELETE')], kv: [2, KeyValue], prevKv: [3, optional(KeyValue)] });
export type WatchEvent = Whole<typeof WatchEvent>;
export type WatchEventDraft = Part<typeof WatchEvent>;
const WatchResponse = message({
  header,
  watchId: [2, id],
  created: [3, bool],
  canceled: [4, bool],
  compactRevision: [5, int],
  cancelReason: [6, text],
  events: [11, list(WatchEvent)],
});
export type WatchAnswer = Part<typeof WatchResponse>;

const LeaseId = message({ id: [1, id, 'ID'] });
const leaseState = { header, id: [2, id, 'ID'], ttl: [3, int, 'TTL'] } as const;
const Member = message({ id: [1, id, 'ID'], name: [2, text], clientUrls: [4, list(text), 'clientURLs'] });

const method = <Request, Response>(path: string, routes: readonly string[], request: Request, response: Response) =>
  ({ path: `/etcdserverpb.${path}`, routes, request, response }) as const;

/** `path` is gRPC's. `routes` are the JSON gateway's, after `/v3/`. */
export const METHODS = {
  range: method('KV/Range', ['kv/range'], RangeRequest, RangeResponse),
  put: method('KV/Put', ['kv/put'], PutRequest, PutResponse),
  deleteRange: method('KV/DeleteRange', ['kv/deleterange'], DeleteRequest, DeleteResponse),
  txn: method('KV/Txn', ['kv/txn'], TxnRequest, TxnResponse),
  compact: method('KV/Compact', ['kv/compaction'], message({ revision: [1, int] }), OnlyHeader),
  watch: method('Watch/Watch', ['watch'], WatchRequest, WatchResponse),
  grant: method(
    'Lease/LeaseGrant',
    ['lease/grant'],
    message({ ttl: [1, int, 'TTL'], id: [2, id, 'ID'] }),
    message(leaseState),
  ),
  revoke: method('Lease/LeaseRevoke', ['lease/revoke', 'kv/lease/revoke'], LeaseId, OnlyHeader),
  keepAlive: method('Lease/LeaseKeepAlive', ['lease/keepalive'], LeaseId, message(leaseState)),
  timeToLive: method(
    'Lease/LeaseTimeToLive',
    ['lease/timetolive', 'kv/lease/timetolive'],
    message({ id: [1, id, 'ID'], keys: [2, bool] }),
    message({ ...leaseState, grantedTtl: [4, int, 'grantedTTL'], keys: [5, list(key)] }),
  ),
  leases: method(
    'Lease/LeaseLeases',
    ['lease/leases', 'kv/lease/leases'],
    Nothing,
    message({ header, leases: [2, list(LeaseId)] }),
  ),
  members: method(
    'Cluster/MemberList',
    ['cluster/member/list'],
    Nothing,
    message({ header, members: [2, list(Member)] }),
  ),
  alarms: method(
    'Maintenance/Alarm',
    ['maintenance/alarm'],
    message({ action: [1, choice('GET', 'ACTIVATE', 'DEACTIVATE')] }),
    OnlyHeader,
  ),
  status: method(
    'Maintenance/Status',
    ['maintenance/status'],
    Nothing,
    message({
      header,
      version: [2, text],
      dbSize: [3, int, 'dbSize'],
      leader: [4, id],
      raftIndex: [5, int, 'raftIndex'],
      raftTerm: [6, int, 'raftTerm'],
      raftAppliedIndex: [7, int, 'raftAppliedIndex'],
      dbSizeInUse: [9, int, 'dbSizeInUse'],
    }),
  ),
} as const;

export type MethodName = keyof typeof METHODS;
export type RequestOf<Name extends MethodName> = (typeof METHODS)[Name]['request'];
export type ResponseOf<Name extends MethodName> = (typeof METHODS)[Name]['response'];
