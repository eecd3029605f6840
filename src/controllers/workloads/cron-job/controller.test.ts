import { expect } from 'vitest';
import { jobTemplate, type Stage, test } from '../../../../test/support/workloads.ts';
import { CronJob, Job } from '../../../kube/types.ts';

const create = (stage: Stage, schedule: string, more = {}) =>
  stage.create(CronJob, 'tick', { schedule, jobTemplate: { spec: jobTemplate() }, ...more });
const runs = async (stage: Stage) =>
  (await stage.list(Job)).map(
    ({ metadata }) => metadata.annotations?.['batch.kubernetes.io/cronjob-scheduled-timestamp'],
  );

test('the schedule is read in its time zone', async ({ stage }) => {
  await create(stage, '0 9 * * *', { timeZone: 'Asia/Kolkata' });
  await stage.cluster.advance('3h30m');
  expect(await runs(stage)).toEqual(['2025-01-01T09:00:00+05:30']);
  expect(await stage.names(Job)).toEqual(['tick-28928370']);
});

test.for([
  ['Allow', ['01', '02', '03']],
  ['Forbid', ['01']],
  ['Replace', ['03']],
] as const)('%s decides what happens while a run is going', async ([concurrencyPolicy, hours], { stage }) => {
  await create(stage, '@hourly', { concurrencyPolicy });
  await stage.cluster.advance('3h');
  expect(await runs(stage)).toEqual(hours.map((hour) => `2025-01-01T${hour}:00:00Z`));
});

test('only the latest of many missed runs is made up for, and only within its deadline', async ({ stage }) => {
  await create(stage, '*/5 * * * *', { suspend: true, startingDeadlineSeconds: 60 });
  await stage.cluster.advance('48h2m');
  await stage.patch(CronJob, 'tick', { spec: { suspend: false } });
  expect(await runs(stage)).toEqual([]);
  await stage.patch(CronJob, 'tick', { spec: { startingDeadlineSeconds: null } });
  expect(await runs(stage)).toEqual(['2025-01-03T00:00:00Z']);
  expect(await stage.messages('TooManyMissedTimes')).toHaveLength(1);
});

test('history is trimmed to its limit', async ({ stage }) => {
  await create(stage, '@hourly', { successfulJobsHistoryLimit: 1 });
  for (let run = 0; run < 3; run++) {
    await stage.cluster.advance('1h');
    await stage.exit(0);
  }
  const time = '2025-01-01T03:00:00Z';
  expect(await runs(stage)).toEqual([time]);
  expect((await stage.get(CronJob, 'tick')).status).toEqual({ lastScheduleTime: time, lastSuccessfulTime: time });
});
