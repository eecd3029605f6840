import { expect } from 'vitest';
import { jobTemplate, type Stage, test } from '../../../../test/support/workloads.ts';
import { Job, Pod } from '../../../kube/types.ts';

const status = async (stage: Stage) => (await stage.get(Job, 'work')).status;
const ending = async (stage: Stage) =>
  (await status(stage)).conditions?.map(({ type, reason }) => `${type}: ${reason}`).at(-1);

test('pods are counted even if they are deleted as they finish', async ({ stage }) => {
  await stage.create(Job, 'work', { ...jobTemplate(), completions: 3, parallelism: 2 });
  await stage.exit(0);
  await stage.cluster.client.deleteCollection(Pod, { namespace: 'default', fieldSelector: 'status.phase=Succeeded' });
  await stage.exit(0);
  expect(await status(stage)).toMatchObject({ succeeded: 3, completionTime: '2025-01-01T00:00:00Z' });
  expect(await stage.messages('Completed')).toEqual(['Job completed']);
});

test('the back-off doubles until the limit is passed', async ({ stage }) => {
  await stage.create(Job, 'work', { ...jobTemplate(), backoffLimit: 2 });
  for (const delay of [10_000, 20_000]) {
    await stage.exit(1);
    await stage.cluster.advance(delay - 1);
    expect(await stage.pending()).toHaveLength(0);
    await stage.cluster.advance(1);
    expect(await stage.pending()).toHaveLength(1);
  }
  await stage.exit(1);
  expect(await ending(stage)).toBe('Failed: BackoffLimitExceeded');
});

test('restarts within a pod count towards the limit', async ({ stage }) => {
  await stage.create(Job, 'work', { ...jobTemplate({ restartPolicy: 'OnFailure' }), backoffLimit: 2 });
  const [name = ''] = await stage.names(Pod);
  const containerStatuses = [{ name: 'app', image: 'app', restartCount: 2 }];
  await stage.cluster.client.patch(
    Pod,
    { name },
    'merge',
    { status: { containerStatuses } },
    { subresource: 'status' },
  );
  await stage.cluster.settle();
  expect(await ending(stage)).toBe('Failed: BackoffLimitExceeded');
});

test('an index that runs out of attempts fails alone', async ({ stage }) => {
  await stage.create(Job, 'work', {
    ...jobTemplate(),
    completionMode: 'Indexed',
    completions: 4,
    parallelism: 4,
    backoffLimitPerIndex: 1,
  });
  await stage.exit(1, (await stage.pending()).slice(3));
  await stage.exit(0);
  await stage.cluster.advance('10s');
  await stage.exit(1);
  expect(await status(stage)).toMatchObject({ completedIndexes: '0-2', failedIndexes: '3', succeeded: 3, failed: 2 });
  expect(await ending(stage)).toBe('Failed: FailedIndexes');
});

test('time spent suspended does not count towards the deadline', async ({ stage }) => {
  await stage.create(Job, 'work', { ...jobTemplate(), activeDeadlineSeconds: 60 });
  await stage.patch(Job, 'work', { spec: { suspend: true } });
  await stage.cluster.advance('1h');
  expect(await stage.list(Pod)).toEqual([]);
  await stage.patch(Job, 'work', { spec: { suspend: false } });
  await stage.cluster.advance('59s');
  expect(await status(stage)).not.toHaveProperty('failed');
  await stage.cluster.advance('1s');
  expect(await ending(stage)).toBe('Failed: DeadlineExceeded');
});

test('a failed Job waits for its pods to stop before it says Failed', async ({ stage }) => {
  await stage.create(Job, 'work', { ...jobTemplate({ nodeName: 'elsewhere' }), activeDeadlineSeconds: 5 });
  await stage.cluster.advance('5s');
  expect(await ending(stage)).toBe('FailureTarget: DeadlineExceeded');
  await stage.exit(137);
  expect(await status(stage)).toMatchObject({ failed: 1, terminating: 0 });
  expect(await ending(stage)).toBe('Failed: DeadlineExceeded');
});

test('pods lose their finalizer when their Job goes', async ({ stage }) => {
  await stage.create(Job, 'work', jobTemplate());
  await stage.delete(Job, 'work');
  expect((await stage.list(Pod)).map(({ metadata }) => metadata.finalizers)).toEqual([undefined]);
});

test('a finished Job is kept until its time to live runs out', async ({ stage }) => {
  await stage.create(Job, 'work', { ...jobTemplate(), ttlSecondsAfterFinished: 60 });
  await stage.exit(0);
  await stage.cluster.advance('59s');
  expect(await stage.names(Job)).toEqual(['work']);
  await stage.cluster.advance('1s');
  expect(await stage.names(Job)).toEqual([]);
});

test('a Helm hook with no time to live stays long enough for Helm to see it finish', async ({ stage }) => {
  await stage.create(
    Job,
    'work',
    { ...jobTemplate(), ttlSecondsAfterFinished: 0 },
    { annotations: { 'helm.sh/hook': 'pre-install' } },
  );
  await stage.exit(0);
  await stage.cluster.advance('29s');
  expect(await stage.names(Job)).toEqual(['work']);
  await stage.cluster.advance('1s');
  expect(await stage.names(Job)).toEqual([]);
});
