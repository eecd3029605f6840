import type { Field } from '../../kube/field.ts';
import { valueAt } from '../../kube/json.ts';
import type { CustomResourceSubresourceScale, KubeObject } from '../../kube/types.ts';
import type { ScaleEndpoint } from '../strategy.ts';

const MAX_REPLICAS = 2 ** 31 - 1;

/** `.spec.replicas` as a list of keys. */
export const keysOf = (jsonPath: string): string[] => jsonPath.slice(1).split('.');

export function scaleEndpoint({
  specReplicasPath,
  statusReplicasPath,
  labelSelectorPath,
}: CustomResourceSubresourceScale): ScaleEndpoint<KubeObject> {
  return {
    replicas: keysOf(specReplicasPath),
    statusReplicas: keysOf(statusReplicasPath),
    selector(object) {
      const selector = labelSelectorPath && valueAt(object, keysOf(labelSelectorPath));
      return typeof selector === 'string' ? selector : '';
    },
  };
}

function goTypeOf(value: unknown): string {
  if (typeof value === 'number') return Number.isInteger(value) ? 'int64' : 'float64';
  if (typeof value === 'object') return Array.isArray(value) ? '[]interface {}' : 'map[string]interface {}';
  return typeof value === 'boolean' ? 'bool' : 'string';
}

/** The value at the path if it has the type, or else the type's zero. */
function read<T>(object: KubeObject, path: string, zero: T, root: Field): T {
  const value = valueAt(object, keysOf(path)) ?? zero;
  if (goTypeOf(value) === goTypeOf(zero)) return value as T;
  const shown = typeof value === 'string' ? value : JSON.stringify(value);
  root
    .child(path)
    .invalid(zero, `${path} accessor error: ${shown} is of the type ${goTypeOf(value)}, expected ${goTypeOf(zero)}`);
  return zero;
}

export function checkReplicas(object: KubeObject, path: string, root: Field): void {
  const replicas = read(object, path, 0, root);
  if (replicas < 0) root.child(path).invalid(replicas, 'should be a non-negative integer');
  if (replicas > MAX_REPLICAS) root.child(path).invalid(replicas, `should be less than or equal to ${MAX_REPLICAS}`);
}

export function checkScaleStatus(object: KubeObject, scale: CustomResourceSubresourceScale, root: Field): void {
  checkReplicas(object, scale.statusReplicasPath, root);
  if (scale.labelSelectorPath) read(object, scale.labelSelectorPath, '', root);
}
