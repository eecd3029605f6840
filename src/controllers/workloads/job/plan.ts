// Which pods a running Job should start or stop.
import { minutes, seconds } from '../../../kube/time.ts';
import type { Job, Pod } from '../../../kube/types.ts';
import { leastAdvancedFirst } from '../deletion-order.ts';
import { batchLimit, copiesOf, type NewPod } from '../pod-control.ts';
import { firstFree, union, withIndexes } from './indexes.ts';
import { awaitsTermination, finishTime, indexedPods, indexOf, isIndexed, jobPod } from './pods.ts';
import { attemptOf, type Tally } from './tally.ts';

/** It creates pods or removes them, never both. */
export interface Plan {
  readonly create?: readonly NewPod[];
  readonly remove?: readonly Pod[];
  /** When a back-off that holds pods back ends. */
  readonly retryAt?: number;
}

/** The failures since a pod last succeeded. The API does not hold this, so a restart forgets it. */
export interface FailureStreak {
  readonly length: number;
  readonly endedAt: number;
}

const NO_STREAK: FailureStreak = { length: 0, endedAt: 0 };

export function extendStreak(streak: FailureStreak | undefined, { newlySucceeded, newlyFailed }: Tally): FailureStreak {
  if (newlyFailed.length === 0) return newlySucceeded.length > 0 ? NO_STREAK : (streak ?? NO_STREAK);
  const latest = (times: readonly number[]): number => times.reduce((a, b) => Math.max(a, b), -Infinity);
  const lastSuccess = latest(newlySucceeded.map(finishTime));
  const failures = newlyFailed.map(finishTime).filter((time) => time > lastSuccess);
  const earlier = newlySucceeded.length > 0 ? NO_STREAK : (streak ?? NO_STREAK);
  return failures.length === 0 ? earlier : { length: earlier.length + failures.length, endedAt: latest(failures) };
}

function endOfBackoff({ length, endedAt }: FailureStreak): number {
  return length === 0 ? 0 : endedAt + Math.min(seconds(10) * 2 ** (length - 1), minutes(10));
}

export function planJob(job: Job, tally: Tally, streak: FailureStreak, now: number): Plan {
  const { active } = tally;
  const limit = batchLimit(active.length);
  const wanted = wantedPods(job, tally);
  const remove = surplusPods(job, active, wanted);
  if (remove.length > 0) return { remove: remove.slice(0, limit) };

  const occupying = awaitsTermination(job) ? [...active, ...tally.terminating] : active;
  const count = Math.min(wanted - occupying.length, limit);
  if (count <= 0) return {};
  if (job.spec.backoffLimitPerIndex === undefined && endOfBackoff(streak) > now)
    return { retryAt: endOfBackoff(streak) };
  if (!isIndexed(job)) return { create: copiesOf(jobPod(job), count) };

  const busy = occupying.map((pod) => indexOf(job, pod)).filter((index) => index >= 0);
  const free = firstFree(
    withIndexes(union(tally.completedIndexes, tally.failedIndexes), busy),
    count,
    job.spec.completions ?? 0,
  );
  const dueAt = (index: number): number => {
    const failed = tally.lastFailures.get(index);
    return failed ? endOfBackoff({ length: attemptOf(failed), endedAt: finishTime(failed) }) : 0;
  };
  const due = free.filter((index) => dueAt(index) <= now);
  const retryAt = free.map(dueAt).reduce((soonest, time) => (time > now ? Math.min(soonest, time) : soonest), Infinity);
  return { create: indexedPods(job, due, tally.lastFailures), retryAt };
}

function wantedPods({ spec: { suspend, parallelism = 1, completions } }: Job, { active, succeeded }: Tally): number {
  if (suspend) return 0;
  // In a work queue, one success means that the queue is empty: the others finish, and are not replaced.
  if (completions === undefined) return succeeded > 0 ? active.length : parallelism;
  return Math.max(Math.min(parallelism, completions - succeeded), 0);
}

/** Pods with no index or with another's, and then as many more as it takes. */
function surplusPods(job: Job, active: readonly Pod[], wanted: number): Pod[] {
  const holders = (pods: readonly Pod[]): Map<number, Pod> => {
    const byIndex = new Map(pods.map((pod) => [indexOf(job, pod), pod]));
    byIndex.delete(NaN);
    return byIndex;
  };
  if (active.length <= wanted && (!isIndexed(job) || holders(active).size === active.length)) return [];
  const ranked = leastAdvancedFirst(active);
  const best = holders(ranked);
  const eligible = isIndexed(job) ? ranked.filter((pod) => best.get(indexOf(job, pod)) === pod) : ranked;
  const kept = new Set(eligible.slice(Math.max(eligible.length - wanted, 0)));
  return ranked.filter((pod) => !kept.has(pod));
}
