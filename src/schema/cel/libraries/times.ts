import { fail } from '../errors.ts';
import { forEach, type Library } from '../functions.ts';
import { dateOf } from '../time.ts';
import { duration, SECOND, timestamp, type Wrapped } from '../values.ts';

function dayOfYear(date: Date): number {
  const newYear = new Date(date).setUTCMonth(0, 1);
  return (date.getTime() - newYear) / 86_400_000;
}

const CALENDAR: Readonly<Record<string, (date: Date) => number>> = {
  getFullYear: (date) => date.getUTCFullYear(),
  getMonth: (date) => date.getUTCMonth(),
  getDayOfYear: dayOfYear,
  getDayOfMonth: (date) => date.getUTCDate() - 1,
  getDate: (date) => date.getUTCDate(),
  getDayOfWeek: (date) => date.getUTCDay(),
  getHours: (date) => date.getUTCHours(),
  getMinutes: (date) => date.getUTCMinutes(),
  getSeconds: (date) => date.getUTCSeconds(),
  getMilliseconds: (date) => date.getUTCMilliseconds(),
};

const UNITS = {
  getHours: 3600n * SECOND,
  getMinutes: 60n * SECOND,
  getSeconds: SECOND,
  getMilliseconds: SECOND / 1000n,
};

function offsetOf(date: Date, timeZone: string): string {
  try {
    return new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' }).format(date);
  } catch {
    return fail(`unknown time zone ${timeZone}`);
  }
}

/** The date whose UTC fields are what a clock in the zone shows. */
function inZone(date: Date, zone: string): Date {
  const offset = /^[-+]?\d+:\d+$/.test(zone) ? zone : offsetOf(date, zone || 'UTC');
  const [, sign, hours = 0, minutes = 0] = /(-?)(\d+):(\d+)/.exec(offset) ?? [];
  return new Date(date.getTime() + (sign ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000);
}

export const times: Library = {
  '_+_(duration, duration): duration': (a: Wrapped, b: Wrapped) => duration(a.value + b.value),
  '_+_(timestamp, duration): timestamp': (a: Wrapped, b: Wrapped) => timestamp(a.value + b.value),
  '_+_(duration, timestamp): timestamp': (a: Wrapped, b: Wrapped) => timestamp(a.value + b.value),
  '_-_(duration, duration): duration': (a: Wrapped, b: Wrapped) => duration(a.value - b.value),
  '_-_(timestamp, timestamp): duration': (a: Wrapped, b: Wrapped) => duration(a.value - b.value),
  '_-_(timestamp, duration): timestamp': (a: Wrapped, b: Wrapped) => timestamp(a.value - b.value),
  ...forEach(Object.entries(CALENDAR), ([name, read]) => ({
    [`timestamp#${name}(): int`]: ({ value }: Wrapped) => BigInt(read(dateOf(value))),
    [`timestamp#${name}(string): int`]: ({ value }: Wrapped, zone: string) => BigInt(read(inZone(dateOf(value), zone))),
  })),
  ...forEach(Object.entries(UNITS), ([name, unit]) => ({
    [`duration#${name}(): int`]: ({ value }: Wrapped) => value / unit,
  })),
};
