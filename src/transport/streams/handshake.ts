// Switching an HTTP/1.1 connection to SPDY or WebSocket.
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import type { Duplex } from 'node:stream';
import { type WebSocket, WebSocketServer } from 'ws';
import { badRequest, StatusError } from '../../kube/errors.ts';
import { type Exchange, ignoreError, type Upgrade } from '../exchange.ts';
import { readAll } from '../request.ts';

const PROTOCOL_HEADER = 'x-stream-protocol-version';
const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;
const MAX_REFUSAL_BYTES = 64 * 1024;

export const asksForWebSocket = ({ headers }: Exchange): boolean => headers.upgrade?.toLowerCase() === 'websocket';

export function requireUpgrade(upgrade: Upgrade | undefined): Upgrade {
  if (upgrade === undefined) throw badRequest('Upgrade request required');
  return upgrade;
}

/** The client's first choice among those that we speak. */
function negotiate(exchange: Exchange, header: string, supported: readonly string[]): string {
  const offered = exchange.headerValues(header).flatMap((value) => value.split(',').map((name) => name.trim()));
  const chosen =
    offered.length === 0 ? supported.find((name) => name === '') : offered.find((name) => supported.includes(name));
  if (chosen !== undefined) return chosen;
  if (offered.length === 0) throw badRequest('unable to upgrade: X-Stream-Protocol-Version is required');
  const lists = `client supports [${offered.join(' ')}], server accepts [${supported.join(' ').trim()}]`;
  throw new StatusError(403, 'Forbidden', `unable to upgrade: unable to negotiate protocol: ${lists}`);
}

/** Answers 101 and gives the protocol agreed on. The socket then carries SPDY. */
export function acceptSpdy(exchange: Exchange, { socket, head }: Upgrade, supported: readonly string[]): string {
  const protocol = negotiate(exchange, PROTOCOL_HEADER, supported);
  if (!exchange.headers.upgrade?.toLowerCase().includes('spdy/3.1')) {
    throw badRequest('unable to upgrade: missing upgrade headers in request');
  }
  const lines = ['Connection: Upgrade', 'Upgrade: SPDY/3.1', `X-Stream-Protocol-Version: ${protocol}`];
  socket.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join('\r\n')}\r\n\r\n`);
  exchange.status = 101;
  if (head.length > 0) socket.unshift(head);
  return protocol;
}

/** `''` among the supported protocols admits a client that names none. */
export function acceptWebSocket(
  exchange: Exchange,
  { socket, head }: Upgrade,
  supported: readonly string[],
): { webSocket: WebSocket; protocol: string } {
  const protocol = negotiate(exchange, 'sec-websocket-protocol', supported);
  const server = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: MAX_MESSAGE_BYTES });
  // ws would refuse the slash in kubectl's `SPDY/3.1+portforward.k8s.io`, so it is kept out of the negotiation.
  const headers = { ...exchange.headers, 'sec-websocket-protocol': undefined };
  server.on('headers', (lines) => protocol && lines.push(`Sec-WebSocket-Protocol: ${protocol}`));

  let outcome: WebSocket | Error = new Error('the client has gone');
  server.on('wsClientError', (error) => (outcome = error));
  const asked = { method: exchange.method, headers } as IncomingMessage;
  server.handleUpgrade(asked, socket, head, (webSocket) => (outcome = webSocket));
  const webSocket = outcome as WebSocket | Error;
  if (webSocket instanceof Error) throw badRequest(`unable to upgrade: ${webSocket.message}`);
  exchange.status = 101;
  return { webSocket: webSocket.on('error', ignoreError), protocol };
}

/** The client's side of `acceptSpdy`, on a connection that it has dialled. */
export async function requestSpdy(socket: Duplex, url: URL, protocol: string, signal: AbortSignal): Promise<void> {
  const headers = { host: url.host, connection: 'Upgrade', upgrade: 'SPDY/3.1', [PROTOCOL_HEADER]: protocol };
  const path = url.pathname + url.search;
  const asking = request({ method: 'POST', path, headers, createConnection: () => socket }).end();
  const refusal = async (): Promise<never> => {
    const [response] = (await once(asking, 'response', { signal })) as [IncomingMessage];
    const text = (await readAll(response, MAX_REFUSAL_BYTES)).toString().trim();
    throw new Error(`unable to upgrade connection: ${text}`);
  };
  try {
    const [, , head] = (await Promise.race([once(asking, 'upgrade'), refusal()])) as [unknown, unknown, Buffer];
    if (head.length > 0) socket.unshift(head);
  } catch (error) {
    socket.destroy();
    throw error;
  }
}
