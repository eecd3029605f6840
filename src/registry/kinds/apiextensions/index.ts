import type { Strategy } from '../../strategy.ts';
import { apiServices } from './api-services.ts';
import { definitions } from './definitions.ts';

export const extensionKinds: readonly Strategy[] = [definitions, apiServices];
