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

const RADIXES: Readonly<Record<string, number>> = { d: 10, b: 2, o: 8, x: 16 };

function formatClause(verb: string, precision: number, value: Value): string {
  if (verb === 's') return show(value);
  if (verb === 'X') return formatClause('x', precision, value).toUpperCase();
  if (verb === 'x' && (typeof value === 'string' || value instanceof Uint8Array))
    return Buffer.from(value).toString('hex');
  if (verb === 'b' && typeof value === 'boolean') return String(Number(value));
  const number = numberOf(value);
  const radix = RADIXES[verb];
  if (radix && typeof number === 'bigint') return number.toString(radix);
  if (verb === 'f' && typeof number === 'number') return number.toFixed(precision);
  if (verb === 'e' && typeof number === 'number') return number.toExponential(precision).replace(/(e.)(\d)$/, '$10$2');
  if (!radix && verb !== 'f' && verb !== 'e')
    fail(`could not parse formatting clause: unrecognized formatting clause "${verb}"`);
  return fail(`error during formatting: %${verb} cannot be used on ${typeNameOf(value)}`);
}

export function interpolate(template: string, args: List): string {
  let next = 0;
  return template.replace(/%(?:\.(\d{1,2}))?([^]?)/g, (_, precision: string | undefined, verb: string) => {
    if (verb === '%') return '%';
    const value = args[next++];
    return value === undefined
      ? fail(`index ${next - 1} out of range`)
      : formatClause(verb, Number(precision ?? 6), value);
  });
}
