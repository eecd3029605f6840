import type { Controller } from '../controller.ts';
import { deploymentController } from './deployment/controller.ts';
import { replicaSetController, replicationController } from './replica-set.ts';

export const workloadControllers: readonly Controller[] = [
  deploymentController,
  replicaSetController,
  replicationController,
];
