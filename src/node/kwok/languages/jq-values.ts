// jq's view of JSON: order, indexing and operators.
import { compareText, equal, isObject, own, withSortedKeys } from '../../../kube/json.ts';
import { type Budget, fail, numberOf } from './runtime.ts';

export interface Scope {
  readonly budget: Budget;
  readonly now: number;
  readonly variables: ReadonlyMap<string, unknown>;
}

export type Filter = (input: unknown, scope: Scope) => Iterable<unknown>;

const TYPES = ['null', 'boolean', 'number', 'string', 'array', 'object'];

export const isTrue = (value: unknown): boolean => value !== null && value !== false;

export const typeOf = (value: unknown): string =>
  value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;

export function entriesOf(value: unknown): [key: string | number, value: unknown][] {
  if (Array.isArray(value)) return [...value.entries()];
  if (!isObject(value)) fail(`cannot iterate over: ${typeOf(value)}`);
  return Object.entries(withSortedKeys(value)).filter(([, item]) => item !== undefined);
}

export const itemsOf = (value: unknown): readonly unknown[] =>
  Array.isArray(value) ? value : entriesOf(value).map(([, item]) => item);

export function compare(a: unknown, b: unknown): number {
  if (typeOf(a) !== typeOf(b)) return TYPES.indexOf(typeOf(a)) - TYPES.indexOf(typeOf(b));
  if (typeof a === 'string') return compareText(a, String(b));
  if (isObject(a)) return compare(entriesOf(a), entriesOf(b));
  if (!Array.isArray(a) || !Array.isArray(b)) return Number(a) - Number(b);
  for (let at = 0; at < Math.min(a.length, b.length); at++) {
    const order = compare(a[at], b[at]);
    if (order !== 0) return order;
  }
  return a.length - b.length;
}

export function index(value: unknown, key: unknown): unknown {
  if (value === null) return null;
  if (isObject(value) && typeof key === 'string') return own(value, key) ?? null;
  if (Array.isArray(value) && typeof key === 'number') return value.at(key) ?? null;
  return fail(`cannot index ${typeOf(value)} with ${typeOf(key)}`);
}

export function slice(value: unknown, from: unknown, to: unknown): unknown {
  if (value === null) return null;
  if (typeof value !== 'string' && !Array.isArray(value)) fail(`cannot slice: ${typeOf(value)}`);
  return value.slice(numberOf(from ?? 0), numberOf(to ?? value.length));
}

export function add(a: unknown, b: unknown): unknown {
  if (a === null || b === null) return a ?? b;
  if (typeof a === 'string' && typeof b === 'string') return a + b;
  if (Array.isArray(a) && Array.isArray(b)) return a.concat(b);
  return isObject(a) && isObject(b) ? { ...a, ...b } : numberOf(a) + numberOf(b);
}

const divisor = (value: number): number => (value === 0 ? fail('cannot divide by zero') : value);

export const OPERATORS: Readonly<Record<string, (a: unknown, b: unknown) => unknown>> = {
  '==': equal,
  '!=': (a, b) => !equal(a, b),
  '<': (a, b) => compare(a, b) < 0,
  '<=': (a, b) => compare(a, b) <= 0,
  '>': (a, b) => compare(a, b) > 0,
  '>=': (a, b) => compare(a, b) >= 0,
  '+': add,
  '-': (a, b) => numberOf(a) - numberOf(b),
  '*': (a, b) => numberOf(a) * numberOf(b),
  '/': (a, b) => numberOf(a) / divisor(numberOf(b)),
  '%': (a, b) => Math.trunc(numberOf(a)) % divisor(Math.trunc(numberOf(b))),
};

/** Gives `apply` each combination of the filters' outputs. As in jq, the first filter varies fastest. */
export function combining(filters: readonly Filter[], apply: (values: unknown[], scope: Scope) => unknown): Filter {
  function* from(at: number, chosen: unknown[], input: unknown, scope: Scope): Iterable<unknown> {
    const filter = filters[at];
    scope.budget.spend();
    if (filter === undefined) yield apply(chosen, scope);
    else for (const value of filter(input, scope)) yield* from(at - 1, [value, ...chosen], input, scope);
  }
  return (input, scope) => from(filters.length - 1, [], input, scope);
}

/** Like `combining`, where the work or the result is as large as the values. */
export const computing = (filters: readonly Filter[], apply: (values: unknown[], scope: Scope) => unknown): Filter =>
  combining(filters, (values, scope) => scope.budget.weigh(apply(scope.budget.weigh(values), scope)));

export const identity: Filter = (input) => [input];

export const iterate: Filter = (input, { budget }) => {
  const items = itemsOf(input);
  budget.spend(items.length);
  return items;
};

export function pipe(first: Filter, second: Filter): Filter {
  return function* (input, scope) {
    for (const value of first(input, scope)) {
      scope.budget.spend();
      yield* second(value, scope);
    }
  };
}

export const collect =
  (filter: Filter): Filter =>
  (input, scope) => [Array.from(filter(input, scope), (value) => scope.budget.weigh(value))];

export function branch(condition: Filter, whenTrue: Filter, whenFalse: Filter): Filter {
  return function* (input, scope) {
    for (const value of condition(input, scope)) {
      scope.budget.spend();
      yield* (isTrue(value) ? whenTrue : whenFalse)(input, scope);
    }
  };
}
