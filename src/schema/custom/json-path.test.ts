import fc from 'fast-check';
import { expect, test } from 'vitest';
import { resolveFieldPath } from './field-path.ts';
import { parseJsonPath } from './json-path.ts';

const object = { labels: { 'a.b': 'c' }, items: [{ type: 'Ready', size: 1 }, { type: 'a)]', size: 5 }, { size: 9 }] };

test.each([
  ['.labels.a\\.b', ['c']],
  [".labels['a\\.b']", ['c']],
  ['.items[*].size', [1, 5, 9]],
  ['.items[-1].size', [9]],
  ['.items[0,2].size', [1, 9]],
  ['.items[1:].size', [5, 9]],
  ['.items[?(@.type=="Ready")].size', [1]],
  ["..items[?(@.type == 'a)]')].size", [5]],
  ['.items[?(@.size>1)].type', ['a)]']],
  ['.items[?(@.type)].size', [1, 5]],
  ['.labels.constructor', []],
])('%s finds what kubectl would', (path, found) => {
  expect(parseJsonPath(path)?.(object)).toEqual(found);
});

test('any text is refused or read as a path, and never crashes', () => {
  const piece = fc.constantFrom('items', 'size', '[?(', ')]', '==', ...'.[]*@\'"\\:,-10 '.split(''));
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 14 }), (pieces) => {
      expect(parseJsonPath(pieces.join(''))?.(object) ?? []).toBeInstanceOf(Array);
      expect(resolveFieldPath(pieces.join(''), { additionalProperties: {} })).toBeDefined();
    }),
    { seed: 1, numRuns: 2000 },
  );
});
