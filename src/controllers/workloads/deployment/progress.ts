// A Deployment's status and conditions.
import { findCondition, withoutCondition } from '../../../kube/conditions.ts';
import { quote } from '../../../kube/json.ts';
import { seconds, timestamp } from '../../../kube/time.ts';
import type { Deployment, DeploymentCondition, DeploymentStatus } from '../../../kube/types.ts';
import { omitZero } from '../status.ts';
import { allOf, availableOf, minAvailable, type ReplicaSets, sizeOf, total } from './sizes.ts';

const NO_DEADLINE = 2 ** 31 - 1;
const COMPLETE = 'NewReplicaSetAvailable';
const TIMED_OUT = 'ProgressDeadlineExceeded';
const PAUSED = 'DeploymentPaused';

type Verdict = readonly [status: string, reason: string, message: string];

const hasDeadline = ({ spec }: Deployment): boolean => (spec.progressDeadlineSeconds ?? NO_DEADLINE) !== NO_DEADLINE;
export const progressOf = (status: DeploymentStatus): DeploymentCondition | undefined =>
  findCondition(status.conditions, 'Progressing');

function conditionOf(type: string, [status, reason, message]: Verdict, now: number): DeploymentCondition {
  const time = timestamp(now);
  return { type, status, lastUpdateTime: time, lastTransitionTime: time, reason, message };
}

/** Unlike those of other kinds, a Deployment's conditions move to the end when they change. */
function replacing(status: DeploymentStatus, condition: DeploymentCondition): DeploymentStatus {
  const old = findCondition(status.conditions, condition.type);
  const next =
    old?.status === condition.status ? { ...condition, lastTransitionTime: old.lastTransitionTime } : condition;
  return { ...status, conditions: [...(withoutCondition(status.conditions, condition.type) ?? []), next] };
}

function stating(status: DeploymentStatus, condition: DeploymentCondition): DeploymentStatus {
  const old = findCondition(status.conditions, condition.type);
  return old?.status === condition.status && old.reason === condition.reason ? status : replacing(status, condition);
}

const without = (status: DeploymentStatus, type: string): DeploymentStatus => ({
  ...status,
  conditions: withoutCondition(status.conditions, type),
});

/** The status with this word on its progress, for a Deployment that tracks it. */
export function withProgress(deployment: Deployment, verdict: Verdict, now: number): DeploymentStatus {
  return hasDeadline(deployment)
    ? stating(deployment.status, conditionOf('Progressing', verdict, now))
    : deployment.status;
}

/** Pausing and resuming restart the count towards the deadline. */
export function withPauseNoted(deployment: Deployment, now: number): DeploymentStatus {
  const { paused = false } = deployment.spec;
  const reason = progressOf(deployment.status)?.reason;
  if (reason === TIMED_OUT || paused === (reason === PAUSED)) return deployment.status;
  const verdict: Verdict = paused
    ? ['Unknown', PAUSED, 'Deployment is paused']
    : ['Unknown', 'DeploymentResumed', 'Deployment is resumed'];
  return withProgress(deployment, verdict, now);
}

/** The counts, and the `Available` condition. */
export function countedStatus(deployment: Deployment, sets: ReplicaSets, now: number): DeploymentStatus {
  const all = allOf(sets);
  const available = total(all, availableOf);
  const verdict: Verdict =
    available >= minAvailable(deployment)
      ? ['True', 'MinimumReplicasAvailable', 'Deployment has minimum availability.']
      : ['False', 'MinimumReplicasUnavailable', 'Deployment does not have minimum availability.'];
  const status = {
    observedGeneration: deployment.metadata.generation,
    replicas: omitZero(total(all, (set) => set.status.replicas)),
    updatedReplicas: omitZero(sets.latest?.status.replicas ?? 0),
    readyReplicas: omitZero(total(all, (set) => set.status.readyReplicas)),
    availableReplicas: omitZero(available),
    unavailableReplicas: omitZero(Math.max(total(all, sizeOf) - available, 0)),
    conditions: deployment.status.conditions,
    collisionCount: deployment.status.collisionCount,
  };
  return stating(status, conditionOf('Available', verdict, now));
}

/** The counts, with every condition. */
export function rolloutStatus(deployment: Deployment, sets: ReplicaSets, now: number): DeploymentStatus {
  const status = judgeProgress(deployment, sets, countedStatus(deployment, sets, now), now);
  const failure = [sets.latest, ...sets.old]
    .map((set) => findCondition(set?.status.conditions, 'ReplicaFailure'))
    .find(Boolean);
  return failure
    ? stating(status, { ...failure, lastUpdateTime: failure.lastTransitionTime })
    : without(status, 'ReplicaFailure');
}

function judgeProgress(
  deployment: Deployment,
  { latest }: ReplicaSets,
  status: DeploymentStatus,
  now: number,
): DeploymentStatus {
  if (!hasDeadline(deployment)) return without(status, 'Progressing');
  if (status.replicas === status.updatedReplicas && progressOf(status)?.reason === COMPLETE) return status;
  const subject = latest
    ? `ReplicaSet ${quote(latest.metadata.name)}`
    : `Deployment ${quote(deployment.metadata.name)}`;
  const progressing = (...verdict: Verdict): DeploymentCondition => conditionOf('Progressing', verdict, now);
  if (isComplete(deployment, status))
    return stating(status, progressing('True', COMPLETE, `${subject} has successfully progressed.`));
  if (hasAdvanced(deployment.status, status))
    return replacing(status, progressing('True', 'ReplicaSetUpdated', `${subject} is progressing.`));
  if (deadlineOf(deployment) > now) return status;
  return stating(status, progressing('False', TIMED_OUT, `${subject} has timed out progressing.`));
}

export function isComplete(deployment: Deployment, status: DeploymentStatus): boolean {
  const counts = [status.replicas, status.updatedReplicas, status.availableReplicas];
  return (
    counts.every((count = 0) => count === sizeOf(deployment)) &&
    status.observedGeneration === deployment.metadata.generation
  );
}

function hasAdvanced(before: DeploymentStatus, after: DeploymentStatus): boolean {
  const outdated = ({ replicas = 0, updatedReplicas = 0 }: DeploymentStatus): number => replicas - updatedReplicas;
  const counts = ['updatedReplicas', 'readyReplicas', 'availableReplicas'] as const;
  return outdated(after) < outdated(before) || counts.some((count) => (after[count] ?? 0) > (before[count] ?? 0));
}

/** When a rollout that makes no more progress has timed out, or Infinity. Timestamps drop up to a second. */
export function deadlineOf(deployment: Deployment): number {
  const { reason, lastUpdateTime } = progressOf(deployment.status) ?? {};
  if (!hasDeadline(deployment) || !lastUpdateTime || reason === COMPLETE || reason === TIMED_OUT) return Infinity;
  return Date.parse(lastUpdateTime) + seconds((deployment.spec.progressDeadlineSeconds ?? 0) + 1);
}
