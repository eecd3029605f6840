import type { Informers } from '../../../client/informers.ts';
import { own } from '../../../kube/json.ts';
import { quantityValue } from '../../../kube/quantity.ts';
import { matches, selectorOf } from '../../../kube/selectors.ts';
import {
  CSIDriver,
  CSIStorageCapacity,
  type Node,
  type PersistentVolumeClaim,
  type StorageClass,
} from '../../../kube/types.ts';

export const sizeWanted = ({ spec }: PersistentVolumeClaim): number => quantityValue(spec.resources.requests?.storage);

const byClass = ({ storageClassName }: CSIStorageCapacity): string => storageClassName;

export function canProvisionAt({ provisioner, allowedTopologies }: StorageClass, { metadata }: Node): boolean {
  if (!provisioner || provisioner === 'kubernetes.io/no-provisioner') return false;
  return (
    allowedTopologies?.some(({ matchLabelExpressions }) =>
      matchLabelExpressions?.every(({ key, values }) => values?.some((value) => value === own(metadata.labels, key))),
    ) ?? true
  );
}

/** Only a driver that says it publishes its capacity is held to it. */
export function hasCapacityAt(
  claim: PersistentVolumeClaim,
  storageClass: StorageClass,
  node: Node,
  informers: Informers,
): boolean {
  if (!informers.of(CSIDriver).getByKey(storageClass.provisioner)?.spec.storageCapacity) return true;
  return informers
    .of(CSIStorageCapacity)
    .lookup(byClass, storageClass.metadata.name)
    .some(
      ({ maximumVolumeSize, capacity, nodeTopology }) =>
        quantityValue(maximumVolumeSize ?? capacity) >= sizeWanted(claim) &&
        matches(selectorOf(nodeTopology), node.metadata.labels),
    );
}
