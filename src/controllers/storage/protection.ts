// Finalizers that keep claims, volumes and attribute classes from vanishing while they are in use.
import { type Kind, keyOf, refOf } from '../../kube/kind.ts';
import { isControlledBy } from '../../kube/owners.ts';
import { claimNameOf } from '../../kube/storage.ts';
import {
  type KubeObject,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  VolumeAttributesClass,
} from '../../kube/types.ts';
import { type Controller, defineController, type ReconcileContext } from '../controller.ts';
import { addFinalizer, hasFinalizer, removeFinalizer } from '../metadata.ts';
import { claimKeysOf } from './indexes.ts';

/** The cache may not show a pod that was created a moment ago. One page bounds the cost of asking the server. */
const LIVE_PODS = 500;

interface Protection<T> {
  readonly name: string;
  readonly kind: Kind<T>;
  readonly finalizer: string;
  readonly watchUsers?: (context: ReconcileContext) => void;
  isInUse(object: T, context: ReconcileContext): Promise<boolean> | boolean;
}

function defineProtection<T extends KubeObject>(protection: Protection<T>): Controller {
  const { name, kind, finalizer, watchUsers } = protection;
  const needsWork = (object: T): boolean =>
    Boolean(object.metadata.deletionTimestamp) === hasFinalizer(object, finalizer);
  return defineController({
    name,
    for: kind,
    cares: needsWork,
    setUp: watchUsers,
    async reconcile(object, context) {
      if (!needsWork(object)) return;
      if (!object.metadata.deletionTimestamp) await addFinalizer(context.client, kind, object, finalizer);
      else if (!(await protection.isInUse(object, context)))
        await removeFinalizer(context.client, kind, object, finalizer);
    },
  });
}

const isShutDown = (pod: Pod | undefined): boolean =>
  pod === undefined || pod.metadata.deletionGracePeriodSeconds === 0;

/** A pod that has shut down lets go of its own ephemeral claims, or deleting it in the foreground would never end. */
function holds(pod: Pod, claim: PersistentVolumeClaim): boolean {
  const volumes = pod.spec.nodeName ? (pod.spec.volumes ?? []) : [];
  return volumes.some(
    (volume) =>
      claimNameOf(pod, volume) === claim.metadata.name &&
      (!volume.ephemeral || (!isShutDown(pod) && isControlledBy(claim, pod))),
  );
}

export const protectClaims = defineProtection({
  name: 'persistentvolumeclaim-protection-controller',
  kind: PersistentVolumeClaim,
  finalizer: 'kubernetes.io/pvc-protection',
  watchUsers({ follow, enqueue }) {
    follow(Pod, (pod, previous) => {
      if (isShutDown(pod)) for (const key of claimKeysOf(previous) ?? []) enqueue(refOf(key));
    });
  },
  async isInUse(claim, { informers, client }) {
    const isUser = (pod: Pod): boolean => holds(pod, claim);
    if (informers.of(Pod).lookup(claimKeysOf, keyOf(claim.metadata)).some(isUser)) return true;
    return (await client.list(Pod, { namespace: claim.metadata.namespace, limit: LIVE_PODS })).items.some(isUser);
  },
});

export const protectVolumes = defineProtection({
  name: 'persistentvolume-protection-controller',
  kind: PersistentVolume,
  finalizer: 'kubernetes.io/pv-protection',
  isInUse: ({ status }) => status.phase === 'Bound',
});

const volumeAttributes = ({ spec }: PersistentVolume): string | undefined => spec.volumeAttributesClassName;
const claimAttributes = ({ spec, status }: PersistentVolumeClaim): string[] =>
  [
    spec.volumeAttributesClassName,
    status.currentVolumeAttributesClassName,
    status.modifyVolumeStatus?.targetVolumeAttributesClassName,
  ].flatMap((name) => name || []);

export const protectAttributeClasses = defineProtection({
  name: 'volumeattributesclass-protection-controller',
  kind: VolumeAttributesClass,
  finalizer: 'kubernetes.io/vac-protection',
  watchUsers({ watch, enqueue }) {
    watch(PersistentVolume, (_, previous) => {
      const name = previous && volumeAttributes(previous);
      if (name) enqueue({ name });
    });
    watch(PersistentVolumeClaim, (_, previous) => {
      if (previous) for (const name of claimAttributes(previous)) enqueue({ name });
    });
  },
  isInUse: ({ metadata: { name } }, { informers }) =>
    informers.of(PersistentVolume).count(volumeAttributes, name) > 0 ||
    informers.of(PersistentVolumeClaim).count(claimAttributes, name) > 0,
});
