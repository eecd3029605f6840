import { expect } from 'vitest';
import { image, selecting, type Stage, test } from '../../../../test/support/workloads.ts';
import { findCondition } from '../../../kube/conditions.ts';
import { Deployment, Pod, ReplicaSet } from '../../../kube/types.ts';

const setImage = (stage: Stage, tag: number) =>
  stage.patch(Deployment, 'web', { spec: { template: { spec: image(tag) } } });
const revisionOf = ({ metadata }: ReplicaSet) => Number(metadata.annotations?.['deployment.kubernetes.io/revision']);
const history = async (stage: Stage) =>
  (await stage.list(ReplicaSet)).toSorted((a, b) => revisionOf(a) - revisionOf(b));
const sizes = async (stage: Stage) => (await history(stage)).map(({ spec }) => spec.replicas);
const progress = async (stage: Stage) =>
  findCondition((await stage.get(Deployment, 'web')).status.conditions, 'Progressing')?.reason;

test('a rolling update stays within maxSurge and maxUnavailable', async ({ stage }) => {
  await stage.create(Deployment, 'web', { ...selecting('web'), replicas: 8 });
  await stage.run();
  await setImage(stage, 2);
  for (let step = 0; step < 8; step++) {
    const { status } = await stage.get(Deployment, 'web');
    expect(status.replicas).toBeLessThanOrEqual(10);
    expect(status.availableReplicas).toBeGreaterThanOrEqual(6);
    await stage.run((await stage.pending()).slice(0, 1));
  }
  expect(await sizes(stage)).toEqual([0, 8]);
  expect(await progress(stage)).toBe('NewReplicaSetAvailable');
});

test('Recreate waits for the old pods to be gone', async ({ stage }) => {
  await stage.create(Deployment, 'web', {
    ...selecting('web', { nodeName: 'elsewhere' }),
    strategy: { type: 'Recreate' },
  });
  await stage.run();
  await setImage(stage, 2);
  expect(await sizes(stage)).toEqual([0]);
  await stage.exit(0, await stage.list(Pod));
  expect(await sizes(stage)).toEqual([0, 1]);
});

test('going back to a template reuses its ReplicaSet, and history is trimmed', async ({ stage }) => {
  await stage.create(Deployment, 'web', { ...selecting('web'), replicas: 0, revisionHistoryLimit: 1 });
  const [first] = await stage.names(ReplicaSet);
  for (const tag of [2, 1, 3]) await setImage(stage, tag);
  const sets = await history(stage);
  expect(sets.map(revisionOf)).toEqual([3, 4]);
  expect(sets[0]?.metadata.name).toBe(first);
});

test('the progress deadline does not run while paused', async ({ stage }) => {
  await stage.create(Deployment, 'web', selecting('web'));
  await stage.patch(Deployment, 'web', { spec: { paused: true } });
  await stage.cluster.advance('1h');
  await stage.patch(Deployment, 'web', { spec: { paused: false } });
  await stage.cluster.advance('599s');
  expect(await progress(stage)).toBe('DeploymentResumed');
  await stage.cluster.advance('2s');
  expect(await progress(stage)).toBe('ProgressDeadlineExceeded');
});

test('a taken name is counted as a collision and avoided', async ({ stage }) => {
  await stage.create(Deployment, 'web', { ...selecting('web'), replicas: 0 });
  const [name = ''] = await stage.names(ReplicaSet);
  await stage.patch(ReplicaSet, name, { metadata: { labels: { app: 'other' } } });
  expect((await stage.get(Deployment, 'web')).status.collisionCount).toBe(1);
  expect(await stage.names(ReplicaSet)).toHaveLength(2);
});
