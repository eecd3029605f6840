// HTTP/2's frames (RFC 9113): their numbers, and putting them on a socket.
import type { Socket } from 'node:net';
import type { Slabs } from './slabs.ts';

export const FRAME = {
  data: 0,
  headers: 1,
  priority: 2,
  reset: 3,
  settings: 4,
  pushPromise: 5,
  ping: 6,
  goAway: 7,
  windowUpdate: 8,
  continuation: 9,
} as const;
export const FLAG = { endStream: 1, ack: 1, endHeaders: 4, padded: 8, priority: 32 } as const;
export const SETTING = { maxStreams: 3, initialWindow: 4, maxHeaderBytes: 6 } as const;
export const CODE = {
  none: 0,
  protocol: 1,
  internal: 2,
  flowControl: 3,
  streamClosed: 5,
  frameSize: 6,
  refusedStream: 7,
  compression: 9,
  calmDown: 11,
} as const;

export const HEAD_BYTES = 9;
/** The most that a frame may carry, unless its receiver has asked for more. We neither ask nor send more. */
export const MAX_PAYLOAD = 16_384;
export const DEFAULT_WINDOW = 65_535;
export const MAX_WINDOW = 2 ** 31 - 1;

/** The client has broken the protocol in a way that ends the connection. */
export class ConnectionError extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

export function uint32(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

interface Frame {
  readonly type: number;
  readonly flags: number;
  readonly stream: number;
  /** Text stands for bytes. */
  readonly payload: Uint8Array | string;
}

/** Gathers the frames of one turn into one write, since each write costs a TLS record and a system call. */
export class FrameWriter {
  readonly #socket: Socket;
  readonly #slabs: Slabs;
  readonly #onWritten: () => void;
  #frames: Frame[] = [];
  #bytes = 0;

  constructor(socket: Socket, slabs: Slabs, onWritten: () => void) {
    this.#socket = socket;
    this.#slabs = slabs;
    this.#onWritten = onWritten;
  }

  /** The bytes that the kernel has yet to take. */
  get backlog(): number {
    return this.#bytes + this.#socket.writableLength;
  }

  send(type: number, flags: number, stream: number, payload: Uint8Array | string): void {
    if (this.#frames.push({ type, flags, stream, payload }) === 1) process.nextTick(this.flush);
    this.#bytes += HEAD_BYTES + payload.length;
  }

  readonly flush = (): void => {
    const frames = this.#frames;
    const size = this.#bytes;
    this.#frames = [];
    this.#bytes = 0;
    if (size === 0 || !this.#socket.writable) return;
    const bytes = this.#slabs.take(size);
    let at = 0;
    for (const { type, flags, stream, payload } of frames) {
      bytes.writeUInt32BE(payload.length * 256 + type, at);
      bytes[at + 4] = flags;
      bytes.writeUInt32BE(stream, at + 5);
      at += HEAD_BYTES;
      if (typeof payload === 'string') bytes.write(payload, at, 'latin1');
      else bytes.set(payload, at);
      at += payload.length;
    }
    this.#socket.write(bytes.subarray(0, size), () => {
      this.#slabs.giveBack(bytes);
      this.#onWritten();
    });
  };
}
