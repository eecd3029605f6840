import type { Library } from '../functions.ts';
import type { Opaque } from '../values.ts';

/** The methods by which Kubernetes orders its own types, which `<` does not know. */
export function comparisons<T>(type: string, compare: (a: T, b: T) => number): Library {
  const order = (a: Opaque<T>, b: Opaque<T>): bigint => BigInt(Math.sign(compare(a.value, b.value)));
  return {
    [`${type}#compareTo(${type}): int`]: order,
    [`${type}#isLessThan(${type}): bool`]: (a: Opaque<T>, b: Opaque<T>) => order(a, b) < 0,
    [`${type}#isGreaterThan(${type}): bool`]: (a: Opaque<T>, b: Opaque<T>) => order(a, b) > 0,
  };
}
