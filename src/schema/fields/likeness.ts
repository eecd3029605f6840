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
  const first = granularObject(shape, a);
  const second = granularObject(shape, b);
  if (!first || !second) return !first && !second && typeof b === 'object' && equal(a, empty) === equal(b, empty);
  const zeros = isObject(empty) ? empty : undefined;
  let size = 0;
  for (const name in first) {
    const value = first[name];
    const other = second[name];
    size++;
    if (value === other) continue;
    if (typeof value === 'string' && typeof other === 'string' && value !== '' && other !== '' && !zeros?.[name])
      continue;
    if (!haveSameFields(shapeOfField(shape, name), value, own(second, name), own(zeros, name))) return false;
  }
  return size === countKeys(second);
}
