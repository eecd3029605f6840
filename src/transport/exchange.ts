// One request and its answer, alike over HTTP/1.1 and HTTP/2.
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import type { Duplex, Readable } from 'node:stream';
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

export type Trailers = () => OutgoingHttpHeaders;

/** Gets the pieces of a body, and then one of the other two calls. */
export interface BodyReceiver {
  readonly take: (chunk: Buffer) => void;
  readonly end: () => void;
  readonly abandon: () => void;
}

export interface Head {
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
  readonly #buffers: Buffers;
  #isCounted = false;

  constructor(head: Head, origin: Origin) {
    this.method = head.method;
    this.url = head.url;
    this.headers = head.headers;
    this.peer = origin.peer;
    this.remoteAddress = origin.remoteAddress;
    this.#rawHeaders = head.rawHeaders;
    this.#buffers = origin.buffers;
  }

  /** The host and port that the client asked for. */
  abstract readonly authority: string;
  /** Whether the answer is complete, or the client has gone. */
  abstract readonly closed: boolean;
  /** Whether the client has yet to read what it was sent. */
  abstract readonly isBehind: boolean;
  /** The body as it arrives, in place of `readBody`. */
  abstract readonly body: Readable;
  /** Breaks the answer off, so that the client sees an error. */
  abstract destroy(): void;
  protected abstract receive(receiver: BodyReceiver): void;
  protected abstract sendHead(status: number, headers: OutgoingHttpHeaders, length?: number, trailers?: Trailers): void;
  protected abstract send(chunk: string | Uint8Array): boolean;
  protected abstract finish(body: string | Buffer): void;
  /** Calls back once, when what has been written is on its way or the exchange has closed. */
  protected abstract whenSent(callback: () => void): void;
  protected abstract whenClosed(callback: () => void): void;

  /** Each value of a repeated header, which `headers` would join with commas. */
  headerValues(name: string): string[] {
    const wanted = name.toLowerCase();
    return this.#rawHeaders.filter((_, index, raw) => index % 2 === 1 && raw[index - 1]?.toLowerCase() === wanted);
  }

  /** Undefined past the limit, in bytes. Rejects if the client goes first, or with a 429 if the port holds too much. */
  readBody(limit: number): Promise<Buffer | undefined> {
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let size = 0;
      let room = LARGE_BYTES;
      let isRefused = false;
      const take = (chunk: Buffer): void => {
        // The rest is read and dropped: a client that cannot finish writing may never see the answer.
        if (isRefused) return;
        size += chunk.length;
        if (size <= Math.min(room, limit)) return void chunks.push(chunk);
        // Room for all of it at once, or many large bodies could each get a part, and none the whole.
        const needed = Math.max(size, Number(this.headers['content-length']) || 0);
        if (needed <= limit && this.#buffers.reserveBody(this, needed - room)) {
          room = needed;
          return void chunks.push(chunk);
        }
        isRefused = true;
        chunks.length = 0;
        if (needed > limit) resolve(undefined);
        else reject(tooManyRequests('Too many large requests at once, please try again later.', 1));
      };
      this.receive({
        take,
        end: () => isRefused || resolve(chunks.length === 1 ? chunks[0] : Buffer.concat(chunks)),
        abandon: () => isRefused || reject(badRequest('the client left before it had sent the whole request')),
      });
    });
  }

  /** The body as it arrives. Leaving the loop early leaves the exchange open for an answer. */
  chunks(): AsyncIterable<Buffer> {
    return this.body.iterator({ destroyOnReturn: false });
  }

  /** Sends the whole answer. */
  respond(status: number, headers: OutgoingHttpHeaders, body: string | Buffer = ''): void {
    if (this.closed) return;
    if (this.status !== 0) return this.destroy();
    this.sendHead(status, headers, status === 204 || status === 304 ? 0 : Buffer.byteLength(body));
    this.status = status;
    if (this.closed) return;
    this.finish(body);
    if (body.length > LARGE_BYTES) this.#countUnread(body.length);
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
    const hasRoom = this.send(chunk);
    if (chunk.length > LARGE_BYTES) this.#countUnread(chunk.length);
    return hasRoom;
  }

  #countUnread(bytes: number): void {
    this.#buffers.holdAnswer(this, bytes);
    if (this.#isCounted) return;
    this.#isCounted = true;
    this.whenSent(() => {
      this.#isCounted = false;
      this.#buffers.read(this);
    });
  }

  /** To be awaited before making an answer that may be large. */
  turn(): Promise<void> | undefined {
    return this.#buffers.turn();
  }

  /** Resolves when there is room to write again, or the exchange has closed. */
  drained(): Promise<void> {
    return this.closed || !this.isBehind ? Promise.resolve() : new Promise((resolve) => this.whenSent(resolve));
  }

  end(): void {
    if (!this.closed) this.finish('');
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
    else this.whenClosed(callback);
  }
}

/** A client may vanish at any moment; `close` follows, and is what matters. */
export function ignoreError(): void {}
