// Objects that are stored as they stand, without passing through the write path.
import type { JsonObject } from '../../kube/json.ts';
import type { Kind } from '../../kube/kind.ts';
import type { ManagedFieldsEntry, ObjectMeta } from '../../kube/types.ts';

/** In stored form, but for `uid`, `creationTimestamp` and `resourceVersion`. */
export interface Seed {
  readonly kind: string;
  readonly apiVersion: string;
  readonly metadata: ObjectMeta & { readonly name: string };
}

export function seed<T>({ kind, apiVersion }: Kind<T>, metadata: Seed['metadata'], content: Omit<T, keyof Seed>): Seed {
  return { kind, apiVersion, metadata, ...content };
}

/** The `fieldsV1` of these fields. A name of `.` stands for the object that holds them. */
export function leaves(...names: readonly string[]): JsonObject {
  return Object.fromEntries(names.map((name) => [name === '.' ? name : `f:${name}`, {}]));
}

export const ownedLabels = (labels: object): JsonObject => ({
  'f:metadata': { 'f:labels': leaves('.', ...Object.keys(labels)) },
});

export function updatedBy(
  manager: string,
  { apiVersion }: Kind,
  time: string,
  fieldsV1: JsonObject,
): ManagedFieldsEntry {
  return { manager, operation: 'Update', apiVersion, time, fieldsType: 'FieldsV1', fieldsV1 };
}

export const byServer = (kind: Kind, time: string, fieldsV1: JsonObject): readonly ManagedFieldsEntry[] => [
  updatedBy('kube-apiserver', kind, time, fieldsV1),
];

/** The entry of a controller that applied one condition. */
export function conditionBy(
  manager: string,
  kind: Kind,
  time: string,
  type: string,
  ...fields: readonly string[]
): ManagedFieldsEntry {
  const condition = leaves('.', 'lastTransitionTime', 'message', ...fields, 'status', 'type');
  const fieldsV1 = { 'f:status': { 'f:conditions': { [`k:{"type":"${type}"}`]: condition } } };
  return { ...updatedBy(manager, kind, time, fieldsV1), operation: 'Apply', subresource: 'status' };
}
