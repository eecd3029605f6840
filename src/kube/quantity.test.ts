import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  addQuantities,
  canonicalQuantity,
  formatQuantity,
  milliValue,
  parseQuantity,
  quantityOf,
  quantityValue,
} from './quantity.ts';

const quantities = fc
  .tuple(
    fc.nat(),
    fc.constantFrom('', '.5', '.001'),
    fc.constantFrom('', 'n', 'm', 'k', 'M', 'G', 'Ki', 'Mi', 'Gi', 'e3', 'e-2'),
  )
  .map((parts) => parts.join(''));

test.each([
  ['0.1', '100m'],
  ['1000m', '1'],
  ['1024Mi', '1Gi'],
  ['1.5Gi', '1536Mi'],
  ['1500m', '1500m'],
  ['6000Mi', '6000Mi'],
  ['3072Mi', '3Gi'],
  ['0.1Ki', '102400m'],
  ['1e3', '1e3'],
  ['1e-7', '100e-9'],
  ['1.500', '1.500'],
  ['-0', '0'],
  ['10000Ei', '9223372036854775807'],
])('%s is given back as %s', (text, canonical) => {
  expect(canonicalQuantity(text)).toBe(canonical);
});

test.each(['', '1 Gi', '1mi', '1Ki5', '1GB', '1e999999999'])('%j is refused', (text) => {
  expect(parseQuantity(text)).toBeUndefined();
});

test('the tiniest amount is rounded up, not lost', () => {
  expect(quantityOf('1e-999999999').nanos).toBe(1n);
  expect([milliValue('1n'), quantityValue('1m'), quantityValue('1001m')]).toEqual([1, 1, 2]);
});

test('a sum keeps the format of its terms', () => {
  expect(formatQuantity(addQuantities(quantityOf('512Mi'), quantityOf('1536Mi')))).toBe('2Gi');
});

test('formatting keeps the amount, and the fast path agrees with the exact one', () => {
  fc.assert(
    fc.property(quantities, (text) => {
      const { nanos } = quantityOf(text);
      expect(quantityOf(canonicalQuantity(text)).nanos).toBe(nanos);
      expect(milliValue(text)).toBe(Number((nanos + 999_999n) / 1_000_000n));
      expect(quantityValue(text)).toBe(Number((nanos + 999_999_999n) / 1_000_000_000n));
    }),
    { seed: 1, numRuns: 500 },
  );
});
