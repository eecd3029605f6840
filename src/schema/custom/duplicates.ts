import { Verbatim } from '../../kube/field.ts';
import { canonicalJson, isObject } from '../../kube/json.ts';
import { listKeyOf, type Schema } from './schema.ts';
import type { Place } from './walk.ts';

export function isUniqueList({ 'x-kubernetes-list-type': listType }: Schema): boolean {
  return listType === 'set' || listType === 'map';
}

/** Reports the second occurrence of each item of a set, or of each key of a map list. */
export function checkDuplicates({ value, schema, at }: Place): void {
  if (!Array.isArray(value) || !isUniqueList(schema)) return;
  const isMap = schema['x-kubernetes-list-type'] === 'map';
  const stray = isMap ? value.findIndex((item) => item !== null && !isObject(item)) : -1;
  if (stray >= 0) return at.index(stray).invalid(value[stray], 'must be an object for an array of list-type map');
  const counts = new Map<string, number>();
  for (const [index, item] of value.entries()) {
    const identity = canonicalJson(isMap ? listKeyOf(schema, item) : item);
    const count = (counts.get(identity) ?? 0) + 1;
    counts.set(identity, count);
    if (count === 2) at.index(index).duplicate(new Verbatim(identity));
  }
}
