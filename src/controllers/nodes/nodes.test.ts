import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { clientsOf, temporaryFolder } from '../../../test/support/commands.ts';
import { startWhole, test } from '../../../test/support/whole-cluster.ts';
import { image, type Stage, selecting } from '../../../test/support/workloads.ts';
import { findCondition } from '../../kube/conditions.ts';
import { isPodReady } from '../../kube/pods.ts';
import { Deployment, Node, Pod, PodDisruptionBudget } from '../../kube/types.ts';

const readiness = async (stage: Stage, name: string) =>
  findCondition((await stage.get(Node, name)).status.conditions, 'Ready')?.status;
const readyOn = async (stage: Stage) => (await stage.list(Pod)).filter(isPodReady).map(({ spec }) => spec.nodeName);
const evicting = async (stage: Stage) =>
  (await stage.list(Node)).filter(({ spec }) => spec.taints?.some(({ effect }) => effect === 'NoExecute')).length;

async function setFailed(stage: Stage, failed: boolean, ...numbers: number[]): Promise<void> {
  for (const number of numbers) {
    await stage.patch(Node, `sim-node-${number}`, {
      metadata: { annotations: { 'kubetwin.dev/fail': String(failed) } },
    });
  }
}

test("a dead node's pods move once their toleration runs out", async ({ stage }) => {
  await stage.create(Deployment, 'web', { replicas: 3, ...selecting('web') });
  await stage.cluster.advance('24h');
  await setFailed(stage, true, 1);
  await stage.cluster.advance('49s');
  expect(await readiness(stage, 'sim-node-1')).toBe('True');

  await stage.cluster.advance('1s');
  expect(await readiness(stage, 'sim-node-1')).toBe('Unknown');
  await stage.cluster.advance('299s');
  expect(await readyOn(stage)).toHaveLength(2);

  await stage.cluster.advance('1s');
  expect(await readyOn(stage)).toHaveLength(3);
  expect(await readyOn(stage)).not.toContain('sim-node-1');
  expect(await stage.list(Pod)).toHaveLength(4);
  await setFailed(stage, false, 1);
  expect(await stage.list(Pod)).toHaveLength(3);
});

test('a node that comes back in time keeps its pods', async ({ stage }) => {
  await stage.create(Pod, 'web', { ...image(1), nodeName: 'sim-node-1' });
  await setFailed(stage, true, 1);
  await stage.cluster.advance('2m');
  await setFailed(stage, false, 1);
  await stage.cluster.advance('10m');
  expect(await readyOn(stage)).toEqual(['sim-node-1']);
  expect((await stage.get(Node, 'sim-node-1')).spec.taints).toBeUndefined();
  expect(await stage.messages('TaintManagerEviction')).toEqual(['Cancelling deletion of Pod default/web']);
});

test('the nodes of a zone are emptied ten seconds apart', async () => {
  const stage = await startWhole({ nodes: 10, zones: 1 });
  await setFailed(stage, true, 1, 2, 3);
  await stage.cluster.advance('40s');
  for (const count of [1, 2, 3]) {
    await stage.cluster.advance('10s');
    expect(await evicting(stage)).toBe(count);
  }
});

test.for([
  [1, 2, 3],
  [1, 2, 3, 4],
])('nothing is evicted while most or all nodes are lost (%#)', async (numbers) => {
  const stage = await startWhole({ nodes: 4, zones: 1 });
  await setFailed(stage, true, ...numbers);
  await stage.cluster.advance('1h');
  expect(await evicting(stage)).toBe(0);
  await setFailed(stage, false, ...numbers.slice(1));
  await stage.cluster.advance('10s');
  expect(await evicting(stage)).toBe(1);
});

test('a node that never reports becomes unreachable, and its pods go when it is deleted', async ({ stage }) => {
  await stage.create(Node, 'silent', {});
  await stage.create(Pod, 'web', { ...image(1), nodeName: 'silent' });
  await stage.cluster.advance('60s');
  expect((await stage.get(Node, 'silent')).spec.taints?.map(({ key, effect }) => `${key}:${effect}`)).toEqual([
    'node.kubernetes.io/unreachable:NoSchedule',
    'node.kubernetes.io/unreachable:NoExecute',
  ]);
  await stage.delete(Node, 'silent');
  await stage.cluster.advance('39s');
  expect(await stage.names(Pod)).toEqual(['web']);
  await stage.cluster.advance('1s');
  expect(await stage.names(Pod)).toEqual([]);
});

test('kubectl drain honours a budget', async ({ skip, onTestFinished }) => {
  const stage = await startWhole({ nodes: 2 });
  const kubeconfig = join(temporaryFolder({ onTestFinished }), 'kubeconfig');
  writeFileSync(kubeconfig, stage.cluster.kubeconfig);
  const { kubectl } = clientsOf({ skip }, kubeconfig);
  const { selector, template } = selecting('web');
  const metadata = { ...template.metadata, annotations: { 'kubetwin.dev/ready-after': '1m' } };
  await stage.create(Deployment, 'web', { replicas: 4, selector, template: { ...template, metadata } });
  await stage.create(PodDisruptionBudget, 'web', { selector, minAvailable: 3 });
  await stage.cluster.advance('1m');
  const left = async () => (await readyOn(stage)).filter((node) => node === 'sim-node-1').length;
  expect(await left()).toBe(2);

  const drained = kubectl('drain', 'sim-node-1');
  await expect.poll(left).toBe(1);
  await stage.cluster.advance('59s');
  await expect(kubectl('drain', 'sim-node-1', '--timeout=1s')).rejects.toThrow('disruption budget');
  expect(await readyOn(stage)).toHaveLength(3);
  await stage.cluster.advance('1s');
  expect(await drained).toContain('node/sim-node-1 drained');
  expect(await left()).toBe(0);
});
