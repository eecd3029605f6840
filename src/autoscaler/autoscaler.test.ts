import { expect, onTestFinished, test, vi } from 'vitest';
import { eventsAbout } from '../../test/support/clusters.ts';
import { countingCluster } from '../../test/support/traces.ts';
import type { ClusterOptions } from '../cluster/options.ts';
import { ConfigMap, DaemonSet, Deployment, Node, Pod, PodDisruptionBudget, PriorityClass } from '../kube/types.ts';
import { WhatIf } from '../scheduler/what-if.ts';

const general = { name: 'general', min: 0, max: 10, resources: { cpu: 4, memory: '16Gi' }, bootTime: '60s' };
const STATUS = 'cluster-autoscaler-status';

const needing = (cpu: string, more: object = {}, limits: object = {}) => ({
  containers: [{ name: 'app', image: 'example.test/app', resources: { requests: { cpu }, limits } }],
  ...more,
});

const workload = (name: string, spec: object, annotations = {}) => ({
  selector: { matchLabels: { app: name } },
  template: { metadata: { labels: { app: name }, annotations }, spec },
});

async function scaling(options: ClusterOptions = {}) {
  const cluster = await countingCluster({ nodeGroups: [general], ...options });
  const { client, context } = cluster;
  const nodes = context.informers.of(Node);
  return {
    ...cluster,
    names: () => nodes.list().map(({ metadata }) => metadata.name),
    taints: () => nodes.list().flatMap(({ spec }) => spec.taints?.map(({ key }) => key) ?? []),
    deploy: (name: string, replicas: number, spec: object, annotations = {}, namespace = 'default') =>
      client.create(Deployment, {
        metadata: { name, namespace },
        spec: { replicas, ...workload(name, spec, annotations) },
      }),
    pod: (name: string, spec: object) => client.create(Pod, { metadata: { name }, spec }),
  };
}

/** Two nodes, each with one small pod of this kind, so that one node is enough. */
async function halfEmpty(spec: object, annotations = {}, namespace = 'default', autoscaler = {}) {
  const cluster = await scaling({ nodeGroups: [{ ...general, count: 2, min: 1 }], autoscaler });
  await cluster.deploy('web', 2, needing('1', spec), annotations, namespace);
  await cluster.advance(0);
  expect(new Set(cluster.running().map((pod) => pod.spec.nodeName)).size).toBe(2);
  return cluster;
}

test('packs the waiting pods, largest first, and asks for their nodes once', async () => {
  const cluster = await scaling();
  for (const [at, cpu] of ['1', '1', '3', '3'].entries()) await cluster.pod(`pod-${at}`, needing(cpu));
  await cluster.advance(69);
  expect(cluster.names()).toEqual([]);
  await cluster.advance(1);
  expect(cluster.names()).toEqual(['general-1', 'general-2']);
  expect(await eventsAbout(cluster, 'pod-0')).toContain(
    'TriggeredScaleUp: pod triggered scale-up: [{general 0->2 (max: 10)}]',
  );
  expect(await eventsAbout(cluster, STATUS)).toEqual([
    'ScaledUpGroup: Scale-up: group general size set to 2 instead of 0 (max: 10)',
  ]);
});

test('leaves room for DaemonSets, and keeps to anti-affinity and zones', async () => {
  const cluster = await scaling();
  await cluster.client.create(DaemonSet, { metadata: { name: 'logs' }, spec: workload('logs', needing('1')) });
  await cluster.deploy('big', 2, needing('2', { nodeSelector: { 'topology.kubernetes.io/zone': 'zone-c' } }));
  const apart = [{ topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { app: 'shy' } } }];
  await cluster.deploy(
    'shy',
    3,
    needing('100m', { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: apart } } }),
  );
  await cluster.advance(70);
  expect(cluster.fleet?.members('general').map(({ zone }) => zone)).toEqual(['zone-c', 'zone-c', 'zone-a']);
  expect(cluster.running()).toHaveLength(8);
});

test('says why no group can help a pod, and ignores expendable ones', async () => {
  const tainted = { ...general, name: 'gpu', taints: [{ key: 'gpu', effect: 'NoSchedule' }] };
  const cluster = await scaling({ nodeGroups: [general, tainted, { ...general, name: 'full', max: 0 }] });
  await cluster.client.create(PriorityClass, { metadata: { name: 'spare' }, value: -11 });
  await cluster.pod('huge', needing('5'));
  await cluster.pod('filler', needing('1', { priorityClassName: 'spare' }));
  await cluster.advance(600);
  expect(cluster.names()).toEqual([]);
  expect((await eventsAbout(cluster, 'huge')).filter((event) => event.startsWith('NotTrigger'))).toEqual([
    "NotTriggerScaleUp: pod didn't trigger scale-up: 1 Insufficient cpu, 1 node(s) had untolerated taint(s), 1 max node group size reached",
  ]);
});

test.each([
  [{}, 'snug'],
  [{ expander: 'least-nodes' }, 'large'],
  [{ expander: 'price' }, 'cheap'],
  [{ expander: 'most-pods,least-waste', maxNodesPerScaleUp: 1 }, 'large'],
  [{ expander: 'priority,least-waste', priorities: { 10: ['.*'], 20: ['^(lar|che)'] } }, 'cheap'],
])('the expanders %j choose %s', async (autoscaler, chosen) => {
  const sized = (name: string, cpu: number, hourlyCost: number) => ({
    ...general,
    name,
    resources: { cpu },
    hourlyCost,
  });
  const cluster = await scaling({
    nodeGroups: [sized('snug', 3, 1), sized('cheap', 4, 0.5), sized('large', 16, 4)],
    autoscaler,
  });
  await cluster.deploy('web', 2, needing('3'));
  await cluster.advance(70);
  expect(cluster.names()[0]).toBe(`${chosen}-1`);
  expect(cluster.running()).toHaveLength(2);
});

test.each([
  [{ maxNodesTotal: 2 }, 2],
  [{ coresTotal: { max: 13 } }, 3],
  [{ memoryTotal: { max: '64Gi' } }, 4],
  [{}, 10],
  [{ enabled: false }, 0],
])('the limits %j allow %i nodes', async (autoscaler, count) => {
  const cluster = await scaling({ autoscaler });
  await cluster.deploy('web', 12, needing('3'));
  await cluster.advance(300);
  expect(cluster.names()).toHaveLength(count);
});

test('waits longer for GPU pods, and judges a GPU node by its GPUs alone', async () => {
  const accelerators = [{ resourceType: 'nvidia.com/gpu', available: 1 }];
  const cluster = await scaling({ nodeGroups: [{ ...general, accelerators }] });
  await cluster.deploy('train', 1, needing('100m', {}, { 'nvidia.com/gpu': '1' }));
  await cluster.advance(89);
  expect(cluster.names()).toEqual([]);
  await cluster.advance(3600);
  expect([cluster.names(), cluster.taints()]).toEqual([['general-1'], []]);
});

test('gives up on nodes that do not come, and turns to another group', async () => {
  const cluster = await scaling({
    nodeGroups: [
      { ...general, name: 'stuck', bootTime: '1h' },
      { ...general, resources: { cpu: 64, memory: '16Gi' } },
    ],
  });
  await cluster.pod('web', needing('3'));
  await cluster.advance(10 + 900 + 60);
  expect([cluster.names(), cluster.fleet?.members('stuck')]).toEqual([['general-1'], []]);
  expect(await eventsAbout(cluster, STATUS)).toContain(
    'ScaleUpTimedOut: Nodes added to group stuck failed to register within 15m0s',
  );
});

test('taints an unneeded node, then drains and deletes it', async () => {
  const cluster = await halfEmpty({});
  await cluster.advance(609);
  expect(cluster.taints()).toEqual(['DeletionCandidateOfClusterAutoscaler']);
  await cluster.advance(1);
  expect(cluster.taints()).toContain('ToBeDeletedByClusterAutoscaler');
  await cluster.advance(5);
  expect([cluster.names(), cluster.taints(), cluster.running().length]).toEqual([['general-2'], [], 2]);
  expect(await eventsAbout(cluster, 'general-1')).toContain('ScaleDown: marked the node as toBeDeleted/unschedulable');
});

test('a node that is needed again loses its taint and starts its time afresh', async () => {
  const cluster = await halfEmpty({});
  await cluster.advance(500);
  await cluster.deploy('burst', 2, needing('3'));
  await cluster.advance(10);
  expect(cluster.taints()).toEqual([]);
  await cluster.client.delete(Deployment, { name: 'burst' });
  await cluster.advance(614);
  expect(cluster.names()).toHaveLength(2);
  await cluster.advance(1);
  expect(cluster.names()).toHaveLength(1);
});

const safe = (value: string) => ({ 'cluster-autoscaler.kubernetes.io/safe-to-evict': value });
const scratch = { volumes: [{ name: 'scratch', emptyDir: {} }] };

test.each([
  ['a wish not to be evicted', {}, safe('false'), 2],
  ['local storage', scratch, {}, 2],
  [
    'local storage that is waived',
    scratch,
    { 'cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes': 'scratch' },
    1,
  ],
  ['local storage and leave to evict', scratch, safe('true'), 1],
  [
    'a host port that is taken elsewhere',
    { containers: [{ name: 'app', image: 'app', ports: [{ containerPort: 80, hostPort: 80 }] }] },
    {},
    2,
  ],
])('pods with %s', async (_, spec, annotations, left) => {
  const cluster = await halfEmpty(spec, annotations);
  await cluster.advance(7200);
  expect(cluster.names()).toHaveLength(left);
});

test('pods that withdraw their wish not to be evicted let their node go', async () => {
  const cluster = await halfEmpty({}, safe('false'));
  await cluster.advance(3600);
  expect(cluster.names()).toHaveLength(2);
  for (const { metadata } of cluster.running()) {
    await cluster.client.patch(Pod, metadata, 'merge', { metadata: { annotations: safe('true') } });
  }
  await cluster.advance(915);
  expect(cluster.names()).toHaveLength(1);
});

test('a system pod keeps its node for an hour', async () => {
  const cluster = await halfEmpty({}, {}, 'kube-system');
  await cluster.advance(3599);
  expect([cluster.names().length, cluster.taints()]).toEqual([2, []]);
  await cluster.advance(606);
  expect(cluster.names()).toHaveLength(1);
});

test('a bare pod, an annotated node and the minimum of cores each keep a node', async () => {
  const cluster = await scaling({ nodeGroups: [{ ...general, count: 5 }], autoscaler: { coresTotal: { min: 12 } } });
  await cluster.pod('bare', needing('1', { nodeName: 'general-1' }));
  const annotations = { 'cluster-autoscaler.kubernetes.io/scale-down-disabled': 'true' };
  await cluster.client.patch(Node, { name: 'general-2' }, 'merge', { metadata: { annotations } });
  await cluster.advance(7200);
  expect(cluster.names()).toEqual(['general-1', 'general-2', 'general-5']);
});

test('an exhausted budget keeps a node until it has room', async () => {
  const cluster = await halfEmpty({});
  const spec = { minAvailable: 2, selector: { matchLabels: { app: 'web' } } };
  await cluster.client.create(PodDisruptionBudget, { metadata: { name: 'web' }, spec });
  await cluster.advance(3600);
  expect(cluster.names()).toHaveLength(2);
  await cluster.client.patch(PodDisruptionBudget, { name: 'web' }, 'merge', { spec: { minAvailable: 1 } });
  await cluster.advance(915);
  expect(cluster.names()).toHaveLength(1);
});

test('a drain that a budget stops is given up, and the node is open again', async () => {
  const cluster = await halfEmpty({});
  await cluster.advance(611);
  const spec = { minAvailable: 2, selector: { matchLabels: { app: 'web' } } };
  await cluster.client.create(PodDisruptionBudget, { metadata: { name: 'web' }, spec });
  await cluster.advance(140);
  expect([cluster.names().length, cluster.taints(), cluster.running().length]).toEqual([2, [], 2]);
  expect((await eventsAbout(cluster, 'general-1')).at(-1)).toMatch(/^ScaleDownFailed: .*disruption budget/);
});

test('removes ten empty nodes at a time, and none soon after a scale-up', async () => {
  const cluster = await scaling({
    nodeGroups: [
      { ...general, count: 25, max: 25 },
      { ...general, name: 'large', resources: { cpu: 8 } },
    ],
  });
  await cluster.advance(100);
  await cluster.pod('large', needing('8'));
  const counts = [];
  for (const seconds of [614, 1, 10, 10]) {
    await cluster.advance(seconds);
    counts.push(cluster.names().length);
  }
  expect(counts).toEqual([26, 16, 6, 1]);
});

test('an idle cluster is not scanned, even while pods keep its nodes or fit none', async () => {
  const cluster = await halfEmpty({}, safe('false'));
  await cluster.pod('huge', needing('5'));
  await cluster.advance(7200);
  const imagine = vi.spyOn(WhatIf.prototype, 'imagine');
  onTestFinished(() => imagine.mockRestore());
  await cluster.advance(7 * 86_400);
  expect(imagine).not.toHaveBeenCalled();
});

test('takes priorities from their ConfigMap, and refuses faulty ones in the config', async () => {
  const cluster = await scaling({
    nodeGroups: [general, { ...general, name: 'spot', resources: { cpu: 64 } }],
    autoscaler: { expander: 'priority,least-waste' },
  });
  const metadata = { name: 'cluster-autoscaler-priority-expander', namespace: 'kube-system' };
  await cluster.client.create(ConfigMap, { metadata, data: { priorities: '10:\n  - sp.*' } });
  await cluster.pod('web', needing('1'));
  await cluster.advance(70);
  expect(cluster.names()).toEqual(['spot-1']);
  await expect(scaling({ autoscaler: { expander: 'priority', priorities: { 1: ['('] } } })).rejects.toThrow(
    'autoscaler.priorities: ',
  );
});

test('does nothing while most nodes are unready', async () => {
  const cluster = await scaling();
  for (const name of ['a', 'b', 'c', 'd']) await cluster.client.create(Node, { metadata: { name } });
  await cluster.pod('web', needing('1'));
  await cluster.advance(100);
  expect([cluster.fleet?.sizeOf('general'), await eventsAbout(cluster, STATUS)]).toEqual([
    0,
    ['ClusterUnhealthy: Cluster is unhealthy'],
  ]);
  await cluster.client.delete(Node, { name: 'a' });
  await cluster.advance(70);
  expect(cluster.running()).toHaveLength(1);
});

test('acts on a group that is set later', async () => {
  const cluster = await scaling({ nodeGroups: [] });
  await cluster.pod('web', needing('1'));
  await cluster.fleet?.setGroup({ name: 'pool', min: 0, max: 3 });
  await cluster.advance(10);
  expect(cluster.running()).toHaveLength(1);
});

test("follows the kwok provider's ConfigMaps in the cluster", async () => {
  const cluster = await scaling({ nodeGroups: [], autoscaler: { kwokProviderNamespace: 'kube-system' } });
  const template = {
    kind: 'Node',
    metadata: { labels: { type: 'm5.large' }, annotations: { 'cluster-autoscaler.kwok.nodegroup/max-count': '2' } },
    status: { allocatable: { cpu: '2' } },
  };
  const provide = (name: string, data: Record<string, string>) =>
    cluster.client.create(ConfigMap, { metadata: { name, namespace: 'kube-system' }, data });
  await provide('kwok-provider-config', { config: 'readNodesFrom: configmap\nnodegroups: {fromNodeLabelKey: type}' });
  await provide('kwok-provider-templates', { templates: JSON.stringify({ kind: 'List', items: [template] }) });
  await cluster.deploy('web', 3, needing('2', { tolerations: [{ key: 'kwok-provider', operator: 'Exists' }] }));
  await cluster.advance(30);
  expect([cluster.names(), cluster.taints()]).toEqual([
    ['m5-large-1', 'm5-large-2'],
    ['kwok-provider', 'kwok-provider'],
  ]);
  await cluster.client.delete(ConfigMap, { name: 'kwok-provider-config', namespace: 'kube-system' });
  await cluster.advance(0);
  expect(cluster.names()).toEqual([]);
});
