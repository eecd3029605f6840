import type { Strategy } from '../../strategy.ts';
import { controllerRevisions } from './controller-revision.ts';
import { daemonSets } from './daemon-set.ts';
import { deployments } from './deployment.ts';
import { replicaSets } from './replica-set.ts';
import { replicationControllers } from './replication-controller.ts';
import { statefulSets } from './stateful-set.ts';

/** ReplicationController is in the core group, but is a ReplicaSet in all but name. */
export const appsKinds: readonly Strategy[] = [
  controllerRevisions,
  daemonSets,
  deployments,
  replicaSets,
  replicationControllers,
  statefulSets,
];
