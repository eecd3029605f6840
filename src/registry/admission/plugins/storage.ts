import type { Kind } from '../../../kube/kind.ts';
import { quantityOf } from '../../../kube/quantity.ts';
import { storageClassOf } from '../../../kube/storage.ts';
import {
  type KubeObject,
  PersistentVolume,
  PersistentVolumeClaim,
  StorageClass,
  VolumeAttributesClass,
} from '../../../kube/types.ts';
import { withMetadata } from '../../write/body.ts';
import { type Hook, onCreate, onUpdate, type Plugin, refusal } from '../plugin.ts';

function protect(kind: Kind<KubeObject>, finalizer: string): Hook<KubeObject> {
  return onCreate(kind, (object) => {
    const { finalizers = [] } = object.metadata;
    return finalizers.includes(finalizer) ? object : withMetadata(object, { finalizers: [...finalizers, finalizer] });
  });
}

export const storageObjectInUseProtection: Plugin = {
  name: 'StorageObjectInUseProtection',
  mutate: [
    protect(PersistentVolume, 'kubernetes.io/pv-protection'),
    protect(PersistentVolumeClaim, 'kubernetes.io/pvc-protection'),
    protect(VolumeAttributesClass, 'kubernetes.io/vac-protection'),
  ],
};

const sizeOf = ({ spec }: PersistentVolumeClaim): bigint => quantityOf(spec.resources.requests?.storage).nanos;

export const persistentVolumeClaimResize: Plugin = {
  name: 'PersistentVolumeClaimResize',
  validate: [
    onUpdate(PersistentVolumeClaim, (claim, request, old) => {
      if (sizeOf(claim) <= sizeOf(old)) return;
      if (old.status.phase !== 'Bound') throw refusal(request, 'Only bound persistent volume claims can be expanded');
      const name = storageClassOf(claim);
      const { objects } = request.context.services;
      if (name && name === storageClassOf(old) && objects.get(StorageClass, name)?.allowVolumeExpansion) return;
      throw refusal(
        request,
        'only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize',
      );
    }),
  ],
};
