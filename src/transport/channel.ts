// Many requests to one server: over HTTP/2 where it offers that, else over kept-alive HTTP/1.1 connections.
import { setMaxListeners } from 'node:events';
import { Agent, type IncomingHttpHeaders, type OutgoingHttpHeaders, request } from 'node:http';
import { type ClientHttp2Session, connect } from 'node:http2';
import type { Socket } from 'node:net';
import type { Duplex, Readable } from 'node:stream';
import { TLSSocket } from 'node:tls';
import { seconds } from '../kube/time.ts';
import type { KeyPair } from './certificates.ts';
import { type Destination, dial } from './dial.ts';
import { ignoreError } from './exchange.ts';
import { TimeoutError } from './request.ts';

export interface Message {
  readonly method: string;
  /** With the query. */
  readonly path: string;
  readonly headers: OutgoingHttpHeaders;
  readonly body?: string;
}

export interface Reply {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Readable;
}

interface Link {
  /** Whether it can take another request now. */
  readonly available: boolean;
  readonly closed: boolean;
  send(message: Message): Promise<Reply>;
  close(): void;
}

const MIB = 1024 * 1024;
/** An API server gives up on a request after 60 seconds, and says so. */
const ANSWER_TIMEOUT = seconds(70);
const PING_PERIOD = seconds(30);
/** What kube-apiserver allows. Requests beyond a server's limit would wait behind watches that never end. */
const STREAMS_PER_SESSION = 100;

export class Channel {
  readonly #destination: Destination;
  readonly #closing = new AbortController();
  #links: { readonly link: Link; readonly cert: string | undefined }[] = [];
  #dialling: Promise<void> | undefined;

  constructor(destination: Destination) {
    this.#destination = destination;
    setMaxListeners(0, this.#closing.signal);
  }

  /** Resolves once the answer's headers have come. A new client certificate makes for a new connection. */
  async send(message: Message, clientCertificate?: KeyPair): Promise<Reply> {
    for (;;) {
      this.#closing.signal.throwIfAborted();
      const found = this.#links.find(({ link, cert }) => link.available && cert === clientCertificate?.cert);
      if (found) return found.link.send(message);
      await (this.#dialling ??= this.#addLink(clientCertificate).finally(() => (this.#dialling = undefined)));
    }
  }

  close(): void {
    this.#closing.abort(new Error('the client is closed'));
    for (const { link } of this.#links.splice(0)) link.close();
  }

  async #addLink(clientCertificate: KeyPair | undefined): Promise<void> {
    const destination = { ...this.#destination, clientCertificate };
    const { signal } = this.#closing;
    const socket = await dial(destination, ['h2', 'http/1.1'], signal);
    const link =
      socket instanceof TLSSocket && socket.alpnProtocol === 'h2'
        ? new Http2Link(destination.server, socket)
        : new Http1Link(destination.server, socket, () => dial(destination, ['http/1.1'], signal));
    this.#links = [...this.#links.filter((held) => !held.link.closed), { link, cert: clientCertificate?.cert }];
    if (signal.aborted) this.close();
  }
}

function answerDeadline(pending: { destroy(error: Error): unknown }): () => void {
  const timer = setTimeout(
    () => pending.destroy(new TimeoutError('the server did not answer in time')),
    ANSWER_TIMEOUT,
  );
  return () => clearTimeout(timer);
}

class Http2Link implements Link {
  readonly #session: ClientHttp2Session;
  #streams = 0;

  constructor(server: URL, socket: Socket) {
    const session = connect(server, {
      createConnection: () => socket,
      maxSessionMemory: 1024,
      settings: { initialWindowSize: 4 * MIB },
    });
    session.on('error', ignoreError).on('connect', () => session.destroyed || session.setLocalWindowSize(64 * MIB));
    this.#session = session;

    // A connection that dies silently would leave its watches waiting for ever.
    let answered = true;
    const pinging = setInterval(() => {
      if (!answered) session.destroy(new TimeoutError('the server stopped answering'));
      if (session.closed || session.destroyed) return;
      answered = false;
      session.ping(() => (answered = true));
    }, PING_PERIOD).unref();
    session.on('close', () => clearInterval(pinging));
  }

  get closed(): boolean {
    return this.#session.destroyed;
  }

  get available(): boolean {
    const { closed, destroyed, remoteSettings } = this.#session;
    if (closed || destroyed) return false;
    return this.#streams < Math.min(remoteSettings.maxConcurrentStreams || STREAMS_PER_SESSION, STREAMS_PER_SESSION);
  }

  send({ method, path, headers, body }: Message): Promise<Reply> {
    const session = this.#session;
    const stream = session.request({ ...headers, ':method': method, ':path': path }, { endStream: body === undefined });
    const meetDeadline = answerDeadline(stream);
    // Only requests in flight keep the process alive.
    if (this.#streams++ === 0) session.ref();
    if (body !== undefined) stream.end(body);
    return new Promise((resolve, reject) => {
      stream.on('error', reject);
      stream.on('response', (answer) => {
        meetDeadline();
        resolve({ status: answer[':status'] ?? 0, headers: answer, body: stream });
      });
      stream.on('close', () => {
        meetDeadline();
        if (--this.#streams === 0) session.unref();
        if (stream.readableEnded) return;
        reject(Object.assign(new Error('the connection was lost'), { code: 'ECONNRESET' }));
      });
    });
  }

  close(): void {
    this.#session.destroy();
  }
}

class Http1Link extends Agent implements Link {
  readonly available = true;
  readonly closed = false;
  readonly #server: URL;
  readonly #redial: () => Promise<Socket>;
  #unused: Socket | undefined;

  constructor(server: URL, first: Socket, redial: () => Promise<Socket>) {
    super({ keepAlive: true });
    this.#server = server;
    this.#unused = first;
    this.#redial = redial;
  }

  override createConnection(
    _options: unknown,
    done?: (error: Error | null, socket: Duplex) => void,
  ): Duplex | undefined {
    const socket = this.#unused;
    this.#unused = undefined;
    if (socket === undefined) this.#redial().then((fresh) => done?.(null, fresh), done as (error: Error) => void);
    return socket;
  }

  send({ method, path, headers, body }: Message): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const framing = {
        host: this.#server.host,
        ...(body !== undefined && { 'content-length': Buffer.byteLength(body) }),
      };
      const outgoing = request({ agent: this, method, path, headers: { ...headers, ...framing } }, (answer) =>
        resolve({ status: answer.statusCode ?? 0, headers: answer.headers, body: answer }),
      );
      const meetDeadline = answerDeadline(outgoing);
      outgoing.on('response', meetDeadline).on('close', meetDeadline).on('error', reject).end(body);
    });
  }

  close(): void {
    this.#unused?.destroy();
    this.destroy();
  }
}
