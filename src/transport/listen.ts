// One port that serves HTTP/2 and HTTP/1.1.
import { once } from 'node:events';
import { createServer as createHttp1Server, type IncomingMessage, ServerResponse } from 'node:http';
import { type AddressInfo, createServer as createTcpServer, type Server, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { createServer as createTlsServer, TLSSocket } from 'node:tls';
import { messageOf, UsageError } from '../kube/errors.ts';
import { Buffers } from './buffers.ts';
import type { KeyPair } from './certificates.ts';
import { type Exchange, ignoreError, type Origin, type Peer } from './exchange.ts';
import { Http1Exchange } from './http1-exchange.ts';
import { Http2Session } from './http2/session.ts';

export interface ListenOptions {
  readonly host: string;
  /** 0 for any free port. */
  readonly port: number;
  /** Without it the port serves plain HTTP/1.1. With `clientCa`, clients may present certificates. */
  readonly tls?: KeyPair & { readonly clientCa?: string };
  /** Without TLS, also serves clients that open with HTTP/2, as those of gRPC do. */
  readonly cleartextHttp2?: boolean;
  readonly onRequest: (exchange: Exchange) => void;
  /** Either take the socket over, or refuse with `exchange.respond`. */
  readonly onUpgrade?: (exchange: Exchange, socket: Duplex, head: Buffer) => void;
}

export interface Listener {
  readonly port: number;
  /** Ends every connection too. */
  close(): Promise<void>;
}

const MAX_HEADER_BYTES = 1024 * 1024;
const HTTP2_OPENING = 'PRI ';

type Accept = (socket: Socket) => void;

export async function listen(options: ListenOptions): Promise<Listener> {
  const server = createServer(options);
  const sockets = new Set<Socket>();
  server.on('connection', (socket: Socket) => {
    sockets.add(socket);
    socket.on('error', ignoreError).on('close', () => sockets.delete(socket));
  });

  try {
    await once(server.listen({ host: options.host, port: options.port, backlog: 4096 }), 'listening');
  } catch (error) {
    const busy = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
    const reason = busy ? 'the port is already in use' : messageOf(error);
    throw new UsageError(`cannot listen on ${options.host}:${options.port}: ${reason}`);
  }
  server.on('error', ignoreError);

  return {
    port: (server.address() as AddressInfo).port,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        for (const socket of sockets) socket.destroy();
      }),
  };
}

function createServer(options: ListenOptions): Server {
  const buffers = new Buffers();
  const acceptHttp1 = http1Acceptor(options, buffers);
  if (options.tls === undefined) {
    const accept = options.cleartextHttp2 ? byFirstBytes(acceptHttp1, http2Acceptor(options, buffers)) : acceptHttp1;
    return createTcpServer({ noDelay: true }, accept);
  }

  const acceptHttp2 = http2Acceptor(options, buffers);
  const { cert, key, clientCa } = options.tls;
  return createTlsServer(
    {
      cert,
      key,
      // With no authority given, Node would spend tens of milliseconds loading the public ones.
      ca: clientCa ?? cert,
      requestCert: clientCa !== undefined,
      rejectUnauthorized: false,
      ALPNProtocols: ['h2', 'http/1.1'],
      noDelay: true,
    },
    (socket) => {
      socket.on('error', ignoreError);
      if (socket.alpnProtocol === 'h2') acceptHttp2(socket);
      else acceptHttp1(socket);
    },
  );
}

function byFirstBytes(acceptHttp1: Accept, acceptHttp2: Accept): Accept {
  return (socket) => {
    const look = (): void => {
      const start = socket.read(HTTP2_OPENING.length) as Buffer | null;
      if (start === null) return;
      socket.off('readable', look);
      if (start.length < HTTP2_OPENING.length) return void socket.destroy();
      socket.unshift(start);
      (start.toString('latin1') === HTTP2_OPENING ? acceptHttp2 : acceptHttp1)(socket);
    };
    socket.on('readable', look);
  };
}

function http1Acceptor({ onRequest, onUpgrade }: ListenOptions, buffers: Buffers): Accept {
  const origins = new WeakMap<Socket, Origin>();
  const exchangeOf = (request: IncomingMessage, response: ServerResponse): Exchange =>
    new Http1Exchange(request, response, origins.get(request.socket) ?? originOf(request.socket, buffers));

  const server = createHttp1Server({ keepAliveTimeout: 0, maxHeaderSize: MAX_HEADER_BYTES }, (request, response) =>
    onRequest(exchangeOf(request, response)),
  );
  if (onUpgrade) {
    server.on('upgrade', (request, socket, head) => {
      socket.on('error', ignoreError);
      onUpgrade(exchangeOf(request, refusalFor(request)), socket, head);
    });
  }
  return (socket) => {
    origins.set(socket, originOf(socket, buffers));
    server.emit('connection', socket);
  };
}

/** Node gives an upgrade no response object, but turning one down needs it. */
function refusalFor(request: IncomingMessage): ServerResponse {
  const { socket } = request;
  const response = new ServerResponse(request);
  response.shouldKeepAlive = false;
  // It may be a second request on its connection, sent before the first was answered.
  try {
    response.assignSocket(socket);
  } catch {
    socket.destroy();
  }
  return response.on('finish', () => socket.destroySoon());
}

/** Requests that arrive together then pass each step together, while its code is still in the processor's cache. */
function inBatches(handle: (exchange: Exchange) => void): (exchange: Exchange) => void {
  const arrived: Exchange[] = [];
  const flush = (): void => {
    for (const exchange of arrived.splice(0)) if (!exchange.closed) handle(exchange);
  };
  return (exchange) => {
    if (arrived.push(exchange) === 1) setImmediate(flush);
  };
}

function http2Acceptor(options: ListenOptions, buffers: Buffers): Accept {
  const onRequest = inBatches(options.onRequest);
  const shared = { maxHeaderBytes: MAX_HEADER_BYTES, onRequest };
  return (socket) => new Http2Session(socket, { origin: originOf(socket, buffers), ...shared }).serve();
}

function originOf(socket: Socket, buffers: Buffers): Origin {
  return {
    peer: socket instanceof TLSSocket ? peerOf(socket) : undefined,
    remoteAddress: socket.remoteAddress ?? '',
    buffers,
  };
}

function peerOf(socket: TLSSocket): Peer {
  const certificate = socket.getPeerCertificate();
  if (!certificate?.raw) return undefined;
  if (!socket.authorized) return 'invalid';
  // Node gives an attribute as a string, or as a list if it is repeated.
  const valuesOf = (attribute: 'CN' | 'O'): string[] => [certificate.subject?.[attribute] ?? []].flat();
  const fingerprint = certificate.fingerprint256.replaceAll(':', '').toLowerCase();
  return { commonName: valuesOf('CN').at(-1) ?? '', organizations: valuesOf('O'), fingerprint };
}
