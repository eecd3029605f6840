// What makes a StatefulSet's pod the same one each time: its name, its host name and its claims.
import type { Draft } from '../../../kube/kind.ts';
import { controllerOf, controllerReference } from '../../../kube/owners.ts';
import type { Labels } from '../../../kube/selectors.ts';
import type {
  ControllerRevision,
  OwnerReference,
  PersistentVolumeClaim,
  Pod,
  StatefulSet,
} from '../../../kube/types.ts';
import { REVISION_LABEL, templateOf } from '../history.ts';
import { type NewPod, podFromTemplate } from '../pod-control.ts';

export const podName = (set: StatefulSet, ordinal: number): string => `${set.metadata.name}-${ordinal}`;
export const claimName = (template: PersistentVolumeClaim, pod: string): string => `${template.metadata.name}-${pod}`;
export const revisionOf = ({ metadata }: Pod): string | undefined => metadata.labels?.[REVISION_LABEL];
export const firstOrdinal = ({ spec }: StatefulSet): number => spec.ordinals?.start ?? 0;
export const endOrdinal = (set: StatefulSet): number => firstOrdinal(set) + (set.spec.replicas ?? 1);
export const isWanted = (set: StatefulSet, ordinal: number): boolean =>
  ordinal >= firstOrdinal(set) && ordinal < endOrdinal(set);

/** NaN for a pod that is not named after the set. */
export function ordinalOf(set: StatefulSet, { metadata: { name } }: Pod): number {
  const ordinal = Number(name.slice(name.lastIndexOf('-') + 1));
  return Number.isInteger(ordinal) && name === podName(set, ordinal) ? ordinal : NaN;
}

export function identityLabels(set: StatefulSet, ordinal: number): Labels {
  return {
    'statefulset.kubernetes.io/pod-name': podName(set, ordinal),
    'apps.kubernetes.io/pod-index': String(ordinal),
  };
}

export function statefulPod(set: StatefulSet, revision: ControllerRevision, ordinal: number): NewPod {
  const pod = podFromTemplate(set, templateOf(revision));
  const name = podName(set, ordinal);
  const labels = { ...pod.metadata.labels, ...identityLabels(set, ordinal), [REVISION_LABEL]: revision.metadata.name };
  const claimed = set.spec.volumeClaimTemplates?.map((template) => ({
    name: template.metadata.name,
    persistentVolumeClaim: { claimName: claimName(template, name) },
  }));
  const others = pod.spec.volumes?.filter((volume) => !claimed?.some((each) => each.name === volume.name));
  const volumes = claimed ? [...claimed, ...(others ?? [])] : pod.spec.volumes;
  return {
    ...pod,
    metadata: { ...pod.metadata, name, labels },
    spec: { ...pod.spec, hostname: name, subdomain: set.spec.serviceName || undefined, volumes },
  };
}

export function newClaim(set: StatefulSet, template: PersistentVolumeClaim, pod: string): Draft<PersistentVolumeClaim> {
  const labels = { ...template.metadata.labels, ...set.spec.selector?.matchLabels };
  const metadata = { ...template.metadata, name: claimName(template, pod), namespace: set.metadata.namespace, labels };
  return { metadata, spec: template.spec };
}

/** The owners that the retention policy gives a claim, so that the garbage collector deletes it with the right one. */
export function claimOwners(set: StatefulSet, pod: Pod, claim: PersistentVolumeClaim): readonly OwnerReference[] {
  const isOurs = ({ kind, name }: OwnerReference): boolean =>
    (kind === 'StatefulSet' && name === set.metadata.name) || (kind === 'Pod' && name === pod.metadata.name);
  const present = claim.metadata.ownerReferences ?? [];
  // A claim that belongs to an earlier set or pod of the same name is on its way out.
  if (present.some((owner) => isOurs(owner) && owner.uid !== set.metadata.uid && owner.uid !== pod.metadata.uid))
    return present;
  const others = present.filter((owner) => !isOurs(owner));
  const controller = controllerOf(claim);
  if (controller && !isOurs(controller)) return others;
  const { whenDeleted, whenScaled } = set.spec.persistentVolumeClaimRetentionPolicy ?? {};
  if (whenScaled === 'Delete' && !isWanted(set, ordinalOf(set, pod))) return [...others, controllerReference(pod)];
  return whenDeleted === 'Delete' ? [...others, controllerReference(set)] : others;
}
