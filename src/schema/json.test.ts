import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DecodeError } from './decode-error.ts';
import { parseJson } from './json.ts';

test.each([
  ['{"a":', 'unexpected end of JSON input'],
  ['{"a":tru}', "invalid character '}' in literal true (expecting 'e')"],
  ['{"a":1,}', "invalid character '}' looking for beginning of object key string"],
  ['{"a":1} x', "invalid character 'x' after top-level value"],
])('%s is refused in the words of Go', (text, message) => {
  expect(() => parseJson(text)).toThrow(message);
});

test('deep nesting is refused before anything recurses into it', () => {
  expect(() => parseJson('['.repeat(100_000) + ']'.repeat(100_000))).toThrow('exceeded max depth');
});

test('repeated keys are named, and text that only looks like keys is not', () => {
  const duplicates: string[] = [];
  const value = parseJson(String.raw`{"list":[{"a\\" :1,"a\\":2}],"text":"{\"b\":1,\"b\":2}","c":":"}`, duplicates);
  expect(duplicates).toEqual(['list[0].a\\']);
  expect(value).toMatchObject({ list: [{ 'a\\': 2 }] });
});

test('damaged text is either still JSON or refused with a reason', () => {
  fc.assert(
    fc.property(
      fc.json(),
      fc.nat(),
      fc.constantFrom('', '"', '\\', ',', ':', '}', '[', '-', '.', '\n'),
      (json, at, damage) => {
        const text = json.slice(0, at % json.length) + damage + json.slice((at % json.length) + 1);
        let value: unknown;
        try {
          value = parseJson(text, []);
        } catch (error) {
          expect(error).toBeInstanceOf(DecodeError);
          return;
        }
        expect(value).toEqual(JSON.parse(text));
      },
    ),
    { seed: 1, numRuns: 1000 },
  );
});
