import type { Controller } from './controller.ts';
import { workloadControllers } from './workloads/index.ts';

export const CONTROLLERS: readonly Controller[] = [...workloadControllers];
