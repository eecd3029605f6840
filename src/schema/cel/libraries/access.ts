// Reaching into lists, maps and optionals.

import { fail } from '../errors.ts';
import { forEach, type Library } from '../functions.ts';
import { toJson } from '../json.ts';
import {
  CelMap,
  equals,
  isList,
  isOptional,
  type List,
  numberOf,
  type Optional,
  optional,
  sizeOf,
  typeNameOf,
  type Value,
} from '../values.ts';

function find(container: Value, key: Value): Value | undefined {
  if (container instanceof CelMap) return container.get(key);
  if (!isList(container)) return undefined;
  const index = Number(numberOf(key));
  return Number.isInteger(index) ? container[index] : fail(`unsupported index type '${typeNameOf(key)}' in list`);
}

export function lookUpOptional(container: Value, key: Value): Optional {
  const inner = isOptional(container) ? container.value : container;
  return optional(inner === undefined ? undefined : find(inner, key));
}

/** Once a chain of look-ups is optional, the rest of it is too. */
export function lookUp(container: Value, key: Value): Value {
  if (isOptional(container)) return lookUpOptional(container, key);
  const value = find(container, key);
  if (value !== undefined) return value;
  return fail(`${isList(container) ? 'index out of bounds' : 'no such key'}: ${String(toJson(key))}`);
}

function isZero(value: Value): boolean {
  if (value === null || value === false || value === '') return true;
  if (isList(value) || value instanceof CelMap || value instanceof Uint8Array) return sizeOf(value) === 0;
  return typeof value === 'object' ? value.value === 0n : Number(value) === 0 && typeof value !== 'string';
}

const present = (list: readonly Optional[]): List => list.flatMap(({ value }) => (value === undefined ? [] : [value]));

export const access: Library = {
  '_[_](list<A>, int): A': lookUp,
  '_[_](map<A, B>, A): B': lookUp,
  '_[?_](list<A>, int): optional<A>': lookUpOptional,
  '_[?_](map<A, B>, A): optional<B>': lookUpOptional,
  ...forEach(['_[_]', '_[?_]'], (index) => ({
    [`${index}(optional<list<A>>, int): optional<A>`]: lookUpOptional,
    [`${index}(optional<map<A, B>>, A): optional<B>`]: lookUpOptional,
  })),
  '@in(A, list<A>): bool': {
    run: (wanted: Value, list: List) => list.some((item) => equals(wanted, item)),
    cost: (_, length) => length,
  },
  '@in(A, map<A, B>): bool': (key: Value, map: CelMap) => map.get(key) !== undefined,
  ...forEach(['string', 'bytes', 'list<A>', 'map<A, B>'], (type) => {
    const size = (value: Value): bigint =>
      BigInt(typeof value === 'string' ? value.replace(/[\udc00-\udfff]/g, '').length : sizeOf(value));
    return { [`size(${type}): int`]: size, [`${type}#size(): int`]: size };
  }),

  'optional.of(A): optional<A>': optional,
  'optional.ofNonZeroValue(A): optional<A>': (value: Value) => optional(isZero(value) ? undefined : value),
  'optional.none(): optional<A>': () => optional(undefined),
  'optional.unwrap(list<optional<A>>): list<A>': present,
  'list<optional<A>>#unwrapOpt(): list<A>': present,
  'optional<A>#hasValue(): bool': ({ value }: Optional) => value !== undefined,
  'optional<A>#value(): A': ({ value }: Optional) =>
    value === undefined ? fail('optional.none() dereference') : value,
  'list<A>#first(): optional<A>': (list: List) => optional(list[0]),
  'list<A>#last(): optional<A>': (list: List) => optional(list.at(-1)),
};
