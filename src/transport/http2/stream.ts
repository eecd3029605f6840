import type { OutgoingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';
import { type BodyReceiver, Exchange, type Origin, type Trailers } from '../exchange.ts';
import { CODE, MAX_WINDOW } from './frames.ts';
import type { Http2Head } from './head.ts';
import { encodeField, encodeFields } from './hpack.ts';
import { Inflow } from './inflow.ts';

/** How much of a body a client may send before any of it is read. */
export const STREAM_WINDOW = 1024 * 1024;

/** What a stream needs of its connection. */
export interface Connection {
  readonly origin: Origin;
  /** The `date` header, encoded. */
  dateField(): string;
  sendHeaders(id: number, block: string, isLast: boolean): void;
  /** Sends as many of the bytes as it can now, but at most `window`, and tells how many that was. */
  sendData(id: number, bytes: Uint8Array, window: number, isLast: boolean): number;
  /** Has `proceed` called once the connection can take more. */
  waitForRoom(stream: Http2Stream): void;
  /** Lets the client send more: on one stream, or (0) on all. */
  grant(id: number, bytes: number): void;
  /** With a code, the client is told. */
  drop(stream: Http2Stream, code?: number): void;
}

const NO_BYTES = new Uint8Array(0);

export class Http2Stream extends Exchange {
  readonly id: number;
  readonly authority: string;
  readonly #connection: Connection;
  /** Absent for a request without a body, until someone asks for it. */
  #inflow: Inflow | undefined;
  #hasRequestEnded = false;
  #receivedBytes = 0;
  #receiveWindow = STREAM_WINDOW;
  #ungranted = 0;
  /** An answer is `ending` while its last bytes wait for room. */
  #answer: 'open' | 'ending' | 'over' = 'open';
  #sendWindow: number;
  readonly #unsent: Uint8Array[] = [];
  #trailers: Trailers | undefined;
  #onSent: (() => void)[] | undefined;
  #onClosed: (() => void)[] | undefined;

  constructor(connection: Connection, id: number, head: Http2Head, sendWindow: number) {
    super(head, connection.origin);
    this.#connection = connection;
    this.id = id;
    this.authority = head.authority;
    this.#sendWindow = sendWindow;
  }

  get closed(): boolean {
    return this.#answer !== 'open';
  }

  get isBehind(): boolean {
    return this.#unsent.length > 0;
  }

  get body(): Readable {
    return this.#input().readable;
  }

  destroy(): void {
    this.reset(CODE.internal);
  }

  /** `size` includes the frame's padding. */
  onData(chunk: Buffer, size: number): void {
    const fault = this.#hasRequestEnded ? CODE.streamClosed : size > this.#receiveWindow ? CODE.flowControl : undefined;
    if (fault !== undefined) {
      this.#connection.grant(0, size);
      return this.reset(fault);
    }
    this.#receiveWindow -= size;
    this.#receivedBytes += chunk.length;
    if (size > chunk.length) this.#credit(size - chunk.length);
    this.#input().push(chunk);
  }

  onRequestEnd(): void {
    const promised = this.headers['content-length'];
    if (promised !== undefined && Number(promised) !== this.#receivedBytes) return this.reset(CODE.protocol);
    this.#hasRequestEnded = true;
    this.#inflow?.end();
    if (this.#answer === 'over') this.#connection.drop(this);
  }

  widenWindow(bytes: number): void {
    this.#sendWindow += bytes;
    if (this.#sendWindow > MAX_WINDOW) this.reset(CODE.flowControl);
    else this.proceed();
  }

  /** Without a code, it is the client that has broken the stream off. */
  reset(code?: number): void {
    this.#unsent.length = 0;
    this.#connection.drop(this, code);
    this.#close();
  }

  /** Sends what the windows and the socket have room for. */
  proceed(): void {
    if (this.#answer === 'over') return;
    const unsent = this.#unsent;
    const endsWithData = this.#answer === 'ending' && this.#trailers === undefined;
    if (endsWithData && unsent.length === 0) unsent.push(NO_BYTES);
    for (let chunk = unsent[0]; chunk !== undefined; chunk = unsent[0]) {
      const sent = this.#connection.sendData(this.id, chunk, this.#sendWindow, endsWithData && unsent.length === 1);
      this.#sendWindow -= sent;
      if (sent < chunk.length) {
        unsent[0] = chunk.subarray(sent);
        if (this.#sendWindow > 0) this.#connection.waitForRoom(this);
        return;
      }
      unsent.shift();
    }
    if (this.#answer === 'open') return this.#tellSent();
    if (this.#trailers) this.#connection.sendHeaders(this.id, encodeFields(this.#trailers()), true);
    this.#complete();
  }

  protected receive(receiver: BodyReceiver): void {
    this.#input().receive(receiver);
  }

  protected sendHead(status: number, headers: OutgoingHttpHeaders, length?: number, trailers?: Trailers): void {
    const isLast = length === 0 || status === 204 || status === 304 || this.method === 'HEAD';
    let block = encodeField(':status', String(status)) + encodeFields(headers);
    if (length !== undefined && headers['content-length'] === undefined)
      block += encodeField('content-length', String(length));
    if (headers.date === undefined) block += this.#connection.dateField();
    this.#connection.sendHeaders(this.id, block, isLast);
    this.#trailers = trailers;
    if (isLast) this.#complete();
  }

  protected send(chunk: string | Uint8Array): boolean {
    if (chunk.length > 0) this.#unsent.push(typeof chunk === 'string' ? Buffer.from(chunk) : chunk);
    this.proceed();
    return !this.isBehind;
  }

  protected finish(body: string | Buffer): void {
    if (this.status === 0) this.start(200, {});
    if (this.closed) return;
    this.#answer = 'ending';
    this.send(body);
  }

  protected whenSent(callback: () => void): void {
    if (this.isBehind) (this.#onSent ??= []).push(callback);
    else callback();
  }

  protected whenClosed(callback: () => void): void {
    (this.#onClosed ??= []).push(callback);
  }

  #input(): Inflow {
    if (this.#inflow) return this.#inflow;
    const inflow = (this.#inflow = new Inflow((bytes) => this.#credit(bytes)));
    if (this.#hasRequestEnded) inflow.end();
    else if (this.#answer === 'over') inflow.close();
    return inflow;
  }

  #credit(bytes: number): void {
    this.#connection.grant(0, bytes);
    this.#ungranted += bytes;
    if (this.#hasRequestEnded || this.#ungranted < STREAM_WINDOW / 4) return;
    this.#connection.grant(this.id, this.#ungranted);
    this.#receiveWindow += this.#ungranted;
    this.#ungranted = 0;
  }

  /** The rest of a body is taken and dropped. A reset would be allowed, but curl then discards the answer. */
  #complete(): void {
    if (this.#hasRequestEnded) this.#connection.drop(this);
    this.#close();
  }

  #close(): void {
    if (this.#answer === 'over') return;
    this.#answer = 'over';
    this.#inflow?.close();
    this.#tellSent();
    // Not at once, since whoever has ended the exchange may be what a callback acts on.
    if (this.#onClosed) for (const callback of this.#onClosed.splice(0)) process.nextTick(callback);
  }

  #tellSent(): void {
    if (this.#onSent) for (const callback of this.#onSent.splice(0)) callback();
  }
}
