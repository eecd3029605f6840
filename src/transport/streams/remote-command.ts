// The server's side of exec and attach, over WebSocket or SPDY.
import { badRequest, messageOf } from '../../kube/errors.ts';
import { seconds } from '../../kube/time.ts';
import type { Exchange, Upgrade } from '../exchange.ts';
import { type Channel, flush } from './channel.ts';
import { type ProcessStreams, formatOutcome, type Outcome, readSizes } from './process-streams.ts';
import { acceptSpdy, acceptWebSocket, asksForWebSocket } from './handshake.ts';
import { SpdySession } from './spdy.ts';
import { WebSocketChannels } from './websocket-channels.ts';

export interface WantedStreams {
  readonly stdin: boolean;
  readonly stdout: boolean;
  readonly stderr: boolean;
  readonly tty: boolean;
}

/** In the order of their WebSocket channel numbers. */
const STREAM_TYPES = ['stdin', 'stdout', 'stderr', 'error', 'resize'] as const;
type StreamType = (typeof STREAM_TYPES)[number];

const SPDY_PROTOCOLS = ['v4.channel.k8s.io', 'v3.channel.k8s.io', 'v2.channel.k8s.io', 'channel.k8s.io'];
const WEBSOCKET_PROTOCOLS = [
  'v5.channel.k8s.io',
  'v4.channel.k8s.io',
  'v4.base64.channel.k8s.io',
  'channel.k8s.io',
  'base64.channel.k8s.io',
  '',
];
const CREATION_TIMEOUT = seconds(30);

interface Connection {
  readonly version: number;
  readonly streams: ReadonlyMap<string, Channel>;
  readonly session: { readonly signal: AbortSignal; close(): void };
}

const versionOf = (protocol: string): number => Number(/^v(\d)/.exec(protocol)?.[1] ?? 1);

/** A terminal has one output, so it has no stream for errors. */
function typesFor({ stdin, stdout, stderr, tty }: WantedStreams, resizable: boolean): StreamType[] {
  const present = { stdin, stdout, stderr: stderr && !tty, error: true, resize: tty && resizable };
  return STREAM_TYPES.filter((type) => present[type]);
}

function overWebSocket(exchange: Exchange, upgrade: Upgrade, wanted: WantedStreams): Connection {
  const { webSocket, protocol } = acceptWebSocket(exchange, upgrade, WEBSOCKET_PROTOCOLS);
  const session = new WebSocketChannels(webSocket, protocol);
  const types = typesFor(wanted, true);
  // An empty message on the first output tells the client that all is set up.
  session.send(STREAM_TYPES.indexOf(types.find((type) => type !== 'stdin') ?? 'error'), Buffer.alloc(0));
  const streams = new Map(types.map((type) => [type, session.open(STREAM_TYPES.indexOf(type))]));
  return { version: versionOf(protocol), streams, session };
}

/** Undefined if the client never opens the streams that it asked for. */
function overSpdy(exchange: Exchange, upgrade: Upgrade, wanted: WantedStreams): Promise<Connection | undefined> {
  const version = versionOf(acceptSpdy(exchange, upgrade, SPDY_PROTOCOLS));
  const awaited = new Set<string>(typesFor(wanted, version >= 3));
  const streams = new Map<string, Channel>();
  return new Promise((resolve) => {
    const timer = setTimeout(() => session.close(), CREATION_TIMEOUT).unref();
    const session = new SpdySession(upgrade.socket, (stream, headers) => {
      const type = headers.get('streamtype') ?? '';
      if (!awaited.delete(type)) return void stream.resume().end();
      streams.set(type, stream);
      if (awaited.size > 0) return;
      clearTimeout(timer);
      resolve({ version, streams, session });
    });
    session.signal.addEventListener('abort', () => resolve(undefined));
  });
}

/** Throws only before it has switched protocols. After that, a failure of `run` goes to the client as the outcome. */
export async function serveCommand(
  exchange: Exchange,
  upgrade: Upgrade,
  wanted: WantedStreams,
  run: (io: ProcessStreams) => Promise<number>,
): Promise<void> {
  if (typesFor(wanted, false).length === 1) throw badRequest('you must specify at least 1 of stdin, stdout, stderr');
  const connection = await (asksForWebSocket(exchange) ? overWebSocket : overSpdy)(exchange, upgrade, wanted);
  if (connection === undefined) return;
  const { version, streams, session } = connection;
  const [stdin, stdout, stderr, status, resize] = STREAM_TYPES.map((type) => streams.get(type));

  let outcome: Outcome;
  try {
    const { signal } = session;
    outcome = await run({ stdin, stdout, stderr, tty: wanted.tty, sizes: resize && readSizes(resize), signal });
  } catch (error) {
    outcome = new Error(messageOf(error));
  }
  // Input that nobody will read must not stop the connection from being read.
  stdin?.unpipe().resume();
  for (const output of [stdout, stderr]) if (output) await flush(output);
  const report = formatOutcome(outcome, version);
  if (report !== '') status?.write(report);
  if (status) await flush(status);
  session.close();
}
