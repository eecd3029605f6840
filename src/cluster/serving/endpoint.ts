// The cluster's HTTPS port.
import { UsageError } from '../../kube/errors.ts';
import type { Lifetime } from '../../kube/lifetime.ts';
import type { HostPort } from '../../registry/backends.ts';
import type { ApiServer } from '../../server/server.ts';
import { issueServing, type KeyPair } from '../../transport/certificates.ts';
import { listen } from '../../transport/listen.ts';
import type { ClusterOptions } from '../options.ts';
import type { ServerSettings } from './server-settings.ts';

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

/** A place on a port that someone else listens on. They pass requests on to the cluster's `server`. */
export interface Mount {
  readonly endpoint: Endpoint;
  readonly pathPrefix: string;
  /** What certifies the port, in PEM. */
  readonly ca: string;
}

export function endpointAt(host: string, port: number): Endpoint {
  return { host, port, url: `https://${host.includes(':') ? `[${host}]` : host}:${port}` };
}

/** Where to listen, what to tell clients, and every name that they may use. */
export function addressesOf(options: Pick<ClusterOptions, 'host' | 'advertiseAddress' | 'tlsSans'>): {
  host: string;
  advertised: string;
  names: string[];
} {
  const { host = LOOPBACK, tlsSans = [] } = options;
  const advertised = options.advertiseAddress ?? (host === '0.0.0.0' || host === '::' ? LOOPBACK : host);
  return { host, advertised, names: [advertised, LOOPBACK, '::1', 'localhost', ...tlsSans] };
}

export async function openEndpoint(
  server: ApiServer,
  authority: KeyPair,
  options: ClusterOptions,
  lifetime: Lifetime,
  { serving, clientCa = '' }: ServerSettings = {},
): Promise<Endpoint> {
  const { port = 0 } = options;
  if (!Number.isInteger(port) || port < 0 || port > 65_535)
    throw new UsageError(`port: ${port} is not from 0 to 65535`);
  const { host, advertised, names } = addressesOf(options);
  const listener = await listen({
    host,
    port,
    tls: {
      ...(serving ?? issueServing(authority, [...names, ...IN_CLUSTER_NAMES])),
      clientCa: authority.cert + clientCa,
    },
    onRequest: (exchange) => void server.handle(exchange),
    onUpgrade: (exchange, socket, head) => void server.handle(exchange, { socket, head }),
  });
  lifetime.defer(() => listener.close());
  return endpointAt(advertised, listener.port);
}
