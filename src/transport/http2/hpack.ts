// Header compression (RFC 7541).
import type { OutgoingHttpHeaders } from 'node:http';
import { CODE, ConnectionError } from './frames.ts';
import { decodeHuffman } from './huffman.ts';

export interface HeaderField {
  readonly name: string;
  readonly value: string;
  /** Whether HTTP allows its characters. It is judged once, since most fields come again from the table. */
  readonly isSound: boolean;
}

const STATIC_TABLE: readonly HeaderField[] = [
  ':authority|:method=GET|:method=POST|:path=/|:path=/index.html|:scheme=http|:scheme=https|:status=200|:status=204',
  ':status=206|:status=304|:status=400|:status=404|:status=500|accept-charset|accept-encoding=gzip, deflate',
  'accept-language|accept-ranges|accept|access-control-allow-origin|age|allow|authorization|cache-control',
  'content-disposition|content-encoding|content-language|content-length|content-location|content-range|content-type',
  'cookie|date|etag|expect|expires|from|host|if-match|if-modified-since|if-none-match|if-range|if-unmodified-since',
  'last-modified|link|location|max-forwards|proxy-authenticate|proxy-authorization|range|referer|refresh|retry-after',
  'server|set-cookie|strict-transport-security|transfer-encoding|user-agent|vary|via|www-authenticate',
]
  .flatMap((line) => line.split('|'))
  .map((entry) => {
    const [name = '', value = ''] = entry.split('=');
    return { name, value, isSound: true };
  });

const MAX_TABLE_BYTES = 4096;
const NAME = /^:?[a-z\d!#$%&'*+.^_`|~-]+$/;
const UNSOUND_VALUE = /[^\t -~\x80-\xff]/;

/** What a field counts for, in the table and against the limit on a request's headers. */
export const sizeOf = ({ name, value }: HeaderField): number => name.length + value.length + 32;

const malformed = (cause: string): ConnectionError => new ConnectionError(CODE.compression, cause);

/** Reads the header blocks of one connection. Each may refer to fields of the ones before, so none may be skipped. */
export class HeaderDecoder {
  /** Newest first. */
  readonly #table: HeaderField[] = [];
  #tableBytes = 0;
  #capacity = MAX_TABLE_BYTES;
  #block: Buffer = Buffer.alloc(0);
  #at = 0;

  /** Undefined if the block has more than `most` fields. */
  decode(block: Buffer, most: number): HeaderField[] | undefined {
    const fields: HeaderField[] = [];
    this.#block = block;
    this.#at = 0;
    while (this.#at < block.length) {
      const first = block[this.#at] as number;
      if (first >> 5 === 1) {
        if (fields.length > 0) throw malformed('the table was resized after a field');
        this.#resize(this.#integer(5));
        continue;
      }
      const field =
        first & 0x80 ? this.#indexed(this.#integer(7)) : first & 0x40 ? this.#kept(this.#literal(6)) : this.#literal(4);
      if (fields.length <= most) fields.push(field);
    }
    return fields.length > most ? undefined : fields;
  }

  #indexed(index: number): HeaderField {
    const field = index > STATIC_TABLE.length ? this.#table[index - STATIC_TABLE.length - 1] : STATIC_TABLE[index - 1];
    if (field === undefined) throw malformed(`the table has no field ${index}`);
    return field;
  }

  #literal(prefixBits: number): HeaderField {
    const index = this.#integer(prefixBits);
    const known = index === 0 ? undefined : this.#indexed(index);
    const name = known?.name ?? this.#text();
    const value = this.#text();
    return { name, value, isSound: (known?.isSound || NAME.test(name)) && !UNSOUND_VALUE.test(value) };
  }

  #kept(field: HeaderField): HeaderField {
    this.#table.unshift(field);
    this.#tableBytes += sizeOf(field);
    this.#resize(this.#capacity);
    return field;
  }

  #resize(capacity: number): void {
    if (capacity > MAX_TABLE_BYTES) throw malformed('the table was made too large');
    this.#capacity = capacity;
    while (this.#tableBytes > capacity) this.#tableBytes -= sizeOf(this.#table.pop() as HeaderField);
  }

  #byte(): number {
    if (this.#at >= this.#block.length) throw malformed('a header block ends too soon');
    return this.#block[this.#at++] as number;
  }

  #integer(prefixBits: number): number {
    const full = (1 << prefixBits) - 1;
    let value = this.#byte() & full;
    if (value < full) return value;
    for (let shift = 0; shift <= 21; shift += 7) {
      const byte = this.#byte();
      value += (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    throw malformed('a number in a header block is too large');
  }

  #text(): string {
    const block = this.#block;
    const isCoded = (block[this.#at] ?? 0) >= 0x80;
    const length = this.#integer(7);
    const start = this.#at;
    this.#at += length;
    if (this.#at > block.length) throw malformed('a header block ends too soon');
    return isCoded ? decodeHuffman(block, start, this.#at) : block.toString('latin1', start, this.#at);
  }
}

/** Tells the client that we keep no table, so that we need not follow its settings for one. */
export const NO_TABLE = '\x20';

function counted(text: string): string {
  if (text.length < 127) return String.fromCharCode(text.length) + text;
  let length = '\x7f';
  let rest = text.length - 127;
  for (; rest >= 0x80; rest >>= 7) length += String.fromCharCode(0x80 | (rest & 0x7f));
  return length + String.fromCharCode(rest) + text;
}

/** As Latin-1 text, and uncompressed: on loopback, bytes are cheaper than the work to save them. */
export const encodeField = (name: string, value: string): string => `\0${counted(name)}${counted(value)}`;

/** A character that a header may not hold becomes a space. */
export function encodeFields(headers: OutgoingHttpHeaders): string {
  let block = '';
  for (const name in headers) {
    const value = headers[name];
    if (Array.isArray(value)) for (const each of value) block += encodeFields({ [name]: each });
    else if (value !== undefined) block += encodeField(name.toLowerCase(), sound(String(value)));
  }
  return block;
}

const sound = (value: string): string =>
  UNSOUND_VALUE.test(value) ? value.split(UNSOUND_VALUE).join(' ').trim() : value;
