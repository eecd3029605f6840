// A MessagePack writer that uses the shortest form of each value, as SimKube's does.

/** `Map`s may have keys of any type. Fields that hold `undefined` are left out. */
export function pack(value: unknown): Buffer {
  const writer = new Writer();
  writer.value(value);
  return writer.written;
}

class Writer {
  #bytes = Buffer.allocUnsafe(1 << 16);
  #length = 0;

  get written(): Buffer {
    return this.#bytes.subarray(0, this.#length);
  }

  value(value: unknown): void {
    if (typeof value === 'string') this.#text(value);
    else if (typeof value === 'number' || typeof value === 'bigint') this.#number(value);
    else if (typeof value === 'boolean') this.#head(value ? 0xc3 : 0xc2);
    else if (typeof value !== 'object' || value === null) this.#head(0xc0);
    else if (Array.isArray(value)) {
      this.#count(0x90, 0xdc, value.length);
      for (const item of value) this.value(item);
    } else {
      const entries =
        value instanceof Map ? [...value] : Object.entries(value).filter(([, item]) => item !== undefined);
      this.#count(0x80, 0xde, entries.length);
      for (const [key, item] of entries) {
        this.value(key);
        this.value(item);
      }
    }
  }

  #text(text: string): void {
    const length = Buffer.byteLength(text);
    if (length < 32) this.#head(0xa0 | length);
    else this.#unsigned(0xd9, length);
    const at = this.#reserve(length);
    this.#bytes.write(text, at);
  }

  #number(value: number | bigint): void {
    const isWhole = typeof value === 'bigint' || (Number.isInteger(value) && Math.abs(value) < 2 ** 63);
    if (isWhole && value >= -32 && value < 128) return this.#head(Number(value) & 0xff);
    if (isWhole && value >= 0 && value < 2 ** 32) return this.#unsigned(0xcc, Number(value));
    if (isWhole && value < 0 && value >= -(2 ** 31)) {
      const scale = value >= -128 ? 0 : value >= -32_768 ? 1 : 2;
      return this.#head(0xd0 + scale, 1 << scale, Number(value) + 256 ** (1 << scale));
    }
    this.#head(isWhole ? (value < 0 ? 0xd3 : 0xcf) : 0xcb);
    const at = this.#reserve(8);
    if (isWhole) this.#bytes.writeBigUInt64BE(BigInt.asUintN(64, BigInt(value)), at);
    else this.#bytes.writeDoubleBE(Number(value), at);
  }

  #count(shortTag: number, longTag: number, count: number): void {
    if (count < 16) this.#head(shortTag | count);
    else if (count < 65_536) this.#head(longTag, 2, count);
    else this.#head(longTag + 1, 4, count);
  }

  /** The tags for one, two and four bytes follow one another. */
  #unsigned(firstTag: number, value: number): void {
    const scale = value < 256 ? 0 : value < 65_536 ? 1 : 2;
    this.#head(firstTag + scale, 1 << scale, value);
  }

  #head(tag: number, width = 0, value = 0): void {
    const at = this.#reserve(1 + width);
    this.#bytes[at] = tag;
    if (width > 0) this.#bytes.writeUIntBE(value, at + 1, width);
  }

  #reserve(count: number): number {
    const at = this.#length;
    if (at + count > this.#bytes.length) this.#bytes = Buffer.concat([this.written], 2 * (at + count));
    this.#length += count;
    return at;
  }
}
