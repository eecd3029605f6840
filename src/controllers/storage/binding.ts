// The writes that tie a volume and a claim together. Each is skipped if it is done, so a binding can resume anywhere.
import type { Client } from '../../client/client.ts';
import { equal, withValueAt } from '../../kube/json.ts';
import { annotated, BIND_COMPLETED, BOUND_BY_CONTROLLER, claimedBy } from '../../kube/storage.ts';
import { PersistentVolume, PersistentVolumeClaim } from '../../kube/types.ts';

export const PROVISIONED_BY = 'pv.kubernetes.io/provisioned-by';
export const PROVISIONER = 'volume.kubernetes.io/storage-provisioner';

export async function setVolumePhase(
  client: Client,
  volume: PersistentVolume,
  phase: string,
  message?: string,
): Promise<void> {
  if (volume.status.phase === phase) return;
  await client.updateStatus(PersistentVolume, { ...volume, status: { ...volume.status, phase, message } });
}

export async function bind(client: Client, unbound: PersistentVolume, pending: PersistentVolumeClaim): Promise<void> {
  const claimed = claimedBy(unbound, pending);
  const volume = claimed === unbound ? unbound : await client.update(PersistentVolume, claimed);
  await setVolumePhase(client, volume, 'Bound');

  let claim = annotated(pending, BIND_COMPLETED, 'yes');
  if (claim.spec.volumeName !== volume.metadata.name) {
    claim = withValueAt(annotated(claim, BOUND_BY_CONTROLLER, 'yes'), ['spec', 'volumeName'], volume.metadata.name);
  }
  if (!equal(claim, pending)) claim = await client.update(PersistentVolumeClaim, claim);

  const { accessModes, capacity, volumeAttributesClassName } = volume.spec;
  // Once the claim is bound, its size and attributes are the resizer's to report.
  const initial =
    claim.status.phase === 'Bound' ? {} : { capacity, currentVolumeAttributesClassName: volumeAttributesClassName };
  const status = { ...claim.status, phase: 'Bound', accessModes, ...initial };
  if (!equal(status, claim.status)) await client.updateStatus(PersistentVolumeClaim, { ...claim, status });
}
