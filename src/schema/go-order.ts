// Some errors quote an object as JSON, so the order of its keys shows.
import { isObject, own } from '../kube/json.ts';
import type { Shape } from './shape.ts';

/**
 * A struct's fields come as declared, and other keys in alphabetical order. So do the fields of the structs that
 * `reopened` leads through, since a patch reads those as plain maps.
 */
export function inGoOrder(shape: Shape | undefined, value: unknown, reopened?: unknown): unknown {
  if (Array.isArray(value)) {
    const items = shape?.type === 'list' ? shape.items : undefined;
    return value.map((item, i) => inGoOrder(items, item, isObject(reopened) ? reopened[i] : undefined));
  }
  if (!isObject(value)) return value;
  const fields = shape?.type === 'struct' ? shape.fields : undefined;
  const declared = isObject(reopened) ? [] : [...(fields?.keys() ?? [])];
  return Object.fromEntries(
    Array.from(new Set([...declared, ...Object.keys(value).sort()]), (key) => {
      const inner = shape?.type === 'map' ? shape.values : fields?.get(key)?.shape;
      return [key, inGoOrder(inner, own(value, key), isObject(reopened) ? own(reopened, key) : undefined)];
    }),
  );
}
