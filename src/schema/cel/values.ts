// Values while an expression runs. An int is a bigint and a double is a number.

import { fail } from './errors.ts';
import { DURATION, TIMESTAMP } from './types.ts';

export type Value = null | boolean | bigint | number | string | Uint8Array | List | CelMap | Opaque;

export interface List extends ReadonlyArray<Value> {
  /** Present on sets and map lists, whose order does not matter: what identifies an item. */
  readonly identify?: (item: Value) => string;
}

/** A value that only functions can look into. Two are equal when their types and `identity` are. */
export class Opaque<T = unknown> {
  readonly type: string;
  readonly value: T;
  readonly identity: unknown;

  constructor(type: string, value: T, identity: unknown = value) {
    this.type = type;
    this.value = value;
    this.identity = identity;
  }
}

/** A uint, or a timestamp or duration in nanoseconds. */
export type Wrapped = Opaque<bigint>;
export type Optional = Opaque<Value | undefined>;

export const optional = (value: Value | undefined): Optional => new Opaque('optional_type', value);
export const isOptional = (value: Value): value is Optional =>
  value instanceof Opaque && value.type === 'optional_type';
export const isList = (value: Value): value is List => Array.isArray(value);
export const typeValue = (name: string): Opaque<string> => new Opaque('type', name);

export function int(value: bigint): bigint {
  return BigInt.asIntN(64, value) === value ? value : fail('integer overflow');
}

export function uint(value: bigint): Wrapped {
  return BigInt.asUintN(64, value) === value ? new Opaque('uint', value) : fail('unsigned integer overflow');
}

export const duration = (nanoseconds: bigint): Wrapped => new Opaque(DURATION.name, int(nanoseconds));

export const SECOND = 1_000_000_000n;
const YEAR_1 = -62_135_596_800n * SECOND;
const YEAR_10000 = 253_402_300_800n * SECOND;

export function timestamp(nanoseconds: bigint): Wrapped {
  if (nanoseconds < YEAR_1 || nanoseconds >= YEAR_10000) fail('timestamp overflow');
  return new Opaque(TIMESTAMP.name, nanoseconds);
}

/** A map or an object. */
export abstract class CelMap {
  abstract readonly type: string;
  abstract get(key: Value): Value | undefined;
  abstract keys(): readonly Value[];

  entries(): [Value, Value][] {
    return this.keys().map((key) => [key, this.get(key) ?? null]);
  }
}

/** Numbers that are equal are the same key, whatever their types. */
function keyOf(key: Value): unknown {
  const number = numberOf(key);
  return typeof number === 'number' && Number.isInteger(number) ? BigInt(number) : (number ?? key);
}

export class BuiltMap extends CelMap {
  readonly type = 'map';
  readonly #entries = new Map<unknown, readonly [Value, Value]>();

  constructor(entries: Iterable<readonly [Value, Value]> = []) {
    super();
    for (const [key, value] of entries) this.set(key, value);
  }

  set(key: Value, value: Value): void {
    this.#entries.set(keyOf(key), [key, value]);
  }

  get(key: Value): Value | undefined {
    return this.#entries.get(keyOf(key))?.[1];
  }

  keys(): Value[] {
    return Array.from(this.#entries.values(), ([key]) => key);
  }
}

export function typeNameOf(value: Value): string {
  switch (typeof value) {
    case 'string':
      return 'string';
    case 'bigint':
      return 'int';
    case 'boolean':
      return 'bool';
    case 'number':
      return 'double';
    default:
      if (value === null) return 'null_type';
      if (isList(value)) return 'list';
      return value instanceof Uint8Array ? 'bytes' : value.type;
  }
}

export function numberOf(value: Value): number | bigint | undefined {
  if (typeof value === 'bigint' || typeof value === 'number') return value;
  return value instanceof Opaque && value.type === 'uint' ? (value as Wrapped).value : undefined;
}

/** Ints meet doubles as doubles. NaN if either is. */
function compareNumbers(a: number | bigint, b: number | bigint): number {
  const [left, right] = typeof a === typeof b ? [a, b] : [Number(a), Number(b)];
  return left < right ? -1 : left > right ? 1 : left === right ? 0 : Number.NaN;
}

export function equals(a: Value | undefined, b: Value | undefined): boolean {
  if (a === b) return true;
  if (a == null || b == null || typeof a === 'string' || typeof a === 'boolean') return false;
  const [left, right] = [numberOf(a), numberOf(b)];
  if (left !== undefined) return right !== undefined && compareNumbers(left, right) === 0;
  if (isList(a)) return isList(b) && equalLists(a, b);
  if (a instanceof CelMap) {
    if (!(b instanceof CelMap)) return false;
    const entries = a.entries();
    const others = new BuiltMap(b.entries());
    return entries.length === b.keys().length && entries.every(([key, value]) => equals(value, others.get(key)));
  }
  if (a instanceof Uint8Array) return b instanceof Uint8Array && Buffer.compare(a, b) === 0;
  if (!(a instanceof Opaque && b instanceof Opaque) || a.type !== b.type) return false;
  return isOptional(a) && isOptional(b) ? equals(a.value, b.value) : a.identity === b.identity;
}

function equalLists(a: List, b: List): boolean {
  if (a.length !== b.length) return false;
  const { identify } = a;
  if (!identify) return a.every((item, index) => equals(item, b[index]));
  const items = new Map(a.map((item) => [identify(item), item]));
  return b.every((item) => equals(items.get(identify(item)), item));
}

/** Negative, zero or positive. Fails for values that have no order. */
export function compare(a: Value, b: Value): number {
  const [left, right] = [numberOf(a), numberOf(b)];
  if (left !== undefined && right !== undefined) {
    const order = compareNumbers(left, right);
    return Number.isNaN(order) ? fail('NaN values cannot be ordered') : order;
  }
  const type = typeNameOf(a);
  if (type !== typeNameOf(b)) fail('no such overload');
  if (typeof a === 'boolean') return Number(a) - Number(b);
  if (type === 'string' || type === 'bytes') return Buffer.compare(Buffer.from(a as string), Buffer.from(b as string));
  if (type !== TIMESTAMP.name && type !== DURATION.name) fail('no such overload');
  return compareNumbers((a as Wrapped).value, (b as Wrapped).value);
}

/** The size that cost is reckoned by. */
export function sizeOf(value: Value): number {
  if (typeof value === 'string' || isList(value) || value instanceof Uint8Array) return value.length;
  return value instanceof CelMap ? value.keys().length : 1;
}
