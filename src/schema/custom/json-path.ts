// The JSONPath of kubectl and of printer columns, without the template around it.

import { isObject } from '../../kube/json.ts';
import { fieldOf } from './schema.ts';

/** All that a path leads to from a value. */
export type JsonPath = (value: unknown) => readonly unknown[];

const childrenOf: JsonPath = (value) => (Array.isArray(value) ? value : isObject(value) ? Object.values(value) : []);
const selfAndDescendants: JsonPath = (value) => [value, ...childrenOf(value).flatMap(selfAndDescendants)];
const member =
  (key: string): JsonPath =>
  (value) =>
    [fieldOf(value, key)].filter((found) => found !== undefined);

const RELATIONS: Readonly<Record<string, (a: string | number, b: string | number) => boolean>> = {
  '==': (a, b) => a === b,
  '!=': (a, b) => a !== b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
};

function parseOperand(text: string): JsonPath | undefined {
  if (/^(["']).*\1$/s.test(text)) return () => [text.slice(1, -1).replace(/\\(.)/g, '$1')];
  if (text === 'true' || text === 'false') return () => [text === 'true'];
  return /^[-+]?\d/.test(text) ? () => [Number(text)] : parseJsonPath(text);
}

function parseFilter(text: string): JsonPath | undefined {
  const [, leftText = text, symbol, rightText = ''] = /^([^!<>=]+)([!<>=]+)(.+)$/s.exec(text) ?? [];
  const [left, right] = [parseOperand(leftText.trim()), parseOperand(rightText.trim())];
  if (!left || !right) return undefined;
  const passes = (item: unknown): boolean => {
    const [[a], [b]] = [left(item), right(item)];
    if (a === undefined || symbol === undefined) return a !== undefined;
    return typeof a === typeof b && RELATIONS[symbol]?.(a as string, b as string) === true;
  };
  return (value) => (Array.isArray(value) ? value.filter(passes) : []);
}

function parseSubscript(text: string): JsonPath | undefined {
  const quoted = /^'([^']*)'$/.exec(text)?.[1];
  // The real parser reads a quoted key as a path, so a dot in it still needs its backslash.
  if (quoted !== undefined) return parseJsonPath(`.${quoted}`);
  const match = /^(-?\d+)?(:(-?\d+)?(?::(\d+)?)?)?$/.exec(text === '*' ? ':' : text);
  if (!match) return undefined;
  const [, start = 0, isRange, end = Infinity, step = 1] = match;
  return (value) => {
    if (!Array.isArray(value)) return [];
    const items = value.slice(Number(start), Number(end));
    return isRange ? items.filter((_, index) => index % Number(step) === 0) : items.slice(0, 1);
  };
}

function parseUnion(text: string): JsonPath | undefined {
  const parts = text.split(',').map((part) => parseSubscript(part.trim()));
  return parts.every((part) => part !== undefined) ? (value) => parts.flatMap((part) => part(value)) : undefined;
}

const STEP = /^(?:(\.\.?)((?:\\.|[^\s.,[\]$@{}\\])*)|\[\?\(((?:"[^"]*"|'[^']*'|[^"')])*)\)\]|\[([^\]]*)\]|[\s$@])/s;

/** Undefined if the text is not a path. */
export function parseJsonPath(text: string): JsonPath | undefined {
  const steps: (JsonPath | undefined)[] = [];
  for (let rest = text; rest !== ''; ) {
    const [step, dots, name, filter, subscript] = STEP.exec(rest) ?? [];
    if (step === undefined) return undefined;
    if (dots === '..') steps.push(selfAndDescendants);
    if (name) steps.push(name === '*' ? childrenOf : member(name.replaceAll('\\', '')));
    if (filter !== undefined) steps.push(parseFilter(filter));
    if (subscript !== undefined) steps.push(parseUnion(subscript));
    rest = rest.slice(step.length);
  }
  if (!steps.every((step) => step !== undefined)) return undefined;
  return (value) => steps.reduce<readonly unknown[]>((found, step) => found.flatMap((item) => step(item)), [value]);
}
