// A Job's status. An ended pod is counted in three steps, so that a crash between any two neither loses nor repeats it:
// its uid goes into `uncountedTerminatedPods`, its finalizer comes off, and the uid turns into a number.
import { findCondition, isConditionTrue } from '../../../kube/conditions.ts';
import { isEmpty } from '../../../kube/json.ts';
import type { Mutable } from '../../../kube/mutable.ts';
import { isPodReady } from '../../../kube/pods.ts';
import type { Job, JobCondition, JobStatus, Pod } from '../../../kube/types.ts';
import { omitZero } from '../status.ts';
import { formatIndexes } from './indexes.ts';
import { hasFailed, isIndexed, isTracked } from './pods.ts';
import { isCounted, type Presence, type Tally, unrecorded } from './tally.ts';
import type { Verdict } from './verdict.ts';

type Uncounted = NonNullable<JobStatus['uncountedTerminatedPods']>;

const NONE_UNCOUNTED: Uncounted = {};

function uncountedOf(succeeded: readonly string[], failed: readonly string[]): Uncounted {
  if (failed.length === 0) return succeeded.length === 0 ? NONE_UNCOUNTED : { succeeded };
  return succeeded.length === 0 ? { failed } : { succeeded, failed };
}

/** Several times cheaper than a spread, and all results have one hidden class. */
function copyOf(status: JobStatus): Mutable<JobStatus> {
  return {
    conditions: status.conditions,
    startTime: status.startTime,
    completionTime: status.completionTime,
    active: status.active,
    succeeded: status.succeeded,
    failed: status.failed,
    terminating: status.terminating,
    completedIndexes: status.completedIndexes,
    failedIndexes: status.failedIndexes,
    uncountedTerminatedPods: status.uncountedTerminatedPods,
    ready: status.ready,
  } satisfies Record<keyof JobStatus, unknown>;
}

function stating(status: JobStatus, fields: JobCondition, now: string): JobStatus {
  const { conditions = [] } = status;
  const old = findCondition(conditions, fields.type);
  if (old?.status === fields.status) return status;
  const { type, reason, message } = fields;
  const condition = { type, status: fields.status, lastProbeTime: now, lastTransitionTime: now, reason, message };
  const stated = copyOf(status);
  stated.conditions = old ? conditions.with(conditions.indexOf(old), condition) : [...conditions, condition];
  return stated;
}

const stateVerdict = (status: JobStatus, type: string, { reason, message }: Verdict, now: string): JobStatus =>
  stating(status, { type, status: 'True', reason, message }, now);

/** Resuming restarts the count towards the deadline. */
export function withSuspension({ spec, status }: Job, now: string): JobStatus {
  if (spec.suspend)
    return stating(
      status,
      { type: 'Suspended', status: 'True', reason: 'JobSuspended', message: 'Job suspended' },
      now,
    );
  if (!isConditionTrue(status.conditions, 'Suspended'))
    return status.startTime ? status : { ...status, startTime: now };
  const resumed = { type: 'Suspended', status: 'False', reason: 'JobResumed', message: 'Job resumed' };
  return { ...stating(status, resumed, now), startTime: now };
}

/** The pods whose finalizers can come off. */
export function podsToRelease(
  job: Job,
  pods: readonly Pod[],
  { lastFailures }: Tally,
  verdict: Verdict | undefined,
): Pod[] {
  const held = lastFailures.size > 0 ? new Set(lastFailures.values()) : undefined;
  const isOver = verdict !== undefined || job.metadata.deletionTimestamp !== undefined;
  return pods.filter(
    (pod) => isTracked(pod) && (isOver || pod.status.phase === 'Succeeded' || (hasFailed(job, pod) && !held?.has(pod))),
  );
}

/** The first step. A Job that fails counts the pods that it stops as failed too. */
export function recordedStatus(
  job: Job,
  tally: Tally,
  { active, terminating }: Presence,
  released: readonly Pod[],
  verdict: Verdict | undefined,
  now: string,
): JobStatus {
  const succeeded = job.status.uncountedTerminatedPods?.succeeded?.slice() ?? [];
  const failed = job.status.uncountedTerminatedPods?.failed?.slice() ?? [];
  for (const pod of unrecorded(job, released)) {
    if (pod.status.phase === 'Succeeded') {
      if (!isIndexed(job)) succeeded.push(pod.metadata.uid);
    } else if ((hasFailed(job, pod) || verdict?.type === 'FailureTarget') && isCounted(job, pod))
      failed.push(pod.metadata.uid);
  }
  const status = copyOf(job.status);
  status.active = omitZero(active.length);
  status.ready = active.filter(isPodReady).length;
  status.terminating = terminating.length;
  status.uncountedTerminatedPods = uncountedOf(succeeded, failed);
  if (isIndexed(job)) {
    status.succeeded = omitZero(tally.succeeded);
    status.completedIndexes = formatIndexes(tally.completedIndexes) || undefined;
    status.failedIndexes = job.spec.backoffLimitPerIndex === undefined ? undefined : formatIndexes(tally.failedIndexes);
  }
  return verdict ? stateVerdict(status, verdict.type, verdict, now) : status;
}

/** Whether `countedStatus` could change anything. */
export const awaitsCounting = (status: JobStatus, verdict: Verdict | undefined): boolean =>
  verdict !== undefined || !isEmpty(status.uncountedTerminatedPods);

/** The last step, for the pods that are no longer tracked. It ends the Job if nothing is left to wait for. */
export function countedStatus(
  status: JobStatus,
  pods: readonly Pod[],
  verdict: Verdict | undefined,
  now: string,
): JobStatus {
  const { succeeded = [], failed = [] } = status.uncountedTerminatedPods ?? NONE_UNCOUNTED;
  const tracked = new Set<string>();
  for (const pod of pods) if (isTracked(pod)) tracked.add(pod.metadata.uid);
  const isWaiting = (uid: string): boolean => tracked.has(uid);
  const waitingSucceeded = succeeded.filter(isWaiting);
  const waitingFailed = failed.filter(isWaiting);
  const counted = copyOf(status);
  counted.succeeded = omitZero((status.succeeded ?? 0) + succeeded.length - waitingSucceeded.length);
  counted.failed = omitZero((status.failed ?? 0) + failed.length - waitingFailed.length);
  counted.uncountedTerminatedPods = uncountedOf(waitingSucceeded, waitingFailed);
  if (verdict === undefined || status.active || status.terminating || tracked.size > 0) return counted;
  if (verdict.type === 'FailureTarget') return stateVerdict(counted, 'Failed', verdict, now);
  counted.completionTime = now;
  return stateVerdict(counted, 'Complete', verdict, now);
}
