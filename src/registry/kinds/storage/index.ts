import type { Strategy } from '../../strategy.ts';
import { volumeAttachments } from './attachments.ts';
import { storageClasses, volumeAttributesClasses } from './classes.ts';
import { csiDrivers, csiNodes, csiStorageCapacities } from './csi.ts';

export const storageKinds: readonly Strategy[] = [
  csiDrivers,
  csiNodes,
  csiStorageCapacities,
  storageClasses,
  volumeAttachments,
  volumeAttributesClasses,
];
