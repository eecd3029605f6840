// Times and durations as the API writes them. In code both are milliseconds.

export const seconds = (count: number): number => count * 1000;
export const minutes = (count: number): number => count * 60_000;
export const hours = (count: number): number => count * 3_600_000;

const ZERO = 0x30;
const TIME_TEMPLATE = Array.from('0000-00-00T00:00:00Z', (character) => character.charCodeAt(0));

function writeDigits(codes: number[], end: number, value: number): void {
  for (let at = end, rest = value; rest > 0; rest = Math.floor(rest / 10)) codes[--at] = ZERO + (rest % 10);
}

/** `2025-01-01T00:00:00Z`: a `Time`, which keeps whole seconds. */
export function timestamp(time: number): string {
  const date = new Date(time);
  const year = date.getUTCFullYear();
  if (!(year >= 1970 && year <= 9999)) return `${date.toISOString().slice(0, -5)}Z`;
  // `toISOString` takes several times as long, and its result would have to be copied to be flat and small.
  const codes = TIME_TEMPLATE.slice();
  const second = Math.floor(time / 1000) % 86_400;
  writeDigits(codes, 4, year);
  writeDigits(codes, 7, date.getUTCMonth() + 1);
  writeDigits(codes, 10, date.getUTCDate());
  writeDigits(codes, 13, Math.floor(second / 3600));
  writeDigits(codes, 16, Math.floor(second / 60) % 60);
  writeDigits(codes, 19, second % 60);
  return String.fromCharCode(...codes);
}

/** `2025-01-01T00:00:00.000000Z`: a `MicroTime`. */
export function microTimestamp(time: number): string {
  const milliseconds = ((Math.trunc(time) % 1000) + 1000) % 1000;
  return [timestamp(time).slice(0, -1), '.', String(milliseconds).padStart(3, '0'), '000Z'].join('');
}

const UNITS: Readonly<Record<string, number>> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  μs: 1e-3,
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
  d: 86_400_000,
};
const DURATION = /^[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:ns|us|µs|μs|ms|s|m|h|d))+$/;

/** Reads Go's `1h30m`, and also `7d` if `days` is set. Undefined if the text is not a duration. */
export function parseDuration(text: string, { days = false } = {}): number | undefined {
  if (/^[-+]?0$/.test(text)) return 0;
  if (!DURATION.test(text) || (!days && text.includes('d'))) return undefined;
  let total = 0;
  for (const [, count, unit = ''] of text.matchAll(/([\d.]+)([^\d.]+)/g)) total += Number(count) * (UNITS[unit] ?? 0);
  return text.startsWith('-') ? -total : total;
}

/** Go's `Duration.String`: `1h0m0s`, `1.5s`, `250ms`. */
export function formatDuration(duration: number): string {
  if (duration === 0) return '0s';
  if (duration < 0) return `-${formatDuration(-duration)}`;
  const trimmed = (value: number, digits: number): number => Number(value.toFixed(digits));
  if (duration < 1e-3) return `${Math.round(duration * 1e6)}ns`;
  if (duration < 1) return `${trimmed(duration * 1000, 3)}µs`;
  if (duration < 1000) return `${trimmed(duration, 6)}ms`;
  const wholeHours = Math.floor(duration / 3_600_000);
  const wholeMinutes = Math.floor(duration / 60_000) % 60;
  const larger = wholeHours > 0 ? `${wholeHours}h${wholeMinutes}m` : wholeMinutes > 0 ? `${wholeMinutes}m` : '';
  return `${larger}${trimmed((duration % 60_000) / 1000, 9)}s`;
}

/** The two or three significant figures that kubectl's AGE column shows. */
export function humanDuration(duration: number): string {
  const second = Math.trunc(duration / 1000);
  if (second < -1) return '<invalid>';
  if (second < 120) return `${Math.max(second, 0)}s`;
  const pair = (large: number, largeUnit: string, small: number, smallUnit: string): string =>
    small === 0 ? `${large}${largeUnit}` : `${large}${largeUnit}${small}${smallUnit}`;
  const minute = Math.floor(second / 60);
  if (minute < 10) return pair(minute, 'm', second % 60, 's');
  if (minute < 180) return `${minute}m`;
  const hour = Math.floor(minute / 60);
  if (hour < 8) return pair(hour, 'h', minute % 60, 'm');
  if (hour < 48) return `${hour}h`;
  const day = Math.floor(hour / 24);
  if (day < 8) return pair(day, 'd', hour % 24, 'h');
  if (day < 365 * 2) return `${day}d`;
  return pair(Math.floor(day / 365), 'y', day < 365 * 8 ? day % 365 : 0, 'd');
}

/** The age of a timestamp, as a table shows it. */
export function age(since: string | null | undefined, now: number): string {
  return since ? humanDuration(now - Date.parse(since)) : '<unknown>';
}
