import { isObject, valueAt, withValueAt } from '../../kube/json.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { FieldManager } from '../../schema/fields/manager.ts';
import type { RegistryRequest } from '../request.ts';
import { managerOf } from './body.ts';

const MANAGED_FIELDS = ['metadata', 'managedFields'];

const isEmptyList = (value: unknown): boolean => Array.isArray(value) && value.length === 0;

function filledWith(value: unknown, keys: readonly string[], object: KubeObject): KubeObject {
  return keys.reduce((result, key) => withValueAt(result, [key], value), object);
}

/**
 * `object` with its `managedFields`, after any write but an apply. `sent` is the object before decoding, which drops
 * empty lists. They count here: one asks for the record to be reset, and a list that is never left out gets an owner.
 */
export function withOwnership(
  { call, services }: RegistryRequest,
  fields: FieldManager,
  live: KubeObject | undefined,
  object: KubeObject,
  sent: unknown,
): KubeObject {
  const emptied: string[] = [];
  if (isObject(sent))
    for (const key in sent) if (isEmptyList(sent[key]) && valueAt(object, [key]) === null) emptied.push(key);
  const next = isEmptyList(valueAt(sent, MANAGED_FIELDS)) ? withValueAt(object, MANAGED_FIELDS, []) : object;
  const now = services.clock.timestamp();
  return filledWith(null, emptied, fields.update(live, filledWith([], emptied, next), managerOf(call), now));
}
