// Chooses where a cluster keeps its state, and finds out whether it has lived before.
import type { Clock } from '../clock/clock.ts';
import type { Logger } from '../kube/logger.ts';
import type { KubeObject } from '../kube/types.ts';
import { objectCodec } from '../registry/codec.ts';
import { ETCD_CLIENT_KEYS } from '../registry/keys.ts';
import { MemoryStore } from '../store/memory.ts';
import type { Codec, LocalStore, Store, StoreImage } from '../store/store.ts';
import { type Credentials, createCredentials } from './credentials.ts';
import type { Lifetime } from './lifetime.ts';
import type { ClusterOptions } from './options.ts';

/** Every object of a cluster, with its credentials. `imageOf(store)` makes one, and shares the store's memory. */
export type ClusterImage = StoreImage<KubeObject>;

export interface StorageHost {
  readonly clock: Clock;
  readonly logger: Logger;
  readonly lifetime: Lifetime;
}

export interface Storage {
  readonly store: Store<KubeObject>;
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

/** As in etcd, the keys of its clients keep their history until one of them compacts it. */
const historyLimit = (collection: string): number | undefined =>
  collection === ETCD_CLIENT_KEYS ? Number.POSITIVE_INFINITY : undefined;

async function openDataDirectory(path: string, host: StorageHost): Promise<LocalStore<KubeObject>> {
  const { clock, logger, lifetime } = host;
  const [{ occupy }, { LogStore }] = await clock.load(
    Promise.all([import('../store/log/directory.ts'), import('../store/log/log-store.ts')]),
  );
  const directory = await occupy(path, (disk) =>
    LogStore.open({ disk, codec: clusterCodec(), clock, logger, historyLimit }),
  );
  lifetime.defer(() => directory.leave());
  return directory.opened;
}

/** Starting from an image costs no more than starting empty. */
export async function openStorage(options: ClusterOptions, host: StorageHost, image?: ClusterImage): Promise<Storage> {
  const { dataDir, seed } = options;
  const store =
    dataDir === undefined
      ? new MemoryStore(clusterCodec(), { image, historyLimit })
      : await openDataDirectory(dataDir, host);
  if (!store.notes.has(CREDENTIALS_NOTE)) await store.note(CREDENTIALS_NOTE, createCredentials());
  if (options.etcdListen !== undefined) {
    await (await host.clock.load(import('./etcd-api.ts'))).listenAsEtcd(store, clusterCodec(), options, host);
  }
  const earlierPort = dataDir === undefined ? undefined : (store.notes.get(PORT_NOTE) as number | undefined);
  return {
    store,
    credentials: store.notes.get(CREDENTIALS_NOTE) as Credentials,
    port: options.port || earlierPort,
    seed: seed === undefined ? undefined : seed + (store.revision - 1) * SEED_STEP,
    async rememberPort(port) {
      if (dataDir !== undefined && port !== earlierPort) await store.note(PORT_NOTE, port);
    },
  };
}
