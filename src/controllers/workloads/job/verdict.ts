// Whether a Job has succeeded or failed.
import { findCondition } from '../../../kube/conditions.ts';
import { seconds } from '../../../kube/time.ts';
import type { Job, JobCondition, SuccessPolicyRule } from '../../../kube/types.ts';
import { countIndexes, type Indexes, parseIndexes, union } from './indexes.ts';
import { judgeFailure, restartsOf } from './pods.ts';
import type { Tally } from './tally.ts';

/** Stated as an interim condition first. The final one follows once no pod is left running. */
export interface Verdict {
  readonly type: 'SuccessCriteriaMet' | 'FailureTarget';
  readonly reason: string;
  readonly message: string;
}

const success = (reason: string, message: string): Verdict => ({ type: 'SuccessCriteriaMet', reason, message });
const failure = (reason: string, message: string): Verdict => ({ type: 'FailureTarget', reason, message });

/** The `Complete` or `Failed` condition of a Job that is over. */
export function finalCondition({ status }: Pick<Job, 'status'>): JobCondition | undefined {
  return status.conditions?.find(({ type, status }) => status === 'True' && (type === 'Complete' || type === 'Failed'));
}

/** When `activeDeadlineSeconds` runs out, or Infinity. */
export function deadlineOf({ spec, status }: Job): number {
  if (spec.activeDeadlineSeconds === undefined || spec.suspend || !status.startTime) return Infinity;
  return Date.parse(status.startTime) + seconds(spec.activeDeadlineSeconds);
}

export function verdictOn(job: Job, tally: Tally, now: number): Verdict | undefined {
  return earlierVerdict(job) ?? failureOf(job, tally, now) ?? successOf(job, tally);
}

function earlierVerdict({ status }: Job): Verdict | undefined {
  if (status.conditions === undefined) return undefined;
  for (const type of ['SuccessCriteriaMet', 'FailureTarget'] as const) {
    const { status: holds, reason = '', message = '' } = findCondition(status.conditions, type) ?? {};
    if (holds === 'True') return { type, reason, message };
  }
  return undefined;
}

function failureOf(job: Job, tally: Tally, now: number): Verdict | undefined {
  const { backoffLimit = Infinity, maxFailedIndexes = Infinity, completions = 0, template } = job.spec;
  const fatal = tally.newlyFailed.map((pod) => judgeFailure(job, pod)).find(({ action }) => action === 'FailJob');
  if (fatal?.message) return failure('PodFailurePolicy', fatal.message);
  const restarts =
    template.spec.restartPolicy === 'OnFailure'
      ? [...tally.active, ...tally.terminating].reduce((sum, pod) => sum + restartsOf(pod), 0)
      : 0;
  if (tally.failed > backoffLimit || restarts >= Math.max(backoffLimit, 1)) {
    return failure('BackoffLimitExceeded', 'Job has reached the specified backoff limit');
  }
  if (deadlineOf(job) <= now) return failure('DeadlineExceeded', 'Job was active longer than specified deadline');
  const failedIndexes = countIndexes(tally.failedIndexes);
  if (failedIndexes > maxFailedIndexes) {
    return failure('MaxFailedIndexesExceeded', 'Job has exceeded the specified maximal number of failed indexes');
  }
  const isExhausted = failedIndexes > 0 && failedIndexes + tally.succeeded >= completions;
  return isExhausted ? failure('FailedIndexes', 'Job has failed indexes') : undefined;
}

function successOf({ spec }: Job, { completedIndexes, succeeded, active }: Tally): Verdict | undefined {
  const rule =
    spec.successPolicy?.rules?.findIndex((each) => isMet(each, completedIndexes, spec.completions ?? 0)) ?? -1;
  if (rule >= 0) return success('SuccessPolicy', `Matched rules at index ${rule}`);
  const isDone = succeeded >= (spec.completions ?? 1) && active.length === 0;
  return isDone ? success('CompletionsReached', 'Reached expected number of succeeded pods') : undefined;
}

function isMet(
  { succeededIndexes, succeededCount }: SuccessPolicyRule,
  completed: Indexes,
  completions: number,
): boolean {
  const count = countIndexes(completed);
  if (succeededIndexes === undefined) return count >= (succeededCount ?? Infinity);
  const required = parseIndexes(succeededIndexes, completions);
  const shared = count + countIndexes(required) - countIndexes(union(completed, required));
  return shared > 0 && shared >= (succeededCount ?? countIndexes(required));
}
