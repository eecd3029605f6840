import type { Catalog } from '../schema/catalog/catalog.ts';
import { ProtobufCodec } from '../schema/protobuf/codec.ts';
import { LikeJson } from './like-json.ts';
import type { Encoding } from './negotiation.ts';

type Typed = { readonly kind?: string; readonly apiVersion?: string };

/** Each generation of the cache holds about this much, and there are two. */
const GENERATION_BYTES = 48 * 1024 * 1024;
const OPEN_BRACE = 0x7b;
const COMMA = 0x2c;

/** The encodings of the objects that were sent most lately. It does not keep the objects themselves alive. */
class EncodingCache {
  #recent = new WeakMap<object, Buffer>();
  #older = new WeakMap<object, Buffer>();
  #bytes = 0;
  readonly #encode: (object: object) => Buffer;

  constructor(encode: (object: object) => Buffer) {
    this.#encode = encode;
  }

  of(object: object): Buffer {
    const cached = this.#recent.get(object);
    if (cached) return cached;
    const bytes = this.#older.get(object) ?? this.#encode(object);
    if (this.#bytes > GENERATION_BYTES) [this.#older, this.#recent, this.#bytes] = [this.#recent, new WeakMap(), 0];
    this.#recent.set(object, bytes);
    this.#bytes += bytes.length;
    return bytes;
  }
}

const typeFirst = ({ kind, apiVersion, ...rest }: Typed): object => ({ kind, apiVersion, ...rest });

/** The server's encoders and decoders. An object is encoded once for each revision and format. */
export class Codecs {
  readonly protobuf: ProtobufCodec;
  readonly #texts = new LikeJson();
  readonly #json = new EncodingCache((object) => Buffer.from(this.#texts.stringify(typeFirst(object))));
  readonly #protobuf = new EncodingCache((object) => this.protobuf.encode(object));

  constructor(catalog: Catalog) {
    this.protobuf = new ProtobufCodec(catalog);
  }

  encode(object: object, encoding: Exclude<Encoding, 'yaml'>): Buffer {
    return (encoding === 'json' ? this.#json : this.#protobuf).of(object);
  }

  /** List items as JSON, each preceded by a comma. Those of built-in kinds go without their `kind` and `apiVersion`. */
  jsonItems(items: readonly Typed[], typed: boolean): Buffer {
    const { kind, apiVersion } = items[0] ?? {};
    const skipped = typed ? 1 : JSON.stringify({ kind, apiVersion }).length;
    const encoded = items.map((item) => this.#json.of(item));
    const result = Buffer.allocUnsafe(encoded.reduce((total, { length }) => total + length - skipped + 2, 0));
    let at = 0;
    for (const bytes of encoded) {
      result[at++] = COMMA;
      result[at++] = OPEN_BRACE;
      at += bytes.copy(result, at, skipped);
    }
    return result;
  }
}
