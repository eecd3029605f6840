import { once } from 'node:events';
import { connect as connectTcp, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { seconds } from '../kube/time.ts';
import { ignoreError } from './exchange.ts';
import { addressOf, tunnel } from './proxy.ts';
import { type TlsSettings, tlsOptionsOf } from './request.ts';

export interface Destination extends TlsSettings {
  readonly server: URL;
  readonly proxy?: URL;
}

const DIAL_TIMEOUT = seconds(30);
const KEEP_ALIVE_PERIOD = seconds(30);

/** A connection to the server, through the proxy and with TLS where those apply. `protocols` are offered by ALPN. */
export async function dial(
  destination: Destination,
  protocols: readonly string[],
  abandon: AbortSignal,
): Promise<Socket> {
  const { server, proxy } = destination;
  abandon.throwIfAborted();
  const attempt = new AbortController();
  const giveUp = (): void => attempt.abort();
  const timer = setTimeout(giveUp, DIAL_TIMEOUT);
  const { signal } = attempt;
  abandon.addEventListener('abort', giveUp);

  const address = addressOf(proxy ?? server);
  let socket = connectTcp({ ...address, noDelay: true, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_PERIOD });
  const secure = async (url: URL, settings: TlsSettings, ALPNProtocols: readonly string[]): Promise<void> => {
    const { host } = addressOf(url);
    const servername = isIP(host) ? undefined : host;
    socket = connectTls({ socket, host, servername, ALPNProtocols: [...ALPNProtocols], ...tlsOptionsOf(settings) });
    await once(socket.on('error', ignoreError), 'secureConnect', { signal });
  };
  try {
    await once(socket.on('error', ignoreError), 'connect', { signal });
    if (proxy?.protocol === 'https:')
      await secure(proxy, { ca: destination.ca, insecure: destination.insecure }, ['http/1.1']);
    if (proxy) await tunnel(socket, proxy, server, signal);
    if (server.protocol === 'https:') await secure(server, destination, protocols);
    return socket;
  } catch (error) {
    socket.destroy();
    throw signal.aborted && !abandon.aborted ? new Error('connecting timed out') : error;
  } finally {
    clearTimeout(timer);
    abandon.removeEventListener('abort', giveUp);
  }
}
