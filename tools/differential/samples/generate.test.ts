import { expect, test } from 'vitest';
import { generate } from './generate.ts';

const draw = { seed: 3, count: 100, kinds: [], updates: false };
const requests = (changes: object) => generate({ ...draw, ...changes }).samples.map(({ step }) => step);

test('a seed decides the samples, and a larger count only adds to them', () => {
  expect(requests({ count: 150 }).slice(0, 100)).toEqual(requests({}));
  expect(requests({ seed: 4 })).not.toEqual(requests({}));
});

test('2,000 samples cover every writable kind and nearly every field', () => {
  const { kinds, samples } = generate({ ...draw, count: 2000 });
  const fields = new Set(kinds.flatMap(({ sites }) => sites.map(({ id }) => id)));
  expect(new Set(samples.map(({ kind }) => kind)).size).toBe(kinds.length);
  expect(new Set(samples.flatMap((sample) => sample.fields)).size / fields.size).toBeGreaterThan(0.97);
});

test.for([false, true])('every sample is a dry run (updates: %s)', (updates) => {
  expect(requests({ updates }).filter(({ path }) => !path?.endsWith('?dryRun=All'))).toEqual([]);
});

test('an unknown kind is named', () => {
  expect(() => requests({ kinds: ['pods', 'Gizmo'] })).toThrow('Gizmo is not a writable kind');
});
