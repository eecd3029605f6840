// Questions about claims, volumes and classes that admission, the binder and the scheduler all ask.
import { compareText, own, withValueAt } from './json.ts';
import { compareQuantities, quantityOf } from './quantity.ts';
import type { KubeObject, ObjectReference, PersistentVolume, PersistentVolumeClaim, Pod, Volume } from './types.ts';

/** Set on a claim by the scheduler, to ask for a volume that this node can reach. */
export const SELECTED_NODE = 'volume.kubernetes.io/selected-node';
export const BIND_COMPLETED = 'pv.kubernetes.io/bind-completed';
export const BOUND_BY_CONTROLLER = 'pv.kubernetes.io/bound-by-controller';
/** On a Node whose volumes the control plane is to attach. */
export const ATTACHED_BY_CONTROLLER = 'volumes.kubernetes.io/controller-managed-attach-detach';
export const CLASS_ANNOTATION = 'volume.beta.kubernetes.io/storage-class';

export const storageClassOf = ({ metadata, spec }: PersistentVolume | PersistentVolumeClaim): string | undefined =>
  own(metadata.annotations, CLASS_ANNOTATION) ?? spec.storageClassName;

/** The name of the newest class that one of the annotations marks. */
export function defaultClassAmong(classes: readonly KubeObject[], ...marks: readonly string[]): string | undefined {
  return classes
    .map(({ metadata }) => metadata)
    .filter(({ annotations }) => marks.some((mark) => own(annotations, mark) === 'true'))
    .sort((a, b) => compareText(b.creationTimestamp, a.creationTimestamp) || compareText(a.name, b.name))
    .at(0)?.name;
}

export const defaultStorageClassAmong = (classes: readonly KubeObject[]): string | undefined =>
  defaultClassAmong(
    classes,
    'storageclass.kubernetes.io/is-default-class',
    'storageclass.beta.kubernetes.io/is-default-class',
  );

/** The claim behind one of a pod's volumes, if it has one. */
export function claimNameOf(pod: Pod, { name, ephemeral, persistentVolumeClaim }: Volume): string | undefined {
  return ephemeral ? `${pod.metadata.name}-${name}` : persistentVolumeClaim?.claimName;
}

/** Whether the volume is bound to the claim, or reserved for it by name. */
export function isReservedFor({ spec: { claimRef } }: PersistentVolume, { metadata }: PersistentVolumeClaim): boolean {
  return (
    claimRef?.name === metadata.name &&
    claimRef.namespace === metadata.namespace &&
    (claimRef.uid ?? metadata.uid) === metadata.uid
  );
}

export const compareSizes = (a: string | undefined, b: string | undefined): number =>
  compareQuantities(quantityOf(a), quantityOf(b));

/** Why the volume cannot serve the claim, in the real binder's words. Class, selector and owner aside. */
export function volumeShortcoming(
  { metadata, spec }: PersistentVolume,
  claim: PersistentVolumeClaim,
): string | undefined {
  const wanted = claim.spec;
  if (metadata.deletionTimestamp) return `the volume is marked for deletion "${metadata.name}"`;
  if (compareSizes(spec.capacity?.storage, wanted.resources.requests?.storage) < 0) return 'requested PV is too small';
  if ((spec.volumeAttributesClassName ?? '') !== (wanted.volumeAttributesClassName ?? ''))
    return 'volumeAttributesClassName does not match';
  if (spec.volumeMode !== wanted.volumeMode) return 'incompatible volumeMode';
  return wanted.accessModes?.every((mode) => spec.accessModes?.includes(mode)) ? undefined : 'incompatible accessMode';
}

export const annotated = <T extends KubeObject>(object: T, key: string, value: string | undefined): T =>
  withValueAt(object, ['metadata', 'annotations', key], value);

export function referenceTo({ apiVersion, kind, metadata }: PersistentVolumeClaim): ObjectReference {
  const { namespace, name, uid, resourceVersion } = metadata;
  return { kind, namespace, name, uid, apiVersion, resourceVersion };
}

/** The volume, pointing at the claim. The same volume if it does already. */
export function claimedBy(volume: PersistentVolume, claim: PersistentVolumeClaim): PersistentVolume {
  if (volume.spec.claimRef?.uid === claim.metadata.uid) return volume;
  const marked = isReservedFor(volume, claim) ? volume : annotated(volume, BOUND_BY_CONTROLLER, 'yes');
  return withValueAt(marked, ['spec', 'claimRef'], referenceTo(claim));
}
