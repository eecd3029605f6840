import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Line, type Spot } from './line.ts';

const steps = fc.array(fc.record({ id: fc.nat(20), rank: fc.nat(50), leaves: fc.boolean() }), { size: 'large' });

test('a line keeps the order of arrival, wherever items join and leave', () => {
  fc.assert(
    fc.property(steps, (all) => {
      const line = new Line<{ arrival: number }>();
      const spots = new Map<number, Spot<{ arrival: number }>>();
      for (const { id: arrival } of all) {
        const spot = spots.get(arrival);
        if (spot && spots.delete(arrival)) line.leave(spot);
        else spots.set(arrival, line.join({ arrival }));
        expect(line.firstFew(Infinity).map((item) => item.arrival)).toEqual([...spots.keys()].sort((a, b) => a - b));
      }
    }),
  );
});
