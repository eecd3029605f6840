// Every volume that can grow belongs to a driver, so all that the control plane does is to say so.
import { compareSizes } from '../../kube/storage.ts';
import { PersistentVolumeClaim } from '../../kube/types.ts';
import { defineController } from '../controller.ts';

export const wantsMoreRoom = ({ spec, status }: PersistentVolumeClaim): boolean =>
  status.phase === 'Bound' && compareSizes(spec.resources.requests?.storage, status.capacity?.storage) > 0;

export const expanderController = defineController({
  name: 'persistentvolume-expander-controller',
  component: 'volume_expand',
  for: PersistentVolumeClaim,
  cares: (claim, previous) =>
    wantsMoreRoom(claim) && claim.spec.resources.requests?.storage !== previous?.spec.resources.requests?.storage,
  reconcile: (claim, { events }) =>
    events.normal(claim, 'ExternalExpanding', 'waiting for an external controller to expand this PVC'),
});
