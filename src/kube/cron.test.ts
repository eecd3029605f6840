import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isTimeZone, nextTime, parseSchedule } from './cron.ts';
import { timestamp } from './time.ts';

test.each([
  ['5/15 * * * *', '2025-01-01T00:05:00Z', 'UTC', '2025-01-01T00:20:00Z'],
  ['@monthly', '2025-12-01T00:00:00Z', 'UTC', '2026-01-01T00:00:00Z'],
  ['@every 90m', '2025-01-01T00:00:07Z', 'UTC', '2025-01-01T01:30:07Z'],
  ['0 0 29 feb ?', '2025-01-01T00:00:00Z', 'UTC', '2028-02-29T00:00:00Z'],
  // With both a day and a weekday, either will do.
  ['0 0 20 * fri', '2025-01-01T00:00:00Z', 'UTC', '2025-01-03T00:00:00Z'],
  ['0 9 * * *', '2025-01-01T00:00:00Z', 'Asia/Kolkata', '2025-01-01T03:30:00Z'],
  // 02:30 is skipped on 9 March, and 01:30 comes twice on 2 November.
  ['30 2 * * *', '2025-03-09T00:00:00Z', 'America/New_York', '2025-03-10T06:30:00Z'],
  ['30 1 * * *', '2025-11-02T05:30:00Z', 'America/New_York', '2025-11-02T06:30:00Z'],
])('%s after %s in %s fires at %s', (schedule, after, zone, expected) => {
  expect(timestamp(nextTime(parseSchedule(schedule), Date.parse(after), zone) ?? 0)).toBe(expected);
});

test('a date that does not exist never comes', () => {
  expect(nextTime(parseSchedule('0 0 30 2 *'), 0)).toBeUndefined();
});

test.each([
  ['0 0 * * 7', 'end of range (7) above maximum (6): 7'],
  ['0 0 0 * * *', 'expected exactly 5 fields, found 6: [0 0 0 * * *]'],
  ['0 0 L * *', 'failed to parse int from L: strconv.Atoi: parsing "L": invalid syntax'],
  ['@reboot', 'unrecognized descriptor: @reboot'],
])('%s is refused', (schedule, message) => {
  expect(() => parseSchedule(schedule)).toThrow(message);
});

test('time zones must be spelt as the tz database spells them', () => {
  expect(['Europe/Rome', 'US/Eastern', 'Europe/ROME', 'utc', 'PST', 'Mars/Olympus'].filter(isTimeZone)).toEqual([
    'Europe/Rome',
    'US/Eastern',
  ]);
});

test('any text is refused as a syntax error, or fires later than it is asked', () => {
  const token = fc.constantFrom(
    '*',
    '*',
    '1',
    '5',
    '*/2',
    '1-3',
    '3-1',
    '2,4',
    '/',
    ',',
    '-',
    '?',
    'jan',
    '0',
    '1/0',
    '@every',
  );
  const property = fc.property(fc.array(token, { minLength: 4, maxLength: 6 }), (tokens) => {
    try {
      return (nextTime(parseSchedule(tokens.join(' ')), 60_000) ?? Infinity) > 60_000;
    } catch (error) {
      return error instanceof SyntaxError;
    }
  });
  expect(fc.check(property, { seed: 1, numRuns: 500 }).counterexample).toBeNull();
});
