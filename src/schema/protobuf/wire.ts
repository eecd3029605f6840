// Protobuf's wire format. The errors are worded as Go's, because the API server passes them on to clients.

export const VARINT = 0;
export const FIXED64 = 1;
export const DELIMITED = 2;
const FIXED32 = 5;
export type WireType = typeof VARINT | typeof FIXED64 | typeof DELIMITED;

/** Far beyond any real object, and far below what would overflow the stack. */
export const MAX_DEPTH = 400;
const INITIAL_SIZE = 16 * 1024;
const LARGEST_KEPT = 1024 * 1024;
const MAX_INT64 = 2n ** 63n - 1n;
/** Up to this length, copying characters in a loop beats a call into Node. */
const SHORT_STRING = 48;

export class ProtobufError extends Error {}

export function tagOf(number: number, wire: WireType): number {
  return number * 8 + wire;
}

/** Writes one message after another into the same growing buffer. */
export class Writer {
  #buffer = Buffer.allocUnsafeSlow(INITIAL_SIZE);
  #at = 0;

  /** The bytes that `write` produces. */
  collect(write: () => void): Buffer {
    this.#at = 0;
    write();
    const written = this.#buffer.subarray(0, this.#at);
    if (this.#buffer.length <= LARGEST_KEPT) return Buffer.from(written);
    this.#buffer = Buffer.allocUnsafeSlow(INITIAL_SIZE);
    return written;
  }

  varint(value: number): void {
    this.#reserve(10);
    const buffer = this.#buffer;
    if (value >= 0 && value <= 0x7fffffff) {
      let rest = value;
      for (; rest > 127; rest >>>= 7) buffer[this.#at++] = rest | 128;
      buffer[this.#at++] = rest;
      return;
    }
    // The largest int64 reads from JSON as 2^63, which would wrap around.
    this.int64(value >= 2 ** 63 ? MAX_INT64 : BigInt(value));
  }

  int64(value: bigint): void {
    this.#reserve(10);
    const buffer = this.#buffer;
    let rest = BigInt.asUintN(64, value);
    for (; rest > 127n; rest >>= 7n) buffer[this.#at++] = Number(rest & 127n) | 128;
    buffer[this.#at++] = Number(rest);
  }

  double(value: number): void {
    this.#reserve(8);
    this.#at = this.#buffer.writeDoubleLE(value, this.#at);
  }

  string(text: string): void {
    if (text.length <= SHORT_STRING && this.#shortAscii(text)) return;
    const length = Buffer.byteLength(text);
    this.varint(length);
    this.#reserve(length);
    this.#at += this.#buffer.write(text, this.#at);
  }

  bytes(bytes: Uint8Array): void {
    this.varint(bytes.length);
    this.raw(bytes);
  }

  /** Bytes that are already in wire format. */
  raw(bytes: Uint8Array): void {
    this.#reserve(bytes.length);
    this.#buffer.set(bytes, this.#at);
    this.#at += bytes.length;
  }

  /** Starts a value whose length is not known yet; pass the result to `end`. */
  begin(): number {
    this.#reserve(1);
    return ++this.#at;
  }

  /** `begin` left one byte for the length, so a longer value is moved to make room. */
  end(start: number): void {
    const length = this.#at - start;
    if (length < 128) {
      this.#buffer[start - 1] = length;
      return;
    }
    this.#reserve(4);
    this.#buffer.copyWithin(start + Math.floor((31 - Math.clz32(length)) / 7), start, this.#at);
    this.#at = start - 1;
    this.varint(length);
    this.#at += length;
  }

  #shortAscii(text: string): boolean {
    this.#reserve(text.length + 1);
    const buffer = this.#buffer;
    let at = this.#at;
    buffer[at++] = text.length;
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code > 127) return false;
      buffer[at++] = code;
    }
    this.#at = at;
    return true;
  }

  #reserve(length: number): void {
    if (this.#at + length <= this.#buffer.length) return;
    const larger = Buffer.allocUnsafeSlow(Math.max(this.#buffer.length * 2, this.#at + length));
    this.#buffer.copy(larger, 0, 0, this.#at);
    this.#buffer = larger;
  }
}

/** Reads untrusted bytes: nothing can reach past the end of the message that contains it. */
export class Reader {
  readonly #buffer: Buffer;
  #at = 0;
  #end: number;
  #depth = 0;

  constructor(bytes: Uint8Array) {
    this.#buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    this.#end = bytes.length;
  }

  get done(): boolean {
    return this.#at >= this.#end;
  }

  /** A signed 64-bit integer, rounded if it is beyond 2^53. */
  varint(): number {
    const start = this.#at;
    let value = 0;
    for (let scale = 1; scale < 2 ** 49; scale *= 128) {
      const byte = this.#byte();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    this.#at = start;
    return Number(this.int64());
  }

  double(): number {
    return this.#buffer.readDoubleLE(this.#take(8));
  }

  string(encoding: 'utf8' | 'base64' = 'utf8'): string {
    const start = this.#take(this.varint());
    return start === this.#at ? '' : this.#buffer.toString(encoding, start, this.#at);
  }

  bytes(): Buffer {
    const start = this.#take(this.varint());
    return this.#buffer.subarray(start, this.#at);
  }

  /** Confines reading to the next delimited value; pass the result to `leave`. */
  enter(): number {
    if (++this.#depth > MAX_DEPTH) throw new ProtobufError('proto: exceeded maximum recursion depth');
    const outer = this.#end;
    const start = this.#take(this.varint());
    this.#end = this.#at;
    this.#at = start;
    return outer;
  }

  leave(outer: number): void {
    this.#depth--;
    this.#end = outer;
  }

  skip(wire: number): void {
    if (wire === VARINT) this.varint();
    else if (wire === FIXED64) this.#take(8);
    else if (wire === DELIMITED) this.#take(this.varint());
    else if (wire === FIXED32) this.#take(4);
    else throw new ProtobufError(`proto: illegal wireType ${wire}`);
  }

  int64(): bigint {
    let value = 0n;
    for (let shift = 0n; shift < 64n; shift += 7n) {
      const byte = this.#byte();
      value |= BigInt(byte & 127) << shift;
      if (byte < 128) return BigInt.asIntN(64, value);
    }
    throw new ProtobufError('proto: integer overflow');
  }

  #byte(): number {
    if (this.#at >= this.#end) throw new ProtobufError('unexpected EOF');
    return this.#buffer[this.#at++] as number;
  }

  /** Moves past `length` bytes, and tells where they start. */
  #take(length: number): number {
    if (length < 0) throw new ProtobufError('proto: negative length found during unmarshaling');
    if (length > this.#end - this.#at) throw new ProtobufError('unexpected EOF');
    this.#at += length;
    return this.#at - length;
  }
}
