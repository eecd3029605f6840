// etcd's methods, on messages that are already decoded.
import type { Clock } from '../../clock/clock.ts';
import type { Part, Whole } from '../etcd-protocol/fields.ts';
import { Code, GrpcError } from '../etcd-protocol/grpc.ts';
import type {
  Header,
  MethodName,
  Operation,
  OperationAnswer,
  RequestOf,
  ResponseOf,
  Txn,
  TxnAnswer,
} from '../etcd-protocol/messages.ts';
import { footprintOf } from './checks.ts';
import { EVERYTHING, type Keyspace } from './keyspace.ts';
import { Leases } from './leases.ts';
import { Transaction } from './transaction.ts';
import { Turns } from './turns.ts';
import { type Conversation, type Outlet, WatchStream } from './watches.ts';

/** kube-apiserver serves streaming lists only from an etcd of 3.5.13 or later. */
export const ETCD_VERSION = '3.5.16';
const CLUSTER_ID = 0x6b7562657477696en;
const MEMBER_ID = 0x6b74000000000001n;

type StreamName = 'watch' | 'keepAlive';
type Request<Name extends MethodName> = Whole<RequestOf<Name>>;
type Answer<Name extends MethodName> = Part<ResponseOf<Name>>;

type Calls = {
  readonly [Name in Exclude<MethodName, StreamName>]: (request: Request<Name>) => Answer<Name> | Promise<Answer<Name>>;
};
type Streams = { readonly [Name in StreamName]: (outlet: Outlet<Answer<Name>>) => Conversation<Request<Name>> };

export interface EtcdService {
  readonly calls: Calls;
  readonly streams: Streams;
  /** Completes the header of an answer. Unless that names a revision, it gets the present one. */
  header(given?: Header): Header;
  readonly stop: () => void;
}

export function createService<V>(keyspace: Keyspace<V>, clock: Clock, clientUrl: () => string): EtcdService {
  const { store } = keyspace;
  const turns = new Turns();
  const leases = new Leases(keyspace, turns, clock);

  async function run(txn: Txn, isAlone: boolean): Promise<TxnAnswer> {
    const { writes, answer } = new Transaction(txn, keyspace, (id) => leases.has(id), isAlone);
    const result = writes.length > 0 ? await store.commit(writes) : undefined;
    const { revision } = result?.committed ? result : store;
    return { ...answer(revision), header: { revision } };
  }

  function txn(request: Txn, isAlone = false): Promise<TxnAnswer> {
    const footprint = footprintOf(request);
    return footprint ? turns.take(footprint, () => run(request, isAlone)) : run(request, isAlone);
  }

  async function alone(operation: Operation): Promise<OperationAnswer> {
    return (await txn({ compare: [], success: [operation], failure: [] }, true)).responses?.[0] ?? {};
  }

  const withoutAnswer = (work: Promise<void>): Promise<object> => work.then(() => ({}));

  return {
    calls: {
      txn: (request) => txn(request),
      range: async (requestRange) => (await alone({ requestRange })).responseRange ?? {},
      put: async (requestPut) => (await alone({ requestPut })).responsePut ?? {},
      deleteRange: async (requestDeleteRange) => (await alone({ requestDeleteRange })).responseDeleteRange ?? {},
      compact: ({ revision }) => withoutAnswer(turns.take([EVERYTHING], () => keyspace.compact(revision))),
      grant: ({ id, ttl }) => leases.grant(id, ttl),
      revoke: ({ id }) => withoutAnswer(leases.revoke(id)),
      timeToLive: ({ id, keys }) => ({ id, ...leases.describe(id, keys) }),
      leases: () => ({ leases: leases.ids().map((id) => ({ id })) }),
      members: () => ({ members: [{ id: MEMBER_ID, name: 'kubetwin', clientUrls: [clientUrl()] }] }),
      alarms({ action }) {
        if (action === 'ACTIVATE') throw new GrpcError(Code.unimplemented, 'kubetwin has no alarms');
        return {};
      },
      status() {
        const { revision } = store;
        // The nearest thing to a database file is the heap, which holds every key.
        const dbSize = process.memoryUsage().heapUsed;
        return {
          version: ETCD_VERSION,
          dbSize,
          dbSizeInUse: dbSize,
          leader: MEMBER_ID,
          raftTerm: 1,
          raftIndex: revision,
          raftAppliedIndex: revision,
        };
      },
    },
    streams: {
      watch: (outlet) => new WatchStream(keyspace, outlet, clock),
      keepAlive: (outlet) => ({ receive: ({ id }) => void outlet.send({ id, ttl: leases.renew(id) }) }),
    },
    header: (given) => ({
      clusterId: CLUSTER_ID,
      memberId: MEMBER_ID,
      revision: given?.revision ?? store.revision,
      raftTerm: 1,
    }),
    stop: leases.stop,
  };
}
