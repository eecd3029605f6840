// The jq functions that are supported, by `name/arity`.
import { canonicalJson, equal, isObject } from '../../../kube/json.ts';
import { timestamp } from '../../../kube/time.ts';
import {
  add,
  branch,
  collect,
  combining,
  compare,
  computing,
  entriesOf,
  type Filter,
  identity,
  index,
  isTrue,
  itemsOf,
  iterate,
  pipe,
  type Scope,
  typeOf,
} from './jq-values.ts';
import { matchesPattern } from './pattern.ts';
import { type Budget, fail, listOf, numberOf, textOf } from './runtime.ts';

type Definition = (...filters: Filter[]) => Filter;

const LATEST_SECOND = 253_402_300_799;
const nothing: Filter = () => [];

/** A function of its input and, if it has one, its argument. */
const plain =
  (apply: (input: unknown, argument: unknown, scope: Scope) => unknown): Definition =>
  (...filters) =>
    computing([identity, ...filters], ([input, argument], scope) => apply(input, argument, scope));

const onText = (apply: (input: string, argument: string, budget: Budget) => unknown): Definition =>
  plain((input, argument = '', { budget }) => apply(textOf(input), textOf(argument), budget));

const quantifier =
  (method: 'some' | 'every') =>
  (source: Filter, condition: Filter): Filter =>
  (input, scope) => [[...pipe(source, condition)(input, scope)][method](isTrue)];
const [any, all] = [quantifier('some'), quantifier('every')];

export const asText = (value: unknown): string => (typeof value === 'string' ? value : canonicalJson(value));
const sorted = (input: unknown): unknown[] => listOf(input).toSorted(compare);

function lengthOf(input: unknown): number {
  if (typeof input === 'string') return Array.from(input).length;
  return typeof input === 'number' ? Math.abs(input) : itemsOf(input ?? []).length;
}

function contains(whole: unknown, part: unknown, budget: Budget): boolean {
  budget.spend();
  if (typeOf(whole) !== typeOf(part)) return false;
  if (typeof whole === 'string') return budget.weigh(whole).includes(textOf(part));
  if (Array.isArray(whole)) return listOf(part).every((item) => whole.some((each) => contains(each, item, budget)));
  if (!isObject(whole)) return whole === part;
  return entriesOf(part).every(([key, item]) => contains(index(whole, key), item, budget));
}

function toNumber(input: unknown): number {
  const number = typeof input === 'string' && input.trim() !== '' ? Number(input) : numberOf(input);
  return Number.isFinite(number) ? number : fail('invalid number');
}

function fromJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return fail('invalid JSON');
  }
}

const toDate = plain((input) =>
  Math.abs(numberOf(input)) <= LATEST_SECOND ? timestamp(numberOf(input) * 1000) : fail('the date is out of range'),
);
const fromDate = onText((input) => toNumber(String(Date.parse(input) / 1000)));

export const FUNCTIONS: Readonly<Record<string, Definition>> = {
  'empty/0': () => nothing,
  'not/0': () => (input) => [!isTrue(input)],
  'select/1': (condition) => branch(condition, identity, nothing),
  'values/0': () => (input) => (input === null ? [] : [input]),
  'map/1': (filter) => collect(pipe(iterate, filter)),
  'any/0': () => any(iterate, identity),
  'any/1': (condition) => any(iterate, condition),
  'any/2': any,
  'all/0': () => all(iterate, identity),
  'all/1': (condition) => all(iterate, condition),
  'all/2': all,
  'IN/1': (source) => (input, scope) => [
    [...source(input, scope)].some((each) => equal(scope.budget.weigh(each), input)),
  ],
  'first/1': (filter) => (input, scope) => {
    for (const value of filter(input, scope)) return [value];
    return [];
  },
  'first/0': () => (input) => [index(input, 0)],
  'last/0': () => (input) => [index(input, -1)],
  'type/0': () => (input) => [typeOf(input)],
  'now/0': () => combining([], (_, { now }) => now / 1000),
  'length/0': plain(lengthOf),
  'keys/0': plain((input) => entriesOf(input).map(([key]) => key)),
  'has/1': plain((input, key) => entriesOf(input ?? []).some(([each]) => each === key)),
  'to_entries/0': plain((input) => entriesOf(input).map(([key, value]) => ({ key, value }))),
  'contains/1': plain((input, part, { budget }) => contains(input, part, budget)),
  'add/0': plain((input, _, { budget }) => itemsOf(input).reduce((sum, each) => budget.weigh(add(sum, each)), null)),
  'sort/0': plain(sorted),
  'unique/0': plain((input) => sorted(input).filter((each, at, list) => at === 0 || !equal(each, list[at - 1]))),
  'min/0': plain((input) => sorted(input)[0] ?? null),
  'max/0': plain((input) => sorted(input).at(-1) ?? null),
  'floor/0': plain((input) => Math.floor(numberOf(input))),
  'tostring/0': plain(asText),
  'tonumber/0': plain(toNumber),
  'tojson/0': plain(canonicalJson),
  'fromjson/0': onText(fromJson),
  'todate/0': toDate,
  'todateiso8601/0': toDate,
  'fromdate/0': fromDate,
  'fromdateiso8601/0': fromDate,
  'ascii_downcase/0': onText((input) => input.replace(/[A-Z]+/g, (letters) => letters.toLowerCase())),
  'ascii_upcase/0': onText((input) => input.replace(/[a-z]+/g, (letters) => letters.toUpperCase())),
  'startswith/1': onText((input, prefix) => input.startsWith(prefix)),
  'endswith/1': onText((input, suffix) => input.endsWith(suffix)),
  'ltrimstr/1': onText((input, prefix) => (input.startsWith(prefix) ? input.slice(prefix.length) : input)),
  'rtrimstr/1': onText((input, end) => (input.endsWith(end) ? input.slice(0, input.length - end.length) : input)),
  'split/1': onText((input, separator) => input.split(separator)),
  'test/1': onText((input, pattern, budget) => matchesPattern(pattern, input, budget)),
  'join/1': plain((input, separator, { budget }) => {
    const items = listOf(input).map((each) => asText(each ?? ''));
    budget.reserve(items.length * textOf(separator).length);
    return items.join(textOf(separator));
  }),
};
