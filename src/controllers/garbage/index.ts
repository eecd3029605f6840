import type { Controller } from '../controller.ts';
import { garbageCollector } from './collector.ts';
import { namespaceController } from './namespace.ts';

export const garbageControllers: readonly Controller[] = [garbageCollector, namespaceController];
