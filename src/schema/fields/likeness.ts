import { countKeys, equal, isObject, own } from '../../kube/json.ts';
import type { Shape } from '../shape.ts';
import { granularObject, isGranularList, shapeOfField } from './structure.ts';

/**
 * Whether the creators of two values are sure to own the same fields: the two may differ in the values of their leaves,
 * unless that makes one of them the same as in `empty`. Far cheaper than working the fields out.
 */
export function haveSameFields(shape: Shape, a: unknown, b: unknown, empty: unknown): boolean {
  if (a === b) return true;
  if (a == null || b == null) return false;
  if (typeof a !== 'object') return typeof b !== 'object' && a !== empty && b !== empty;
  if (isGranularList(shape)) return equal(a, b);
  const [first, second] = [granularObject(shape, a), granularObject(shape, b)];
  if (!first || !second) return !first && !second && typeof b === 'object' && equal(a, empty) === equal(b, empty);
  let size = 0;
  for (const name in first) {
    const value = first[name];
    size++;
    if (value === second[name]) continue;
    const other = own(second, name);
    if (!haveSameFields(shapeOfField(shape, name), value, other, isObject(empty) ? own(empty, name) : undefined))
      return false;
  }
  return size === countKeys(second);
}
