import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatYaml, parseYaml } from './yaml.ts';

test.each([
  ['0644', 420],
  ['0o644', 420],
  ['08', 8],
  ['1_000', 1000],
  ['1e3', 1000],
  ['yes', true],
  ['Off', false],
  ['~', null],
  ['12:30', '12:30'],
  ['2025-01-01', '2025-01-01'],
  ['1.2.3', '1.2.3'],
  ['!!str 1', '1'],
])('%s is read as kubectl reads it', (text, value) => {
  expect(parseYaml(`key: ${text}`)).toEqual({ key: value });
});

test('brackets and quotes may go on at any indentation', () => {
  expect(parseYaml('spec:\n  args: [\n  "a",\n"b"\n  ]\n  text: "one\n  two"')).toEqual({
    spec: { args: ['a', 'b'], text: 'one two' },
  });
});

test('merges apply, and only keys that are written twice count as repeated', () => {
  const duplicates: string[] = [];
  const value = parseYaml('base: &base {a: 1, b: 1}\nlist:\n- <<: *base\n  b: 2\n  c: 1\n  c: 2', duplicates);
  expect(value).toMatchObject({ list: [{ a: 1, b: 2, c: 2 }] });
  expect(duplicates).toEqual(['line 6: key "c" already set in map']);
});

test('aliases may not blow a document up in size or in depth', () => {
  const chain = (levels: number, width: number) =>
    Array.from({ length: levels }, (_, i) => `k${i + 1}: &k${i + 1} [${Array(width).fill(`*k${i}`).join(', ')}]`).join(
      '\n',
    );
  expect(() => parseYaml(`k0: &k0 x\n${chain(12, 9)}`)).toThrow('excessive aliasing');
  expect(() => parseYaml(`k0: &k0 x\n${chain(600, 1)}`)).toThrow('exceeded max depth');
  expect(() => parseYaml('a: &a [*a]')).toThrow("unknown anchor 'a'");
});

test('what is written reads back the same', () => {
  const lookalikes = fc.string({
    unit: fc.constantFrom('0', '1', 'o', 'e', 'x', '_', '.', '-', ':', 'y', '<', '\n', ' '),
  });
  fc.assert(
    fc.property(fc.oneof(fc.jsonValue(), fc.dictionary(lookalikes, lookalikes)), (value) => {
      expect(JSON.parse(JSON.stringify(parseYaml(formatYaml(value))))).toEqual(JSON.parse(JSON.stringify(value)));
    }),
    { seed: 1, numRuns: 500 },
  );
});
