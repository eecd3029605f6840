// The functions of a template: Go's own, the common ones of Sprig, and those of KWOK that need no cluster.
import { createHash } from 'node:crypto';
import { canonicalJson, compareText, equal, goEscaped, isEmpty, isObject, own, quote } from '../../../kube/json.ts';
import { showPlain } from '../../../schema/patch/errors.ts';
import { formatYaml } from '../../../schema/yaml.ts';
import { matchesPattern } from './pattern.ts';
import { type Budget, fail, listOf, numberOf, textOf } from './runtime.ts';

export type TemplateFunction = (values: readonly unknown[], budget: Budget) => unknown;

const NODE_CONDITIONS = [
  ['Ready', 'True', 'KubeletReady', 'kubelet is posting ready status'],
  ['MemoryPressure', 'False', 'KubeletHasSufficientMemory', 'kubelet has sufficient memory available'],
  ['DiskPressure', 'False', 'KubeletHasNoDiskPressure', 'kubelet has no disk pressure'],
  ['PIDPressure', 'False', 'KubeletHasSufficientPID', 'kubelet has sufficient PID available'],
  ['NetworkUnavailable', 'False', 'RouteCreated', 'RouteController created a route'],
].map(([type, status, reason, message]) => ({ type, status, reason, message }));

export const isTrue = (value: unknown): boolean => (typeof value === 'object' ? !isEmpty(value) : Boolean(value));

const toJson = (value: unknown): string => goEscaped(canonicalJson(value ?? null));
const toFloat = (value: unknown): number => (typeof value === 'object' ? 0 : Number(value) || 0);
const toInteger = (value: unknown): number => Math.trunc(toFloat(value));
const mapOf = (value: unknown): Readonly<Record<string, unknown>> => (isObject(value) ? value : {});
const divisor = (value: unknown): number => toInteger(value) || fail('integer divide by zero');
const shown = (values: readonly unknown[]): string[] => values.filter((each) => each != null).map(showPlain);

function index(target: unknown, key: unknown): unknown {
  if (isObject(target)) return own(target, textOf(key));
  if (target == null) fail('index of untyped nil');
  return listOf(target)[numberOf(key)] ?? fail(`index out of range: ${showPlain(key)}`);
}

function isSame(a: unknown, b: unknown): boolean {
  if (a == null || b == null) return (a ?? null) === (b ?? null);
  return typeof a === typeof b ? equal(a, b) : fail('incompatible types for comparison');
}

const order = (a: unknown, b: unknown): number =>
  typeof a === 'string' ? compareText(a, textOf(b)) : numberOf(a) - numberOf(b);

function format(verb: string, value: unknown, precision: string | undefined): string {
  if (verb === 's' || verb === 'v' || verb === 't') return showPlain(value);
  if (verb === 'q') return quote(showPlain(value));
  if (verb === 'd' || verb === 'x') return Math.trunc(numberOf(value)).toString(verb === 'x' ? 16 : 10);
  return verb === 'f' ? numberOf(value).toFixed(Number(precision ?? 6)) : fail(`the verb %${verb} is not supported`);
}

const printf: TemplateFunction = ([pattern, ...values]) => {
  const fill = (_: string, flag: string, width: string, precision: string | undefined, verb: string): string => {
    if (verb === '%') return '%';
    const text = values.length > 0 ? format(verb, values.shift(), precision) : `%!${verb}(MISSING)`;
    return flag === '-' ? text.padEnd(Number(width)) : text.padStart(Number(width), flag || ' ');
  };
  return textOf(pattern).replace(/%([-0]?)(\d{0,3})(?:\.(\d{1,2}))?(.)/g, fill);
};

function joined(parts: readonly string[], separator: string, budget: Budget): string {
  budget.reserve(parts.length * separator.length);
  return parts.join(separator);
}

function repeated(text: string, count: unknown, budget: Budget): string {
  if (!(numberOf(count) >= 0)) fail('a count may not be negative');
  budget.reserve((text.length + 1) * numberOf(count));
  return text.repeat(numberOf(count));
}

/** The text on a new line, with each of its lines indented. */
const indented = (text: string, spaces: unknown, budget: Budget): string =>
  joined(['', ...text.split('\n')], `\n${repeated(' ', spaces, budget)}`, budget);

export function countTo(count: number, budget: Budget): number[] {
  budget.spend(Math.max(count, 0));
  return Array.from({ length: count }, (_, at) => at);
}

const onText =
  (apply: (first: string, second: string, budget: Budget) => unknown): TemplateFunction =>
  ([first, second = ''], budget) =>
    apply(textOf(first), textOf(second), budget);

const GO: Readonly<Record<string, TemplateFunction>> = {
  not: ([value]) => !isTrue(value),
  eq: ([value, ...others]) => others.some((other) => isSame(value, other)),
  ne: ([a, b]) => !isSame(a, b),
  lt: ([a, b]) => order(a, b) < 0,
  le: ([a, b]) => order(a, b) <= 0,
  gt: ([a, b]) => order(a, b) > 0,
  ge: ([a, b]) => order(a, b) >= 0,
  len: ([value]) => (typeof value === 'string' ? Buffer.byteLength(value) : Object.keys(value ?? []).length),
  index: ([target, ...keys]) => keys.reduce(index, target),
  printf,
  print: (values) =>
    values
      .map((each, at) => {
        const isSpaced = at > 0 && typeof each !== 'string' && typeof values[at - 1] !== 'string';
        return (isSpaced ? ' ' : '') + showPlain(each);
      })
      .join(''),
};

const SPRIG: Readonly<Record<string, TemplateFunction>> = {
  default: ([fallback, value]) => (isTrue(value) ? value : fallback),
  empty: ([value]) => !isTrue(value),
  coalesce: (values) => values.find(isTrue),
  ternary: ([whenTrue, whenFalse, condition]) => (isTrue(condition) ? whenTrue : whenFalse),
  fail: ([message]) => fail(showPlain(message)),
  dict: (values) =>
    Object.fromEntries(values.flatMap((key, at) => (at % 2 ? [] : [[showPlain(key), values[at + 1] ?? '']]))),
  get: ([map, key]) => own(mapOf(map), textOf(key)) ?? '',
  dig: (values) =>
    values.slice(0, -2).reduce((map, key) => own(mapOf(map), textOf(key)), values.at(-1)) ?? values.at(-2),
  hasKey: ([map, key]) => own(mapOf(map), textOf(key)) !== undefined,
  keys: (maps) => maps.flatMap((map) => Object.keys(mapOf(map)).sort(compareText)),
  list: (values) => values,
  append: ([list, item]) => [...listOf(list), item],
  first: ([list]) => listOf(list)[0],
  last: ([list]) => listOf(list).at(-1),
  has: ([item, list]) => listOf(list ?? []).some((each) => equal(each, item)),
  until: ([count], budget) => countTo(numberOf(count), budget),
  int: ([value]) => toInteger(value),
  int64: ([value]) => toInteger(value),
  atoi: ([value]) => toInteger(value),
  float64: ([value]) => toFloat(value),
  add: (values) => values.map(toInteger).reduce((a, b) => a + b, 0),
  add1: ([value]) => toInteger(value) + 1,
  sub: ([a, b]) => toInteger(a) - toInteger(b),
  mul: (values) => values.map(toInteger).reduce((a, b) => a * b, 1),
  div: ([a, b]) => Math.trunc(toInteger(a) / divisor(b)),
  mod: ([a, b]) => toInteger(a) % divisor(b),
  max: (values) => Math.max(...values.map(toInteger)),
  min: (values) => Math.min(...values.map(toInteger)),
  toString: ([value]: readonly unknown[]) => showPlain(value),
  toJson: ([value]) => toJson(value),
  quote: (values) => shown(values).map(quote).join(' '),
  squote: (values) =>
    shown(values)
      .map((text) => `'${text}'`)
      .join(' '),
  cat: (values) => shown(values).join(' '),
  lower: onText((text) => text.toLowerCase()),
  upper: onText((text) => text.toUpperCase()),
  trim: onText((text) => text.trim()),
  trimPrefix: onText((prefix, text) => (text.startsWith(prefix) ? text.slice(prefix.length) : text)),
  trimSuffix: onText((suffix, text) => (text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text)),
  hasPrefix: onText((prefix, text) => text.startsWith(prefix)),
  hasSuffix: onText((suffix, text) => text.endsWith(suffix)),
  contains: onText((part, text) => text.includes(part)),
  splitList: onText((separator, text) => text.split(separator)),
  regexMatch: onText(matchesPattern),
  b64enc: onText((text) => Buffer.from(text).toString('base64')),
  b64dec: onText((text) => Buffer.from(text, 'base64').toString()),
  sha256sum: onText((text) => createHash('sha256').update(text).digest('hex')),
  trunc: ([count, text]) =>
    numberOf(count) < 0 ? textOf(text).slice(numberOf(count)) : textOf(text).slice(0, numberOf(count)),
  replace: ([old, next, text], budget) => joined(textOf(text).split(textOf(old)), textOf(next), budget),
  join: ([separator, list], budget) => joined(shown([list].flat()), textOf(separator), budget),
  repeat: ([count, text], budget) => repeated(textOf(text), count, budget),
  indent: ([spaces, text], budget) => indented(textOf(text), spaces, budget).slice(1),
  nindent: ([spaces, text], budget) => indented(textOf(text), spaces, budget),
};

const KWOK: Readonly<Record<string, TemplateFunction>> = {
  Quote: ([value]) => (typeof value === 'string' ? toJson(value) : quote(toJson(value))),
  YAML([value, levels = 0], budget) {
    const text = formatYaml(JSON.parse(toJson(value)));
    return numberOf(levels) > 0 ? indented(text, numberOf(levels) * 2, budget) : text;
  },
  NodeConditions: () => NODE_CONDITIONS,
};

export const FUNCTIONS: Readonly<Record<string, TemplateFunction>> = { ...GO, ...SPRIG, ...KWOK };
