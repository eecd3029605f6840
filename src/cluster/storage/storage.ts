// Chooses where a cluster keeps its state, and finds out whether it has lived before.
import type { Clock } from '../../clock/clock.ts';
import { UsageError } from '../../kube/errors.ts';
import type { Lifetime } from '../../kube/lifetime.ts';
import type { Logger } from '../../kube/logger.ts';
import { EndpointSlice, Endpoints, type KubeObject } from '../../kube/types.ts';
import { objectCodec } from '../../registry/codec.ts';
import { collectionOf, ETCD_CLIENT_KEYS } from '../../registry/keys.ts';
import { MemoryStore } from '../../store/memory.ts';
import type { Codec, LocalStore, Store, StoreImage } from '../../store/store.ts';
import { type Credentials, createCredentials } from '../serving/credentials.ts';
import type { ClusterOptions } from '../options.ts';
import { compactAsTimePasses } from './compactor.ts';

/** Every object of a cluster, with its credentials. `imageOf(store)` makes one, and shares the store's memory. */
export type ClusterImage = StoreImage<KubeObject>;

export interface StorageHost {
  readonly clock: Clock;
  readonly logger: Logger;
  readonly lifetime: Lifetime;
}

export interface Storage {
  readonly store: Store<KubeObject>;
  /** Whether other processes may serve the same cluster. */
  readonly shared: boolean;
  readonly credentials: Credentials;
  /** The port to listen on, so that earlier kubeconfigs stay good. */
  readonly port: number | undefined;
  /** The user's seed, moved on where the cluster has lived before, so that no uid is drawn twice. */
  readonly seed: number | undefined;
  rememberPort(port: number): Promise<void>;
}

export const CREDENTIALS_NOTE = 'credentials';
export const PORT_NOTE = 'port';
const SEED_STEP = 1_000_003;

export const clusterCodec = (): Codec<KubeObject> => objectCodec({ freeze: process.env.KUBETWIN_FREEZE === '1' });

function historyLimit(collection: string): number | undefined {
  // As in etcd, the keys of its clients keep their history until one of them compacts it.
  if (collection === ETCD_CLIENT_KEYS) return Number.POSITIVE_INFINITY;
  // Each version of these lists every pod of a Service, and shares little with the one before.
  return collection === collectionOf(Endpoints) || collection === collectionOf(EndpointSlice) ? 1000 : undefined;
}

async function openDataDirectory(path: string, host: StorageHost): Promise<LocalStore<KubeObject>> {
  const { clock, logger, lifetime } = host;
  const [{ occupy }, { LogStore }] = await clock.load(
    Promise.all([import('../../store/log/directory.ts'), import('../../store/log/log-store.ts')]),
  );
  const directory = await occupy(path, (disk) =>
    LogStore.open({ disk, codec: clusterCodec(), clock, logger, historyLimit }),
  );
  lifetime.defer(() => directory.leave());
  return directory.opened;
}

function requireOneBackEnd(options: ClusterOptions, image: ClusterImage | undefined): void {
  const { dataDir, etcdServers, etcdListen, etcdPrefix, fromSnapshot } = options;
  const refuseIf = (wrong: unknown, problem: string): void => {
    if (wrong) throw new UsageError(problem);
  };
  refuseIf(etcdServers && dataDir !== undefined, 'a cluster is kept in --data-dir or in --etcd-servers, not in both');
  refuseIf(
    etcdServers && etcdListen !== undefined,
    '--etcd-listen cannot go with --etcd-servers: ask that etcd itself',
  );
  refuseIf(!etcdServers && etcdPrefix !== undefined, '--etcd-prefix needs --etcd-servers');
  refuseIf(
    (options.etcdCafile ?? options.etcdCertfile ?? options.etcdKeyfile) && !(etcdServers ?? etcdListen),
    "etcd's TLS files need --etcd-servers or --etcd-listen",
  );
  refuseIf(
    (image ?? fromSnapshot) && (dataDir ?? etcdServers),
    'a cluster starts from a snapshot only in memory; "kubetwin snapshot restore" fills a data directory or etcd',
  );
}

async function openShared(options: ClusterOptions, { clock, logger, lifetime }: StorageHost): Promise<Storage> {
  const { openEtcd } = await clock.load(import('./etcd-servers.ts'));
  const notes = new Map([[CREDENTIALS_NOTE, createCredentials()]]);
  const store = await openEtcd(options, { codec: clusterCodec(), clock, logger, notes });
  lifetime.defer(() => store.close());
  const credentials = store.notes.get(CREDENTIALS_NOTE) as Credentials;
  // Replicas with one seed would draw the same uids.
  return { store, shared: true, credentials, port: options.port, seed: undefined, rememberPort: async () => {} };
}

async function openMemory(
  { fromSnapshot }: ClusterOptions,
  { clock }: StorageHost,
  given?: ClusterImage,
): Promise<LocalStore<KubeObject>> {
  const codec = clusterCodec();
  const image =
    fromSnapshot === undefined
      ? given
      : await (await clock.load(import('../snapshots/file.ts'))).readSnapshot(fromSnapshot, codec);
  return new MemoryStore(codec, { image, historyLimit });
}

/** Starting from an image costs no more than starting empty. */
export async function openStorage(options: ClusterOptions, host: StorageHost, image?: ClusterImage): Promise<Storage> {
  const { dataDir, seed } = options;
  requireOneBackEnd(options, image);
  if (options.etcdServers) return openShared(options, host);
  const store = await (dataDir === undefined ? openMemory(options, host, image) : openDataDirectory(dataDir, host));
  if (!store.notes.has(CREDENTIALS_NOTE)) await store.note(CREDENTIALS_NOTE, createCredentials());
  host.lifetime.defer(compactAsTimePasses(store, host.clock));
  if (options.etcdListen !== undefined) {
    await (await host.clock.load(import('./etcd-api.ts'))).listenAsEtcd(store, clusterCodec(), options, host);
  }
  const earlierPort = dataDir === undefined ? undefined : (store.notes.get(PORT_NOTE) as number | undefined);
  return {
    store,
    shared: false,
    credentials: store.notes.get(CREDENTIALS_NOTE) as Credentials,
    port: options.port || earlierPort,
    seed: seed === undefined ? undefined : seed + (store.revision - 1) * SEED_STEP,
    async rememberPort(port) {
      if (dataDir !== undefined && port !== earlierPort) await store.note(PORT_NOTE, port);
    },
  };
}
