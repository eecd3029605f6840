// The kubelet API of nodes that have joined a cluster, with its defaults.
import type { ComponentContext } from '../../client/component.ts';
import { UsageError } from '../../kube/errors.ts';
import { parseIp } from '../../kube/ip.ts';
import { Pod } from '../../kube/types.ts';
import { createAuthority, issueServing, type KeyPair } from '../../transport/certificates.ts';
import type { NodeDirectory } from '../pod-access.ts';
import { clusterAuth, type KubeletAuth } from './auth.ts';
import { serveKubeletApi } from './server.ts';

export interface KubeletApiOptions {
  /** Where to listen: by default on loopback, on a free port. */
  readonly host?: string;
  readonly port?: number;
  /** The address that the API server should dial, where that is not `host`. */
  readonly advertiseAddress?: string;
  /** By default a certificate from an authority of our own making. */
  readonly tls?: KeyPair;
  /** By default the cluster says who may do what. */
  readonly auth?: KubeletAuth;
  /** PEM, for the default `auth`: who signed the API server's client certificate, if not the cluster's client CA. */
  readonly clientCa?: string;
}

export interface KubeletEndpoint {
  readonly address: string;
  readonly port: number;
  close(): Promise<void>;
}

const LOOPBACK = '127.0.0.1';

export function advertisedAddress({ host = LOOPBACK, advertiseAddress }: KubeletApiOptions): string {
  const address = advertiseAddress ?? (['0.0.0.0', '::', 'localhost'].includes(host) ? LOOPBACK : host);
  if (parseIp(address) === undefined) throw new UsageError(`advertise-address: "${address}" is not an IP address`);
  return address;
}

export async function openKubeletApi(
  { client, informers, clock, logger }: ComponentContext,
  nodes: NodeDirectory,
  options: KubeletApiOptions = {},
): Promise<KubeletEndpoint> {
  const address = advertisedAddress(options);
  const { host = LOOPBACK, port = 0, tls = issueServing(createAuthority('kubetwin node'), [address]) } = options;
  const auth = options.auth ?? (await clusterAuth(client, options.clientCa));
  if (options.auth === undefined && auth.clientCa === undefined) {
    logger.warn(
      "the cluster's client CA cannot be read, so its API server will be refused logs and exec; give that CA",
    );
  }
  const pods = informers.of(Pod);
  return { address, ...(await serveKubeletApi({ nodes, pods, auth, host, port, tls, clock, logger })) };
}
