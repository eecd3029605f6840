// The canonical form of each scalar type, and Go's complaints about values that have none.
import { quote } from '../kube/json.ts';
import { canonicalQuantity, quantityProblem } from '../kube/quantity.ts';
import { formatDuration, parseDuration } from '../kube/time.ts';
import { DecodeError } from './decode-error.ts';
import type { Scalar, ScalarShape } from './shape.ts';

export const ZERO_SCALARS: Readonly<Record<Scalar, unknown>> = {
  string: '',
  boolean: false,
  int32: 0,
  int64: 0,
  number: 0,
  bytes: '',
  time: null,
  microTime: null,
  duration: '0s',
  quantity: '0',
  intOrString: 0,
};

const STRING: ScalarShape = { type: 'scalar', scalar: 'string' };
const INT32: ScalarShape = { type: 'scalar', scalar: 'int32' };

export function normaliseScalar(shape: ScalarShape, value: unknown): unknown {
  switch (shape.scalar) {
    case 'string':
    case 'boolean':
    case 'number':
      if (typeof value === shape.scalar) return value;
      break;
    case 'int32':
      if (typeof value === 'number' && (value | 0) === value) return value | 0;
      break;
    case 'int64':
      if (typeof value === 'number' && Number.isInteger(value) && Math.abs(value) <= 2 ** 63) return value;
      break;
    case 'bytes':
      if (typeof value === 'string') return canonicalBase64(value);
      break;
    case 'time':
      return CANONICAL_TIME.test(asText(value)) ? value : canonicalTime(asText(value), false);
    case 'microTime':
      return CANONICAL_MICRO_TIME.test(asText(value)) ? value : canonicalTime(asText(value), true);
    case 'duration':
      return canonicalDuration(asText(value));
    case 'quantity':
      return quantityText(typeof value === 'string' ? value.trim() : JSON.stringify(value));
    case 'intOrString':
      return typeof value === 'string' ? value : normaliseScalar(INT32, value);
  }
  throw DecodeError.mismatch(value, shape);
}

function asText(value: unknown): string {
  if (typeof value !== 'string') throw DecodeError.mismatch(value, STRING);
  return value;
}

function quantityText(text: string): string {
  const canonical = canonicalQuantity(text);
  if (canonical === undefined) throw new DecodeError(quantityProblem(text));
  return canonical;
}

function canonicalDuration(text: string): string {
  const duration = parseDuration(text);
  if (duration === undefined) throw new DecodeError(`time: invalid duration ${quote(text)}`);
  return formatDuration(duration);
}

/** Where Go's decoder gives up, if it does. It skips line breaks, and insists on padding. */
function base64Fault(text: string): number | undefined {
  const [data = ''] = /^[A-Za-z\d+/\r\n]*/.exec(text) ?? [];
  const leftOver = data.replace(/[\r\n]/g, '').length % 4;
  const rest = text.slice(data.length);
  if (rest === '') return leftOver === 0 ? undefined : text.length - leftOver;
  if (leftOver < 2 || !rest.startsWith('=')) return data.length;
  const [padding] = (leftOver === 2 ? /^=[\r\n]*=[\r\n]*/ : /^=[\r\n]*/).exec(rest) ?? [];
  if (padding === undefined) return /^=[\r\n]*$/.test(rest) ? text.length : data.length;
  return padding.length === rest.length ? undefined : data.length + padding.length;
}

function canonicalBase64(text: string): string {
  const canonical = Buffer.from(text, 'base64').toString('base64');
  if (canonical === text) return text;
  const fault = base64Fault(text);
  if (fault !== undefined) throw new DecodeError(`illegal base64 data at input byte ${fault}`);
  return canonical;
}

/** Days after the 28th need the calendar, and so take the slow path. */
const PLAIN_MOMENT = String.raw`[1-9]\d{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d`;
const CANONICAL_TIME = new RegExp(`^${PLAIN_MOMENT}Z$`);
const CANONICAL_MICRO_TIME = new RegExp(String.raw`^${PLAIN_MOMENT}\.\d{6}Z$`);

/** A piece of Go's reference time, what it matches, and the name and bounds of the number in it. */
type LayoutPart = readonly [layout: string, pattern: RegExp, unit?: string, low?: number, high?: number];

const DATE_AND_CLOCK: readonly LayoutPart[] = [
  ['2006', /^\d{4}/],
  ['-', /^-/],
  ['01', /^\d\d/, 'month', 1, 12],
  ['-', /^-/],
  ['02', /^\d\d/],
  ['T', /^T/],
  ['15', /^\d\d?/, 'hour', 0, 23],
  [':', /^:/],
  ['04', /^\d\d/, 'minute', 0, 59],
  [':', /^:/],
  ['05', /^\d\d/, 'second', 0, 59],
];
const ZONE: LayoutPart = ['Z07:00', /^(?:Z|[-+](?:[01]\d|2[0-4]):[0-5]\d)/];
const TIME_LAYOUT: readonly LayoutPart[] = [...DATE_AND_CLOCK, ['', /^(?:[.,]\d+)?/], ZONE];
const MICRO_TIME_LAYOUT: readonly LayoutPart[] = [...DATE_AND_CLOCK, ['.000000', /^[.,]\d{6}/], ZONE];

function splitTime(text: string, layout: readonly LayoutPart[]): readonly string[] {
  let rest = text;
  const pieces = layout.map(([part, pattern, unit, low = 0, high = 0]) => {
    const [piece] = pattern.exec(rest) ?? [];
    if (piece === undefined) {
      const wanted = layout.map(([name]) => name).join('');
      throw new DecodeError(`parsing time ${quote(text)} as "${wanted}": cannot parse ${quote(rest)} as "${part}"`);
    }
    if (unit !== undefined && (Number(piece) < low || Number(piece) > high)) {
      throw new DecodeError(`parsing time ${quote(text)}: ${unit} out of range`);
    }
    rest = rest.slice(piece.length);
    return piece;
  });
  if (rest !== '') throw new DecodeError(`parsing time ${quote(text)}: extra text: ${quote(rest)}`);
  return pieces;
}

/** In UTC, or null for Go's zero time. */
function canonicalTime(text: string, micro: boolean): string | null {
  const [year, , month, , day, , hour, , minute, , second, fraction = '', zone = ''] = splitTime(
    text,
    micro ? MICRO_TIME_LAYOUT : TIME_LAYOUT,
  );
  const date = new Date(0);
  date.setUTCFullYear(Number(year), Number(month) - 1, Number(day));
  if (date.getUTCDate() !== Number(day)) throw new DecodeError(`parsing time ${quote(text)}: day out of range`);
  const offset = (Number(zone.slice(1, 3)) * 60 + Number(zone.slice(4))) * (zone.startsWith('-') ? -1 : 1);
  date.setUTCHours(Number(hour), Number(minute) - offset, Number(second));
  const moment = date.toISOString().slice(0, -5);
  if (moment === '0001-01-01T00:00:00' && !/[1-9]/.test(fraction)) return null;
  return micro ? `${moment}.${fraction.slice(1)}Z` : `${moment}Z`;
}
