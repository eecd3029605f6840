// The server's side of port-forward: over SPDY, over SPDY inside a WebSocket, or over WebSocket channels.
import { once } from 'node:events';
import type { Duplex } from 'node:stream';
import { badRequest, messageOf } from '../../kube/errors.ts';
import { quote } from '../../kube/json.ts';
import { seconds } from '../../kube/time.ts';
import type { Exchange, Upgrade } from '../exchange.ts';
import { type Channel, flush, splice } from './channel.ts';
import { acceptSpdy, acceptWebSocket, asksForWebSocket } from './handshake.ts';
import { SpdySession } from './spdy.ts';
import { byteStreamOf, WebSocketChannels } from './websocket-channels.ts';

export const PORT_FORWARD_PROTOCOL = 'portforward.k8s.io';
const TUNNEL_PROTOCOL = `SPDY/3.1+${PORT_FORWARD_PROTOCOL}`;
const WEBSOCKET_PROTOCOLS = [TUNNEL_PROTOCOL, 'v4.channel.k8s.io', 'v4.base64.channel.k8s.io', ''];
const PAIRING_TIMEOUT = seconds(30);
/** Each port takes two of the 255 channel numbers. */
const MAX_WEBSOCKET_PORTS = 127;

export interface ForwardTarget {
  /** For error messages: `pod web, uid 1234`. */
  readonly description: string;
  /** WebSocket channels need the ports beforehand; with SPDY each stream names its own. */
  readonly ports: readonly number[];
  connect(port: number, signal: AbortSignal): Promise<Duplex>;
}

/** Resolves when the client has gone. Throws only before it has switched protocols. */
export function servePortForward(exchange: Exchange, upgrade: Upgrade, target: ForwardTarget): Promise<void> {
  if (!asksForWebSocket(exchange)) {
    acceptSpdy(exchange, upgrade, [PORT_FORWARD_PROTOCOL]);
    return overSpdy(upgrade.socket, target);
  }
  if (!exchange.headers['sec-websocket-protocol']?.includes(TUNNEL_PROTOCOL)) requirePorts(target.ports);
  const { webSocket, protocol } = acceptWebSocket(exchange, upgrade, WEBSOCKET_PROTOCOLS);
  if (protocol === TUNNEL_PROTOCOL) return overSpdy(byteStreamOf(webSocket), target);
  return overChannels(new WebSocketChannels(webSocket, protocol), target);
}

function requirePorts(ports: readonly number[]): void {
  if (ports.length === 0) throw badRequest('query parameter "port" is required');
  if (ports.length > MAX_WEBSOCKET_PORTS) throw badRequest(`at most ${MAX_WEBSOCKET_PORTS} ports can be forwarded`);
  const bad = ports.find((port) => !isPort(port));
  if (bad !== undefined) throw badRequest(`port ${quote(String(bad))} must be > 0`);
}

const isPort = (port: number): boolean => Number.isInteger(port) && port > 0 && port < 65_536;

/** One connection: its bytes go over `data`, and its failure over `errors`. */
async function forward(
  target: ForwardTarget,
  port: number,
  { data, errors }: { data: Channel; errors: Channel },
  signal: AbortSignal,
): Promise<void> {
  try {
    if (!isPort(port)) throw new Error('the port is not from 1 to 65535');
    await splice(data, await target.connect(port, signal));
  } catch (error) {
    errors.write(`error forwarding port ${port} to ${target.description}: ${messageOf(error)}`);
  }
  data.unpipe().resume();
  await Promise.all([flush(errors.resume()), flush(data)]);
}

async function overChannels(session: WebSocketChannels, target: ForwardTarget): Promise<void> {
  const forwarding = target.ports.map((port, index) => {
    const [data, errors] = [session.open(2 * index), session.open(2 * index + 1)];
    const greeting = Buffer.alloc(2);
    greeting.writeUInt16LE(port);
    for (const channel of [data, errors]) channel.write(greeting);
    return forward(target, port, { data, errors }, session.signal);
  });
  await Promise.all(forwarding);
  session.close();
}

async function overSpdy(connection: Duplex, target: ForwardTarget): Promise<void> {
  /** By request: the first stream of a pair, until the second comes. */
  const halves = new Map<string, { stream: Channel; timer: NodeJS.Timeout }>();
  const session = new SpdySession(connection, (stream, headers) => {
    const id = headers.get('requestid') ?? '';
    const other = halves.get(id);
    if (other === undefined) {
      const timer = setTimeout(() => halves.delete(id) && stream.destroy(), PAIRING_TIMEOUT).unref();
      return void halves.set(id, { stream, timer });
    }
    halves.delete(id);
    clearTimeout(other.timer);
    const [data, errors] = headers.get('streamtype') === 'data' ? [stream, other.stream] : [other.stream, stream];
    void forward(target, Number(headers.get('port')), { data, errors }, session.signal);
  });
  await once(session.signal, 'abort');
}
