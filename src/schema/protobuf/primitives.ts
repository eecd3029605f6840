// Scalars, and the types whose JSON form is nothing like their message: times, quantities, raw JSON and unions.
import { isObject } from '../../kube/json.ts';
import { canonicalQuantity, quantityProblem } from '../../kube/quantity.ts';
import { formatDuration, parseDuration, timestamp } from '../../kube/time.ts';
import type { Primitive } from '../catalog/records.ts';
import { type Coder, type FieldSpec, Message } from './message.ts';
import {
  DELIMITED,
  FIXED64,
  MAX_DEPTH,
  ProtobufError,
  type Reader,
  VARINT,
  type WireType,
  type Writer,
} from './wire.ts';

/** 0001-01-01T00:00:00Z, which is Go's zero time, and the last second that RFC 3339 can show. */
const FIRST_SECOND = -62_135_596_800;
const LAST_SECOND = 253_402_300_799;

function scalar<T>(
  wire: WireType,
  zero: T,
  write: (writer: Writer, value: T) => void,
  read: (reader: Reader) => T,
): Coder {
  return {
    wire,
    zero: () => zero,
    isEmpty: (value) => value === zero,
    write: (writer, value) => write(writer, (value ?? zero) as T),
    read,
  };
}

const writeInteger = (writer: Writer, value: number): void => writer.varint(value);

export const STRING = scalar(
  DELIMITED,
  '',
  (writer, text) => writer.string(text),
  (reader) => reader.string(),
);
const BYTES = scalar(
  DELIMITED,
  '',
  (writer, base64) => writer.bytes(Buffer.from(base64, 'base64')),
  (reader) => reader.string('base64'),
);
const BOOLEAN = scalar<boolean>(
  VARINT,
  false,
  (writer, flag) => writer.varint(flag ? 1 : 0),
  (reader) => reader.varint() !== 0,
);
const INT32 = scalar(VARINT, 0, writeInteger, (reader) => reader.varint() | 0);
const INT64 = scalar(VARINT, 0, writeInteger, (reader) => reader.varint());
const DOUBLE = scalar(FIXED64, 0, (writer, value) => writer.double(value), readFinite);

function readFinite(reader: Reader): number {
  const value = reader.double();
  if (!Number.isFinite(value)) throw new ProtobufError(`json: unsupported value: ${value}`);
  return value;
}

/**
 * A value that travels as a small message, whose fields are numbered from 1 in the order given.
 * When `toMessage` gives nothing, the message is empty.
 */
function wrapped<M extends object>(
  name: string,
  fields: Record<keyof M, Omit<FieldSpec, 'name' | 'number'>>,
  toMessage: (value: unknown) => M | undefined,
  toJson: (message: M) => unknown,
): Coder {
  const specs = Object.entries<Omit<FieldSpec, 'name' | 'number'>>(fields);
  const message = new Message(name).define(specs.map(([name, spec], index) => ({ ...spec, name, number: index + 1 })));
  return {
    wire: DELIMITED,
    zero: () => toJson(message.zero() as M),
    isEmpty: () => false,
    write(writer, value) {
      const content = toMessage(value);
      if (content === undefined) writer.varint(0);
      else message.write(writer, content);
    },
    read: (reader) => toJson(message.read(reader) as M),
  };
}

function time(precision: 'seconds' | 'micros'): Coder {
  return wrapped<{ seconds?: number; nanos?: number }>(
    'Timestamp',
    { seconds: { coder: INT64, pointer: true }, nanos: { coder: INT32, pointer: true } },
    (value) => {
      if (typeof value !== 'string') return undefined;
      const fraction = precision === 'micros' ? /\.\d{1,6}/.exec(value)?.[0] : undefined;
      return { seconds: Math.floor(Date.parse(value) / 1000), nanos: Math.round(Number(fraction ?? 0) * 1e9) };
    },
    ({ seconds, nanos }) => {
      if (seconds === undefined && nanos === undefined) return null;
      const micros = precision === 'micros' ? Math.trunc((nanos ?? 0) / 1000) : 0;
      return formatTime((seconds ?? 0) + Math.floor(micros / 1e6), (micros + 1e10) % 1e6, precision);
    },
  );
}

function formatTime(seconds: number, micros: number, precision: 'seconds' | 'micros'): string | null {
  if (seconds < FIRST_SECOND || seconds > LAST_SECOND) throw new ProtobufError('year outside of range [1,9999]');
  if (seconds === FIRST_SECOND && micros === 0) return null;
  const text = timestamp(seconds * 1000);
  return precision === 'seconds' ? text : `${text.slice(0, -1)}.${String(micros).padStart(6, '0')}Z`;
}

function duration(): Coder {
  return wrapped<{ duration?: number }>(
    'Duration',
    { duration: { coder: INT64 } },
    (value) => ({ duration: Math.round((parseDuration((value ?? '0') as string) ?? 0) * 1e6) }),
    ({ duration: nanos = 0 }) => formatDuration(nanos / 1e6),
  );
}

function quantity(): Coder {
  return wrapped<{ string?: string }>(
    'Quantity',
    { string: { coder: STRING, pointer: true } },
    (value) => ({ string: (value ?? '0') as string }),
    ({ string = '0' }) => {
      const canonical = canonicalQuantity(string);
      if (canonical === undefined) throw new ProtobufError(quantityProblem(string));
      return canonical;
    },
  );
}

function intOrString(): Coder {
  return wrapped<{ type?: number; intVal?: number; strVal?: string }>(
    'IntOrString',
    { type: { coder: INT64 }, intVal: { coder: INT32 }, strVal: { coder: STRING } },
    (value) => (typeof value === 'string' ? { type: 1, strVal: value } : { intVal: value as number }),
    ({ type = 0, intVal = 0, strVal = '' }) => {
      if (type !== 0 && type !== 1) throw new ProtobufError('impossible IntOrString.Type');
      return type === 0 ? intVal : strVal;
    },
  );
}

function strings(): Coder {
  return wrapped<{ items?: unknown }>(
    'Strings',
    { items: { coder: STRING, collection: 'list' } },
    (items) => ({ items }),
    ({ items = [] }) => items,
  );
}

function rawJson(): Coder {
  return wrapped<{ raw?: string }>(
    'RawExtension',
    { raw: { coder: STRING } },
    (value) => (value == null ? undefined : { raw: JSON.stringify(value) }),
    ({ raw }) => (raw === undefined ? null : parseEmbeddedJson(raw)),
  );
}

function parseEmbeddedJson(text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (cause) {
    throw new ProtobufError(`a raw field does not hold JSON: ${(cause as Error).message}`, { cause });
  }
  // Each level takes two characters, so short text cannot be too deep.
  if (text.length > MAX_DEPTH * 2 && isDeeperThan(value, MAX_DEPTH)) throw new ProtobufError('exceeded max depth');
  return value;
}

function isDeeperThan(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth === 0 || Object.values(value).some((item) => isDeeperThan(item, depth - 1));
}

function schemaOrList(schema: Coder, item: Coder): Coder {
  return wrapped<{ schema?: unknown; list?: unknown }>(
    'JSONSchemaPropsOrArray',
    { schema: { coder: schema, pointer: true }, list: { coder: item, collection: 'list' } },
    (value) => (Array.isArray(value) ? { list: value } : { schema: value }),
    (union) => union.list ?? union.schema ?? null,
  );
}

function schemaOrBool(schema: Coder): Coder {
  return wrapped<{ allows?: boolean; schema?: unknown }>(
    'JSONSchemaPropsOrBool',
    { allows: { coder: BOOLEAN }, schema: { coder: schema, pointer: true } },
    (value) => (isObject(value) ? { allows: true, schema: value } : { allows: value === true }),
    (union) => union.schema ?? union.allows ?? false,
  );
}

/** `schema` gives the coder of JSONSchemaProps, which the unions contain. */
export function primitiveCoder(type: Primitive, schema: () => Coder): Coder {
  const coders: Record<Primitive, () => Coder> = {
    string: () => STRING,
    bytes: () => BYTES,
    boolean: () => BOOLEAN,
    int32: () => INT32,
    int64: () => INT64,
    number: () => DOUBLE,
    time: () => time('seconds'),
    microTime: () => time('micros'),
    duration,
    quantity,
    intOrString,
    strings,
    rawExtension: rawJson,
    fieldsV1: rawJson,
    json: rawJson,
    schemaOrArray: () => schemaOrList(schema(), schema()),
    schemaOrStrings: () => schemaOrList(schema(), STRING),
    schemaOrBool: () => schemaOrBool(schema()),
  };
  return coders[type]();
}
