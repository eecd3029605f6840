import type { Controller } from '../controller.ts';
import { cronJobController } from './cron-job/controller.ts';
import { daemonSetController } from './daemon-set/controller.ts';
import { deploymentController } from './deployment/controller.ts';
import { disruptionController } from './disruption/controller.ts';
import { horizontalAutoscalerController } from './horizontal-autoscaler/controller.ts';
import { jobController } from './job/controller.ts';
import { replicaSetController, replicationController } from './replica-set.ts';
import { statefulSetController } from './stateful-set/controller.ts';
import { ttlAfterFinishedController } from './ttl-after-finished.ts';

export const workloadControllers: readonly Controller[] = [
  deploymentController,
  replicaSetController,
  replicationController,
  statefulSetController,
  daemonSetController,
  jobController,
  ttlAfterFinishedController,
  cronJobController,
  disruptionController,
  horizontalAutoscalerController,
];
