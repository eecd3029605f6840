// A Job's status has stricter rules than most, because a controller outside Kubernetes may write it (`managedBy`).
import { isConditionTrue } from '../../../kube/conditions.ts';
import { type Field, NO_VALUE } from '../../../kube/field.ts';
import { equal } from '../../../kube/json.ts';
import type { Job, JobStatus } from '../../../kube/types.ts';
import { asInternal } from '../pods/checks.ts';
import { checkCounts } from '../apps/counts.ts';
import { firstCommonIndex, type Interval, readIndexes } from './indexes.ts';

const is = ({ conditions }: JobStatus, type: string): boolean => isConditionTrue(conditions, type);

function checkUncountedPods({ uncountedTerminatedPods }: JobStatus, at: Field): void {
  const seen = new Set<string>();
  for (const outcome of ['succeeded', 'failed'] as const) {
    uncountedTerminatedPods?.[outcome]?.forEach((uid, i) => {
      if (uid === '') at.child(outcome).index(i).invalid(uid, 'must not be empty');
      else if (seen.has(uid)) at.child(outcome).index(i).duplicate(uid);
      seen.add(uid);
    });
  }
}

function checkOutcome(status: JobStatus, at: Field): void {
  const { startTime, completionTime } = status;
  const refuse = (conditions: string): void => at.child('conditions').invalid(NO_VALUE, `cannot set ${conditions}`);
  const complete = is(status, 'Complete');
  if (complete && is(status, 'Failed')) refuse('Complete=True and Failed=true conditions');
  if (complete && is(status, 'FailureTarget')) refuse('Complete=True and FailureTarget=true conditions');
  if (completionTime && !complete) {
    at.child('completionTime').invalid(
      completionTime,
      'cannot set completionTime when there is no Complete=True condition',
    );
  }
  if (!completionTime && complete) at.child('completionTime').required('completionTime is required for Complete jobs');
  if (startTime && completionTime && completionTime < startTime) {
    at.child('completionTime').invalid(completionTime, 'must be equal to or after `startTime`');
  }
  if (is(status, 'Failed') && !is(status, 'FailureTarget'))
    refuse('Failed=True condition without the FailureTarget=true condition');
  if (complete && !is(status, 'SuccessCriteriaMet'))
    refuse('Complete=True condition without the SuccessCriteriaMet=true condition');
}

function checkFinished({ spec, status }: Job, at: Field): void {
  const { active = 0, startTime, uncountedTerminatedPods: uncounted } = status;
  if (active > 0) at.child('active').invalid(active, 'active>0 is invalid for finished job');
  if (!startTime && !(spec.suspend && spec.completions === 0))
    at.child('startTime').required('startTime is required for finished job');
  if (uncounted?.succeeded || uncounted?.failed) {
    at.child('uncountedTerminatedPods').invalid(
      asInternal(uncounted, { succeeded: null, failed: null }),
      'must be empty for finished job',
    );
  }
}

/** Lists that have not changed are let be, since an elastic Job may have shrunk below them. */
function checkIndexes({ spec, status }: Job, old: JobStatus, at: Field): void {
  const { completedIndexes, failedIndexes } = status;
  if (completedIndexes === old.completedIndexes && failedIndexes === old.failedIndexes) return;
  const read = (name: 'completedIndexes' | 'failedIndexes', applies: boolean): Interval[] => {
    const intervals = readIndexes(status[name] ?? '', spec.completions ?? Infinity);
    if (typeof intervals !== 'string') return intervals;
    if (applies && spec.completions !== undefined && status[name] !== old[name]) {
      at.child(name).invalid(status[name], `error parsing ${name}: ${intervals}`);
    }
    return [];
  };
  const perIndex = spec.backoffLimitPerIndex !== undefined;
  const overlap = firstCommonIndex(read('completedIndexes', true), read('failedIndexes', perIndex));
  if (completedIndexes && spec.completionMode !== 'Indexed') {
    at.child('completedIndexes').invalid(
      completedIndexes,
      'cannot set non-empty completedIndexes when non-indexed completion mode',
    );
  }
  if (failedIndexes !== undefined && !perIndex) {
    at.child('failedIndexes').invalid(
      failedIndexes,
      'cannot set non-null failedIndexes when backoffLimitPerIndex is null',
    );
  }
  if (overlap !== undefined) {
    at.child('failedIndexes').invalid(failedIndexes, `failedIndexes and completedIndexes overlap at index: ${overlap}`);
  }
}

function checkSuccessCriteria({ spec, status }: Job, at: Field): void {
  if (is(status, 'SuccessCriteriaMet')) {
    for (const type of ['Failed', 'FailureTarget']) {
      if (is(status, type)) at.invalid(NO_VALUE, `cannot set SuccessCriteriaMet=True and ${type}=true conditions`);
    }
  } else if (spec.successPolicy && is(status, 'Complete')) {
    at.invalid(NO_VALUE, 'cannot set Complete=True for Job with SuccessPolicy unless SuccessCriteriaMet=True');
  }
}

function checkProgress({ spec, status }: Job, old: JobStatus, at: Field): void {
  const { failed = 0, succeeded = 0, completionTime, startTime } = status;
  const isWithdrawn = (type: string): boolean => is(old, type) && !is(status, type);
  for (const type of ['Failed', 'Complete', 'FailureTarget'].filter(isWithdrawn)) {
    at.child('conditions').invalid(NO_VALUE, `cannot disable the terminal ${type}=True condition`);
  }
  if (failed < (old.failed ?? 0)) at.child('failed').invalid(failed, 'cannot decrease the failed counter');
  const isElastic = spec.completionMode === 'Indexed' && spec.completions === spec.parallelism;
  if (succeeded < (old.succeeded ?? 0) && !isElastic)
    at.child('succeeded').invalid(succeeded, 'cannot decrease the succeeded counter');
  if (completionTime && old.completionTime && completionTime !== old.completionTime) {
    at.child('completionTime').invalid(completionTime, 'field is immutable');
  }
  // The controller restarts the clock as it resumes a Job.
  const isResuming = isWithdrawn('Suspended');
  if (old.startTime && startTime !== old.startTime && !spec.suspend && !isResuming) {
    at.child('startTime').required('startTime cannot be removed for unsuspended job');
  }
  if (isWithdrawn('SuccessCriteriaMet'))
    at.child('conditions').invalid(NO_VALUE, 'cannot disable the SuccessCriteriaMet=True condition');
}

export function checkJobStatus(job: Job, old: Job, root: Field): void {
  const { status } = job;
  if (equal(status, old.status)) return;
  const at = root.child('status');
  const { active = 0, ready = 0, terminating = 0 } = status;
  const finished = is(status, 'Complete') || is(status, 'Failed');
  checkCounts(status, ['active', 'succeeded', 'failed', 'ready', 'terminating'], at);
  checkUncountedPods(status, at.child('uncountedTerminatedPods'));
  checkOutcome(status, at);
  if (finished) checkFinished(job, at);
  checkIndexes(job, old.status, at);
  if (finished && terminating > 0)
    at.child('terminating').invalid(terminating, 'terminating>0 is invalid for finished job');
  if (status.ready !== undefined && ready > active)
    at.child('ready').invalid(ready, 'cannot set more ready pods than active');
  checkSuccessCriteria(job, at.child('conditions'));
  checkProgress(job, old.status, at);
}
