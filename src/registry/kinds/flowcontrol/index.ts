import type { Strategy } from '../../strategy.ts';
import { flowSchemas } from './flow-schemas.ts';
import { priorityLevels } from './priority-levels.ts';

export const flowControlKinds: readonly Strategy[] = [flowSchemas, priorityLevels];
