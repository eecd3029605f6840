// Which checks on metadata a write gets, and in what order: the real server reports some faults twice.
import type { Field } from '../../kube/field.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { Resource } from '../resource.ts';
import {
  checkFinalizerDomain,
  checkObjectMeta,
  checkObjectMetaUpdate,
  dnsSubdomainName,
  pathSegmentName,
} from './meta.ts';

/** The built-in groups that let a finalizer have any qualified name, as custom resources do. */
const LENIENT_GROUPS = /^(admissionregistration|apiextensions|apiregistration|coordination|node)\.k8s\.io$|^policy$/;

function checkFinalizerDomains({ custom, kind }: Resource, { metadata }: KubeObject, at: Field): void {
  if (metadata.finalizers === undefined || custom || LENIENT_GROUPS.test(kind.group)) return;
  metadata.finalizers.forEach((finalizer, i) => checkFinalizerDomain(finalizer, at.child('finalizers').index(i)));
}

type Round = 'whole' | 'change';

/** The kinds whose own rules do not simply check the change once more, by what they do instead. */
const OWN_ROUNDS: readonly (readonly [rounds: readonly Round[], kinds: string])[] = [
  [[], 'Event PodDisruptionBudget'],
  [['whole'], 'EndpointSlice FlowSchema LimitRange PriorityLevelConfiguration'],
  [['whole'], 'MutatingWebhookConfiguration ValidatingWebhookConfiguration'],
  [['whole'], 'ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding'],
  [['change', 'whole'], 'ConfigMap ControllerRevision Endpoints Ingress IngressClass Pod Secret ServiceAccount'],
  [
    ['whole', 'change'],
    'CSIStorageCapacity IPAddress Job NetworkPolicy ReplicationController RuntimeClass StorageClass',
  ],
  [['whole', 'change'], 'DeviceClass ResourceClaim ResourceClaimTemplate'],
  [['whole', 'whole'], 'CSINode PersistentVolume VolumeAttachment'],
  [['whole', 'whole', 'change'], 'ClusterRole ClusterRoleBinding Role RoleBinding'],
  [['whole', 'change', 'whole'], 'PersistentVolumeClaim VolumeAttributesClass'],
];
const ROUNDS_BY_KIND: ReadonlyMap<string, readonly Round[]> = new Map(
  OWN_ROUNDS.flatMap(([rounds, kinds]) => kinds.split(' ').map((kind) => [kind, rounds] as const)),
);
const USUAL_ROUNDS: readonly Round[] = ['change'];

export function checkNewMetadata(resource: Resource, object: KubeObject, root: Field): void {
  const at = root.child('metadata');
  const { kind, strategy, soundMetadata } = resource;
  checkObjectMeta(
    object.metadata,
    at,
    kind.namespaced,
    strategy.nameRule ?? dnsSubdomainName,
    soundMetadata.get(object),
  );
  checkFinalizerDomains(resource, object, at);
  if (at.errors.length === 0) soundMetadata.set(object, object.metadata);
}

export function checkChangedMetadata(
  resource: Resource,
  subresource: string,
  object: KubeObject,
  old: KubeObject,
  root: Field,
): void {
  const { metadata } = object;
  if (metadata === old.metadata) return;
  const { kind, custom, strategy } = resource;
  const at = root.child('metadata');
  checkObjectMeta(metadata, at, kind.namespaced, pathSegmentName, old.metadata);
  const before = at.errors.length;
  checkObjectMetaUpdate(metadata, old.metadata, at);
  const after = at.errors.length;
  const rounds = custom || subresource !== '' ? undefined : ROUNDS_BY_KIND.get(kind.kind);
  for (const round of rounds ?? USUAL_ROUNDS) {
    if (round === 'whole')
      checkObjectMeta(metadata, at, kind.namespaced, strategy.nameRule ?? dnsSubdomainName, old.metadata);
    else if (after > before) at.errors.push(...at.errors.slice(before, after));
    if (metadata.finalizers !== old.metadata.finalizers) checkFinalizerDomains(resource, object, at);
  }
}
