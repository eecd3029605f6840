// The back end of `--etcd-servers`. Writes go to etcd; reads come from a mirror of it, and so do other replicas' writes.
import { randomUUID } from 'node:crypto';
import type { Clock } from '../../clock/clock.ts';
import { messageOf, StatusError, serviceUnavailable, UsageError } from '../../kube/errors.ts';
import type { Logger } from '../../kube/logger.ts';
import { Code, GrpcError } from '../etcd-protocol/grpc.ts';
import type { OperationDraft, TxnAnswer, TxnDraft } from '../etcd-protocol/messages.ts';
import type { Codec, Collection, CommitResult, Store, Write } from '../store.ts';
import { type EtcdAddress, EtcdClient, isTransient } from './client.ts';
import { CHARTER_VERSION, type Charter, EtcdLayout, type Naming } from './layout.ts';
import { type Expected, Mirror } from './mirror.ts';
import { DEFAULT_PATIENCE, persist } from './patience.ts';

export interface EtcdPlace<V> extends EtcdAddress {
  readonly naming: Naming;
  readonly codec: Codec<V>;
}

export interface EtcdOptions<V> extends EtcdPlace<V> {
  readonly clock: Clock;
  readonly logger: Logger;
  /** The notes of a new cluster. Without them, there must be one in etcd already. */
  readonly notes?: ReadonlyMap<string, unknown>;
  /** The wall milliseconds after which an operation that etcd does not answer is given up. */
  readonly patience?: number;
}

/** As kube-apiserver does; etcd would otherwise grow until it reached its quota. */
const COMPACTION_INTERVAL = 5 * 60_000;
const STARTING_PATIENCE = 5000;

export const putOf = (key: string, text: string): OperationDraft => ({ requestPut: { key, value: Buffer.from(text) } });
const firstIn = ({ responses }: TxnAnswer): { value?: Uint8Array; modRevision?: number } | undefined =>
  responses?.[0]?.responseRange?.kvs?.[0];

/** Reads the charter, or writes the given one if none of our keys exists. Undefined if there is neither. */
export async function settleCharter(
  client: EtcdClient,
  layout: EtcdLayout,
  fresh?: Charter,
): Promise<Charter | undefined> {
  const txn: TxnDraft = {
    compare: [{ ...layout.range, target: 'CREATE', createRevision: 0 }],
    success: fresh ? [putOf(layout.charter, JSON.stringify(fresh))] : [],
    failure: [{ requestRange: { key: layout.charter } }],
  };
  const answer = await persist(performance.now() + STARTING_PATIENCE, () => client.call('txn', txn));
  return answer.succeeded ? fresh : layout.readCharter(firstIn(answer)?.value);
}

export function explainFailure(error: unknown, { endpoints }: EtcdAddress): unknown {
  if (!(error instanceof GrpcError)) return error;
  return new UsageError(`cannot use etcd at ${endpoints.map(({ origin }) => origin).join(',')}: ${error.message}`);
}

export class EtcdStore<V> implements Store<V> {
  readonly notes: ReadonlyMap<string, unknown>;
  readonly #options: EtcdOptions<V>;
  readonly #client: EtcdClient;
  readonly #layout: EtcdLayout;
  readonly #mirror: Mirror<V>;
  readonly #offset: number;
  readonly #compactor: NodeJS.Timeout;
  /** Those who ask during one read of the head share the next, since this one may have missed what they must see. */
  #reading: Promise<void> | undefined;
  #nextReading: Promise<void> | undefined;
  #fencing: Promise<void> | undefined;

  private constructor(options: EtcdOptions<V>, client: EtcdClient, charter: Charter, mirror: Mirror<V>) {
    this.#options = options;
    this.#client = client;
    this.#layout = new EtcdLayout(options.naming);
    this.#mirror = mirror;
    this.#offset = charter.revisionOffset;
    this.notes = new Map(charter.notes);
    let revision = mirror.through;
    this.#compactor = setInterval(() => {
      // It fails if another replica has just done the same.
      if (revision < mirror.through) client.call('compact', { revision }).catch(() => {});
      revision = mirror.through;
    }, COMPACTION_INTERVAL).unref();
  }

  static async open<V>(options: EtcdOptions<V>): Promise<EtcdStore<V>> {
    const { codec, logger, naming, notes } = options;
    const client = new EtcdClient(options);
    const layout = new EtcdLayout(naming);
    try {
      const charter = await settleCharter(
        client,
        layout,
        notes && { version: CHARTER_VERSION, revisionOffset: 0, notes: [...notes] },
      );
      if (charter === undefined) throw new UsageError(`etcd has no cluster under ${naming.etcdPrefix}`);
      if (charter.restoring) throw new UsageError('a restore into this etcd has not finished; run it again');
      return new EtcdStore(
        options,
        client,
        charter,
        await Mirror.open({ client, layout, codec, logger, charter, unreadable: new Set() }),
      );
    } catch (error) {
      client.close();
      throw explainFailure(error, options);
    }
  }

  get revision(): number {
    return this.#mirror.state.revision;
  }

  collection(name: string): Collection<V> {
    return this.#mirror.state.collection(name);
  }

  collections(): Iterable<Collection<V>> {
    return this.#mirror.state.collections();
  }

  catchUp(): Promise<void> {
    if (this.#reading === undefined) {
      this.#reading = this.#options.clock.track(this.#readHead()).finally(() => (this.#reading = undefined));
      return this.#reading;
    }
    return (this.#nextReading ??= this.#reading
      .finally(() => (this.#nextReading = undefined))
      .then(() => this.#reading ?? this.catchUp()));
  }

  async commit(writes: readonly Write<V>[]): Promise<CommitResult<V>> {
    const keyed = writes.map((write) => ({ ...write, etcdKey: this.#keyOf(write) }));
    const id = randomUUID();
    const expected: Expected<V> = { values: new Map(keyed.map(({ etcdKey, value }) => [etcdKey, value])) };
    const txn: TxnDraft = {
      compare: keyed.flatMap(({ etcdKey: key, expect }) =>
        expect === undefined || this.#mirror.cannotRead(key)
          ? []
          : [{ key, target: 'MOD', modRevision: expect && expect - this.#offset } as const],
      ),
      success: keyed.map(({ etcdKey: key, value }) =>
        value === undefined
          ? { requestDeleteRange: { key } }
          : { requestPut: { key, value: this.#options.codec.encode(value) } },
      ),
    };
    this.#mirror.expected.set(id, expected);
    try {
      return await this.#options.clock.track(this.#commit(id, txn, expected));
    } finally {
      this.#mirror.expected.delete(id);
    }
  }

  async close(): Promise<void> {
    clearInterval(this.#compactor);
    this.#mirror.end('the cluster is stopping');
    this.#client.close();
  }

  #keyOf({ collection, key }: Write<V>): string {
    const etcdKey = this.#layout.keyOf(collection, key);
    if (etcdKey === undefined) throw new Error(`the collection ${collection} has no place in etcd`);
    return etcdKey;
  }

  #deadline(): number {
    return performance.now() + (this.#options.patience ?? DEFAULT_PATIENCE);
  }

  async #readHead(): Promise<void> {
    await persist(this.#deadline(), async () => {
      const { kvs } = await this.#client.call('range', { key: this.#layout.head, keysOnly: true });
      await this.#mirror.reach(kvs[0]?.modRevision ?? 0);
    }).catch((error: unknown) => {
      throw serviceUnavailable(`etcd is not available: ${messageOf(error)}`);
    });
  }

  async #commit(id: string, { compare = [], success = [] }: TxnDraft, expected: Expected<V>): Promise<CommitResult<V>> {
    const [mirror, layout, deadline] = [this.#mirror, this.#layout, this.#deadline()];
    const { gaps } = mirror;
    const unknownOutcome = (cause: unknown): StatusError =>
      new StatusError(504, 'Timeout', `Timeout: the write may or may not have been made: ${messageOf(cause)}`);
    do {
      const { fence } = mirror;
      let answer: TxnAnswer | undefined;
      try {
        answer = await this.#client.call('txn', {
          compare: [...compare, { key: layout.fence, target: 'MOD', modRevision: fence }],
          success: [...success, putOf(layout.head, id)],
          failure: [{ requestRange: { ...layout.ownKeys, keysOnly: true } }],
        });
      } catch (error) {
        if (!isTransient(error)) throw refusalOf(error);
      }
      await (answer
        ? persist(deadline, () => mirror.reach(revisionShownBy(answer)))
        : this.#raiseFence(fence, deadline)
      ).catch((error: unknown) => {
        if (!expected.seen) throw unknownOutcome(error);
      });
      if (expected.seen) return { committed: true, ...expected.seen };
      if (mirror.gaps !== gaps || answer?.succeeded) throw unknownOutcome('etcd compacted the history that would tell');
      if (answer && mirror.fence === fence) return { committed: false };
    } while (performance.now() < deadline);
    throw serviceUnavailable('etcd is not available: the write was not made');
  }

  /**
   * Once the mirror shows a later fence, a commit that was sent under this one has either been seen or will never be made.
   * So it is safe to send it again.
   */
  async #raiseFence(fence: number, deadline: number): Promise<void> {
    const { fence: key, head } = this.#layout;
    const txn: TxnDraft = {
      compare: [{ key, target: 'MOD', modRevision: fence }],
      success: [putOf(key, ''), putOf(head, '')],
      failure: [{ requestRange: { ...this.#layout.ownKeys, keysOnly: true } }],
    };
    const raise = async (): Promise<void> => this.#mirror.reach(revisionShownBy(await this.#client.call('txn', txn)));
    while (this.#mirror.fence === fence) {
      await (this.#fencing ??= persist(deadline, raise).finally(() => (this.#fencing = undefined)));
    }
  }
}

/** The last revision at which our keys had changed when etcd decided. */
function revisionShownBy({ succeeded, header, responses }: TxnAnswer): number {
  const kvs = responses?.[0]?.responseRange?.kvs ?? [];
  return succeeded ? (header?.revision ?? 0) : Math.max(0, ...kvs.map(({ modRevision = 0 }) => modRevision));
}

/** kube-apiserver passes etcd's words on as they are. */
function refusalOf(error: unknown): StatusError {
  const stopping = error instanceof GrpcError && error.code === Code.failedPrecondition;
  return stopping ? serviceUnavailable(messageOf(error)) : new StatusError(500, '', messageOf(error));
}
