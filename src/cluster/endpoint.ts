// The cluster's HTTPS port.
import { UsageError } from '../kube/errors.ts';
import type { HostPort } from '../registry/routed-backends.ts';
import type { ApiServer } from '../server/server.ts';
import { issueServing, type KeyPair } from '../transport/certificates.ts';
import { listen } from '../transport/listen.ts';
import type { Lifetime } from './lifetime.ts';
import type { ClusterOptions } from './options.ts';

const LOOPBACK = '127.0.0.1';
const IN_CLUSTER_NAMES = [
  'kubernetes',
  'kubernetes.default',
  'kubernetes.default.svc',
  'kubernetes.default.svc.cluster.local',
];

export interface Endpoint extends HostPort {
  readonly url: string;
}

export async function openEndpoint(
  server: ApiServer,
  authority: KeyPair,
  options: ClusterOptions,
  lifetime: Lifetime,
): Promise<Endpoint> {
  const { host = LOOPBACK, port = 0, tlsSans = [] } = options;
  if (!Number.isInteger(port) || port < 0 || port > 65_535)
    throw new UsageError(`port: ${port} is not from 0 to 65535`);
  const advertised = options.advertiseAddress ?? (host === '0.0.0.0' || host === '::' ? LOOPBACK : host);
  const names = [advertised, LOOPBACK, '::1', 'localhost', ...IN_CLUSTER_NAMES, ...tlsSans];
  const listener = await listen({
    host,
    port,
    tls: { ...issueServing(authority, names), clientCa: authority.cert },
    onRequest: (exchange) => void server.handle(exchange),
    onUpgrade: (exchange, socket, head) => void server.handle(exchange, { socket, head }),
  });
  lifetime.defer(() => listener.close());
  const url = `https://${advertised.includes(':') ? `[${advertised}]` : advertised}:${listener.port}`;
  return { host: advertised, port: listener.port, url };
}
