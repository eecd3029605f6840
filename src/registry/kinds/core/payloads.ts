// What ConfigMaps and Secrets have in common: keys that name files, a size limit, and immutability.
import type { Field } from '../../../kube/field.ts';
import { equal } from '../../../kube/json.ts';

export const MAX_PAYLOAD_BYTES = 1024 * 1024;

export const keyCount = (data: object | undefined): number => Object.keys(data ?? {}).length;

export function checkFrozen<T extends { readonly immutable?: boolean }>(
  object: T,
  old: T,
  payloads: readonly (keyof T & string)[],
  at: Field,
): void {
  if (!old.immutable) return;
  for (const key of ['immutable' as const, ...payloads]) {
    if (!equal(object[key], old[key])) at.child(key).forbidden('field is immutable when `immutable` is set');
  }
}
