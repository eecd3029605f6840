// A message goes straight between protobuf and the JSON that Go would write for the same struct.
import { type JsonObject, setOwn } from '../../kube/json.ts';
import type { FieldTraits } from '../catalog/records.ts';
import { DELIMITED, ProtobufError, type Reader, tagOf, type WireType, type Writer } from './wire.ts';

/** Reads and writes one value, without its tag. */
export interface Coder {
  readonly wire: WireType;
  /** What JSON shows when Go holds its zero value. */
  zero(): unknown;
  /** Whether `omitempty` leaves the value out. It never does that to a struct. */
  isEmpty(value: unknown): boolean;
  /** An absent value is written as the zero value. */
  write(writer: Writer, value: unknown): void;
  read(reader: Reader): unknown;
}

export interface FieldSpec extends Pick<FieldTraits, 'pointer' | 'omit'> {
  /** Empty for an embedded struct. */
  readonly name: string;
  readonly number: number;
  /** For the field's value, or for each item of a collection. */
  readonly coder: Coder;
  readonly collection?: 'list' | 'map';
  /** Go can hold nil here although the field is no pointer, as with a byte slice. */
  readonly nilable?: boolean;
}

const KEY_TAG = tagOf(1, DELIMITED);
const NO_FIELDS: JsonObject = Object.freeze({});

export class Message implements Coder {
  readonly wire = DELIMITED;
  readonly #name: string;
  #declared: readonly Field[] = [];
  #ascending: readonly Field[] = [];
  readonly #byNumber: (Field | undefined)[] = [];

  constructor(name: string) {
    this.#name = name;
  }

  /** Apart from the constructor, so that a message can contain itself. */
  define(specs: readonly FieldSpec[]): this {
    this.#declared = specs.map((spec, index) => new Field(spec, index));
    this.#ascending = this.#declared.toSorted((a, b) => a.number - b.number);
    for (const field of this.#declared) this.#byNumber[field.number] = field;
    return this;
  }

  zero(): JsonObject {
    return this.#assemble([], {});
  }

  isEmpty(): boolean {
    return false;
  }

  write(writer: Writer, value: unknown): void {
    const start = writer.begin();
    this.writeFields(writer, (value ?? NO_FIELDS) as JsonObject);
    writer.end(start);
  }

  writeFields(writer: Writer, object: JsonObject): void {
    for (const field of this.#ascending) field.write(writer, field.name === '' ? object : object[field.name]);
  }

  read(reader: Reader): JsonObject {
    const outer = reader.enter();
    const object = this.readFields(reader, {});
    reader.leave(outer);
    return object;
  }

  readFields(reader: Reader, into: Record<string, unknown>): JsonObject {
    const values: unknown[] = this.#declared.map(() => undefined);
    while (!reader.done) {
      const tag = reader.varint();
      const number = Math.floor(tag / 8);
      if (number <= 0) throw new ProtobufError(`proto: ${this.#name}: illegal tag ${number} (wire type ${tag & 7})`);
      const field = this.#byNumber[number];
      if (field === undefined) reader.skip(tag & 7);
      else values[field.index] = field.read(reader, tag & 7, values[field.index]);
    }
    return this.#assemble(values, into);
  }

  /** JSON has the fields in Go's order of declaration, which is not that of their numbers. */
  #assemble(values: readonly unknown[], into: Record<string, unknown>): JsonObject {
    for (const field of this.#declared) {
      const value = field.toJson(values[field.index]);
      if (field.name === '') Object.assign(into, value);
      else if (value !== undefined) into[field.name] = value;
    }
    return into;
  }
}

class Field {
  readonly name: string;
  readonly number: number;
  readonly index: number;
  readonly #coder: Coder;
  readonly #collection: FieldSpec['collection'];
  readonly #pointer: boolean;
  readonly #nilable: boolean;
  readonly #omit: FieldSpec['omit'];
  readonly #tag: number;

  constructor({ name, number, coder, collection, pointer, nilable, omit }: FieldSpec, index: number) {
    this.name = name;
    this.number = number;
    this.index = index;
    this.#coder = coder;
    this.#collection = collection;
    this.#pointer = pointer === true;
    this.#nilable = pointer === true || nilable === true || collection !== undefined;
    this.#omit = omit;
    this.#tag = tagOf(number, collection === 'map' ? DELIMITED : coder.wire);
  }

  /** Go writes every field that is not nil, even an empty one. */
  write(writer: Writer, value: unknown): void {
    if (value == null && this.#nilable) return;
    if (this.#collection === 'map') this.#writeEntries(writer, value as JsonObject);
    else if (this.#collection === 'list') for (const item of value as unknown[]) this.#writeOne(writer, item);
    else this.#writeOne(writer, value);
  }

  /** The field's value after one more occurrence on the wire. */
  read(reader: Reader, wire: number, before: unknown): unknown {
    if (wire === (this.#tag & 7)) {
      if (this.#collection === undefined) return this.#coder.read(reader);
      if (this.#collection === 'map') return this.#readEntry(reader, (before ?? {}) as Record<string, unknown>);
      const items = (before ?? []) as unknown[];
      items.push(this.#coder.read(reader));
      return items;
    }
    if (wire === DELIMITED && this.#collection === 'list') return this.#readPacked(reader, before);
    throw this.#wrongWireType(wire);
  }

  /** Undefined if JSON leaves the field out. */
  toJson(read: unknown): unknown {
    if (read === undefined && this.#nilable) return this.#omit === 'never' ? null : undefined;
    const value = read === undefined ? this.#coder.zero() : read;
    if (this.#omit === 'never' || this.#collection !== undefined) return value;
    if (this.#pointer || this.#omit === 'zero') return value ?? undefined;
    return this.#coder.isEmpty(value) ? undefined : value;
  }

  #writeOne(writer: Writer, value: unknown): void {
    writer.varint(this.#tag);
    this.#coder.write(writer, value);
  }

  #writeEntries(writer: Writer, map: JsonObject): void {
    for (const key of Object.keys(map).sort()) {
      if (map[key] === undefined) continue;
      writer.varint(this.#tag);
      const start = writer.begin();
      writer.varint(KEY_TAG);
      writer.string(key);
      writer.varint(tagOf(2, this.#coder.wire));
      this.#coder.write(writer, map[key]);
      writer.end(start);
    }
  }

  #readEntry(reader: Reader, map: Record<string, unknown>): JsonObject {
    const outer = reader.enter();
    let key = '';
    let value: unknown;
    while (!reader.done) {
      const tag = reader.varint();
      if (tag === KEY_TAG) key = reader.string();
      else if (tag === tagOf(2, this.#coder.wire)) value = this.#coder.read(reader);
      else reader.skip(tag & 7);
    }
    reader.leave(outer);
    setOwn(map, key, value ?? this.#coder.zero());
    return map;
  }

  #readPacked(reader: Reader, before: unknown): unknown {
    const outer = reader.enter();
    let items = before;
    while (!reader.done) items = this.read(reader, this.#coder.wire, items);
    reader.leave(outer);
    return items;
  }

  #wrongWireType(wire: number): ProtobufError {
    const name = this.name.charAt(0).toUpperCase() + this.name.slice(1);
    return new ProtobufError(`proto: wrong wireType = ${wire} for field ${name || this.number}`);
  }
}
