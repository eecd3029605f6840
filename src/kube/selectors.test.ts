import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseFieldSelector } from './field-selectors.ts';
import { formatSelector, matches, parseLabelSelector, selectorOf } from './selectors.ts';

const labels = { tier: 'web', rank: '10', blank: '' };

test.each([
  ['', true],
  ['tier=web,rank>9', true],
  ['tier in (db, web), !absent', true],
  ['absent!=x,absent notin (x)', true],
  ['blank=', true],
  ['absent=', false],
  ['tier>1', false],
  ['constructor', false],
])('the selector %j matches: %s', (text, expected) => {
  expect(matches(parseLabelSelector(text), labels)).toBe(expected);
});

test('an absent selector matches nothing, and an empty one everything', () => {
  expect([matches(selectorOf(undefined), labels), matches(selectorOf({}), labels)]).toEqual([false, true]);
});

test('any text is refused with a reason, or survives formatting', () => {
  const token = fc.constantFrom('a', 'b/c', '1', ' in ', ' notin ', '(', ')', ',', '=', '!', '>', ' ');
  fc.assert(
    fc.property(fc.string({ unit: token }), (text) => {
      let selector: ReturnType<typeof parseLabelSelector>;
      try {
        selector = parseLabelSelector(text);
      } catch (error) {
        expect(String(error)).toMatch(/expected|Invalid value/);
        return;
      }
      expect(parseLabelSelector(formatSelector(selector))).toEqual(selector);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('a field selector carries any value that is escaped', () => {
  fc.assert(
    fc.property(fc.string(), (value) => {
      expect(parseFieldSelector(`b!=x,a==${value.replace(/[\\,=]/g, '\\$&')}`)).toEqual([
        { field: 'a', equal: true, value },
        { field: 'b', equal: false, value: 'x' },
      ]);
    }),
    { seed: 1 },
  );
});
