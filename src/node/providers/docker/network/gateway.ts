// What this process serves to pods. It listens on the address of the cluster's bridge, and answers only that network.
import { createSocket } from 'node:dgram';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { onStop } from '../../../../client/component.ts';
import type { HostPort } from '../../../../registry/backends.ts';
import { ignoreError } from '../../../../transport/exchange.ts';
import type { Bridge } from './bridge.ts';
import { answer, type DnsRecord, type Resolver } from './dns.ts';
import { CLUSTER_DOMAIN, type ServiceDirectory } from './services.ts';

async function recordsOutside(name: string): Promise<DnsRecord[] | undefined> {
  // A bare name is a Service that the pod's search list did not find.
  if (!name.includes('.') || name.endsWith('.arpa')) return undefined;
  try {
    return (await lookup(name, { all: true, family: 4 })).map(({ address }) => ({ type: 'A', ip: address }));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOTFOUND') return undefined;
    throw error;
  }
}

export async function serveDns(bridge: Bridge, services: ServiceDirectory, signal: AbortSignal): Promise<HostPort> {
  const resolve: Resolver = async (name) =>
    `.${name}`.endsWith(`.${CLUSTER_DOMAIN}`) ? services.recordsOf(name) : recordsOutside(name);
  const socket = createSocket('udp4', (query, { address, port }) => {
    if (!bridge.holds(address)) return;
    answer(query, resolve)
      .then((response) => response && socket.send(response, port, address))
      .catch(ignoreError);
  });
  await once(socket.bind(0, bridge.gateway), 'listening');
  const { port } = socket.on('error', ignoreError).address();
  onStop({ signal }, () => socket.close());
  return { host: bridge.gateway, port };
}

/** Passes bytes on, so TLS runs from the pod to the API server itself. */
export async function relayApi(bridge: Bridge, apiServer: HostPort, signal: AbortSignal): Promise<HostPort> {
  const hangUps = new Set<() => void>();
  const server = createServer({ noDelay: true, allowHalfOpen: true }, (pod) => {
    if (!bridge.holds(pod.remoteAddress ?? '')) return void pod.destroy();
    const api = connect({ host: apiServer.host, port: apiServer.port, noDelay: true, allowHalfOpen: true });
    const hangUp = (): void => {
      hangUps.delete(hangUp);
      pod.destroy();
      api.destroy();
    };
    hangUps.add(hangUp);
    pod.on('error', hangUp).on('close', hangUp).pipe(api).on('error', hangUp).pipe(pod);
  });
  await once(server.listen(0, bridge.gateway), 'listening');
  const { port } = server.on('error', ignoreError).address() as AddressInfo;
  onStop({ signal }, () => {
    server.close();
    for (const hangUp of hangUps) hangUp();
  });
  return { host: bridge.gateway, port };
}
