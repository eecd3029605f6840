import type { Strategy } from '../../strategy.ts';
import { resourceClaims, resourceClaimTemplates } from './claims.ts';
import { deviceClasses } from './device-classes.ts';
import { resourceSlices } from './slices.ts';

export const resourceKinds: readonly Strategy[] = [
  deviceClasses,
  resourceClaims,
  resourceClaimTemplates,
  resourceSlices,
];
