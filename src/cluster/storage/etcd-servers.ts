// `--etcd-servers`: the cluster's state in a real etcd.
import { UsageError } from '../../kube/errors.ts';
import type { KubeObject } from '../../kube/types.ts';
import { collectionAt, REGISTRY_PREFIX } from '../../registry/keys.ts';
import { type EtcdOptions, type EtcdPlace, EtcdStore } from '../../store/etcd/etcd-store.ts';
import type { Codec } from '../../store/store.ts';
import { type EtcdTlsOptions, readEtcdTls } from './etcd-tls.ts';
import type { ClusterOptions } from '../options.ts';

export type EtcdChoice = EtcdTlsOptions & Pick<ClusterOptions, 'etcdServers' | 'etcdPrefix'>;

/** As for etcdctl, `host:port` alone will do. */
function endpointOf(text: string, secure: boolean): URL {
  const whole = text.includes('://') ? text : `${secure ? 'https' : 'http'}://${text}`;
  const url = URL.canParse(whole) ? new URL(whole) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.href !== `${url.origin}/`) {
    throw new UsageError(`etcd-servers: "${text}" is not a URL such as http://127.0.0.1:2379`);
  }
  if (secure && url.protocol === 'http:')
    throw new UsageError(`etcd-servers: TLS files were given, but ${text} is not https`);
  return url;
}

export async function etcdPlaceOf(choice: EtcdChoice, codec: Codec<KubeObject>): Promise<EtcdPlace<KubeObject>> {
  const { etcdServers = [], etcdPrefix = REGISTRY_PREFIX } = choice;
  if (etcdServers.length === 0) throw new UsageError('etcd-servers: give at least one URL');
  if (!/^\/[^/]/.test(etcdPrefix)) throw new UsageError(`etcd-prefix: "${etcdPrefix}" is not a path such as /registry`);
  const { ca, cert, key } = await readEtcdTls(choice);
  return {
    endpoints: etcdServers.map((text) => endpointOf(text, (ca ?? cert) !== undefined)),
    tls: { ca, clientCertificate: cert && key ? { cert, key } : undefined },
    naming: { ownPrefix: REGISTRY_PREFIX, etcdPrefix: etcdPrefix.replace(/\/*$/, '/'), collectionAt },
    codec,
  };
}

export async function openEtcd(
  choice: EtcdChoice,
  parts: Pick<EtcdOptions<KubeObject>, 'codec' | 'clock' | 'logger' | 'notes'>,
): Promise<EtcdStore<KubeObject>> {
  return EtcdStore.open({ ...parts, ...(await etcdPlaceOf(choice, parts.codec)) });
}
