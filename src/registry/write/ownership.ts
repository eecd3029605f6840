import { isObject, valueAt, withValueAt } from '../../kube/json.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { FieldManager } from '../../schema/fields/manager.ts';
import type { RegistryRequest } from '../request.ts';
import { managerOf } from './body.ts';

const isEmptyList = (value: unknown): boolean => Array.isArray(value) && value.length === 0;

function filledWith(value: unknown, keys: readonly string[], object: KubeObject): KubeObject {
  return keys.reduce((result, key) => withValueAt(result, [key], value), object);
}

/**
 * `object` with its `managedFields`, after any write but an apply. `sent` is the object before decoding, which drops
 * empty lists. They count here: one asks for the record to be reset, and a list that is never left out gets an owner.
 */
export function withOwnership(
  request: RegistryRequest,
  fields: FieldManager,
  live: KubeObject | undefined,
  object: KubeObject,
  sent: unknown,
): KubeObject {
  const now = request.services.clock.timestamp();
  const body = isObject(sent) ? sent : {};
  const resets = isObject(body.metadata) && isEmptyList(body.metadata.managedFields);
  const next = resets ? withValueAt(object, ['metadata', 'managedFields'], []) : object;
  const emptied: string[] = [];
  if (body !== object)
    for (const key in body) if (isEmptyList(body[key]) && valueAt(object, [key]) === null) emptied.push(key);
  if (emptied.length === 0) return fields.update(live, next, managerOf(request), now);
  return filledWith(null, emptied, fields.update(live, filledWith([], emptied, next), managerOf(request), now));
}
