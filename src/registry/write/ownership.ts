import { equal, isObject, valueAt, withValueAt } from '../../kube/json.ts';
import { timestamp } from '../../kube/time.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { FieldManager } from '../../schema/fields/manager.ts';
import type { RegistryRequest } from '../request.ts';
import { managerOf } from './body.ts';

const MANAGED_FIELDS = ['metadata', 'managedFields'];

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
  const emptied = isObject(sent)
    ? Object.keys(sent).filter((key) => equal(sent[key], []) && valueAt(object, [key]) === null)
    : [];
  const filledWith = (value: unknown, into: KubeObject): KubeObject =>
    emptied.reduce((result, key) => withValueAt(result, [key], value), into);
  const next = equal(valueAt(sent, MANAGED_FIELDS), []) ? withValueAt(object, MANAGED_FIELDS, []) : object;
  return filledWith(null, fields.update(live, filledWith([], next), managerOf(call), timestamp(services.clock.now())));
}
