// Where a Job stands, from its status and the pods that the status does not cover yet.
import { isTerminal } from '../../../kube/pods.ts';
import type { Job, Pod } from '../../../kube/types.ts';
import { countIndexes, hasIndex, type Indexes, parseIndexes, withIndexes } from './indexes.ts';
import { earlierFailures, finishTime, hasFailed, indexOf, isIndexed, isTracked, judgeFailure } from './pods.ts';

export interface Presence {
  readonly active: readonly Pod[];
  readonly terminating: readonly Pod[];
}

interface IndexProgress {
  readonly completedIndexes: Indexes;
  readonly failedIndexes: Indexes;
  /** With a limit per index, the pod that holds an index's count of failures until a replacement takes it over. */
  readonly lastFailures: ReadonlyMap<number, Pod>;
}

export interface Tally extends Presence, IndexProgress {
  /** Pods that have ended and that the status does not name yet. */
  readonly newlySucceeded: readonly Pod[];
  readonly newlyFailed: readonly Pod[];
  readonly succeeded: number;
  readonly failed: number;
}

const NOT_INDEXED: IndexProgress = { completedIndexes: [], failedIndexes: [], lastFailures: new Map() };

export const isCounted = (job: Job, pod: Pod): boolean => judgeFailure(job, pod).action !== 'Ignore';

/** The tracked pods that are not among the status's `uncountedTerminatedPods`, and that have a place in the Job. */
export function unrecorded(job: Job, pods: readonly Pod[]): readonly Pod[] {
  if (pods.length === 0) return pods;
  const { succeeded, failed } = job.status.uncountedTerminatedPods ?? {};
  const recorded = (succeeded ?? failed) && new Set([...(succeeded ?? []), ...(failed ?? [])]);
  return pods.filter(
    (pod) => isTracked(pod) && !recorded?.has(pod.metadata.uid) && (!isIndexed(job) || indexOf(job, pod) >= 0),
  );
}

export function presenceOf(pods: readonly Pod[]): Presence {
  const active: Pod[] = [];
  const terminating: Pod[] = [];
  for (const pod of pods) if (!isTerminal(pod)) (pod.metadata.deletionTimestamp ? terminating : active).push(pod);
  return { active, terminating };
}

export function tallyOf(job: Job, pods: readonly Pod[]): Tally {
  const { succeeded = 0, failed = 0, uncountedTerminatedPods: uncounted } = job.status;
  const { active, terminating } = presenceOf(pods);
  const newlySucceeded: Pod[] = [];
  const newlyFailed: Pod[] = [];
  let countedFailures = 0;
  if (active.length < pods.length) {
    for (const pod of unrecorded(job, pods)) {
      if (pod.status.phase === 'Succeeded') newlySucceeded.push(pod);
      else if (hasFailed(job, pod)) {
        newlyFailed.push(pod);
        if (isCounted(job, pod)) countedFailures++;
      }
    }
  }
  const { completedIndexes, failedIndexes, lastFailures } = isIndexed(job)
    ? indexProgressOf(job, active, newlySucceeded, newlyFailed)
    : NOT_INDEXED;
  return {
    active,
    terminating,
    newlySucceeded,
    newlyFailed,
    succeeded: isIndexed(job)
      ? countIndexes(completedIndexes)
      : succeeded + (uncounted?.succeeded?.length ?? 0) + newlySucceeded.length,
    failed: failed + (uncounted?.failed?.length ?? 0) + countedFailures,
    completedIndexes,
    failedIndexes,
    lastFailures,
  };
}

function indexProgressOf(
  job: Job,
  active: readonly Pod[],
  newlySucceeded: readonly Pod[],
  newlyFailed: readonly Pod[],
): IndexProgress {
  const { status } = job;
  const { completions = 0, backoffLimitPerIndex: limit } = job.spec;
  const indexesOf = (some: readonly Pod[]): number[] => some.map((pod) => indexOf(job, pod));
  const failedBefore = parseIndexes(status.failedIndexes, completions);
  const completedIndexes = withIndexes(
    parseIndexes(status.completedIndexes, completions),
    indexesOf(newlySucceeded).filter((index) => !hasIndex(failedBefore, index)),
  );
  const indexFailures =
    limit === undefined ? [] : newlyFailed.filter((pod) => !hasIndex(completedIndexes, indexOf(job, pod)));
  const failedIndexes = withIndexes(failedBefore, indexesOf(indexFailures.filter((pod) => failsItsIndex(job, pod))));
  const retried = new Set(indexFailures.length > 0 ? indexesOf(active) : []);
  const toRetry = indexFailures.filter(
    (pod) => !retried.has(indexOf(job, pod)) && !hasIndex(failedIndexes, indexOf(job, pod)),
  );
  return {
    completedIndexes,
    failedIndexes,
    lastFailures: new Map(
      toRetry
        .sort((a, b) => attemptOf(a) - attemptOf(b) || finishTime(a) - finishTime(b))
        .map((pod) => [indexOf(job, pod), pod]),
    ),
  };
}

/** Which attempt at its index a pod is, from 1. */
export function attemptOf(pod: Pod): number {
  const { counted, ignored } = earlierFailures(pod);
  return counted + ignored + 1;
}

function failsItsIndex(job: Job, pod: Pod): boolean {
  const { action } = judgeFailure(job, pod);
  return (
    action === 'FailIndex' ||
    (action !== 'Ignore' && earlierFailures(pod).counted >= (job.spec.backoffLimitPerIndex ?? Infinity))
  );
}
