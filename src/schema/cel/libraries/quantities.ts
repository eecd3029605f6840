import {
  addQuantities,
  compareQuantities,
  parseQuantity,
  type Quantity,
  quantityProblem,
  subtractQuantities,
} from '../../../kube/quantity.ts';
import { fail } from '../errors.ts';
import { forEach, type Library, scan } from '../functions.ts';
import { namedType } from '../types.ts';
import { Opaque } from '../values.ts';
import { comparisons } from './comparisons.ts';

export const QUANTITY = namedType('kubernetes.Quantity');

type Amount = Opaque<Quantity>;

const ONE = 1_000_000_000n;
const wrap = (quantity: Quantity): Amount => new Opaque(QUANTITY.name, quantity, quantity.nanos);
const isInteger = ({ value: { nanos } }: Amount): boolean => BigInt.asIntN(64, nanos / ONE) * ONE === nanos;

export const quantityValue = (text: string): Amount => wrap(parseQuantity(text) ?? fail(quantityProblem(text)));

export const quantities: Library = {
  [`quantity(string): ${QUANTITY.name}`]: { run: quantityValue, cost: scan },
  'isQuantity(string): bool': { run: (text: string) => parseQuantity(text) !== undefined, cost: scan },
  [`sign(${QUANTITY.name}): int`]: ({ value }: Amount) => BigInt(Math.sign(Number(value.nanos))),
  [`${QUANTITY.name}#isInteger(): bool`]: isInteger,
  [`${QUANTITY.name}#asInteger(): int`]: (amount: Amount) =>
    isInteger(amount) ? amount.value.nanos / ONE : fail('cannot convert value to integer'),
  [`${QUANTITY.name}#asApproximateFloat(): double`]: ({ value }: Amount) => Number(`${value.nanos}e-9`),
  ...forEach(Object.entries({ add: addQuantities, sub: subtractQuantities }), ([name, combine]) => ({
    [`${QUANTITY.name}#${name}(${QUANTITY.name}): ${QUANTITY.name}`]: (a: Amount, b: Amount) =>
      wrap(combine(a.value, b.value)),
    [`${QUANTITY.name}#${name}(int): ${QUANTITY.name}`]: (a: Amount, b: bigint) =>
      wrap(combine(a.value, { nanos: b * ONE, format: 'DecimalSI' })),
  })),
  ...comparisons(QUANTITY.name, compareQuantities),
};
