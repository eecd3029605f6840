import { expect } from 'vitest';
import { image, jobTemplate, selecting, Stage, test } from '../../../test/support/workloads.ts';
import { Deployment, Job, Pod, ReplicaSet, ReplicationController, StatefulSet } from '../../kube/types.ts';

test('a matching orphan is adopted, and replaced once its labels stray', async ({ stage }) => {
  await stage.create(Pod, 'stray', image(1), { labels: { app: 'web' } });
  await stage.create(ReplicaSet, 'web', selecting('web'));
  expect(await stage.list(Pod)).toMatchObject([{ metadata: { name: 'stray', ownerReferences: [{ name: 'web' }] } }]);

  await stage.patch(Pod, 'stray', { metadata: { labels: { app: 'debug' } } });
  expect(await stage.list(Pod)).toHaveLength(2);
  expect((await stage.get(Pod, 'stray')).metadata.ownerReferences).toBeUndefined();
});

test('scaling down gives up pending pods first, then the cheapest', async ({ stage }) => {
  await stage.create(ReplicaSet, 'web', { ...selecting('web'), replicas: 3 });
  const pods = await stage.list(Pod);
  const [cheap = '', dear = ''] = await stage.names(Pod);
  await stage.run(pods.slice(0, 2));
  await stage.patch(Pod, cheap, { metadata: { annotations: { 'controller.kubernetes.io/pod-deletion-cost': '-5' } } });

  await stage.patch(ReplicaSet, 'web', { spec: { replicas: 2 } });
  expect(await stage.names(Pod)).toEqual([cheap, dear]);
  await stage.patch(ReplicaSet, 'web', { spec: { replicas: 1 } });
  expect(await stage.names(Pod)).toEqual([dear]);
});

test('a second scaling down heeds what has changed since the first', async ({ stage }) => {
  await stage.create(ReplicaSet, 'web', { ...selecting('web'), replicas: 4 });
  await stage.run();
  await stage.patch(ReplicaSet, 'web', { spec: { replicas: 3 } });
  const [, dear = ''] = await stage.names(Pod);
  await stage.patch(Pod, dear, { metadata: { annotations: { 'controller.kubernetes.io/pod-deletion-cost': '5' } } });
  await stage.patch(ReplicaSet, 'web', { spec: { replicas: 1 } });
  expect(await stage.names(Pod)).toEqual([dear]);
});

test('pods are counted afresh when the selector or the labels of the template change', async ({ stage }) => {
  const status = async () => (await stage.get(ReplicationController, 'web')).status;
  await stage.create(ReplicationController, 'web', { template: selecting('web').template, replicas: 2 });
  await stage.run();
  await stage.patch(ReplicationController, 'web', { spec: { template: { metadata: { labels: { tier: 'a' } } } } });
  expect(await status()).toEqual({ replicas: 2, readyReplicas: 2, availableReplicas: 2, observedGeneration: 2 });

  await stage.patch(ReplicationController, 'web', { spec: { selector: { tier: 'a' } } });
  expect(await status()).toEqual({ replicas: 2, fullyLabeledReplicas: 2, observedGeneration: 3 });
  expect(await stage.list(Pod)).toHaveLength(4);
});

test('a pod is available only after minReadySeconds', async ({ stage }) => {
  await stage.create(ReplicationController, 'web', { template: selecting('web').template, minReadySeconds: 30 });
  await stage.run();
  await stage.cluster.advance('29s');
  expect((await stage.get(ReplicationController, 'web')).status).not.toHaveProperty('availableReplicas');
  await stage.cluster.advance('1s');
  expect((await stage.get(ReplicationController, 'web')).status.availableReplicas).toBe(1);
});

test('a single change to a large set is seen by the time the cluster settles', async ({ stage }) => {
  await stage.create(ReplicaSet, 'web', { ...selecting('web'), replicas: 700 });
  await stage.run((await stage.pending()).slice(0, 1));
  expect((await stage.get(ReplicaSet, 'web')).status).toMatchObject({ replicas: 700, readyReplicas: 1 });
});

test('a set that is short of room tries again as soon as a terminating pod is gone', async () => {
  const stage = await Stage.start({ maxPods: 1 });
  await stage.create(ReplicaSet, 'web', selecting('web'));
  const [old = ''] = await stage.names(Pod);
  await stage.patch(Pod, old, { metadata: { finalizers: ['example.test/hold'] } });
  await stage.delete(Pod, old);
  expect(await stage.names(Pod)).toEqual([old]);
  await stage.patch(Pod, old, { metadata: { finalizers: null } });
  expect(await stage.names(Pod)).toEqual([expect.not.stringMatching(old)]);
});

test.for([
  ['ReplicaSet', ReplicaSet, selecting('web'), 'replicas'],
  ['Deployment', Deployment, selecting('web'), 'replicas'],
  ['Job', Job, jobTemplate(), 'active'],
] as const)("a %s's status is put right after someone else's write", async ([, kind, spec, count], { stage }) => {
  await stage.create<any>(kind, 'web', spec);
  await stage.cluster.client.patch<any>(
    kind,
    { name: 'web' },
    'merge',
    { status: { [count]: 5 } },
    { subresource: 'status' },
  );
  await stage.cluster.settle();
  expect(await stage.get<any>(kind, 'web')).toMatchObject({ status: { [count]: 1 } });
});

const HUGE = 2_000_000_000;
const restartPolicy = 'Never';

test.each([
  ['ReplicaSet', ReplicaSet, { ...selecting('web'), replicas: HUGE }, 'ReplicaFailure'],
  [
    'StatefulSet',
    StatefulSet,
    { ...selecting('web'), replicas: HUGE, podManagementPolicy: 'Parallel' },
    'PodLimitReached',
  ],
  [
    'Job',
    Job,
    { template: { spec: { ...image(1), restartPolicy } }, completions: HUGE, parallelism: HUGE },
    'PodLimitReached',
  ],
] as const)('a huge %s stops at maxPods and says so', async (_, kind: any, spec, type) => {
  const stage = await Stage.start({ maxPods: 40 });
  await stage.create<any>(kind, 'web', spec);
  const message = expect.stringContaining('limit of 40 pods');
  expect(await stage.list(Pod)).toHaveLength(40);
  expect(await stage.get(kind, 'web')).toMatchObject({ status: { conditions: [{ type, status: 'True', message }] } });
  expect(await stage.messages('FailedCreate')).toContainEqual(message);
});
