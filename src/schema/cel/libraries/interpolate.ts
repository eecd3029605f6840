// `'%s of %d'.format([a, b])`.

import { compareText, quote } from '../../../kube/json.ts';
import { formatFloat } from '../../float.ts';
import { fail } from '../errors.ts';
import { toJson } from '../json.ts';
import { DURATION, TIMESTAMP } from '../types.ts';
import { CelMap, isList, type List, numberOf, typeNameOf, type Value } from '../values.ts';

export function quoteText(text: string): string {
  return `"${text.replace(/[^ !#-[\]-\uffff]/g, (character) => quote(character).slice(1, -1))}"`;
}

function show(value: Value): string {
  if (typeof value === 'number') return formatFloat(value);
  if (isList(value)) return `[${value.map(showNested).join(', ')}]`;
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  if (!(value instanceof CelMap)) return String(numberOf(value) ?? toJson(value));
  const entries = value.entries().map((entry) => entry.map(showNested).join(':'));
  return `{${entries.sort(compareText).join(', ')}}`;
}

/** Inside a list or map, a value is shown as it would be written in an expression. */
function showNested(value: Value): string {
  switch (typeNameOf(value)) {
    case 'string':
      return quote(show(value));
    case 'bytes':
      return `b${quote(show(value))}`;
    case 'double':
      return Number.isFinite(value) ? Number(value).toFixed(6) : quote(show(value));
    case TIMESTAMP.name:
      return `timestamp("${show(value)}")`;
    case DURATION.name:
      return `duration("${show(value)}")`;
    default:
      return show(value);
  }
}

export const CLAUSE = /%(?:\.(\d{1,2}))?([^]?)/g;

/** By verb: the types that it takes, and what is said of any other. */
const VERBS: Readonly<Record<string, readonly [types: RegExp, refusal: string]>> = {
  s: [/./, ''],
  d: [/^u?int$/, 'decimal clause can only be used on integers'],
  f: [/^double$/, 'fixed-point clause can only be used on doubles'],
  e: [/^double$/, 'scientific clause can only be used on doubles'],
  b: [/^(u?int|bool)$/, 'only integers and bools can be formatted as binary'],
  o: [/^u?int$/, 'octal clause can only be used on integers'],
  x: [/^(u?int|string|bytes)$/, 'only integers, byte buffers, and strings can be formatted as hex'],
};

export function clauseProblem(verb: string, type: string): string | undefined {
  const [types, refusal] = VERBS[verb === 'X' ? 'x' : verb] ?? [];
  if (!types) return `could not parse formatting clause: unrecognized formatting clause "${verb}"`;
  return types.test(type) ? undefined : `error during formatting: ${refusal}, was given ${type}`;
}

function formatClause(verb: string, precision: number, value: Value): string {
  if (verb === 's' || verb === 'd') return show(value);
  if (verb === 'X') return formatClause('x', precision, value).toUpperCase();
  if (verb === 'f') return Number(value).toFixed(precision);
  if (verb === 'e')
    return Number(value)
      .toExponential(precision)
      .replace(/(e.)(\d)$/, '$10$2');
  if (typeof value === 'string' || value instanceof Uint8Array) return Buffer.from(value).toString('hex');
  return (numberOf(value) ?? Number(value)).toString({ b: 2, o: 8 }[verb] ?? 16);
}

export function interpolate(template: string, args: List): string {
  let next = 0;
  return template.replace(CLAUSE, (_, precision: string | undefined, verb: string) => {
    if (verb === '%') return '%';
    const value = args[next++];
    if (value === undefined) return fail(`index ${next - 1} out of range`);
    const problem = clauseProblem(verb, typeNameOf(value));
    return problem ? fail(problem) : formatClause(verb, Number(precision ?? 6), value);
  });
}
