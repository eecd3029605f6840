// One request and its answer, alike over HTTP/1.1 and HTTP/2.
import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { IncomingHttpHeaders as StreamHeaders, ServerHttp2Stream } from 'node:http2';
import type { Duplex, Readable, Writable } from 'node:stream';
import { badRequest, tooManyRequests } from '../kube/errors.ts';
import { type Buffers, LARGE_BYTES } from './buffers.ts';

interface VerifiedCertificate {
  readonly commonName: string;
  readonly organizations: readonly string[];
  /** SHA-256, in hexadecimal. */
  readonly fingerprint: string;
}

/** The client's certificate: `'invalid'` for one that fails, undefined for none. */
export type Peer = VerifiedCertificate | 'invalid' | undefined;

/** What all requests on one connection share. */
export interface Origin {
  readonly peer: Peer;
  readonly remoteAddress: string;
  readonly buffers: Buffers;
}

/** A connection that asks to switch protocols. */
export interface Upgrade {
  readonly socket: Duplex;
  readonly head: Buffer;
}

type Trailers = () => OutgoingHttpHeaders;

interface Head {
  readonly method: string;
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly rawHeaders: readonly string[];
}

/** Header names are in lower case. Once the client has gone, every way of answering does nothing. */
export abstract class Exchange {
  readonly method: string;
  /** The path and the query. */
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly peer: Peer;
  readonly remoteAddress: string;
  /** The status that was answered; 0 before that. */
  status = 0;
  readonly #rawHeaders: readonly string[];
  readonly #input: Readable;
  readonly #output: Writable;
  readonly #buffers: Buffers;
  #isCounted = false;

  constructor(head: Head, origin: Origin, input: Readable, output: Writable) {
    this.method = head.method;
    this.url = head.url;
    this.headers = head.headers;
    this.peer = origin.peer;
    this.remoteAddress = origin.remoteAddress;
    this.#rawHeaders = head.rawHeaders;
    this.#input = input;
    this.#output = output;
    this.#buffers = origin.buffers;
    output.on('error', ignoreError);
  }

  /** The host and port that the client asked for. */
  abstract readonly authority: string;
  /** Whether the answer is complete, or the client has gone. */
  abstract readonly closed: boolean;
  protected abstract sendHead(status: number, headers: OutgoingHttpHeaders, length?: number, trailers?: Trailers): void;
  /** Breaks the answer off, so that the client sees an error. */
  abstract destroy(): void;

  /** Each value of a repeated header, which `headers` would join with commas. */
  headerValues(name: string): string[] {
    const wanted = name.toLowerCase();
    return this.#rawHeaders.filter((_, index, raw) => index % 2 === 1 && raw[index - 1]?.toLowerCase() === wanted);
  }

  /** Undefined past the limit, in bytes. Rejects if the client goes first, or with a 429 if the port holds too much. */
  readBody(limit: number): Promise<Buffer | undefined> {
    const input = this.#input;
    // An empty body ends without anyone reading it.
    if (input.readableEnded) return Promise.resolve(Buffer.alloc(0));
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let size = 0;
      let room = LARGE_BYTES;
      const abandon = (): void => {
        if (!input.readableEnded) reject(badRequest('the client left before it had sent the whole request'));
      };
      if (input.destroyed) return abandon();
      const take = (chunk: Buffer): void => {
        size += chunk.length;
        if (size <= Math.min(room, limit)) return void chunks.push(chunk);
        // Room for all of it at once, or many large bodies could each get a part, and none the whole.
        const needed = Math.max(size, Number(this.headers['content-length']) || 0);
        if (needed <= limit && this.#buffers.reserveBody(this, needed - room)) {
          room = needed;
          return void chunks.push(chunk);
        }
        // The rest is read and dropped: a client that cannot finish writing may never see the answer.
        input.off('data', take);
        chunks.length = 0;
        if (needed > limit) resolve(undefined);
        else reject(tooManyRequests('Too many large requests at once, please try again later.', 1));
      };
      input.on('data', take);
      input.on('end', () => resolve(chunks.length === 1 ? chunks[0] : Buffer.concat(chunks)));
      input.on('close', abandon);
    });
  }

  /** The body as it arrives, in place of `readBody`. */
  get body(): Readable {
    return this.#input;
  }

  /** The body as it arrives. Leaving the loop early leaves the exchange open for an answer. */
  chunks(): AsyncIterable<Buffer> {
    return this.#input.iterator({ destroyOnReturn: false });
  }

  /** Sends the whole answer. */
  respond(status: number, headers: OutgoingHttpHeaders, body: string | Buffer = ''): void {
    if (this.closed) return;
    if (this.status !== 0) return this.destroy();
    this.sendHead(status, headers, status === 204 || status === 304 ? 0 : Buffer.byteLength(body));
    this.status = status;
    if (this.closed) return;
    if (body.length > LARGE_BYTES) this.#countUnread(body.length);
    this.#output.end(body);
  }

  /** Sends the headers at once; `write` and `end` follow. Over HTTP/2, `trailers` is asked for at the end. */
  start(status: number, headers: OutgoingHttpHeaders, trailers?: Trailers): void {
    if (this.closed) return;
    this.sendHead(status, headers, undefined, trailers);
    this.status = status;
  }

  /** False asks the writer to await `drained`. */
  write(chunk: string | Uint8Array): boolean {
    if (this.closed) return false;
    if (chunk.length > LARGE_BYTES) this.#countUnread(chunk.length);
    return this.#output.write(chunk);
  }

  #countUnread(bytes: number): void {
    this.#buffers.holdAnswer(this, bytes);
    if (this.#isCounted) return;
    this.#isCounted = true;
    const read = (): void => this.#buffers.read(this);
    this.#output.on('drain', read).on('close', read);
  }

  /** To be awaited before making an answer that may be large. */
  turn(): Promise<void> | undefined {
    return this.#buffers.turn();
  }

  /** Whether the client has yet to read what it was sent. */
  get isBehind(): boolean {
    return this.#output.writableNeedDrain;
  }

  /** Resolves when there is room to write again, or the exchange has closed. */
  drained(): Promise<void> {
    const output = this.#output;
    if (this.closed || !output.writableNeedDrain) return Promise.resolve();
    return new Promise((resolve) => {
      const wake = (): void => {
        output.off('drain', wake).off('close', wake);
        resolve();
      };
      output.on('drain', wake).on('close', wake);
    });
  }

  end(): void {
    if (!this.closed) this.#output.end();
  }

  /** Aborts when the exchange ends. */
  get signal(): AbortSignal {
    const controller = new AbortController();
    this.onClose(() => controller.abort());
    return controller.signal;
  }

  /** Called once, however the exchange ends; soon, if it already has. */
  onClose(callback: () => void): void {
    if (this.closed) queueMicrotask(callback);
    else this.#output.on('close', callback);
  }
}

/** A client may vanish at any moment; `close` follows, and is what matters. */
export function ignoreError(): void {}

export class Http1Exchange extends Exchange {
  readonly #response: ServerResponse;

  constructor(request: IncomingMessage, response: ServerResponse, origin: Origin) {
    const { method = 'GET', url = '/', headers, rawHeaders } = request;
    super({ method, url, headers, rawHeaders }, origin, request, response);
    this.#response = response;
  }

  get authority(): string {
    return this.headers.host ?? '';
  }

  get closed(): boolean {
    return this.#response.writableEnded || this.#response.req.socket.destroyed;
  }

  protected sendHead(status: number, headers: OutgoingHttpHeaders, length?: number): void {
    if (length === undefined) this.#response.writeHead(status, headers).flushHeaders();
    else this.#response.writeHead(status, { ...headers, 'content-length': length });
  }

  destroy(): void {
    this.#response.destroy();
  }
}

export class Http2Exchange extends Exchange {
  readonly #stream: ServerHttp2Stream;

  constructor(stream: ServerHttp2Stream, headers: StreamHeaders, rawHeaders: readonly string[], origin: Origin) {
    super(
      { method: headers[':method'] ?? 'GET', url: headers[':path'] ?? '/', headers, rawHeaders },
      origin,
      stream,
      stream,
    );
    this.#stream = stream;
  }

  get authority(): string {
    return String(this.headers[':authority'] ?? this.headers.host ?? '');
  }

  get closed(): boolean {
    return this.#stream.writableEnded || this.#stream.closed || this.#stream.destroyed;
  }

  protected sendHead(status: number, headers: OutgoingHttpHeaders, length?: number, trailers?: Trailers): void {
    const stream = this.#stream;
    const options = { endStream: length === 0, waitForTrailers: trailers !== undefined };
    stream.respond({ ...headers, ':status': status, 'content-length': length }, options);
    if (trailers) stream.once('wantTrailers', () => stream.sendTrailers(trailers()));
  }

  destroy(): void {
    this.#stream.destroy(new Error('the answer was broken off'));
  }
}
