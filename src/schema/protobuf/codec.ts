import { type JsonObject, quote } from '../../kube/json.ts';
import type { Catalog } from '../catalog/catalog.ts';
import { APIEXTENSIONS, type FieldRecord, isPrimitive, META } from '../catalog/records.ts';
import { type Coder, type FieldSpec, Message } from './message.ts';
import { primitiveCoder, STRING } from './primitives.ts';
import { DELIMITED, ProtobufError, Reader, tagOf, Writer } from './wire.ts';

interface TypeMeta {
  readonly apiVersion?: string;
  readonly kind?: string;
}

const MAGIC = Buffer.from('k8s\0');
// The envelope, lists and watch events all hold a header in field 1 and their content in field 2.
const HEADER = tagOf(1, DELIMITED);
const CONTENT = tagOf(2, DELIMITED);
/** The envelope's empty `contentEncoding` and `contentType`. */
const TRAILER = Buffer.from([tagOf(3, DELIMITED), 0, tagOf(4, DELIMITED), 0]);

/** `application/vnd.kubernetes.protobuf` for built-in kinds. Each type is compiled on first use. */
export class ProtobufCodec {
  readonly #catalog: Catalog;
  readonly #coders = new Map<string, Coder>();
  readonly #kinds = new Map<string, Message>();
  readonly #writer = new Writer();
  readonly #typeMeta = new Message('TypeMeta').define([
    { name: 'apiVersion', number: 1, coder: STRING },
    { name: 'kind', number: 2, coder: STRING },
  ]);

  constructor(catalog: Catalog) {
    this.#catalog = catalog;
  }

  /** Custom kinds and Table have no protobuf form. */
  supports(apiVersion: string, kind: string): boolean {
    const name = this.#catalog.typeName(apiVersion, kind);
    return name !== undefined && this.#catalog.record(name).fields.every(([, number]) => number > 0);
  }

  /** The object in normalised JSON form. `expected` stands in for whatever the envelope leaves out. */
  decode(bytes: Uint8Array, expected: TypeMeta = {}): JsonObject {
    const { typeMeta, content } = this.#openEnvelope(bytes);
    const { apiVersion = expected.apiVersion ?? '', kind = expected.kind ?? '' } = typeMeta;
    return this.#kindMessage(apiVersion, kind).readFields(new Reader(content), { kind, apiVersion });
  }

  /** The same bytes as Go writes for a normalised object. */
  encode(object: object): Buffer {
    const { apiVersion = '', kind = '' } = object as TypeMeta;
    const message = this.#kindMessage(apiVersion, kind);
    return this.#envelope(object, () => message.writeFields(this.#writer, object as JsonObject));
  }

  /** `items` are results of `encode`, which are copied without being read again. */
  encodeList(apiVersion: string, kind: string, metadata: object, items: readonly Buffer[]): Buffer {
    const writer = this.#writer;
    return this.#envelope({ apiVersion, kind }, () => {
      writer.varint(HEADER);
      this.#coder(`${META}.ListMeta`).write(writer, metadata);
      for (const item of items) writer.raw(contentField(item));
    });
  }

  /** One frame of a watch: a length of four bytes, then a WatchEvent that has no envelope of its own. */
  encodeWatchEvent(type: string, encodedObject: Buffer): Buffer {
    const writer = this.#writer;
    const frame = writer.collect(() => {
      writer.raw(MAGIC); // Holds the place of the length.
      writer.varint(HEADER);
      writer.string(type);
      writer.varint(CONTENT);
      const start = writer.begin();
      writer.varint(HEADER);
      writer.bytes(encodedObject);
      writer.end(start);
    });
    frame.writeUInt32BE(frame.length - 4);
    return frame;
  }

  #envelope(typeMeta: TypeMeta, writeContent: () => void): Buffer {
    const writer = this.#writer;
    return writer.collect(() => {
      writer.raw(MAGIC);
      writer.varint(HEADER);
      this.#typeMeta.write(writer, typeMeta);
      writer.varint(CONTENT);
      const start = writer.begin();
      writeContent();
      writer.end(start);
      writer.raw(TRAILER);
    });
  }

  #openEnvelope(bytes: Uint8Array): { typeMeta: TypeMeta; content: Uint8Array } {
    if (bytes.length === 0) throw new ProtobufError('empty data');
    if (!MAGIC.equals(bytes.subarray(0, MAGIC.length))) {
      throw new ProtobufError('provided data does not appear to be a protobuf message, expected prefix [107 56 115 0]');
    }
    if (bytes.length === MAGIC.length) throw new ProtobufError('empty body');
    const reader = new Reader(bytes.subarray(MAGIC.length));
    const envelope = { typeMeta: {}, content: bytes.subarray(0, 0) };
    while (!reader.done) {
      const tag = reader.varint();
      if (tag === HEADER) envelope.typeMeta = this.#typeMeta.read(reader);
      else if (tag === CONTENT) envelope.content = reader.bytes();
      else reader.skip(tag & 7);
    }
    return envelope;
  }

  #kindMessage(apiVersion: string, kind: string): Message {
    const key = `${apiVersion} ${kind}`;
    const known = this.#kinds.get(key);
    if (known !== undefined) return known;
    const name = this.#catalog.typeName(apiVersion, kind);
    if (name === undefined || !this.supports(apiVersion, kind)) {
      throw new ProtobufError(`no kind ${quote(kind)} is registered for version ${quote(apiVersion)} in scheme`);
    }
    const message = this.#coder(name) as Message;
    this.#kinds.set(key, message);
    return message;
  }

  #coder(type: string): Coder {
    const known = this.#coders.get(type);
    if (known !== undefined) return known;
    if (isPrimitive(type)) {
      const coder = primitiveCoder(type, () => this.#coder(`${APIEXTENSIONS}.JSONSchemaProps`));
      this.#coders.set(type, coder);
      return coder;
    }
    const message = new Message(type.slice(type.lastIndexOf('.') + 1));
    this.#coders.set(type, message);
    return message.define(this.#catalog.record(type).fields.map((field) => this.#fieldSpec(field)));
  }

  #fieldSpec([name, number, type, { pointer, omit } = {}]: FieldRecord): FieldSpec {
    const field = { name, number, pointer, omit };
    if (typeof type === 'string') return { ...field, coder: this.#coder(type), nilable: type === 'bytes' };
    // Protobuf cannot nest collections, so the item is always a plain type.
    if ('list' in type) return { ...field, coder: this.#coder(type.list as string), collection: 'list' };
    return { ...field, coder: this.#coder(type.map as string), collection: 'map' };
  }
}

/** The content of one of our envelopes with its tag and length, which is just how a list holds an item. */
function contentField(envelope: Buffer): Buffer {
  // No built-in apiVersion and kind need more than one byte for their length.
  const typeMetaLength = envelope.readUInt8(MAGIC.length + 1);
  return envelope.subarray(MAGIC.length + 2 + typeMetaLength, -TRAILER.length);
}
