import { fail } from '../errors.ts';
import { type BySize, forEach, type Library, times } from '../functions.ts';
import { compare, duration, equals, int, type List, typeNameOf, uint, type Value, type Wrapped } from '../values.ts';
import { ORDERED_TYPES } from './operators.ts';

const linear: BySize = (length) => length;
const crossing: BySize = (a, b) => 1 + times(a, b);

const has = (list: List, wanted: Value): boolean => list.some((item) => equals(item, wanted));
const containsAll = (list: List, wanted: List): boolean => wanted.every((item) => has(list, item));

function extreme(name: 'min' | 'max', list: List): Value {
  if (list.length === 0) fail(`${name} called on empty list`);
  return list.reduce((best, item) => (compare(item, best) * (name === 'min' ? -1 : 1) > 0 ? item : best));
}

function add(a: Value, b: Value): Value {
  const type = typeNameOf(a);
  if (type !== typeNameOf(b)) return fail('no such overload');
  if (typeof a === 'bigint') return int(a + (b as bigint));
  if (typeof a === 'number') return a + (b as number);
  if (type !== 'uint' && type !== typeNameOf(ZEROS.duration)) return fail('no such overload');
  return (type === 'uint' ? uint : duration)((a as Wrapped).value + (b as Wrapped).value);
}

const ZEROS = { int: 0n, uint: uint(0n), double: 0, duration: duration(0n) };

export const lists: Library = {
  ...forEach(ORDERED_TYPES, (type) => ({
    [`list<${type}>#isSorted(): bool`]: {
      run: (list: List) => list.every((item, index) => index === 0 || compare(list[index - 1] ?? null, item) <= 0),
      cost: linear,
    },
    [`list<${type}>#min(): ${type}`]: { run: (list: List) => extreme('min', list), cost: linear },
    [`list<${type}>#max(): ${type}`]: { run: (list: List) => extreme('max', list), cost: linear },
  })),
  ...forEach(Object.entries(ZEROS), ([type, zero]) => ({
    [`list<${type}>#sum(): ${type}`]: {
      run: (list: List) => (list.length > 0 ? list.reduce(add) : zero),
      cost: linear,
    },
  })),
  'list<A>#indexOf(A): int': {
    run: (list: List, wanted: Value) => BigInt(list.findIndex((item) => equals(item, wanted))),
    cost: linear,
  },
  'list<A>#lastIndexOf(A): int': {
    run: (list: List, wanted: Value) => BigInt(list.findLastIndex((item) => equals(item, wanted))),
    cost: linear,
  },

  'sets.contains(list<A>, list<A>): bool': { run: containsAll, cost: crossing },
  'sets.intersects(list<A>, list<A>): bool': {
    run: (a: List, b: List) => a.some((item) => has(b, item)),
    cost: crossing,
  },
  'sets.equivalent(list<A>, list<A>): bool': {
    run: (a: List, b: List) => containsAll(a, b) && containsAll(b, a),
    cost: (a, b) => 1 + 2 * times(a, b),
  },
};
