import { withCondition } from '../../kube/conditions.ts';
import { timestamp } from '../../kube/time.ts';
import type { Pod, PodStatus } from '../../kube/types.ts';

/** The pod's status with the condition that tells its owner, and a Job's failure policy, why it is about to go. */
export function disruptedStatus({ metadata, status }: Pod, reason: string, message: string, now: number): PodStatus {
  const conditions = withCondition(status.conditions, {
    type: 'DisruptionTarget',
    observedGeneration: metadata.generation,
    status: 'True',
    lastProbeTime: null,
    lastTransitionTime: timestamp(now),
    reason,
    message,
  });
  return { ...status, conditions };
}
