import { expect, test } from 'vitest';
import { clientsFor, virtualCluster } from '../../../test/support/clusters.ts';
import { image, jobTemplate } from '../../../test/support/workloads.ts';
import { type Cluster, Job, Lease, Node, Pod } from '../../index.ts';
import { isConditionTrue } from '../../kube/conditions.ts';

const annotations = { 'kwok.x-k8s.io/node': 'fake' };
const isReady = async ({ client }: Cluster, name: string) =>
  isConditionTrue((await client.get(Node, { name })).status.conditions, 'Ready');

test("a KWOK node comes up with KWOK's capacities, stays alive, and serves its pods' logs", async (context) => {
  const cluster = await virtualCluster(context, { nodes: 0 });
  const { client } = cluster;
  await client.create(Node, { metadata: { name: 'fake', annotations } });
  await client.create(Node, { metadata: { name: 'foreign' } });
  await client.create(Pod, {
    metadata: { name: 'web', annotations: { 'kubetwin.dev/logs': 'hello' } },
    spec: image(1),
  });
  await cluster.advance('1h');

  const { status, spec } = await client.get(Node, { name: 'fake' });
  expect(status).toMatchObject({ phase: 'Running', allocatable: { cpu: '1k', memory: '1Ti', pods: '1M' } });
  expect(spec.taints).toBeUndefined();
  expect([await isReady(cluster, 'fake'), await isReady(cluster, 'foreign')]).toEqual([true, false]);
  expect(await client.find(Lease, { namespace: 'kube-node-lease', name: 'fake' })).toBeDefined();
  expect(await clientsFor(context, cluster).kubectl('logs', 'web')).toContain('hello');
});

test('what the author states is kept, and a bound pod runs although it does not fit', async (context) => {
  const cluster = await virtualCluster(context, { nodes: 0 });
  const status = { capacity: { cpu: '1', pods: '10' }, nodeInfo: { kubeletVersion: 'fake' } };
  await cluster.client.create(Node, { metadata: { name: 'fake', annotations }, status });
  const containers = [{ name: 'app', image: 'app', resources: { requests: { cpu: '8' } } }];
  await cluster.client.create(Pod, { metadata: { name: 'big' }, spec: { nodeName: 'fake', containers } });
  await cluster.settle();

  expect(await cluster.client.get(Node, { name: 'fake' })).toMatchObject({ status });
  expect((await cluster.client.get(Pod, { name: 'big' })).status.phase).toBe('Running');
});

test('a node that loses the annotation, or that another process has claimed, is left alone', async (context) => {
  const cluster = await virtualCluster(context, { nodes: 0 });
  const claimed = { ...annotations, 'kubetwin.dev/taken-over-by': 'node/elsewhere' };
  await cluster.client.create(Node, { metadata: { name: 'claimed', annotations: claimed } });
  await cluster.client.create(Node, { metadata: { name: 'fake', annotations } });
  await cluster.settle();
  await cluster.client.patch(Node, { name: 'fake' }, 'merge', { metadata: { annotations: null } });
  await cluster.advance('5m');
  expect([await isReady(cluster, 'fake'), await isReady(cluster, 'claimed')]).toEqual([false, false]);
});

test('a bare cluster takes nothing over', async (context) => {
  const cluster = await virtualCluster(context, { bare: true, nodes: 1 });
  await cluster.client.create(Node, { metadata: { name: 'fake', annotations } });
  await cluster.settle();
  expect(await isReady(cluster, 'fake')).toBe(false);
});

test("KWOK's delay annotations time the built-in steps", async (context) => {
  const cluster = await virtualCluster(context);
  const delays = { 'pod-ready.stage.kwok.x-k8s.io/delay': '10s', 'pod-complete.stage.kwok.x-k8s.io/delay': '1m' };
  const template = { ...jobTemplate().template, metadata: { annotations: delays } };
  await cluster.client.create(Job, { metadata: { name: 'work' }, spec: { template } });
  const phases = [];
  for (const step of ['9s', '1s', '59s', '1s']) {
    await cluster.advance(step);
    phases.push((await cluster.client.list(Pod)).items[0]?.status.phase);
  }
  expect(phases).toEqual(['Pending', 'Running', 'Running', 'Succeeded']);
});
