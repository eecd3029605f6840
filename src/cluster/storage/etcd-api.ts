// `--etcd-listen`: the cluster's store, served as etcd.
import { RealClock } from '../../clock/real.ts';
import { UsageError } from '../../kube/errors.ts';
import type { KubeObject } from '../../kube/types.ts';
import { ETCD_CLIENT_KEYS, REGISTRY_PREFIX } from '../../registry/keys.ts';
import type { Layout } from '../../store/etcd-api/keyspace.ts';
import { serveEtcdApi } from '../../store/etcd-api/server.ts';
import type { Codec, LocalStore } from '../../store/store.ts';
import { readEtcdTls } from './etcd-tls.ts';
import type { ClusterOptions } from '../options.ts';
import type { StorageHost } from './storage.ts';

/** A client's bytes in the shape of an object, so that they share the cluster's revisions, log and snapshots. */
interface ClientValue extends KubeObject {
  readonly base64: string;
  readonly lease?: string;
}

export function etcdLayout(codec: Codec<KubeObject>): Layout<KubeObject> {
  return {
    codec,
    ownPrefix: REGISTRY_PREFIX,
    clientCollection: ETCD_CLIENT_KEYS,
    wrap: ({ value, lease }) =>
      ({
        metadata: {},
        base64: Buffer.from(value).toString('base64'),
        lease: lease ? String(lease) : undefined,
      }) as ClientValue,
    unwrap(object) {
      const { base64, lease = 0 } = object as ClientValue;
      return { value: Buffer.from(base64, 'base64'), lease: BigInt(lease) };
    },
  };
}

export async function listenAsEtcd(
  store: LocalStore<KubeObject>,
  codec: Codec<KubeObject>,
  options: ClusterOptions,
  { logger, lifetime }: StorageHost,
): Promise<void> {
  const [, host, port] = /^\[?([\w.:-]+?)\]?:(\d{1,5})$/.exec(options.etcdListen ?? '') ?? [];
  if (host === undefined || Number(port) > 65_535) {
    throw new UsageError(`etcd-listen: "${options.etcdListen}" is not of the form HOST:PORT`);
  }
  const { ca, cert, key } = await readEtcdTls(options);
  const tls = ca && cert && key ? { cert, key, clientCa: ca } : undefined;
  if (!tls && (ca || cert || !/^(localhost|::1|127(\.\d+){3})$/.test(host))) {
    const why = ca || cert ? 'TLS' : `${host} is not a loopback address, so it`;
    throw new UsageError(`etcd-listen: ${why} needs all of --etcd-certfile, --etcd-keyfile and --etcd-cafile`);
  }
  // Clients keep their leases alive by the wall, whatever the cluster's clock says.
  const clock = new RealClock({});
  lifetime.defer(() => clock.stop());
  const api = await serveEtcdApi({ store, layout: etcdLayout(codec), clock, host, port: Number(port), tls });
  lifetime.defer(() => api.close());
  logger.warn(`the etcd API is at ${api.url}${tls ? '' : '; any local user can read Secrets there'}`);
}
