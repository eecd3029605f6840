// CEL keeps times to the nanosecond, which the milliseconds of kube/time.ts cannot hold.

import { parseDuration } from '../../kube/time.ts';
import { SECOND } from './values.ts';

const MILLISECOND = 1_000_000n;

export function parseNanoseconds(text: string, options?: { days: boolean }): bigint | undefined {
  if (parseDuration(text, options) === undefined) return undefined;
  let total = 0n;
  for (const [, whole = '', fraction = '', unit = ''] of text.matchAll(/(?=[\d.])(\d*)\.?(\d*)([^\d.]+)/g)) {
    const perUnit = BigInt(Math.round((parseDuration(`1${unit}`, options) ?? 0) * 1e6));
    total += (BigInt(whole + fraction) * perUnit) / 10n ** BigInt(fraction.length);
  }
  const signed = text.startsWith('-') ? -total : total;
  return BigInt.asIntN(64, signed) === signed ? signed : undefined;
}

const RFC_3339 = /^(\d{4}-\d\d-\d\d)T((?:[01]\d|2[0-3]):\d\d:\d\d)(?:[.,](\d+))?(Z|[-+]\d\d:\d\d)$/;

export function parseTimestamp(text: string): bigint | undefined {
  const [, date = '', time, fraction = '', zone] = RFC_3339.exec(text) ?? [];
  const milliseconds = Date.parse(`${date}T${time}${zone}`);
  // Date.parse takes the 30th of February.
  if (Number.isNaN(milliseconds) || !new Date(date).toISOString().startsWith(date)) return undefined;
  return BigInt(milliseconds) * MILLISECOND + BigInt(fraction.padEnd(9, '0').slice(0, 9));
}

const nanosecondOf = (time: bigint): bigint => ((time % SECOND) + SECOND) % SECOND;
const fractionOf = (nanosecond: bigint): string => `.${String(nanosecond).padStart(9, '0')}`.replace(/\.?0*$/, '');

export const secondsOf = (time: bigint): bigint => (time - nanosecondOf(time)) / SECOND;
export const dateOf = (time: bigint): Date =>
  new Date(Number(secondsOf(time) * 1000n + nanosecondOf(time) / MILLISECOND));

export function formatTimestamp(time: bigint): string {
  return `${dateOf(time).toISOString().slice(0, -5)}${fractionOf(nanosecondOf(time))}Z`;
}

export function formatNanoseconds(span: bigint): string {
  return span < 0n ? `-${formatNanoseconds(-span)}` : `${span / SECOND}${fractionOf(span % SECOND)}s`;
}
