import { isUtf8 } from 'node:buffer';
import { formatFloat } from '../../float.ts';
import { fail } from '../errors.ts';
import { forEach, type Library, scan } from '../functions.ts';
import { formatNanoseconds, formatTimestamp, parseNanoseconds, parseTimestamp, secondsOf } from '../time.ts';
import { DURATION, TIMESTAMP } from '../types.ts';
import { duration, int, SECOND, timestamp, typeNameOf, typeValue, uint, type Value, type Wrapped } from '../values.ts';

const unconvertible = (type: string): never => fail(`type conversion error from 'string' to '${type}'`);

function truncate(value: number, above: number, below: number, overflow: string): bigint {
  return value > above && value < below ? BigInt(Math.trunc(value)) : fail(overflow);
}

function parseInteger(text: string, type: 'int' | 'uint'): bigint {
  if (!(type === 'int' ? /^[-+]?\d+$/ : /^\d+$/).test(text)) return unconvertible(type);
  const value = BigInt(text);
  return (type === 'int' ? BigInt.asIntN(64, value) : BigInt.asUintN(64, value)) === value
    ? value
    : unconvertible(type);
}

function parseDouble(text: string): number {
  if (/^[-+]?inf(inity)?$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  if (/^nan$/i.test(text)) return Number.NaN;
  const value = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(text) ? Number(text) : Number.NaN;
  return Number.isFinite(value) ? value : unconvertible('double');
}

function parseBool(text: string): boolean {
  if (/^(1|t|T|true|TRUE|True)$/.test(text)) return true;
  return /^(0|f|F|false|FALSE|False)$/.test(text) ? false : unconvertible('bool');
}

export const conversions: Library = {
  ...forEach(['bool', 'int', 'uint', 'double', 'string', 'bytes', 'timestamp', 'duration'], (type) => ({
    [`${type}(${type}): ${type}`]: (value: Value) => value,
  })),
  'dyn(A): dyn': (value: Value) => value,
  'type(A): type<A>': (value: Value) => typeValue(typeNameOf(value)),
  'bool(string): bool': parseBool,
  'int(uint): int': ({ value }: Wrapped) => int(value),
  'int(double): int': (value: number) => truncate(value, -(2 ** 63), 2 ** 63, 'integer overflow'),
  'int(string): int': (text: string) => parseInteger(text, 'int'),
  'int(timestamp): int': ({ value }: Wrapped) => secondsOf(value),
  'int(duration): int': ({ value }: Wrapped) => value,
  'uint(int): uint': uint,
  'uint(double): uint': (value: number) =>
    uint(truncate(value, -Number.MIN_VALUE, 2 ** 64, 'unsigned integer overflow')),
  'uint(string): uint': (text: string) => uint(parseInteger(text, 'uint')),
  'double(int): double': Number,
  'double(uint): double': ({ value }: Wrapped) => Number(value),
  'double(string): double': parseDouble,
  'string(bool): string': String,
  'string(int): string': String,
  'string(uint): string': ({ value }: Wrapped) => String(value),
  'string(double): string': formatFloat,
  'string(timestamp): string': ({ value }: Wrapped) => formatTimestamp(value),
  'string(duration): string': ({ value }: Wrapped) => formatNanoseconds(value),
  'string(bytes): string': {
    run: (bytes: Uint8Array) =>
      isUtf8(bytes) ? Buffer.from(bytes).toString() : fail('invalid UTF-8 in bytes, cannot convert to string'),
    cost: scan,
    size: (length) => length,
  },
  'bytes(string): bytes': { run: (text: string) => Buffer.from(text), cost: scan, size: (length) => length * 4 },
  'timestamp(int): timestamp': (seconds: bigint) => timestamp(seconds * SECOND),
  'timestamp(string): timestamp': (text: string) => timestamp(parseTimestamp(text) ?? unconvertible(TIMESTAMP.name)),
  'duration(string): duration': (text: string) => duration(parseNanoseconds(text) ?? unconvertible(DURATION.name)),
};
