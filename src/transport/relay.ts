// Passing one request on to another server, and its answer back.
import { type IncomingHttpHeaders, type IncomingMessage, type OutgoingHttpHeaders, request } from 'node:http';
import type { Duplex } from 'node:stream';
import { type Exchange, ignoreError, type Upgrade } from './exchange.ts';

export interface Relay {
  /** Open, and used for this request alone. It is destroyed afterwards. */
  readonly connection: Duplex;
  /** With the query. */
  readonly path: string;
  /** Added to the client's own. */
  readonly headers?: OutgoingHttpHeaders;
  /** Gives the `Location` of a redirect as the client must see it. */
  readonly relocate?: (location: string) => string;
}

/** Headers that concern one connection, and those that prove to us, and to nobody else, who the client is. */
const NOT_PASSED_ON =
  /^(impersonate-|x-remote-|(connection|keep-alive|proxy-connection|te|trailer|transfer-encoding|upgrade|http2-settings|authorization|proxy-authorization)$)/;

const passedOn = (headers: IncomingHttpHeaders): OutgoingHttpHeaders =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !NOT_PASSED_ON.test(name)));

/** Sends chunks as the client has room for them, and stops once it has gone. The headers must have been sent. */
export async function sendChunks(exchange: Exchange, chunks: AsyncIterable<string | Uint8Array>): Promise<void> {
  for await (const chunk of chunks) {
    if (!exchange.write(chunk)) await exchange.drained();
    if (exchange.closed) return;
  }
  exchange.end();
}

function join(client: Upgrade, answer: IncomingMessage, server: Upgrade): Promise<void> {
  const lines = answer.rawHeaders.map((text, index) => (index % 2 === 0 ? `${text}: ` : `${text}\r\n`));
  client.socket.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join('')}\r\n`, 'latin1');
  client.socket.write(server.head);
  server.socket.write(client.head);
  client.socket.pipe(server.socket).pipe(client.socket);
  server.socket.once('close', () => client.socket.end());
  return new Promise((resolve) => client.socket.once('close', () => resolve()));
}

export async function relay(
  exchange: Exchange,
  upgrade: Upgrade | undefined,
  { connection, path, headers: added, relocate }: Relay,
): Promise<void> {
  const headers = {
    ...passedOn(exchange.headers),
    ...added,
    ...(upgrade && { connection: 'Upgrade', upgrade: exchange.headers.upgrade }),
    host: exchange.authority,
    'x-forwarded-for': [exchange.headers['x-forwarded-for'] ?? [], exchange.remoteAddress].flat().join(', '),
  };
  connection.on('error', ignoreError);
  exchange.onClose(() => connection.destroy());
  try {
    const outgoing = request({ method: exchange.method, path, headers, createConnection: () => connection });
    if (upgrade) outgoing.end();
    else exchange.body.pipe(outgoing);
    const { answer, switched } = await new Promise<{ answer: IncomingMessage; switched?: Upgrade }>((resolve, reject) =>
      outgoing
        .on('response', (answer) => resolve({ answer }))
        .on('upgrade', (answer, socket, head) => resolve({ answer, switched: { socket, head } }))
        .on('error', reject),
    );
    if (upgrade && switched) return await join(upgrade, answer, switched);
    const { location } = answer.headers;
    exchange.start(answer.statusCode ?? 502, {
      ...passedOn(answer.headers),
      ...(location && relocate && { location: relocate(location) }),
    });
    await sendChunks(exchange, answer);
  } finally {
    connection.destroy();
  }
}
