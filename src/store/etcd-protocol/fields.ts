// Describes proto3 messages once, for both their wire format and their JSON form.
import { isObject, own } from '../../kube/json.ts';
import {
  DELIMITED,
  ProtobufError,
  type Reader,
  tagOf,
  VARINT,
  type WireType,
  type Writer,
} from '../../schema/protobuf/wire.ts';

/** `T` is what reading gives. `Partly` is what writing takes: a message may leave out its fields. */
export interface FieldType<T, Partly = T> {
  readonly wire: WireType;
  /** The value of an absent field. Undefined where absence differs from zero. */
  readonly zero: T;
  readonly repeated?: true;
  isZero(value: Partly): boolean;
  read(reader: Reader): T;
  write(writer: Writer, tag: number, value: Partly): void;
  fromJson(json: unknown): T;
  toJson(value: Partly): unknown;
}

export interface MessageType<T, Partly = T> extends FieldType<T, Partly> {
  readFields(reader: Reader): T;
  writeFields(writer: Writer, value: Partly): void;
}

export type Whole<F> = F extends { readonly zero: infer T } ? T : never;
export type Part<F> = F extends { toJson(value: infer Partly): unknown } ? Partly : never;
type AnyType = FieldType<unknown>;

const refuse = (json: unknown, wanted: string): never => {
  throw new ProtobufError(`${JSON.stringify(json).slice(0, 60)} is not ${wanted}`);
};

function scalar<T>(
  wire: WireType,
  zero: T,
  parts: Pick<FieldType<T>, 'read' | 'fromJson' | 'toJson'> & { put(writer: Writer, value: T): void },
): FieldType<T> {
  const write = (writer: Writer, tag: number, value: T): void => {
    writer.varint(tag);
    parts.put(writer, value);
  };
  return { ...parts, wire, zero, write, isZero: (value) => value === zero };
}

function integerIn(json: unknown): bigint {
  const value = /^-?\d{1,19}$/.test(typeof json === 'object' ? '' : `${json as string}`)
    ? BigInt(json as string)
    : undefined;
  return value !== undefined && BigInt.asIntN(64, value) === value ? value : refuse(json, 'a 64-bit integer');
}

function bytesIn(json: unknown): Buffer {
  const sound = typeof json === 'string' && /^[\w+/-]*={0,2}$/.test(json) && json.replace(/=+$/, '').length % 4 !== 1;
  return sound ? Buffer.from(json, 'base64') : refuse(json, 'base64');
}

export const int: FieldType<number> = scalar(VARINT, 0, {
  read: (reader) => reader.varint(),
  put: (writer, value) => writer.varint(value),
  fromJson: (json) => Number(integerIn(json)),
  toJson: String,
});

/** An integer that needs all its 64 bits. */
export const id: FieldType<bigint> = scalar<bigint>(VARINT, 0n, {
  read: (reader) => reader.int64(),
  put: (writer, value) => writer.int64(value),
  fromJson: integerIn,
  toJson: String,
});

export const bool: FieldType<boolean> = scalar<boolean>(VARINT, false, {
  read: (reader) => reader.varint() !== 0,
  put: (writer, value) => writer.varint(Number(value)),
  fromJson: (json) => (typeof json === 'boolean' ? json : refuse(json, 'true or false')),
  toJson: (value) => value,
});

export const text: FieldType<string> = scalar(DELIMITED, '', {
  read: (reader) => reader.string(),
  put: (writer, value) => writer.string(value),
  fromJson: (json) => (typeof json === 'string' ? json : refuse(json, 'a string')),
  toJson: (value) => value,
});

export const bytes: FieldType<Uint8Array> = {
  ...scalar<Uint8Array>(DELIMITED, new Uint8Array(), {
    read: (reader) => reader.bytes(),
    put: (writer, value) => writer.bytes(value),
    fromJson: bytesIn,
    toJson: (value) => Buffer.from(value).toString('base64'),
  }),
  isZero: ({ length }) => length === 0,
};

/** Bytes as a string with one character for each, so that keys compare and sort as they do in etcd. */
export const key: FieldType<string> = scalar(DELIMITED, '', {
  read: (reader) => reader.bytes().toString('latin1'),
  put: (writer, value) => writer.bytes(Buffer.from(value, 'latin1')),
  fromJson: (json) => bytesIn(json).toString('latin1'),
  toJson: (value) => Buffer.from(value, 'latin1').toString('base64'),
});

const isAscii = (name: string): boolean => !/[\x80-\uffff]/.test(name);
export const keyOfText = (name: string): string => (isAscii(name) ? name : Buffer.from(name).toString('latin1'));
export const textOfKey = (name: string): string => (isAscii(name) ? name : Buffer.from(name, 'latin1').toString());

export function choice<const Name extends string>(...names: readonly [Name, ...Name[]]): FieldType<Name> {
  const find = (json: unknown): Name =>
    names.find((name, number) => json === name || json === number) ?? refuse(json, `one of ${names.join(', ')}`);
  return scalar(VARINT, names[0], {
    read: (reader) => find(reader.varint()),
    put: (writer, value) => writer.varint(names.indexOf(value)),
    fromJson: find,
    toJson: (value) => value,
  });
}

/** A field that is written even when it is zero, and reads as undefined when absent: a message, or one of a `oneof`. */
export function optional<T, Partly>(type: FieldType<T, Partly>): FieldType<T | undefined, Partly> {
  return { ...type, zero: undefined, isZero: () => false };
}

export function list<T, Partly>(type: FieldType<T, Partly>): FieldType<readonly T[], readonly Partly[]> {
  return {
    wire: type.wire,
    zero: [],
    repeated: true,
    isZero: ({ length }) => length === 0,
    read: (reader) => [type.read(reader)],
    write: (writer, tag, values) => values.forEach((value) => type.write(writer, tag, value)),
    fromJson: (json) => (Array.isArray(json) ? json.map((item) => type.fromJson(item)) : refuse(json, 'a list')),
    toJson: (values) => values.map((value) => type.toJson(value)),
  };
}

/** For a message that contains itself. */
export function later<T, Partly>(find: () => FieldType<T, Partly>): FieldType<T | undefined, Partly> {
  return {
    wire: DELIMITED,
    zero: undefined,
    isZero: () => false,
    read: (reader) => find().read(reader),
    write: (writer, tag, value) => find().write(writer, tag, value),
    fromJson: (json) => find().fromJson(json),
    toJson: (value) => find().toJson(value),
  };
}

function readRepeated(reader: Reader, type: AnyType, wire: number, items: unknown[]): unknown[] {
  const outer = wire === type.wire ? undefined : reader.enter();
  if (outer === undefined) items.push(...(type.read(reader) as unknown[]));
  else {
    while (!reader.done) items.push(...(type.read(reader) as unknown[]));
    reader.leave(outer);
  }
  return items;
}

/**
 * Fields are named in camel case. JSON is read under that name or the one in snake case, and written under the second,
 * unless the field gives a name of its own.
 */
export function message<Fields extends Record<string, readonly [number, AnyType, string?]>>(
  definition: Fields,
): MessageType<
  { readonly [Name in keyof Fields]: Whole<Fields[Name][1]> },
  { readonly [Name in keyof Fields]?: Part<Fields[Name][1]> }
> {
  const fields = Object.entries(definition).map(([name, [number, type, jsonName]]) => ({
    name,
    number,
    type,
    jsonName: jsonName ?? name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
  }));
  const byNumber = new Map(fields.map((field) => [field.number, field]));
  const zero = Object.fromEntries(fields.map(({ name, type }) => [name, type.zero]));
  type Value = Record<string, unknown>;
  const present = (value: Value): typeof fields =>
    fields.filter(({ name, type }) => value[name] !== undefined && !type.isZero(value[name]));

  const self: MessageType<Value> = {
    wire: DELIMITED,
    zero,
    isZero: () => false,
    readFields(reader) {
      const value = { ...zero };
      while (!reader.done) {
        const tag = reader.varint();
        const [field, wire] = [byNumber.get(tag >>> 3), tag & 7];
        if (field === undefined) reader.skip(wire);
        else if (field.type.repeated) {
          const earlier = value[field.name] === field.type.zero ? [] : (value[field.name] as unknown[]);
          value[field.name] = readRepeated(reader, field.type, wire, earlier);
        } else if (wire === field.type.wire) value[field.name] = field.type.read(reader);
        else throw new ProtobufError(`proto: wrong wireType = ${wire} for field ${field.jsonName}`);
      }
      return value;
    },
    writeFields(writer, value) {
      for (const { name, number, type } of present(value)) type.write(writer, tagOf(number, type.wire), value[name]);
    },
    read(reader) {
      const outer = reader.enter();
      const value = self.readFields(reader);
      reader.leave(outer);
      return value;
    },
    write(writer, tag, value) {
      writer.varint(tag);
      const start = writer.begin();
      self.writeFields(writer, value);
      writer.end(start);
    },
    fromJson(json) {
      if (!isObject(json)) return refuse(json, 'an object');
      const value = { ...zero };
      for (const { name, jsonName, type } of fields) {
        const given = own(json, jsonName) ?? own(json, name);
        if (given != null) value[name] = type.fromJson(given);
      }
      return value;
    },
    toJson: (value) =>
      Object.fromEntries(present(value).map(({ name, jsonName, type }) => [jsonName, type.toJson(value[name])])),
  };
  return self as ReturnType<typeof message<Fields>>;
}
