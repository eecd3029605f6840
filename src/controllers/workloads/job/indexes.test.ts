import fc from 'fast-check';
import { expect, test } from 'vitest';
import { countIndexes, firstFree, formatIndexes, hasIndex, parseIndexes, withIndexes } from './indexes.ts';

test('two neighbours are listed, and three make a range', () => {
  expect(formatIndexes(withIndexes([], [9, 0, 1, 4, 5, 6]))).toBe('0,1,4-6,9');
});

test('indexes behave as a set, and survive being written and read', () => {
  const all = Array.from({ length: 30 }, (_, index) => index);
  const property = fc.property(fc.array(fc.nat(40)), (members) => {
    const indexes = parseIndexes(formatIndexes(withIndexes([], members)), all.length);
    const expected = all.filter((index) => members.includes(index));
    expect(all.filter((index) => hasIndex(indexes, index))).toEqual(expected);
    expect(countIndexes(indexes)).toBe(expected.length);
    expect(firstFree(indexes, 25, all.length)).toEqual(all.filter((index) => !members.includes(index)).slice(0, 25));
  });
  fc.assert(property, { seed: 1 });
});

test('any text gives indexes within range', () => {
  const text = fc.string({ unit: fc.constantFrom(...'0159,-x '.split('')) });
  fc.assert(
    fc.property(text, (each) => countIndexes(parseIndexes(each, 10)) <= 10),
    { seed: 1 },
  );
});
