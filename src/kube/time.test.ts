import fc from 'fast-check';
import { expect, test } from 'vitest';
import { microTimestamp, timestamp } from './time.ts';

test('a time is written as ISO 8601 has it, in any year', () => {
  const times = fc.oneof(fc.integer({ min: -1e13, max: 3e14 }), fc.double({ min: 0, max: 2e12, noNaN: true }));
  fc.assert(
    fc.property(times, (time) => {
      const text = new Date(time).toISOString();
      expect([timestamp(time), microTimestamp(time)]).toEqual([`${text.slice(0, -5)}Z`, `${text.slice(0, -1)}000Z`]);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
