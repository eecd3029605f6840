import { fail } from '../errors.ts';
import { LIST_COST } from '../frame.ts';
import { type BySize, forEach, type Library, type Pricing, times } from '../functions.ts';
import {
  compare,
  duration,
  equals,
  int,
  isList,
  type List,
  typeNameOf,
  uint,
  type Value,
  type Wrapped,
} from '../values.ts';
import { ORDERED_TYPES } from './operators.ts';

const linear: BySize = (length) => length;
const copying: Pricing = { cost: (length) => length + LIST_COST + 1, size: linear };
const pairwise: Pricing = { cost: (length) => 2 * length * length + LIST_COST + 1, size: linear };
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

function slice(list: List, start: bigint, end: bigint): List {
  const refuse = (reason: string): never => fail(`cannot slice(${start}, ${end}), ${reason}`);
  if (start < 0 || end < 0) refuse('negative indexes not supported');
  if (start > end) refuse('start index must be less than or equal to end index');
  return end > list.length ? refuse(`list is length ${list.length}`) : list.slice(Number(start), Number(end));
}

function flatten(list: List, depth = 1n): List {
  if (depth < 0) fail('level must be non-negative');
  return depth === 0n ? list : list.flatMap((item) => (isList(item) ? flatten(item, depth - 1n) : [item]));
}

/** No longer range fits in the cost limit. */
const MAX_RANGE = 1_000_000;

function range(length: bigint): List {
  if (length > MAX_RANGE) throw new RangeError('range too long');
  return Array.from({ length: Number(length) }, (_, index) => BigInt(index));
}

export const lists: Library = {
  ...forEach(ORDERED_TYPES, (type) => ({
    [`list<${type}>#isSorted(): bool`]: {
      run: (list: List) => list.every((item, index) => index === 0 || compare(list[index - 1] ?? null, item) <= 0),
      cost: linear,
    },
    [`list<${type}>#min(): ${type}`]: { run: (list: List) => extreme('min', list), cost: linear },
    [`list<${type}>#max(): ${type}`]: { run: (list: List) => extreme('max', list), cost: linear },
    [`list<${type}>#sort(): list<${type}>`]: { ...pairwise, run: (list: List) => list.toSorted(compare) },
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
  'list<A>#slice(int, int): list<A>': { ...copying, run: slice },
  'list<A>#reverse(): list<A>': { ...copying, run: (list: List) => list.toReversed() },
  'list<list<A>>#flatten(): list<A>': { ...copying, run: flatten },
  'list<dyn>#flatten(int): list<dyn>': { ...copying, run: flatten },
  'list<A>#distinct(): list<A>': {
    ...pairwise,
    run: (list: List) => list.filter((item, index) => list.findIndex((other) => equals(item, other)) === index),
  },
  'lists.range(int): list<int>': range,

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
