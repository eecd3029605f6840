import type { Indexer } from '../../client/cache.ts';
import { keyOf } from '../../kube/kind.ts';
import { claimNameOf, storageClassOf } from '../../kube/storage.ts';
import type { PersistentVolume, PersistentVolumeClaim, Pod } from '../../kube/types.ts';

/** The keys of the claims that a pod uses. */
export function claimKeysOf(pod: Pod | undefined): string[] | undefined {
  let keys: string[] | undefined;
  for (const volume of pod?.spec.volumes ?? []) {
    const name = pod && claimNameOf(pod, volume);
    if (name) (keys ??= []).push(keyOf({ name, namespace: pod.metadata.namespace }));
  }
  return keys;
}

export function claimKeyOf({ spec: { claimRef } }: PersistentVolume): string | undefined {
  return claimRef && keyOf({ name: claimRef.name ?? '', namespace: claimRef.namespace });
}

export const byVolumeName: Indexer<PersistentVolumeClaim> = ({ spec }) => spec.volumeName;

export const unboundByClass: Indexer<PersistentVolumeClaim> = (claim) =>
  claim.spec.volumeName ? undefined : (storageClassOf(claim) ?? '');

export const availableByClass = (volume: PersistentVolume): string | undefined =>
  volume.status.phase === 'Available' && !volume.spec.claimRef ? (storageClassOf(volume) ?? '') : undefined;
