import { type Controller, together } from '../controller.ts';
import { attachDetachController } from './attach-detach.ts';
import { bindClaims } from './claims.ts';
import { ephemeralVolumeController } from './ephemeral.ts';
import { expanderController } from './expander.ts';
import { protectAttributeClasses, protectClaims, protectVolumes } from './protection.ts';
import { simulatedVolumeController } from './simulated-driver.ts';
import { reclaimVolumes } from './volumes.ts';

export const storageControllers: readonly Controller[] = [
  together(bindClaims, reclaimVolumes),
  attachDetachController,
  expanderController,
  ephemeralVolumeController,
  protectClaims,
  protectVolumes,
  protectAttributeClasses,
  simulatedVolumeController,
];
