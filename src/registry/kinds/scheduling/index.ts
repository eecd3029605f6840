import type { Strategy } from '../../strategy.ts';
import { priorityClasses } from './priority-classes.ts';
import { runtimeClasses } from './runtime-classes.ts';

export const schedulingKinds: readonly Strategy[] = [priorityClasses, runtimeClasses];
