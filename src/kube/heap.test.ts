import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Heap } from './heap.ts';

const steps = fc.array(fc.record({ id: fc.nat(20), rank: fc.nat(50), leaves: fc.boolean() }), { size: 'large' });

test('a heap gives its least item, however items come, move and go', () => {
  fc.assert(
    fc.property(steps, (all) => {
      const heap = new Heap<{ rank: number; heapIndex: number }>((a, b) => a.rank - b.rank);
      const present = new Map<number, { rank: number; heapIndex: number }>();
      for (const { id, rank, leaves } of all) {
        const item = Object.assign(present.get(id) ?? { heapIndex: -1 }, { rank });
        present.set(id, item);
        heap.put(item);
        if (leaves && present.delete(id)) heap.delete(item);
        expect(heap.least?.rank ?? Infinity).toBe(Math.min(...[...present.values()].map((each) => each.rank)));
      }
    }),
  );
});
