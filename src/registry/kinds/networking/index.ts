import type { Strategy } from '../../strategy.ts';
import { endpointSlices } from './endpoint-slices.ts';

export const networkingKinds: readonly Strategy[] = [endpointSlices];
