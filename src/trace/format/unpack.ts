// A MessagePack reader for traces. Their maps have lists and 64-bit integers as keys, which general readers refuse or
// round, and their objects repeat so much that sharing equal parts decides whether a long trace fits in memory.
import { BoundedMap } from '../../kube/bounded-map.ts';
import { setOwn } from '../../kube/json.ts';
import { MAX_DEPTH } from '../../schema/json.ts';
import { Malformed } from './malformed.ts';

/** Below these keys lie Kubernetes objects, which must come out as plain JSON values. */
const OBJECT_LISTS = new Set(['applied_objs', 'deleted_objs']);
const SHARED_FIELDS = new Set(
  'spec template labels annotations containers env resources tolerations affinity projected securityContext'.split(' '),
);
const SHORT_TEXT = 48;

type Family = 'text' | 'bytes' | 'list' | 'map' | 'scalar';

/** Maps with any key that is not text come out as `Map`s, and integers beyond 2^53 as bigints. */
export function unpack(bytes: Buffer): unknown {
  const reader = new Reader(bytes);
  const value = reader.value(0, false);
  reader.requireEnd();
  return value;
}

class Reader {
  readonly #bytes: Buffer;
  readonly #shared = new BoundedMap<string, unknown>(4096);
  readonly #texts: (string | undefined)[] = Array.from({ length: 4096 });
  #at = 0;
  /** What the last head announced: a number of bytes or items, or a scalar's value. */
  #size = 0;
  #scalar: unknown;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  requireEnd(): void {
    const left = this.#bytes.length - this.#at;
    if (left > 0) throw new Malformed(`byte ${this.#at}`, `${left} more bytes follow the end of the trace`);
  }

  value(depth: number, json: boolean): unknown {
    if (depth > MAX_DEPTH) throw new Malformed(`byte ${this.#at}`, 'values are nested too deeply');
    switch (this.#head()) {
      case 'scalar':
        return json && typeof this.#scalar === 'bigint' ? Number(this.#scalar) : this.#scalar;
      case 'text':
        return this.#text(this.#size);
      case 'bytes':
        return this.#bytes.toString('base64', this.#take(this.#size), this.#at);
      case 'list': {
        const list: unknown[] = [];
        for (let left = this.#size; left > 0; left--) list.push(this.value(depth + 1, json));
        // Growing leaves spare room, which a copy does not have.
        return list.slice();
      }
      case 'map':
        return this.#map(this.#size, depth + 1, json);
    }
  }

  #map(size: number, depth: number, json: boolean): unknown {
    const fields: Record<string, unknown> = {};
    let entries: Map<unknown, unknown> | undefined;
    for (let left = size; left > 0; left--) {
      const key = this.value(depth, json);
      if (entries === undefined && (json || typeof key === 'string')) {
        const name = typeof key === 'string' ? key : JSON.stringify(key);
        const isShared = json && SHARED_FIELDS.has(name);
        setOwn(fields, name, isShared ? this.#sharedValue(depth) : this.value(depth, json || OBJECT_LISTS.has(name)));
      } else {
        (entries ??= new Map(Object.entries(fields))).set(key, this.value(depth, json));
      }
    }
    return entries ?? fields;
  }

  #sharedValue(depth: number): unknown {
    const start = this.#at;
    for (let left = 1; left > 0; left--) {
      const family = this.#head();
      if (family === 'list') left += this.#size;
      else if (family === 'map') left += 2 * this.#size;
      else if (family !== 'scalar') this.#take(this.#size);
    }
    const key = this.#bytes.toString('latin1', start, this.#at);
    const known = this.#shared.get(key);
    if (known !== undefined) return known;
    this.#at = start;
    return this.#shared.set(key, this.value(depth, true));
  }

  /** Short texts are mostly field names, so the last one of each hash is kept. */
  #text(length: number): string {
    const bytes = this.#bytes;
    const start = this.#take(length);
    if (length > SHORT_TEXT) return bytes.toString('utf8', start, this.#at);
    let hash = length;
    let highBits = 0;
    for (let i = start; i < this.#at; i++) {
      hash = (hash * 31 + (bytes[i] as number)) & 0xfffff;
      highBits |= bytes[i] as number;
    }
    if (highBits >= 0x80) return bytes.toString('utf8', start, this.#at);
    const slot = hash % this.#texts.length;
    const known = this.#texts[slot];
    let same = 0;
    if (known?.length === length) while (same < length && known.charCodeAt(same) === bytes[start + same]) same++;
    if (known?.length === length && same === length) return known;
    return (this.#texts[slot] = bytes.toString('latin1', start, this.#at));
  }

  #take(count: number): number {
    const start = this.#at;
    if (start + count > this.#bytes.length) {
      throw new Malformed(`byte ${this.#bytes.length}`, 'the file ends in the middle of a value; it is truncated');
    }
    this.#at += count;
    return start;
  }

  #sized(family: Family, size: number): Family {
    this.#size = size;
    return family;
  }

  #plain(value: unknown): Family {
    this.#scalar = value;
    return 'scalar';
  }

  #unsigned(width: number): number {
    return this.#bytes.readUIntBE(this.#take(width), width);
  }

  #head(): Family {
    const bytes = this.#bytes;
    const tag = bytes[this.#take(1)] as number;
    if (tag < 0x80) return this.#plain(tag);
    if (tag < 0x90) return this.#sized('map', tag & 15);
    if (tag < 0xa0) return this.#sized('list', tag & 15);
    if (tag < 0xc0) return this.#sized('text', tag & 31);
    if (tag >= 0xe0) return this.#plain(tag - 256);
    if (tag === 0xc0) return this.#plain(null);
    if (tag === 0xc2 || tag === 0xc3) return this.#plain(tag === 0xc3);
    if (tag >= 0xc4 && tag <= 0xc6) return this.#sized('bytes', this.#unsigned(1 << (tag - 0xc4)));
    if (tag === 0xca) return this.#plain(bytes.readFloatBE(this.#take(4)));
    if (tag === 0xcb) return this.#plain(bytes.readDoubleBE(this.#take(8)));
    if (tag >= 0xcc && tag <= 0xce) return this.#plain(this.#unsigned(1 << (tag - 0xcc)));
    if (tag === 0xcf) return this.#plain(narrowed(bytes.readBigUInt64BE(this.#take(8))));
    if (tag >= 0xd0 && tag <= 0xd2)
      return this.#plain(bytes.readIntBE(this.#take(1 << (tag - 0xd0)), 1 << (tag - 0xd0)));
    if (tag === 0xd3) return this.#plain(narrowed(bytes.readBigInt64BE(this.#take(8))));
    if (tag >= 0xd9 && tag <= 0xdb) return this.#sized('text', this.#unsigned(1 << (tag - 0xd9)));
    if (tag >= 0xdc) return this.#sized(tag < 0xde ? 'list' : 'map', this.#unsigned(2 << (tag & 1)));
    throw new Malformed(`byte ${this.#at - 1}`, `0x${tag.toString(16)} starts no MessagePack value that a trace holds`);
  }
}

const narrowed = (value: bigint): number | bigint => (Number.isSafeInteger(Number(value)) ? Number(value) : value);
