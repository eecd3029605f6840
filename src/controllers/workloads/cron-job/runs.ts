// When a CronJob runs, and which of its Jobs it keeps.
import { nextTime, offsetsIn, type Schedule } from '../../../kube/cron.ts';
import { compareText } from '../../../kube/json.ts';
import type { Draft } from '../../../kube/kind.ts';
import { controllerReference } from '../../../kube/owners.ts';
import { minutes, seconds, timestamp } from '../../../kube/time.ts';
import type { CronJob, Job } from '../../../kube/types.ts';
import { finalCondition } from '../job/verdict.ts';

const MANY_MISSED = 100;

export interface Runs {
  /** The latest time that has come without a run. Earlier ones are not made up for. */
  readonly due: number | undefined;
  readonly missedMany: boolean;
  /** Infinity if the schedule never fires again. */
  readonly next: number;
}

export function runsOf({ metadata, spec, status }: CronJob, schedule: Schedule, now: number): Runs {
  const after = (time: number): number => nextTime(schedule, time, spec.timeZone) ?? Infinity;
  const since = Date.parse(status.lastScheduleTime ?? metadata.creationTimestamp);
  const tooLate = now - seconds(spec.startingDeadlineSeconds ?? Infinity);
  let due: number | undefined;
  let missed = 0;
  // A run is in time at the very moment of its deadline, which on a virtual clock is no rarity.
  let next = after('every' in schedule ? since : Math.max(since, tooLate - 1));
  while (next <= now) {
    due = ++missed === MANY_MISSED ? skipAhead(schedule, after, next, now) : next;
    next = after(due);
  }
  return { due: due !== undefined && due >= tooLate ? due : undefined, missedMany: missed > MANY_MISSED, next };
}

/** A scheduled time shortly before the latest one, found without visiting all those since `from`. */
function skipAhead(schedule: Schedule, after: (time: number) => number, from: number, now: number): number {
  if ('every' in schedule) return from + Math.max(Math.floor((now - from) / schedule.every) - 1, 0) * schedule.every;
  for (let span = minutes(2); now - span > from; span *= 2) {
    const time = after(now - span);
    if (after(time) <= now) return time;
  }
  return from;
}

/** The name follows from the time, so that no run starts twice. */
export function jobName({ metadata }: CronJob, time: number): string {
  return `${metadata.name}-${Math.floor(time / minutes(1))}`;
}

export function jobFor(
  cronJob: CronJob,
  time: number,
): Draft<Job> & { metadata: { name: string; namespace?: string } } {
  const { jobTemplate, timeZone = 'UTC' } = cronJob.spec;
  const { labels, annotations } = jobTemplate.metadata;
  return {
    metadata: {
      name: jobName(cronJob, time),
      namespace: cronJob.metadata.namespace,
      labels,
      annotations: {
        ...annotations,
        'batch.kubernetes.io/cronjob-scheduled-timestamp': localTimestamp(time, timeZone),
      },
      ownerReferences: [controllerReference(cronJob)],
    },
    spec: jobTemplate.spec,
  };
}

function localTimestamp(time: number, timeZone: string): string {
  const offset = offsetsIn(timeZone)(time);
  if (offset === 0) return timestamp(time);
  return timestamp(time + offset).replace('Z', `${offset < 0 ? '-' : '+'}${timestamp(Math.abs(offset)).slice(11, 16)}`);
}

/** The finished Jobs that are past the history limits. */
export function expiredJobs({ spec }: CronJob, jobs: readonly Job[]): Job[] {
  const beyond = (limit: number | undefined, type: string): Job[] =>
    jobs
      .filter((job) => finalCondition(job)?.type === type && !job.metadata.deletionTimestamp)
      .sort(
        (a, b) =>
          compareText(b.status.startTime ?? '', a.status.startTime ?? '') ||
          compareText(b.metadata.name, a.metadata.name),
      )
      .slice(limit ?? Infinity)
      .reverse();
  return [...beyond(spec.successfulJobsHistoryLimit, 'Complete'), ...beyond(spec.failedJobsHistoryLimit, 'Failed')];
}
