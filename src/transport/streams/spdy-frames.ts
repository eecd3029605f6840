// SPDY/3.1 frames: eight bytes of head, then a payload.

export const Control = { synStream: 1, synReply: 2, reset: 3, ping: 6, goAway: 7, headers: 8 } as const;

export type Frame =
  | { readonly type: 'data'; readonly streamId: number; readonly last: boolean; readonly payload: Buffer }
  | { readonly type: number; readonly last: boolean; readonly payload: Buffer };

const HEAD_BYTES = 8;
const CONTROL_BIT = 0x80;
const VERSION_3 = 0x8003;
const FIN = 1;
const MAX_CONTROL_BYTES = 65_536;

function frameOf(firstWord: number, payload: Uint8Array, last: boolean): Buffer {
  const frame = Buffer.allocUnsafe(HEAD_BYTES + payload.length);
  frame.writeUInt32BE(firstWord, 0);
  frame.writeUInt8(last ? FIN : 0, 4);
  frame.writeUIntBE(payload.length, 5, 3);
  frame.set(payload, HEAD_BYTES);
  return frame;
}

export const dataFrame = (streamId: number, payload: Uint8Array, last = false): Buffer =>
  frameOf(streamId, payload, last);

export const controlFrame = (type: number, ...parts: readonly Buffer[]): Buffer =>
  frameOf(VERSION_3 * 0x10000 + type, Buffer.concat(parts), false);

/** A data frame is handed on in pieces as it arrives, so its size costs no memory. */
export async function* readFrames(chunks: AsyncIterable<Buffer>): AsyncGenerator<Frame> {
  let pending: Buffer = Buffer.alloc(0);
  let head: Buffer | undefined;
  let left = 0;
  const take = (count: number): Buffer => {
    const taken = pending.subarray(0, count);
    pending = pending.subarray(taken.length);
    return taken;
  };

  for await (const chunk of chunks) {
    pending = pending.length === 0 ? chunk : Buffer.concat([pending, chunk]);
    while (head !== undefined || pending.length >= HEAD_BYTES) {
      if (head === undefined) {
        head = take(HEAD_BYTES);
        left = head.readUIntBE(5, 3);
      }
      const last = (head.readUInt8(4) & FIN) !== 0;
      if (head.readUInt8(0) & CONTROL_BIT) {
        if (head.readUInt16BE(0) !== VERSION_3) throw new Error('the peer does not speak SPDY/3');
        if (left > MAX_CONTROL_BYTES) throw new Error('a SPDY control frame is too large');
        if (pending.length < left) break;
        yield { type: head.readUInt16BE(2), last, payload: take(left) };
      } else {
        const payload = take(left);
        left -= payload.length;
        yield { type: 'data', streamId: head.readUInt32BE(0), last: last && left === 0, payload };
        if (left > 0) break;
      }
      head = undefined;
    }
  }
}
