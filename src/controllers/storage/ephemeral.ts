// Makes the claims of pods' generic ephemeral volumes.
import { messageOf } from '../../kube/errors.ts';
import { keyOf } from '../../kube/kind.ts';
import { controllerReference, isControlledBy } from '../../kube/owners.ts';
import { claimNameOf } from '../../kube/storage.ts';
import { PersistentVolumeClaim, Pod, type Volume } from '../../kube/types.ts';
import { defineController, type ReconcileContext } from '../controller.ts';
import { claimKeysOf } from './indexes.ts';

async function provideClaim({ client, informers, events }: ReconcileContext, pod: Pod, volume: Volume): Promise<void> {
  const template = volume.ephemeral?.volumeClaimTemplate;
  if (template === undefined) return;
  const report = (problem: string): void =>
    events.warning(pod, 'FailedBinding', `ephemeral volume ${volume.name}: ${problem}`);
  const ref = { namespace: pod.metadata.namespace, name: claimNameOf(pod, volume) ?? '' };
  const existing = informers.of(PersistentVolumeClaim).get(ref);
  if (existing) {
    if (!isControlledBy(existing, pod))
      report(`PVC ${keyOf(ref)} was not created for pod ${keyOf(pod.metadata)} (pod is not owner)`);
    return;
  }
  const { labels, annotations } = template.metadata;
  const metadata = { ...ref, labels, annotations, ownerReferences: [controllerReference(pod)] };
  try {
    await client.create(PersistentVolumeClaim, { metadata, spec: template.spec });
  } catch (error) {
    report(`create PVC ${ref.name}: ${messageOf(error)}`);
    throw error;
  }
}

export const ephemeralVolumeController = defineController({
  name: 'ephemeral-volume-controller',
  component: 'ephemeral_volume',
  for: Pod,
  cares: ({ spec }, previous) => previous === undefined && (spec.volumes?.some(({ ephemeral }) => ephemeral) ?? false),
  setUp({ watch, enqueue, informers }) {
    watch(PersistentVolumeClaim, (claim, previous) => {
      if (claim || !previous) return;
      for (const { metadata } of informers.of(Pod).lookup(claimKeysOf, keyOf(previous.metadata))) enqueue(metadata);
    });
  },
  async reconcile(pod, context) {
    if (!pod.metadata.deletionTimestamp)
      for (const volume of pod.spec.volumes ?? []) await provideClaim(context, pod, volume);
  },
});
