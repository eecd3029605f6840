// HTTP/2's frames (RFC 9113): their numbers, and putting them on a socket.
import type { Socket } from 'node:net';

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

interface Frame {
  readonly type: number;
  readonly flags: number;
  readonly stream: number;
  /** Text stands for bytes. */
  readonly payload: Uint8Array | string;
}

/** A larger payload goes to the socket as it is: a hundred watches may be sending the same one. */
const LARGEST_COPIED = 4096;

const isCopied = (payload: Uint8Array | string): boolean =>
  typeof payload === 'string' || payload.length <= LARGEST_COPIED;

/** Gathers the frames of one turn into one write, since each write costs a TLS record and a system call. */
export class FrameWriter {
  readonly #socket: Socket;
  readonly #onWritten: () => void;
  #frames: Frame[] = [];
  #bytes = 0;
  #copiedBytes = 0;

  constructor(socket: Socket, onWritten: () => void) {
    this.#socket = socket;
    this.#onWritten = onWritten;
  }

  /** The bytes that the kernel has yet to take. */
  get backlog(): number {
    return this.#bytes + this.#socket.writableLength;
  }

  send(type: number, flags: number, stream: number, payload: Uint8Array | string): void {
    if (this.#frames.push({ type, flags, stream, payload }) === 1) process.nextTick(this.flush);
    this.#bytes += HEAD_BYTES + payload.length;
    this.#copiedBytes += HEAD_BYTES + (isCopied(payload) ? payload.length : 0);
  }

  readonly flush = (): void => {
    const socket = this.#socket;
    const frames = this.#frames;
    const bytes = Buffer.allocUnsafe(this.#copiedBytes);
    this.#frames = [];
    this.#bytes = this.#copiedBytes = 0;
    if (frames.length === 0 || !socket.writable) return;
    let start = 0;
    let at = 0;
    socket.cork();
    for (const { type, flags, stream, payload } of frames) {
      bytes.writeUInt32BE(payload.length * 256 + type, at);
      bytes[at + 4] = flags;
      bytes.writeUInt32BE(stream, at + 5);
      at += HEAD_BYTES;
      if (typeof payload === 'string') at += bytes.write(payload, at, 'latin1');
      else if (isCopied(payload)) {
        bytes.set(payload, at);
        at += payload.length;
      } else {
        socket.write(bytes.subarray(start, at));
        socket.write(payload);
        start = at;
      }
    }
    socket.write(start === 0 ? bytes : bytes.subarray(start), this.#onWritten);
    socket.uncork();
  };
}
