// Where a Job stands, from its status and the pods that the status does not cover yet.
import { isPodActive, isTerminal } from '../../../kube/pods.ts';
import type { Job, Pod } from '../../../kube/types.ts';
import { countIndexes, hasIndex, type Indexes, parseIndexes, withIndexes } from './indexes.ts';
import { earlierFailures, finishTime, hasFailed, indexOf, isIndexed, isTracked, judgeFailure } from './pods.ts';

export interface Tally {
  readonly active: readonly Pod[];
  readonly terminating: readonly Pod[];
  /** Pods that have ended and that the status does not name yet. */
  readonly newlySucceeded: readonly Pod[];
  readonly newlyFailed: readonly Pod[];
  readonly succeeded: number;
  readonly failed: number;
  readonly completedIndexes: Indexes;
  readonly failedIndexes: Indexes;
  /** With a limit per index, the pod that holds an index's count of failures until a replacement takes it over. */
  readonly lastFailures: ReadonlyMap<number, Pod>;
}

export const isCounted = (job: Job, pod: Pod): boolean => judgeFailure(job, pod).action !== 'Ignore';

/** The tracked pods that are not among the status's `uncountedTerminatedPods`, and that have a place in the Job. */
export function unrecorded(job: Job, pods: readonly Pod[]): Pod[] {
  const { succeeded = [], failed = [] } = job.status.uncountedTerminatedPods ?? {};
  const recorded = new Set([...succeeded, ...failed]);
  return pods.filter(
    (pod) => isTracked(pod) && !recorded.has(pod.metadata.uid) && (!isIndexed(job) || indexOf(job, pod) >= 0),
  );
}

export function tallyOf(job: Job, pods: readonly Pod[]): Tally {
  const { status } = job;
  const { completions = 0, backoffLimitPerIndex: limit } = job.spec;
  const uncounted = status.uncountedTerminatedPods ?? {};
  const active = pods.filter(isPodActive);
  const ended = unrecorded(
    job,
    pods.filter((pod) => !isPodActive(pod)),
  );
  const newlySucceeded = ended.filter((pod) => pod.status.phase === 'Succeeded');
  const newlyFailed = ended.filter((pod) => hasFailed(job, pod));
  const indexesOf = (some: readonly Pod[]): number[] => (isIndexed(job) ? some.map((pod) => indexOf(job, pod)) : []);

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
    active,
    terminating: pods.filter((pod) => pod.metadata.deletionTimestamp && !isTerminal(pod)),
    newlySucceeded,
    newlyFailed,
    succeeded: isIndexed(job)
      ? countIndexes(completedIndexes)
      : (status.succeeded ?? 0) + (uncounted.succeeded?.length ?? 0) + newlySucceeded.length,
    failed:
      (status.failed ?? 0) + (uncounted.failed?.length ?? 0) + newlyFailed.filter((pod) => isCounted(job, pod)).length,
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
