import type { Controller } from '../controller.ts';
import { nodeLifecycleController } from './lifecycle.ts';
import { podGarbageCollector } from './pod-gc.ts';
import { taintEvictionController } from './taint-eviction.ts';
import { ttlController } from './ttl.ts';

export const nodeControllers: readonly Controller[] = [
  nodeLifecycleController,
  taintEvictionController,
  podGarbageCollector,
  ttlController,
];
