// SPDY/3.1 as Kubernetes speaks it: streams with a few headers, and no HTTP inside.
import type { Duplex } from 'node:stream';
import { seconds } from '../../kube/time.ts';
import { ignoreError } from '../exchange.ts';
import { Channel } from './channel.ts';
import { Control, controlFrame, dataFrame, type Frame, readFrames } from './spdy-frames.ts';
import { HeaderDecoder, HeaderEncoder, type SpdyHeaders } from './spdy-headers.ts';
import { uint32 } from '../uint32.ts';

export type AcceptStream = (stream: Channel, headers: SpdyHeaders) => void;

const MAX_STREAMS = 2048;
const MAX_BACKLOG_BYTES = 4 * 1024 * 1024;
const STREAM_ID_MASK = 0x7fffffff;
const Reset = { refused: 3, cancelled: 5 } as const;
/** How long a peer may take to hang up in its turn. */
const LINGER = seconds(5);
const NOTHING = Buffer.alloc(0);

export class SpdySession {
  readonly #connection: Duplex;
  readonly #accept: AcceptStream | undefined;
  readonly #streams = new Map<number, Channel>();
  readonly #encoder = new HeaderEncoder();
  readonly #decoder = new HeaderDecoder();
  readonly #ended = new AbortController();
  #nextId = 1;

  /** With `accept` this is the server's side. Without it, it is the client's, which opens the streams. */
  constructor(connection: Duplex, accept?: AcceptStream) {
    this.#connection = connection.on('error', ignoreError);
    this.#accept = accept;
    void this.#read();
  }

  /** Aborts when the connection has ended. */
  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  open(headers: Readonly<Record<string, string>>): Channel {
    const id = this.#nextId;
    this.#nextId += 2;
    const block = this.#encoder.encode(new Map(Object.entries(headers)));
    // After the stream's id: that of an associated stream, a priority and a credential slot, all unused.
    this.#send(controlFrame(Control.synStream, uint32(id, 0), Buffer.alloc(2), block));
    return this.#addStream(id);
  }

  /** Goes on reading for a while, since closing a socket with unread bytes makes the peer lose what we last sent. */
  close(): void {
    const connection = this.#connection;
    connection.end();
    for (const stream of this.#streams.values()) stream.destroy();
    setTimeout(() => connection.destroy(), LINGER).unref();
  }

  #send(frame: Buffer, done?: () => void): void {
    if (this.#connection.writable) this.#connection.write(frame, () => done?.());
    else if (done) setImmediate(done);
  }

  #addStream(id: number): Channel {
    const stream = new Channel({
      send: (bytes, done) => this.#send(dataFrame(id, bytes), done),
      finish: () => this.#send(dataFrame(id, NOTHING, true)),
      release: (cleanly) => {
        if (this.#streams.delete(id) && !cleanly) this.#send(controlFrame(Control.reset, uint32(id, Reset.cancelled)));
      },
    });
    this.#streams.set(id, stream);
    return stream;
  }

  async #read(): Promise<void> {
    try {
      for await (const frame of readFrames(this.#connection)) await this.#receive(frame);
    } catch {
      // A peer that breaks the protocol is treated as one that has left.
    }
    this.#connection.destroy();
    this.#decoder.close();
    for (const stream of this.#streams.values()) stream.abandon();
    this.#ended.abort();
  }

  async #receive(frame: Frame): Promise<void> {
    const { type, payload, last } = frame;
    const id = type === 'data' ? frame.streamId : payload.readUInt32BE(0) & STREAM_ID_MASK;
    switch (type) {
      case 'data':
        await this.#streams.get(id)?.deliver(payload);
        break;
      case Control.synStream:
        await this.#admit(id, await this.#decoder.decode(payload.subarray(10)));
        break;
      case Control.synReply:
      case Control.headers:
        await this.#decoder.decode(payload.subarray(4));
        break;
      case Control.reset:
        this.#streams.get(id)?.abandon();
        this.#streams.delete(id);
        return;
      case Control.ping:
        return this.#answer(controlFrame(Control.ping, payload));
      default:
        return;
    }
    if (last) this.#streams.get(id)?.deliverEnd();
  }

  #admit(id: number, headers: SpdyHeaders): Promise<void> | undefined {
    if (this.#accept === undefined || this.#streams.has(id) || this.#streams.size >= MAX_STREAMS) {
      return this.#answer(controlFrame(Control.reset, uint32(id, Reset.refused)));
    }
    const answered = this.#answer(controlFrame(Control.synReply, uint32(id), this.#encoder.encode(new Map())));
    this.#accept(this.#addStream(id), headers);
    return answered;
  }

  /** A peer that asks and never reads must not pile up answers. */
  #answer(frame: Buffer): Promise<void> | undefined {
    if (this.#connection.writableLength > MAX_BACKLOG_BYTES)
      return new Promise((resolve) => this.#send(frame, resolve));
    this.#send(frame);
    return undefined;
  }
}
