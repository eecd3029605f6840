// The binder's work on volumes: their phases, and what happens when their claim is gone.
import { own, quote, withValueAt } from '../../kube/json.ts';
import { keyOf, refOf } from '../../kube/kind.ts';
import { annotated, BOUND_BY_CONTROLLER } from '../../kube/storage.ts';
import { PersistentVolume, PersistentVolumeClaim } from '../../kube/types.ts';
import { defineController, type ReconcileContext } from '../controller.ts';
import { PROVISIONED_BY, setVolumePhase } from './binding.ts';
import { claimKeyOf } from './indexes.ts';

const isProvisioned = ({ metadata }: PersistentVolume): boolean =>
  own(metadata.annotations, PROVISIONED_BY) !== undefined;

/** A reservation that the user made outlives the claim that took it up. */
async function unbind({ client }: ReconcileContext, volume: PersistentVolume): Promise<void> {
  const isOurs = own(volume.metadata.annotations, BOUND_BY_CONTROLLER) !== undefined;
  const path = isOurs ? ['spec', 'claimRef'] : ['spec', 'claimRef', 'uid'];
  await client.update(
    PersistentVolume,
    withValueAt(annotated(volume, BOUND_BY_CONTROLLER, undefined), path, undefined),
  );
}

async function fail(
  { client, events }: ReconcileContext,
  volume: PersistentVolume,
  reason: string,
  message: string,
): Promise<void> {
  if (volume.status.phase === 'Failed') return;
  await setVolumePhase(client, volume, 'Failed', message);
  events.warning(volume, reason, message);
}

/** Only the object is reclaimed. No file on any host is touched. */
async function reclaim(context: ReconcileContext, volume: PersistentVolume): Promise<void> {
  const { metadata, spec, status } = volume;
  if (status.phase !== 'Released' && status.phase !== 'Failed')
    return setVolumePhase(context.client, volume, 'Released');
  if (spec.persistentVolumeReclaimPolicy === 'Recycle') {
    if (!spec.hostPath && !spec.nfs)
      return fail(context, volume, 'VolumeFailedRecycle', 'No recycler plugin found for the volume!');
    context.events.normal(volume, 'VolumeRecycled', 'Volume recycled');
    return unbind(context, volume);
  }
  const isExternal = isProvisioned(volume) || spec.csi !== undefined;
  if (spec.persistentVolumeReclaimPolicy !== 'Delete' || isExternal || metadata.deletionTimestamp) return;
  if (spec.hostPath && /^\/tmp\/.+/.test(spec.hostPath.path)) return context.client.delete(PersistentVolume, metadata);
  const message = spec.hostPath
    ? `host_path deleter only supports /tmp/.+ but received provided ${spec.hostPath.path}`
    : `error getting deleter volume plugin for volume ${quote(metadata.name)}: no deletable volume plugin matched`;
  return fail(context, volume, 'VolumeFailedDelete', message);
}

export const reclaimVolumes = defineController({
  name: 'persistentvolume-binder-controller',
  component: 'persistentvolume-controller',
  for: PersistentVolume,
  setUp({ watch, enqueue, informers }) {
    watch(PersistentVolumeClaim, (claim, previous) => {
      if (previous === undefined || (claim && claim.spec.volumeName === previous.spec.volumeName)) return;
      for (const { metadata } of informers.of(PersistentVolume).lookup(claimKeyOf, keyOf(previous.metadata)))
        enqueue(metadata);
    });
  },
  async reconcile(volume, context) {
    const { client, informers } = context;
    const uid = volume.spec.claimRef?.uid;
    if (uid === undefined) return setVolumePhase(client, volume, 'Available');
    const ref = refOf(claimKeyOf(volume) ?? '');
    const cached = informers.of(PersistentVolumeClaim).get(ref);
    // Reclaiming destroys data, so only the server's word counts for a claim being gone.
    const claim = cached?.metadata.uid === uid || !ref.name ? cached : await client.find(PersistentVolumeClaim, ref);
    if (claim?.metadata.uid !== uid) return reclaim(context, volume);
    if ((claim.spec.volumeName ?? volume.metadata.name) === volume.metadata.name) return;
    const isSurplus = isProvisioned(volume) && volume.spec.persistentVolumeReclaimPolicy === 'Delete';
    return isSurplus ? reclaim(context, volume) : unbind(context, volume);
  },
});
