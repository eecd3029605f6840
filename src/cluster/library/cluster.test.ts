import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { virtualCluster } from '../../../test/support/clusters.ts';
import { temporaryFolder } from '../../../test/support/commands.ts';
import { widgetDefinition } from '../../../test/support/definitions.ts';
import { jobTemplate, selecting } from '../../../test/support/workloads.ts';
import { type Cluster, ConfigMap, CronJob, createCluster, Deployment, Event, Job, kindOf, Pod } from '../../index.ts';

const deployment = (replicas: number, spec = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web' },
  spec: { replicas, ...selecting('web', spec) },
});

const objectsOf = async ({ client }: Cluster) =>
  Promise.all([Pod, Deployment, Event].map(async (kind) => (await client.list(kind as typeof Pod)).items));

test('a day of an hourly CronJob passes in one advance', async (context) => {
  const cluster = await virtualCluster(context);
  await cluster.client.create(CronJob, {
    metadata: { name: 'hourly' },
    spec: { schedule: '0 * * * *', successfulJobsHistoryLimit: 100, jobTemplate: { spec: jobTemplate() } },
  });
  await cluster.advance('24h');
  expect((await cluster.client.list(Job)).items.map(({ status }) => status.succeeded)).toEqual(Array(24).fill(1));
  expect(cluster.now()).toEqual(new Date('2025-01-02T00:00:00Z'));
});

test('two runs with one seed give identical objects', async (context) => {
  const run = async (seed: number) => {
    const cluster = await virtualCluster(context, {
      seed,
      podRules: [{ startAfter: '1s..1m', runFor: '1m..10m', exitCode: 1 }],
    });
    await cluster.apply(deployment(20));
    await cluster.advance('30m');
    return JSON.stringify(await objectsOf(cluster));
  };
  const [first, second, other] = await Promise.all([run(7), run(7), run(8)]);
  expect(second).toBe(first);
  expect(other).not.toBe(first);
});

test('a fork starts where its parent was, and neither affects the other', async (context) => {
  const parent = await virtualCluster(context, { nodes: 2, podRules: [{ runFor: '1h' }] });
  await parent.apply(deployment(3));
  await parent.advance('30m');
  const from = await parent.snapshot();
  const before = await objectsOf(parent);
  await using fork = await createCluster({ from });
  expect(fork.now()).toEqual(parent.now());
  expect(await objectsOf(fork)).toEqual(before);

  await fork.apply(deployment(5));
  await fork.advance('30m');
  const restarts = (await fork.client.list(Pod)).items.map(({ status }) => status.containerStatuses![0]!.restartCount);
  expect(restarts.sort((a, b) => a - b)).toEqual([0, 0, 1, 1, 1]);
  expect(await objectsOf(parent)).toEqual(before);

  await parent.client.delete(Deployment, { name: 'web' });
  await parent.stop();
  await using sibling = await createCluster({ from });
  expect(await objectsOf(sibling)).toEqual(before);
});

test('apply reads a folder, and puts namespaces and definitions first', async (context) => {
  const cluster = await virtualCluster(context);
  const folder = temporaryFolder(context);
  const definition = widgetDefinition({ properties: { size: { type: 'integer', default: 3 } } });
  mkdirSync(join(folder, 'ignored'));
  writeFileSync(
    join(folder, 'a.yaml'),
    '\ufeff---\r\napiVersion: example.test/v1\r\nkind: Widget\r\nmetadata: {name: a, namespace: shop}\r\n',
  );
  writeFileSync(join(folder, 'b.json'), JSON.stringify(definition));
  writeFileSync(join(folder, 'notes.txt'), 'no manifest');
  const applied = await cluster.apply([folder, 'apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}']);

  expect(applied.map(({ kind }) => kind)).toEqual(['Widget', 'CustomResourceDefinition', 'Namespace']);
  const Widget = kindOf<{ size: number }>('example.test/v1', 'Widget', 'widgets', true);
  expect((await cluster.client.get(Widget, { namespace: 'shop', name: 'a' })).size).toBe(3);
  await expect(cluster.apply(join(folder, 'absent.yaml'))).rejects.toThrow(/absent\.yaml: no such file/);
});

test('waitFor follows an object until it exists, has a condition, passes a test or is gone', async (context) => {
  const cluster = await virtualCluster(context);
  const waits = Promise.all([
    cluster.waitFor(Deployment, 'web'),
    cluster.waitFor(Deployment, 'web', 'Available'),
    cluster.waitFor(Deployment, { name: 'web' }, ({ status }) => status.readyReplicas === 4),
  ]);
  await cluster.apply(deployment(4));
  expect((await waits)[2].status.readyReplicas).toBe(4);
  const gone = cluster.waitFor(Deployment, 'web', 'delete');
  await cluster.client.delete(Deployment, { name: 'web' });
  expect(await gone).toBeUndefined();
});

test('a wait that times out says what stands in the way', async (context) => {
  const cluster = await virtualCluster(context);
  await cluster.apply(deployment(1, { nodeSelector: { disk: 'ssd' } }));
  await cluster.settle();
  const { message } = await cluster.waitFor(Deployment, 'web', 'Available', { timeout: 1 }).catch((error) => error);
  expect(message).toContain('Waited 1ms for Deployment default/web to be Available.');
  expect(message).toContain('Available=False: MinimumReplicasUnavailable');
  expect(message).toContain('Normal ScalingReplicaSet');
  expect(message).toContain(
    "Unschedulable: 0/3 nodes are available: 3 node(s) didn't match Pod's node affinity/selector.",
  );
  await expect(cluster.waitFor(ConfigMap, 'absent', undefined, { timeout: 1 })).rejects.toThrow('It does not exist.');
});
