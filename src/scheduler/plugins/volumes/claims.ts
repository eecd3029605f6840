// How the volume plugins find a pod's claims.
import type { Informers } from '../../../client/informers.ts';
import { quote } from '../../../kube/json.ts';
import { claimNameOf, storageClassOf } from '../../../kube/storage.ts';
import { PersistentVolume, PersistentVolumeClaim } from '../../../kube/types.ts';
import { type Change, type Refusal, unsuitable } from '../../plugin.ts';
import type { PodInfo } from '../../state/node-info.ts';

const claimNamesOf = ({ pod, template }: PodInfo): string[] => [
  ...new Set(template.volumes.flatMap((volume) => claimNameOf(pod, volume) ?? [])),
];

/** Those that exist. */
export function claimsOf(info: PodInfo, informers: Informers): PersistentVolumeClaim[] {
  if (info.template.volumes.length === 0) return [];
  const { namespace } = info.pod.metadata;
  return claimNamesOf(info).flatMap((name) => informers.of(PersistentVolumeClaim).get({ namespace, name }) ?? []);
}

export const volumeOf = ({ spec }: PersistentVolumeClaim, informers: Informers): PersistentVolume | undefined =>
  informers.of(PersistentVolume).getByKey(spec.volumeName ?? '');

export const classNameOf = (object: PersistentVolumeClaim | PersistentVolume): string => storageClassOf(object) ?? '';

export const missingClaim = (name: string): Refusal => unsuitable(`persistentvolumeclaim ${quote(name)} not found`);

/** A change to storage concerns a pod unless it is to some other pod's claim or volume. */
export function concernsStorageOf(change: Change, info: PodInfo): boolean {
  if (change.type !== 'object') return false;
  const { kind, object, previous } = change;
  const metadata = (object ?? previous)?.metadata;
  const isOwn = (claim: { readonly namespace?: string; readonly name?: string }): boolean =>
    claim.namespace === info.pod.metadata.namespace && claimNamesOf(info).includes(claim.name ?? '');
  if (kind === PersistentVolumeClaim) return metadata !== undefined && isOwn(metadata);
  const holder = kind === PersistentVolume ? (object as PersistentVolume | undefined)?.spec.claimRef : undefined;
  return holder === undefined || isOwn(holder);
}
