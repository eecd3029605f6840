// A Deployment's status and conditions.
import { findCondition, withoutCondition } from '../../../kube/conditions.ts';
import { quote, withField } from '../../../kube/json.ts';
import { seconds, timestamp } from '../../../kube/time.ts';
import type {
  Deployment,
  DeploymentCondition,
  DeploymentStatus,
  ReplicaSet,
  ReplicaSetCondition,
} from '../../../kube/types.ts';
import { omitZero } from '../status.ts';
import { allOf, availableOf, minAvailable, type ReplicaSets, sizeOf } from './sizes.ts';

const NO_DEADLINE = 2 ** 31 - 1;
const COMPLETE = 'NewReplicaSetAvailable';
const TIMED_OUT = 'ProgressDeadlineExceeded';
const PAUSED = 'DeploymentPaused';

type Verdict = readonly [status: string, reason: string, message: string];

const AVAILABLE: Verdict = ['True', 'MinimumReplicasAvailable', 'Deployment has minimum availability.'];
const UNAVAILABLE: Verdict = ['False', 'MinimumReplicasUnavailable', 'Deployment does not have minimum availability.'];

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

/** `stating`, but the condition is made only if it is news, which it seldom is. */
function judging(status: DeploymentStatus, type: string, verdict: Verdict, now: number): DeploymentStatus {
  const old = findCondition(status.conditions, type);
  const stands = old?.status === verdict[0] && old.reason === verdict[1];
  return stands ? status : replacing(status, conditionOf(type, verdict, now));
}

const without = (status: DeploymentStatus, type: string): DeploymentStatus =>
  withField(status, 'conditions', withoutCondition(status.conditions, type));

/** The status with this word on its progress, for a Deployment that tracks it. */
export function withProgress(deployment: Deployment, verdict: Verdict, now: number): DeploymentStatus {
  return hasDeadline(deployment) ? judging(deployment.status, 'Progressing', verdict, now) : deployment.status;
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
  let wanted = 0;
  let replicas = 0;
  let ready = 0;
  let available = 0;
  for (const set of allOf(sets)) {
    wanted += sizeOf(set);
    replicas += set.status.replicas;
    ready += set.status.readyReplicas ?? 0;
    available += availableOf(set);
  }
  const status = {
    observedGeneration: deployment.metadata.generation,
    replicas: omitZero(replicas),
    updatedReplicas: omitZero(sets.latest?.status.replicas ?? 0),
    readyReplicas: omitZero(ready),
    availableReplicas: omitZero(available),
    unavailableReplicas: omitZero(Math.max(wanted - available, 0)),
    conditions: deployment.status.conditions,
    collisionCount: deployment.status.collisionCount,
  };
  return judging(status, 'Available', available >= minAvailable(deployment) ? AVAILABLE : UNAVAILABLE, now);
}

const failureOf = (set: ReplicaSet | undefined): ReplicaSetCondition | undefined =>
  findCondition(set?.status.conditions, 'ReplicaFailure');

/** The counts, with every condition. */
export function rolloutStatus(deployment: Deployment, sets: ReplicaSets, now: number): DeploymentStatus {
  const status = judgeProgress(deployment, sets, countedStatus(deployment, sets, now), now);
  const failure = failureOf(sets.latest) ?? failureOf(sets.old.find(failureOf));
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
  const { replicas = 0, updatedReplicas = 0, availableReplicas = 0, observedGeneration } = status;
  const size = sizeOf(deployment);
  const isFull = replicas === size && updatedReplicas === size && availableReplicas === size;
  return isFull && observedGeneration === deployment.metadata.generation;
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
