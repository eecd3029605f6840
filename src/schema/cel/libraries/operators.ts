import { fail } from '../errors.ts';
import { type BySize, forEach, type Library, scan } from '../functions.ts';
import { compare, equals, int, type List, uint, type Value, type Wrapped } from '../values.ts';

export const ORDERED_TYPES = ['int', 'uint', 'double', 'bool', 'duration', 'timestamp', 'string', 'bytes'];
const NUMBERS = ['int', 'uint', 'double'];
const COMPARABLE_PAIRS = [
  ...ORDERED_TYPES.map((type) => `${type}, ${type}`),
  ...NUMBERS.flatMap((left) => NUMBERS.map((right) => `${left}, ${right}`)),
];

const ORDERINGS: Readonly<Record<string, (order: number) => boolean>> = {
  '<': (order) => order < 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '>=': (order) => order >= 0,
};

const INTEGER_ARITHMETIC: Readonly<Record<string, (a: bigint, b: bigint) => bigint>> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => (b === 0n ? fail('division by zero') : a / b),
  '%': (a, b) => (b === 0n ? fail('modulus by zero') : a % b),
};

const scanShorter: BySize = (a, b) => scan(Math.min(a, b));
const sum: BySize = (a, b) => a + b;
const concatenation = { cost: (a: number, b: number) => scan(a + b), size: sum };

/** Adding to a set or a map list replaces the items that it already has. */
function concatenate(a: List, b: List): List {
  const { identify } = a;
  if (!identify) return [...a, ...b];
  return Object.assign([...new Map([...a, ...b].map((item) => [identify(item), item])).values()], { identify });
}

/** The planner evaluates these itself, since they do not need all their arguments. */
const lazy = (): never => fail('no such overload');

export const operators: Library = {
  '_?_:_(bool, A, A): A': lazy,
  'optional<A>#or(optional<A>): optional<A>': lazy,
  'optional<A>#orValue(A): A': lazy,
  '!_(bool): bool': (value: boolean) => !value,
  '_==_(A, A): bool': { run: equals, cost: scanShorter },
  '_!=_(A, A): bool': { run: (a: Value, b: Value) => !equals(a, b), cost: scanShorter },
  ...forEach(Object.entries(ORDERINGS), ([symbol, holds]) =>
    forEach(COMPARABLE_PAIRS, (pair) => ({
      [`_${symbol}_(${pair}): bool`]: {
        run: (a: Value, b: Value) => holds(compare(a, b)),
        cost: /string|bytes/.test(pair) ? scanShorter : undefined,
      },
    })),
  ),

  ...forEach(Object.entries(INTEGER_ARITHMETIC), ([symbol, apply]) => ({
    [`_${symbol}_(int, int): int`]: (a: bigint, b: bigint) => int(apply(a, b)),
    [`_${symbol}_(uint, uint): uint`]: (a: Wrapped, b: Wrapped) => uint(apply(a.value, b.value)),
  })),
  '-_(int): int': (value: bigint) => int(-value),
  '-_(double): double': (value: number) => -value,
  '_+_(double, double): double': (a: number, b: number) => a + b,
  '_-_(double, double): double': (a: number, b: number) => a - b,
  '_*_(double, double): double': (a: number, b: number) => a * b,
  '_/_(double, double): double': (a: number, b: number) => a / b,
  '_+_(string, string): string': { ...concatenation, run: (a: string, b: string) => a + b },
  '_+_(bytes, bytes): bytes': { ...concatenation, run: (a: Uint8Array, b: Uint8Array) => Buffer.concat([a, b]) },
  '_+_(list<A>, list<A>): list<A>': { run: concatenate, size: sum },
};
