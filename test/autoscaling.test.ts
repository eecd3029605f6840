// The HorizontalPodAutoscaler and resizing, with the scheduler and the simulated kubelet.
import { expect } from 'vitest';
import { findCondition } from '../src/kube/conditions.ts';
import { Deployment, HorizontalPodAutoscaler, Pod, ResourceQuota } from '../src/kube/types.ts';
import { startWhole, test } from './support/whole-cluster.ts';
import { selecting } from './support/workloads.ts';

const requesting = (cpu: string) => ({ containers: [{ name: 'app', image: 'app', resources: { requests: { cpu } } }] });

test('an autoscaler follows the usage annotation up, and down after five minutes', async ({ stage }) => {
  const ready = async () => (await stage.get(Deployment, 'web')).status.readyReplicas;
  const use = async (cpu: string) => {
    const metadata = { annotations: { 'kubetwin.dev/usage': `cpu=${cpu}` } };
    for (const name of await stage.names(Pod)) await stage.patch(Pod, name, { metadata });
  };
  await stage.create(Deployment, 'web', { ...selecting('web', requesting('1')), replicas: 2 });
  await stage.create(HorizontalPodAutoscaler, 'web', {
    scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
    maxReplicas: 10,
    metrics: [{ type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 50 } } }],
  });
  await use('500m');
  await stage.cluster.advance('10m');
  expect(await ready()).toBe(2);

  await use('990m');
  await stage.cluster.advance('15s');
  expect(await ready()).toBe(4);
  await stage.cluster.advance('20m');
  expect(await ready()).toBe(4);

  await use('100m');
  await stage.cluster.advance('4m');
  expect(await ready()).toBe(4);
  await stage.cluster.advance('90s');
  expect(await ready()).toBe(1);
  expect(await stage.messages('SuccessfulRescale')).toEqual([
    'New size: 4; reason: cpu resource utilization (percentage of request) above target',
    'New size: 1; reason: All metrics below target',
  ]);
});

test('a resize that the node can never grant takes no room and no quota', async () => {
  const stage = await startWhole({ nodes: 1 });
  await stage.create(ResourceQuota, 'limits', { hard: { cpu: '200' } });
  await stage.create(Pod, 'greedy', requesting('1'));
  await stage.cluster.client.patch(
    Pod,
    { name: 'greedy' },
    'strategic',
    { spec: requesting('100') },
    { subresource: 'resize' },
  );
  await stage.create(Pod, 'modest', requesting('1'));

  expect(findCondition((await stage.get(Pod, 'greedy')).status.conditions, 'PodResizePending')?.reason).toBe(
    'Infeasible',
  );
  expect((await stage.get(Pod, 'modest')).status.phase).toBe('Running');
  expect((await stage.get(ResourceQuota, 'limits')).status.used).toEqual({ cpu: '2' });
});
