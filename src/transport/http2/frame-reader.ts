// Cuts what a client sends into frames, and checks all about them that needs no knowledge of its streams.
import { CODE, ConnectionError, FLAG, FRAME, HEAD_BYTES, MAX_PAYLOAD, MAX_WINDOW } from './frames.ts';

/** A buffer that is handed over is a part of what the socket read. Any of these may throw a `ConnectionError`. */
export interface FrameHandler {
  onHeaders(id: number, block: Buffer, isLast: boolean): void;
  /** `size` includes the padding. */
  onData(id: number, chunk: Buffer, size: number, isLast: boolean): void;
  onReset(id: number): void;
  onSettings(settings: ReadonlyMap<number, number>): void;
  onPing(payload: Buffer): void;
  onWindowUpdate(id: number, bytes: number): void;
}

/** A header block whose last frame has yet to come. */
interface OpenBlock {
  readonly id: number;
  readonly isLast: boolean;
  readonly parts: Buffer[];
  bytes: number;
}

const PREFACE = Buffer.from('PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n');
const PRIORITY_BYTES = 5;
const SETTING_BYTES = 6;
/** Each part of a header block counts as at least this much, so that its limit bounds their number too. */
const SMALLEST_PART = 1024;

function demand(condition: boolean, fault: string, code: number = CODE.protocol): asserts condition {
  if (!condition) throw new ConnectionError(code, fault);
}

function demandSize(isRight: boolean): void {
  demand(isRight, 'a frame has the wrong size', CODE.frameSize);
}

function unpadded(payload: Buffer, flags: number, skipped: number): Buffer {
  const isPadded = (flags & FLAG.padded) !== 0;
  if (!isPadded && skipped === 0) return payload;
  const start = skipped + (isPadded ? 1 : 0);
  const end = payload.length - (isPadded ? (payload[0] ?? 0) : 0);
  demand(start <= end, 'a frame has more padding than bytes');
  return payload.subarray(start, end);
}

export class FrameReader {
  readonly #handler: FrameHandler;
  readonly #maxBlockBytes: number;
  #rest: Buffer | undefined;
  #hasPreface = false;
  #block: OpenBlock | undefined;

  constructor(handler: FrameHandler, maxBlockBytes: number) {
    this.#handler = handler;
    this.#maxBlockBytes = maxBlockBytes;
  }

  /** Throws a `ConnectionError`, after which nothing more may be read. */
  read(chunk: Buffer): void {
    const bytes = this.#rest ? Buffer.concat([this.#rest, chunk]) : chunk;
    let at = 0;
    if (!this.#hasPreface) {
      const start = bytes.subarray(0, PREFACE.length);
      demand(start.equals(PREFACE.subarray(0, start.length)), 'this is not HTTP/2');
      this.#hasPreface = start.length === PREFACE.length;
      if (this.#hasPreface) at = PREFACE.length;
    }
    while (this.#hasPreface && at + HEAD_BYTES <= bytes.length) {
      const length = bytes.readUInt32BE(at) >>> 8;
      const end = at + HEAD_BYTES + length;
      demandSize(length <= MAX_PAYLOAD);
      if (end > bytes.length) break;
      const id = bytes.readInt32BE(at + 5) & MAX_WINDOW;
      this.#dispatch(bytes[at + 3] as number, bytes[at + 4] as number, id, bytes.subarray(at + HEAD_BYTES, end));
      at = end;
    }
    this.#rest = at < bytes.length ? bytes.subarray(at) : undefined;
  }

  #dispatch(type: number, flags: number, id: number, payload: Buffer): void {
    if (this.#block) return this.#continueBlock(this.#block, type, flags, id, payload);
    const handler = this.#handler;
    const isLast = (flags & FLAG.endStream) !== 0;
    if (type <= FRAME.reset) demand((id & 1) === 1 || type === FRAME.priority, "a frame is not on a client's stream");
    switch (type) {
      case FRAME.data:
        return handler.onData(id, unpadded(payload, flags, 0), payload.length, isLast);
      case FRAME.headers: {
        const block = unpadded(payload, flags, flags & FLAG.priority ? PRIORITY_BYTES : 0);
        if (flags & FLAG.endHeaders) handler.onHeaders(id, block, isLast);
        else this.#block = { id, isLast, parts: [block], bytes: block.length };
        return;
      }
      case FRAME.reset:
        demandSize(payload.length === 4);
        return handler.onReset(id);
      case FRAME.settings:
        demand(id === 0, 'settings came on a stream');
        demandSize(payload.length % SETTING_BYTES === 0);
        return flags & FLAG.ack ? undefined : handler.onSettings(settingsIn(payload));
      case FRAME.ping:
        demand(id === 0, 'a ping came on a stream');
        demandSize(payload.length === 8);
        return flags & FLAG.ack ? undefined : handler.onPing(payload);
      case FRAME.windowUpdate: {
        demandSize(payload.length === 4);
        const bytes = payload.readInt32BE() & MAX_WINDOW;
        demand(bytes > 0, 'a window was widened by nothing');
        return handler.onWindowUpdate(id, bytes);
      }
      default:
        // Priorities are only advice, and a client that is going away closes the socket itself.
        demand(type !== FRAME.continuation && type !== FRAME.pushPromise, 'a frame is out of place');
    }
  }

  #continueBlock(block: OpenBlock, type: number, flags: number, id: number, payload: Buffer): void {
    demand(type === FRAME.continuation && id === block.id, 'a header block was interrupted');
    block.bytes += Math.max(payload.length, SMALLEST_PART);
    demand(block.bytes <= this.#maxBlockBytes, 'a header block is too large', CODE.calmDown);
    block.parts.push(Buffer.from(payload));
    if (!(flags & FLAG.endHeaders)) return;
    this.#block = undefined;
    this.#handler.onHeaders(id, Buffer.concat(block.parts), block.isLast);
  }
}

function settingsIn(payload: Buffer): Map<number, number> {
  const settings = new Map<number, number>();
  for (let at = 0; at < payload.length; at += SETTING_BYTES)
    settings.set(payload.readUInt16BE(at), payload.readUInt32BE(at + 2));
  return settings;
}
