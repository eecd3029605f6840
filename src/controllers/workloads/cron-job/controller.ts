import { parseSchedule } from '../../../kube/cron.ts';
import { isNamespaceTerminating, ignoreNotFound, isAlreadyExists, messageOf } from '../../../kube/errors.ts';
import { controllerOf, isControlledBy } from '../../../kube/owners.ts';
import { timestamp } from '../../../kube/time.ts';
import { CronJob, type CronJobStatus, Job } from '../../../kube/types.ts';
import { defineController, type ReconcileContext, settled } from '../../controller.ts';
import { finalCondition } from '../job/verdict.ts';
import { controlledBy } from '../ownership.ts';
import { revisitAt, writeStatus } from '../status.ts';
import { expiredJobs, jobFor, jobName, runsOf } from './runs.ts';

export const cronJobController = defineController({
  name: 'cronjob-controller',
  for: CronJob,
  setUp(context) {
    context.watch(Job, (job, previous) => {
      if (job && previous && !finalCondition(job) && job.metadata.ownerReferences === previous.metadata.ownerReferences)
        return;
      for (const each of [job, previous]) {
        const owner = each && controllerOf(each);
        if (owner?.kind === 'CronJob') context.enqueue({ namespace: each?.metadata.namespace, name: owner.name });
      }
    });
  },
  async reconcile(cronJob, context) {
    const { events, clock } = context;
    const { metadata, spec } = cronJob;
    const jobs = controlledBy(context, Job, cronJob);
    const status = review(context, cronJob, jobs);
    await writeStatus(context, CronJob, cronJob, status);
    for (const job of expiredJobs(cronJob, jobs)) await deleteJob(context, cronJob, job.metadata.name);
    if (metadata.deletionTimestamp || spec.suspend) return settled;

    const { due, missedMany, next } = runsOf(cronJob, parseSchedule(spec.schedule), clock.now());
    if (missedMany) {
      events.warning(
        cronJob,
        'TooManyMissedTimes',
        'too many missed start times. Set or decrease .spec.startingDeadlineSeconds or check clock skew',
      );
    }
    const isToRun = due !== undefined && !status.active?.some(({ name }) => name === jobName(cronJob, due));
    if (isToRun && spec.concurrencyPolicy === 'Forbid' && status.active) {
      events.normal(
        cronJob,
        'JobAlreadyActive',
        'Not starting job because prior execution is running and concurrency policy is Forbid',
      );
    } else if (isToRun) {
      await writeStatus(context, CronJob, cronJob, await run(context, { ...cronJob, status }, due));
    }
    return revisitAt(context, next);
  },
});

/** The status without the Jobs that have finished or vanished. */
function review({ events, informers }: ReconcileContext, cronJob: CronJob, jobs: readonly Job[]): CronJobStatus {
  const { active: listed = [], lastScheduleTime } = cronJob.status;
  let { lastSuccessfulTime } = cronJob.status;
  for (const job of jobs) {
    const { completionTime } = job.status;
    if (completionTime && completionTime > (lastSuccessfulTime ?? '')) lastSuccessfulTime = completionTime;
    if (finalCondition(job) || job.metadata.deletionTimestamp || listed.some(({ uid }) => uid === job.metadata.uid))
      continue;
    events.warning(
      cronJob,
      'UnexpectedJob',
      `Saw a job that the controller did not create or forgot: ${job.metadata.name}`,
    );
  }
  const active = listed.filter(({ name = '', namespace, uid }) => {
    const job = informers.of(Job).get({ name, namespace });
    const isThere = job !== undefined && job.metadata.uid === uid;
    const ending = isThere ? finalCondition(job) : undefined;
    if (!isThere) events.normal(cronJob, 'MissingJob', `Active job went missing: ${name}`);
    if (ending) events.normal(cronJob, 'SawCompletedJob', `Saw completed job: ${name}, condition: ${ending.type}`);
    return isThere && !ending;
  });
  return { active: active.length > 0 ? active : undefined, lastScheduleTime, lastSuccessfulTime };
}

async function run(context: ReconcileContext, cronJob: CronJob, time: number): Promise<CronJobStatus> {
  const { client, events } = context;
  const draft = jobFor(cronJob, time);
  let { active = [] } = cronJob.status;
  if (cronJob.spec.concurrencyPolicy === 'Replace') {
    for (const { name = '' } of active) await deleteJob(context, cronJob, name);
    active = [];
  }
  let job: Job;
  try {
    job = await client.create(Job, draft);
    events.normal(cronJob, 'SuccessfulCreate', `Created job ${job.metadata.name}`);
  } catch (error) {
    if (!isAlreadyExists(error)) {
      if (!isNamespaceTerminating(error))
        events.warning(cronJob, 'FailedCreate', `Error creating job: ${messageOf(error)}`);
      throw error;
    }
    // It was created just before a crash, or the schedule fires more than once a minute.
    job = await client.get(Job, draft.metadata);
    if (!isControlledBy(job, cronJob)) return cronJob.status;
  }
  const { name, namespace, uid, resourceVersion } = job.metadata;
  const reference = { kind: Job.kind, namespace, name, uid, apiVersion: Job.apiVersion, resourceVersion };
  return {
    ...cronJob.status,
    active: [...active, reference],
    lastScheduleTime: timestamp(time),
  };
}

async function deleteJob({ client, events }: ReconcileContext, cronJob: CronJob, name: string): Promise<void> {
  await client
    .delete(Job, { name, namespace: cronJob.metadata.namespace }, { propagationPolicy: 'Background' })
    .catch(ignoreNotFound);
  events.normal(cronJob, 'SuccessfulDelete', `Deleted job ${name}`);
}
