// A Job's status. An ended pod is counted in three steps, so that a crash between any two neither loses nor repeats it:
// its uid goes into `uncountedTerminatedPods`, its finalizer comes off, and the uid turns into a number.
import { findCondition, isConditionTrue } from '../../../kube/conditions.ts';
import { isPodReady } from '../../../kube/pods.ts';
import { timestamp } from '../../../kube/time.ts';
import type { Job, JobCondition, JobStatus, Pod } from '../../../kube/types.ts';
import { omitZero } from '../status.ts';
import { formatIndexes } from './indexes.ts';
import { hasFailed, isIndexed, isTracked } from './pods.ts';
import { isCounted, type Tally, unrecorded } from './tally.ts';
import type { Verdict } from './verdict.ts';

const omitEmpty = (uids: readonly string[]): readonly string[] | undefined => (uids.length > 0 ? uids : undefined);

function stating(status: JobStatus, fields: JobCondition, now: number): JobStatus {
  const { conditions = [] } = status;
  const old = findCondition(conditions, fields.type);
  if (old?.status === fields.status) return status;
  const condition = { ...fields, lastProbeTime: timestamp(now), lastTransitionTime: timestamp(now) };
  return {
    ...status,
    conditions: old ? conditions.with(conditions.indexOf(old), condition) : [...conditions, condition],
  };
}

/** Resuming restarts the count towards the deadline. */
export function withSuspension({ spec, status }: Job, now: number): JobStatus {
  if (spec.suspend)
    return stating(
      status,
      { type: 'Suspended', status: 'True', reason: 'JobSuspended', message: 'Job suspended' },
      now,
    );
  if (!isConditionTrue(status.conditions, 'Suspended'))
    return status.startTime ? status : { ...status, startTime: timestamp(now) };
  const resumed = { type: 'Suspended', status: 'False', reason: 'JobResumed', message: 'Job resumed' };
  return { ...stating(status, resumed, now), startTime: timestamp(now) };
}

/** The pods whose finalizers can come off. */
export function podsToRelease(
  job: Job,
  pods: readonly Pod[],
  { lastFailures }: Tally,
  verdict: Verdict | undefined,
): Pod[] {
  const held = new Set(lastFailures.values());
  const isOver = verdict !== undefined || job.metadata.deletionTimestamp !== undefined;
  return pods.filter(
    (pod) => isTracked(pod) && (isOver || pod.status.phase === 'Succeeded' || (hasFailed(job, pod) && !held.has(pod))),
  );
}

/** The first step. A Job that fails counts the pods that it stops as failed too. */
export function recordedStatus(
  job: Job,
  tally: Tally,
  released: readonly Pod[],
  verdict: Verdict | undefined,
  now: number,
): JobStatus {
  const succeeded = [...(job.status.uncountedTerminatedPods?.succeeded ?? [])];
  const failed = [...(job.status.uncountedTerminatedPods?.failed ?? [])];
  for (const pod of unrecorded(job, released)) {
    if (pod.status.phase === 'Succeeded') {
      if (!isIndexed(job)) succeeded.push(pod.metadata.uid);
    } else if ((hasFailed(job, pod) || verdict?.type === 'FailureTarget') && isCounted(job, pod))
      failed.push(pod.metadata.uid);
  }
  const status = {
    ...job.status,
    active: omitZero(tally.active.length),
    ready: tally.active.filter(isPodReady).length,
    terminating: tally.terminating.length,
    succeeded: isIndexed(job) ? omitZero(tally.succeeded) : job.status.succeeded,
    completedIndexes: formatIndexes(tally.completedIndexes) || undefined,
    failedIndexes: job.spec.backoffLimitPerIndex === undefined ? undefined : formatIndexes(tally.failedIndexes),
    uncountedTerminatedPods: { succeeded: omitEmpty(succeeded), failed: omitEmpty(failed) },
  };
  return verdict ? stating(status, { ...verdict, status: 'True' }, now) : status;
}

/** The last step, for the pods that are no longer tracked. It ends the Job if nothing is left to wait for. */
export function countedStatus(
  status: JobStatus,
  tracked: ReadonlySet<string>,
  verdict: Verdict | undefined,
  now: number,
): JobStatus {
  const { succeeded = [], failed = [] } = status.uncountedTerminatedPods ?? {};
  const waiting = (uids: readonly string[]): string[] => uids.filter((uid) => tracked.has(uid));
  const counted = {
    ...status,
    succeeded: omitZero((status.succeeded ?? 0) + succeeded.length - waiting(succeeded).length),
    failed: omitZero((status.failed ?? 0) + failed.length - waiting(failed).length),
    uncountedTerminatedPods: { succeeded: omitEmpty(waiting(succeeded)), failed: omitEmpty(waiting(failed)) },
  };
  if (verdict === undefined || status.active || status.terminating || tracked.size > 0) return counted;
  if (verdict.type === 'FailureTarget') return stating(counted, { ...verdict, type: 'Failed', status: 'True' }, now);
  return { ...stating(counted, { ...verdict, type: 'Complete', status: 'True' }, now), completionTime: timestamp(now) };
}
