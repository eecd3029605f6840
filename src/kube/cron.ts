// CronJob schedules: five fields, or a descriptor such as `@daily` or `@every 90m`.
import { quote } from './json.ts';
import { hours, minutes, parseDuration } from './time.ts';

export type Schedule = Interval | Calendar;

interface Interval {
  readonly every: number;
}

interface Calendar {
  readonly minute: CronField;
  readonly hour: CronField;
  readonly day: CronField;
  readonly month: CronField;
  readonly weekday: CronField;
  /** From a `TZ=` or `CRON_TZ=` prefix. */
  readonly timeZone: string | undefined;
}

interface CronField {
  readonly values: ReadonlySet<number>;
  readonly wildcard: boolean;
}

const DAY = hours(24);
const HORIZON = 6 * 366 * DAY;
const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const WEEKDAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];
const THREE_LETTER_ZONES = 'CET EET EST GMT HST MET MST PRC ROC ROK UCT UTC WET'.split(' ');
const DESCRIPTORS: Readonly<Record<string, string>> = {
  '@yearly': '0 0 1 1 *',
  '@annually': '0 0 1 1 *',
  '@monthly': '0 0 1 * *',
  '@weekly': '0 0 * * 0',
  '@daily': '0 0 * * *',
  '@midnight': '0 0 * * *',
  '@hourly': '0 * * * *',
};

/** Throws a SyntaxError with the real server's message if the text is malformed. */
export function parseSchedule(text: string): Schedule {
  const space = text.indexOf(' ');
  if (space < 0 || !/^(CRON_)?TZ=/.test(text)) return parseInZone(text, undefined);
  const timeZone = text.slice(text.indexOf('=') + 1, space) || 'UTC';
  if (!isTimeZone(timeZone)) throw new SyntaxError(`provided bad location ${timeZone}: unknown time zone ${timeZone}`);
  return parseInZone(text.slice(space).trim(), timeZone);
}

function parseInZone(text: string, timeZone: string | undefined): Schedule {
  if (text.startsWith('@every ')) return parseInterval(text);
  const expanded = text.startsWith('@') ? DESCRIPTORS[text] : text;
  if (expanded === undefined) throw new SyntaxError(`unrecognized descriptor: ${text}`);
  const fields = expanded.split(/\s+/).filter(Boolean);
  if (fields.length !== 5)
    throw new SyntaxError(`expected exactly 5 fields, found ${fields.length}: [${fields.join(' ')}]`);
  const [minute = '', hour = '', day = '', month = '', weekday = ''] = fields;
  return {
    minute: parseField(minute, 0, 59),
    hour: parseField(hour, 0, 23),
    day: parseField(day, 1, 31),
    month: parseField(month, 1, 12, MONTHS),
    weekday: parseField(weekday, 0, 6, WEEKDAYS),
    timeZone,
  };
}

function parseInterval(text: string): Interval {
  const argument = text.slice('@every '.length);
  const duration = parseDuration(argument);
  if (duration !== undefined) return { every: Math.max(1, Math.floor(duration / 1000)) * 1000 };
  const unit = /^[-+]?(?:\d[\d.]*(?:ns|us|ms|s|m|h)(?=\d))*\d[\d.]*([^\d.]*)/.exec(argument)?.[1];
  const problem = unit === undefined ? 'invalid' : unit === '' ? 'missing unit in' : `unknown unit ${quote(unit)} in`;
  throw new SyntaxError(`failed to parse duration ${text}: time: ${problem} duration ${quote(argument)}`);
}

function parseField(text: string, min: number, max: number, names: readonly string[] = []): CronField {
  const valueOf = (word: string): number => {
    const named = names.indexOf(word.toLowerCase());
    return named >= 0 ? named + min : parseCount(word);
  };
  const values = new Set<number>();
  let wildcard = false;
  for (const part of text.split(',').filter(Boolean)) {
    const [range = '', stepText, ...moreSteps] = part.split('/');
    const [low = '', high, ...moreBounds] = range.split('-');
    const isAll = low === '*' || low === '?';
    const start = isAll ? min : valueOf(low);
    if (!isAll && moreBounds.length > 0) throw new SyntaxError(`too many hyphens: ${part}`);
    // `5/15` runs from 5 to the end of the range.
    const end = !isAll && high !== undefined ? valueOf(high) : isAll || stepText !== undefined ? max : start;
    if (moreSteps.length > 0) throw new SyntaxError(`too many slashes: ${part}`);
    const step = stepText === undefined ? 1 : parseCount(stepText);
    if (start < min) throw new SyntaxError(`beginning of range (${start}) below minimum (${min}): ${part}`);
    if (end > max) throw new SyntaxError(`end of range (${end}) above maximum (${max}): ${part}`);
    if (start > end) throw new SyntaxError(`beginning of range (${start}) beyond end of range (${end}): ${part}`);
    if (step === 0) throw new SyntaxError(`step of range should be a positive number: ${part}`);
    for (let value = start; value <= end; value += step) values.add(value);
    wildcard ||= isAll && step === 1;
  }
  return { values, wildcard };
}

function parseCount(word: string): number {
  if (!/^[-+]?\d+$/.test(word)) {
    throw new SyntaxError(`failed to parse int from ${word}: strconv.Atoi: parsing ${quote(word)}: invalid syntax`);
  }
  if (Number(word) < 0) throw new SyntaxError(`negative number (${Number(word)}) not allowed: ${word}`);
  return Number(word);
}

/** Whether the name is in the tz database, spelt as it is there. `Intl` alone ignores case, and takes `PST`. */
export function isTimeZone(name: string): boolean {
  if (/^[A-Z]{3}$/.test(name)) return THREE_LETTER_ZONES.includes(name);
  if (!/^[A-Z][\w+-]*(\/[A-Z][\w+-]*)*$/.test(name)) return false;
  try {
    const known = new Intl.DateTimeFormat('en-US', { timeZone: name }).resolvedOptions().timeZone;
    return known === name || known.toLowerCase() !== name.toLowerCase();
  } catch {
    return false;
  }
}

/**
 * The first time later than `after` at which the schedule fires; undefined if it never does, as on 30 February.
 * When the clocks change, a time that is skipped does not fire and one that is repeated fires twice.
 */
export function nextTime(schedule: Schedule, after: number, timeZone = 'UTC'): number | undefined {
  if ('every' in schedule) return Math.floor(after / 1000) * 1000 + schedule.every;
  const offsetAt = offsetsIn(schedule.timeZone ?? timeZone);
  for (let from = (Math.floor(after / 60_000) + 1) * 60_000; ; ) {
    const offset = offsetAt(from);
    const wallTime = nextWallTime(schedule, from + offset, after + HORIZON);
    if (wallTime === undefined) return undefined;
    const candidate = wallTime - offset;
    if (offsetAt(candidate) === offset) return candidate;
    // The clocks change on the way there, so carry on from the minute at which they do.
    let changed = candidate;
    while (changed - from > minutes(1)) {
      const middle = from + minutes(Math.floor((changed - from) / minutes(2)));
      if (offsetAt(middle) === offset) from = middle;
      else changed = middle;
    }
    from = changed;
  }
}

/** Wall times are written as if they were UTC. */
function nextWallTime(
  { minute, hour, day, month, weekday }: Calendar,
  from: number,
  limit: number,
): number | undefined {
  const startOfNext = (time: number, unit: number): number => (Math.floor(time / unit) + 1) * unit;
  for (let time = from; time < limit; ) {
    const date = new Date(time);
    const onDay = day.values.has(date.getUTCDate());
    const onWeekday = weekday.values.has(date.getUTCDay());
    const isDue = day.wildcard || weekday.wildcard ? onDay && onWeekday : onDay || onWeekday;
    if (!isDue || !month.values.has(date.getUTCMonth() + 1) || minute.values.size === 0) time = startOfNext(time, DAY);
    else if (!hour.values.has(date.getUTCHours())) time = startOfNext(time, hours(1));
    else if (!minute.values.has(date.getUTCMinutes())) time = startOfNext(time, minutes(1));
    else return time;
  }
  return undefined;
}

/** How far a zone is ahead of UTC at a given time. */
export function offsetsIn(timeZone: string): (time: number) => number {
  if (timeZone === 'UTC' || timeZone === 'Etc/UTC') return () => 0;
  const format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  return (time) => {
    const [, sign, hour = 0, minute = 0] = /GMT([-+−])(\d+):(\d+)/.exec(format.format(time)) ?? [];
    return (sign === '+' ? 1 : -1) * (hours(Number(hour)) + minutes(Number(minute)));
  };
}
