// The server's side of one HTTP/2 connection. Node's own makes a duplex stream and several native objects for each
// request, which cost more than all else that a read of one object takes.
import type { Socket } from 'node:net';
import { messageOf } from '../../kube/errors.ts';
import type { Exchange, Origin } from '../exchange.ts';
import { type FrameHandler, FrameReader } from './frame-reader.ts';
import {
  CODE,
  ConnectionError,
  DEFAULT_WINDOW,
  FLAG,
  FRAME,
  FrameWriter,
  MAX_PAYLOAD,
  MAX_WINDOW,
  SETTING,
} from './frames.ts';
import { headOf } from './head.ts';
import { encodeField, HeaderDecoder, NO_TABLE, sizeOf } from './hpack.ts';
import { type Connection, Http2Stream, STREAM_WINDOW } from './stream.ts';
import { uint32 } from '../uint32.ts';

const KIB = 1024;
const MAX_STREAMS = 10_000;
const MAX_HEADER_FIELDS = 1024;
/** It takes this many uploads that nobody reads, as through a stalled proxy, to hold up the others. */
const CONNECTION_WINDOW = 256 * STREAM_WINDOW;
/** Bodies wait in their streams, not in the socket, so that a small answer need not queue behind a large one. */
const DATA_BACKLOG = 256 * KIB;
/** Past this, a client is not listened to until it has read: nearly anything that it sends is owed an answer. */
const MAX_BACKLOG = 4 * DATA_BACKLOG;

export interface SessionOptions {
  readonly origin: Origin;
  readonly maxHeaderBytes: number;
  readonly onRequest: (exchange: Exchange) => void;
}

export class Http2Session implements Connection, FrameHandler {
  readonly origin: Origin;
  readonly #socket: Socket;
  readonly #options: SessionOptions;
  readonly #writer: FrameWriter;
  readonly #decoder = new HeaderDecoder();
  readonly #streams = new Map<number, Http2Stream>();
  /** The streams that have bytes to send, and wait for the connection's window or for the socket. */
  readonly #waiting = new Set<Http2Stream>();
  #lastId = 0;
  #sendWindow = DEFAULT_WINDOW;
  #streamSendWindow = DEFAULT_WINDOW;
  #receiveWindow = CONNECTION_WINDOW;
  #ungranted = 0;
  #blockPrefix = NO_TABLE;
  #date = { second: 0, field: '' };

  constructor(socket: Socket, options: SessionOptions) {
    this.origin = options.origin;
    this.#socket = socket;
    this.#options = options;
    this.#writer = new FrameWriter(socket, () => this.#proceed());
  }

  /** Until the socket closes. */
  serve(): void {
    const socket = this.#socket;
    const options = this.#options;
    const setting = (id: number, value: number): Buffer => Buffer.from([0, id, ...uint32(value)]);
    const settings = [
      setting(SETTING.maxStreams, MAX_STREAMS),
      setting(SETTING.initialWindow, STREAM_WINDOW),
      setting(SETTING.maxHeaderBytes, options.maxHeaderBytes),
    ];
    this.#writer.send(FRAME.settings, 0, 0, Buffer.concat(settings));
    this.#writer.send(FRAME.windowUpdate, 0, 0, uint32(CONNECTION_WINDOW - DEFAULT_WINDOW));

    // A block may be larger than the fields in it, and a client that is a little over the limit should get its 431.
    const reader = new FrameReader(this, 2 * options.maxHeaderBytes);
    socket.on('data', (chunk: Buffer) => {
      try {
        reader.read(chunk);
      } catch (error) {
        return this.#fail(error);
      }
      if (this.#writer.backlog > MAX_BACKLOG) socket.pause();
    });
    socket.on('close', () => this.#dropAll()).resume();
  }

  onHeaders(id: number, block: Buffer, isLast: boolean): void {
    const fields = this.#decoder.decode(block, MAX_HEADER_FIELDS);
    if (id <= this.#lastId) {
      // These can only be trailers, which mean nothing to any of our servers.
      const stream = this.#streams.get(id);
      return isLast ? stream?.onRequestEnd() : stream?.reset(CODE.protocol);
    }
    this.#lastId = id;
    if (this.#streams.size >= MAX_STREAMS) return this.#reset(id, CODE.refusedStream);
    if (fields === undefined || fields.reduce((sum, field) => sum + sizeOf(field), 0) > this.#options.maxHeaderBytes) {
      return this.sendHeaders(id, encodeField(':status', '431'), true);
    }
    const head = headOf(fields);
    if (head === undefined) return this.#reset(id, CODE.protocol);
    const stream = new Http2Stream(this, id, head, this.#streamSendWindow);
    this.#streams.set(id, stream);
    if (isLast) stream.onRequestEnd();
    if (!stream.closed) this.#options.onRequest(stream);
  }

  onData(id: number, chunk: Buffer, size: number, isLast: boolean): void {
    this.#receiveWindow -= size;
    if (this.#receiveWindow < 0) throw new ConnectionError(CODE.flowControl, 'more was sent than the window allows');
    const stream = this.#streamOf(id);
    if (stream === undefined) return this.grant(0, size);
    stream.onData(chunk, size);
    if (isLast) this.#streams.get(id)?.onRequestEnd();
  }

  onReset(id: number): void {
    this.#streamOf(id)?.reset();
  }

  onSettings(settings: ReadonlyMap<number, number>): void {
    const window = settings.get(SETTING.initialWindow) ?? this.#streamSendWindow;
    if (window > MAX_WINDOW) throw new ConnectionError(CODE.flowControl, 'the initial window is too large');
    this.#writer.send(FRAME.settings, FLAG.ack, 0, '');
    const change = window - this.#streamSendWindow;
    this.#streamSendWindow = window;
    if (change !== 0) for (const stream of this.#streams.values()) stream.widenWindow(change);
  }

  onPing(payload: Buffer): void {
    this.#writer.send(FRAME.ping, FLAG.ack, 0, payload);
  }

  onWindowUpdate(id: number, bytes: number): void {
    if (id !== 0) return this.#streamOf(id)?.widenWindow(bytes);
    this.#sendWindow += bytes;
    if (this.#sendWindow > MAX_WINDOW) throw new ConnectionError(CODE.flowControl, 'the window is too large');
    this.#proceed();
  }

  dateField(): string {
    const second = Math.floor(Date.now() / 1000);
    if (second !== this.#date.second) this.#date = { second, field: encodeField('date', new Date().toUTCString()) };
    return this.#date.field;
  }

  sendHeaders(id: number, fields: string, isLast: boolean): void {
    const block = this.#blockPrefix + fields;
    this.#blockPrefix = '';
    for (let at = 0; at === 0 || at < block.length; at += MAX_PAYLOAD) {
      const flags =
        (at + MAX_PAYLOAD >= block.length ? FLAG.endHeaders : 0) | (at === 0 && isLast ? FLAG.endStream : 0);
      this.#writer.send(at === 0 ? FRAME.headers : FRAME.continuation, flags, id, block.slice(at, at + MAX_PAYLOAD));
    }
  }

  sendData(id: number, bytes: Uint8Array, window: number, isLast: boolean): number {
    const size = Math.max(0, Math.min(bytes.length, window, this.#room()));
    if (size === 0 && bytes.length > 0) return 0;
    this.#sendWindow -= size;
    for (let at = 0; at === 0 || at < size; at += MAX_PAYLOAD) {
      const end = Math.min(at + MAX_PAYLOAD, size);
      const payload = end - at === bytes.length ? bytes : bytes.subarray(at, end);
      this.#writer.send(FRAME.data, isLast && end === bytes.length ? FLAG.endStream : 0, id, payload);
    }
    return size;
  }

  waitForRoom(stream: Http2Stream): void {
    this.#waiting.add(stream);
  }

  grant(id: number, bytes: number): void {
    if (id !== 0) {
      if (this.#streams.has(id)) this.#writer.send(FRAME.windowUpdate, 0, id, uint32(bytes));
      return;
    }
    this.#ungranted += bytes;
    if (this.#ungranted < STREAM_WINDOW / 4) return;
    this.#writer.send(FRAME.windowUpdate, 0, 0, uint32(this.#ungranted));
    this.#receiveWindow += this.#ungranted;
    this.#ungranted = 0;
  }

  drop(stream: Http2Stream, code?: number): void {
    if (this.#waiting.size > 0) this.#waiting.delete(stream);
    if (this.#streams.delete(stream.id) && code !== undefined) this.#reset(stream.id, code);
  }

  /** Undefined for a stream that has closed, on which frames may still be under way. */
  #streamOf(id: number): Http2Stream | undefined {
    if (id > this.#lastId) throw new ConnectionError(CODE.protocol, `stream ${id} has not been opened`);
    return this.#streams.get(id);
  }

  #reset(id: number, code: number): void {
    this.#writer.send(FRAME.reset, 0, id, uint32(code));
  }

  #room(): number {
    return Math.min(this.#sendWindow, DATA_BACKLOG - this.#writer.backlog);
  }

  /** A stream that has more to send after its turn joins the end of the line. */
  #proceed(): void {
    if (this.#socket.isPaused() && this.#writer.backlog <= MAX_BACKLOG) this.#socket.resume();
    for (const stream of this.#waiting) {
      if (this.#room() <= 0) break;
      this.#waiting.delete(stream);
      stream.proceed();
    }
  }

  #fail(error: unknown): void {
    const { code, message } =
      error instanceof ConnectionError
        ? error
        : { code: CODE.internal, message: `internal error: ${messageOf(error)}` };
    this.#dropAll();
    this.#writer.send(FRAME.goAway, 0, 0, Buffer.concat([uint32(this.#lastId), uint32(code), Buffer.from(message)]));
    this.#writer.flush();
    this.#socket.removeAllListeners('data').destroySoon();
  }

  #dropAll(): void {
    for (const stream of this.#streams.values()) stream.reset();
  }
}
