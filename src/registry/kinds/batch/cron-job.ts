import { isTimeZone, parseSchedule } from '../../../kube/cron.ts';
import { messageOf } from '../../../kube/errors.ts';
import type { Field } from '../../../kube/field.ts';
import { withDefaults, withField } from '../../../kube/json.ts';
import { age } from '../../../kube/time.ts';
import { CronJob, type CronJobSpec, type JobSpec } from '../../../kube/types.ts';
import { ageColumn, NONE, nameColumn } from '../../columns.ts';
import { defineKind } from '../../strategy.ts';
import { checkOneOf } from '../../validation/meta.ts';
import { containerColumns } from '../apps/columns.ts';
import { checkCounts } from '../apps/counts.ts';
import { isNewGeneration, nameWarnings, withoutDisabledFields } from '../apps/workload.ts';
import { edit } from '../pods/edit.ts';
import { checkJobSpec, jobSpecWarnings, withNestedDefaults } from './job-spec.ts';

/** Leaves room for the eleven characters that the controller adds to name each Job. */
const MAX_NAME_LENGTH = 52;
const DEFAULTS = {
  concurrencyPolicy: 'Allow',
  suspend: false,
  successfulJobsHistoryLimit: 3,
  failedJobsHistoryLimit: 1,
};

const editJobSpec = (cronJob: CronJob, change: (spec: JobSpec) => JobSpec): CronJob =>
  edit(cronJob, 'spec', (spec) => edit(spec, 'jobTemplate', (template) => edit(template, 'spec', change)));

function checkSchedule(schedule: string, at: Field): void {
  if (schedule === '') {
    at.required();
    return;
  }
  try {
    parseSchedule(schedule);
  } catch (error) {
    at.invalid(schedule, messageOf(error));
  }
  if (schedule.includes('TZ')) at.invalid(schedule, 'cannot use TZ or CRON_TZ in schedule, use timeZone field instead');
}

function checkTimeZone(timeZone: string, at: Field): void {
  if (timeZone.toLowerCase() === 'local') {
    at.invalid(timeZone, 'timeZone must be an explicit time zone as defined in https://www.iana.org/time-zones');
  }
  if (timeZone === '') at.invalid(timeZone, 'timeZone must be nil or non-empty string');
  else if (timeZone !== 'Local' && !isTimeZone(timeZone)) at.invalid(timeZone, `unknown time zone ${timeZone}`);
}

function checkSpec(spec: CronJobSpec, at: Field, old?: CronJobSpec): void {
  checkSchedule(spec.schedule, at.child('schedule'));
  checkCounts(spec, ['startingDeadlineSeconds'], at);
  if (spec.timeZone !== undefined && spec.timeZone !== old?.timeZone)
    checkTimeZone(spec.timeZone, at.child('timeZone'));
  checkOneOf(spec.concurrencyPolicy, ['Allow', 'Forbid', 'Replace'], at.child('concurrencyPolicy'));
  const job = spec.jobTemplate.spec;
  const jobAt = at.child('jobTemplate').child('spec');
  checkJobSpec(job, jobAt, old?.jobTemplate.spec);
  if (job.selector) jobAt.child('selector').invalid(job.selector, '`selector` will be auto-generated');
  if (job.manualSelector) jobAt.child('manualSelector').notSupported(true, ['nil', 'false']);
  checkCounts(spec, ['successfulJobsHistoryLimit', 'failedJobsHistoryLimit'], at);
}

export const cronJobs = defineKind(CronJob, {
  generation: true,
  setDefaults: (cronJob, old) =>
    editJobSpec(withField(cronJob, 'spec', withDefaults(cronJob.spec, DEFAULTS)), (spec) =>
      withNestedDefaults(spec, old?.spec.jobTemplate.spec),
    ),
  prepareForCreate: (cronJob) => editJobSpec(cronJob, withoutDisabledFields),
  prepareForUpdate: (cronJob) => editJobSpec(cronJob, withoutDisabledFields),
  validate({ metadata: { name }, spec }, at) {
    checkSpec(spec, at.child('spec'));
    if (name && name.length > MAX_NAME_LENGTH) {
      at.child('metadata').child('name').invalid(name, `must be no more than ${MAX_NAME_LENGTH} characters`);
    }
  },
  validateUpdate: ({ spec }, old, at) => checkSpec(spec, at.child('spec'), old.spec),
  *warnings(cronJob, old) {
    if (!old) yield* nameWarnings(cronJob.metadata);
    if (isNewGeneration(cronJob, old)) yield* jobSpecWarnings(cronJob.spec.jobTemplate.spec, 'spec.jobTemplate.spec');
  },
  columns: [
    nameColumn,
    { name: 'Schedule', cell: ({ spec }) => spec.schedule },
    { name: 'Timezone', cell: ({ spec }) => spec.timeZone ?? NONE },
    { name: 'Suspend', type: 'boolean', cell: ({ spec }) => (spec.suspend ? 'True' : 'False') },
    { name: 'Active', type: 'integer', cell: ({ status }) => status.active?.length ?? 0 },
    {
      name: 'Last Schedule',
      cell: ({ status }, now) => (status.lastScheduleTime ? age(status.lastScheduleTime, now) : NONE),
    },
    ageColumn,
    ...containerColumns<CronJob>(({ spec }) => spec.jobTemplate.spec.template),
    { name: 'Selector', priority: 1, cell: () => NONE },
  ],
});
