import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { clientsFor, eventsAbout, virtualCluster } from '../../../test/support/clusters.ts';
import { type Context, temporaryFolder } from '../../../test/support/commands.ts';
import { aStage, KWOK_NODE, phasesAfter, where } from '../../../test/support/stages.ts';
import { image, jobTemplate } from '../../../test/support/workloads.ts';
import { type Cluster, ConfigMap, createCluster, Job, Node, Pod } from '../../index.ts';
import { findCondition } from '../../kube/conditions.ts';
import { kindOf } from '../../kube/kind.ts';
import { SILENT } from '../../kube/logger.ts';
import { PodMetrics } from '../../kube/types.ts';
import { StageKind } from './stage.ts';

const RUNNING = { '.status.phase': 'Running' };
const READY = '.status.conditions.[] | select(.type == "Ready") | .status';
const complete = aStage('pod-complete', 'Pod', {
  selector: where(RUNNING),
  delay: { durationMilliseconds: 60_000 },
  next: { statusTemplate: 'phase: Succeeded' },
});

const definitionOf = (group: string, kind: string, version: string) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.toLowerCase()}s.${group}`, annotations: { 'api-approved.kubernetes.io': 'unapproved' } },
  spec: {
    group,
    scope: 'Cluster',
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: [
      {
        name: version,
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
});

function fileOf(context: Context, ...documents: object[]): string {
  const path = join(temporaryFolder(context), 'kwok.yaml');
  writeFileSync(path, documents.map((each) => `---\n${JSON.stringify(each)}\n`).join(''));
  return path;
}

const addPod = ({ client }: Cluster, metadata: object = {}, spec: object = {}) =>
  client.create(Pod, { metadata: { name: 'web', ...metadata }, spec: { ...image(1), ...spec } });
const statusOf = async ({ client }: Cluster) => (await client.get(Pod, { name: 'web' })).status;
const readinessOf = async ({ client }: Cluster, name: string) =>
  findCondition((await client.get(Node, { name })).status.conditions, 'Ready');

test('a lone Stage that completes pods leaves their start to the kubelet', async (context) => {
  const cluster = await virtualCluster(context, { config: fileOf(context, { nodeGroups: [{ name: 'a' }] }, complete) });
  await cluster.client.create(Job, { metadata: { name: 'work' }, spec: jobTemplate() });
  expect(await phasesAfter(cluster, '0s', '59s', '1s')).toEqual(['Running', 'Running', 'Succeeded']);
  expect((await cluster.client.get(Job, { name: 'work' })).status.succeeded).toBe(1);
});

test('a pod that waits for a Stage can be deleted, and carries on when the Stage goes', async (context) => {
  const cluster = await virtualCluster(context);
  await cluster.apply([complete]);
  await addPod(cluster);
  await cluster.advance('1s');
  await cluster.client.delete(Pod, { name: 'web' });
  expect(await phasesAfter(cluster, '0s')).toEqual([undefined]);

  await cluster.client.create(Job, { metadata: { name: 'work' }, spec: jobTemplate() });
  expect(await phasesAfter(cluster, '1s')).toEqual(['Running']);
  await cluster.client.delete(StageKind, complete.metadata);
  expect(await phasesAfter(cluster, '0s')).toEqual(['Succeeded']);
});

test('a Stage that begins in the middle of a start gets its turn', async (context) => {
  const cluster = await virtualCluster(context);
  const selector = where({ '.status.phase': 'Pending', [READY.replace('Ready', 'Initialized')]: 'True' });
  const next = { statusTemplate: 'phase: Running' };
  await cluster.apply([aStage('slow', 'Pod', { selector, delay: { durationMilliseconds: 5000 }, next })]);
  await addPod(cluster, {}, { initContainers: [{ name: 'init', image: 'init' }] });
  expect(await phasesAfter(cluster, '4s', '1s')).toEqual(['Pending', 'Running']);
  expect((await statusOf(cluster)).containerStatuses).toMatchObject([{ ready: true }]);
});

test("a Stage's failure of a pod stands although the Stage no longer matches", async (context) => {
  const cluster = await virtualCluster(context);
  const next = { statusTemplate: 'conditions: [{type: Ready, status: "False", reason: Chaos}]' };
  await cluster.apply([aStage('unready', 'Pod', { selector: where({ [READY]: 'True' }), next })]);
  await addPod(cluster);
  await cluster.advance('1s');
  const failed = await cluster.client.get(Pod, { name: 'web' });
  await cluster.advance('1h');
  expect(findCondition(failed.status.conditions, 'Ready')?.reason).toBe('Chaos');
  expect(await cluster.client.get(Pod, { name: 'web' })).toEqual(failed);
});

test('a Stage that overlaps with no step runs beside the kubelet', async (context) => {
  const cluster = await virtualCluster(context);
  const steps = [{ patch: { root: 'metadata', template: 'labels: {seen: {{ .spec.nodeName | Quote }} }' } }];
  await cluster.apply([aStage('mark', 'Pod', { selector: {}, steps })]);
  await addPod(cluster, {}, { nodeName: 'sim-node-2' });
  expect(await phasesAfter(cluster, '0s')).toEqual(['Running']);
  expect((await cluster.client.get(Pod, { name: 'web' })).metadata.labels).toEqual({ seen: 'sim-node-2' });
});

test('the chaos labels fail containers with no Stage defined', async (context) => {
  const stage = 'pod-container-running-failed.stage.kwok.x-k8s.io';
  const cluster = await virtualCluster(context);
  await addPod(cluster, { labels: { [stage]: 'true' }, annotations: { [`${stage}/exit-code`]: '7' } });
  expect(await phasesAfter(cluster, '0s', '1s', '1h')).toEqual(['Running', 'Failed', 'Failed']);
  expect((await statusOf(cluster)).containerStatuses?.[0]?.state.terminated).toMatchObject({ exitCode: 7 });

  await cluster.client.delete(Pod, { name: 'web' });
  const labels = { [stage.replace('pod-', 'pod-init-')]: 'true' };
  await addPod(cluster, { labels }, { initContainers: [{ name: 'init', image: 'init' }] });
  expect(await phasesAfter(cluster, '0s', '1s')).toEqual(['Pending', 'Failed']);
  expect((await statusOf(cluster)).initContainerStatuses?.[0]?.state.terminated?.reason).toBe('initContainerError');
});

test.for(['sim-node-1', 'fake'])('%s is not ready for as long as it has the chaos label', async (name, context) => {
  const cluster = await virtualCluster(context);
  const label = (value: string | null) =>
    cluster.client.patch(Node, { name }, 'merge', {
      metadata: { labels: { 'node-not-ready.stage.kwok.x-k8s.io': value } },
    });
  await cluster.client.create(Node, KWOK_NODE);
  await label('true');
  await cluster.advance('10m');
  expect(await readinessOf(cluster, name)).toMatchObject({ status: 'False', reason: 'nodeFailed' });
  await label(null);
  await cluster.advance('2s');
  expect(await readinessOf(cluster, name)).toMatchObject({ status: 'True' });
});

test('weights share the objects out, jitter bounds the wait, and a seed repeats both', async (context) => {
  async function outcomes(): Promise<string[]> {
    const cluster = await virtualCluster(context, { nodes: 0 });
    const stageOf = (name: string, weight: number) =>
      aStage(name, 'ConfigMap', {
        selector: where({ '.data.state': 'new' }),
        weight,
        delay: { durationMilliseconds: 10_000, jitterDurationMilliseconds: 20_000 },
        steps: [{ patch: { root: 'data', template: `state: ${name} {{ Now }}` } }],
      });
    await cluster.apply([stageOf('often', 9), stageOf('seldom', 1), stageOf('never', 0)]);
    for (let at = 0; at < 100; at++)
      await cluster.client.create(ConfigMap, { metadata: { name: `c${at}` }, data: { state: 'new' } });
    await cluster.advance('1m');
    return (await cluster.client.list(ConfigMap, { namespace: 'default' })).items.flatMap(
      ({ data }) => data?.state ?? [],
    );
  }
  const states = await outcomes();
  expect(states.filter((state) => !/^(often|seldom) 2025-01-01T00:00:1\d/.test(state))).toEqual([]);
  expect(states.filter((state) => state.startsWith('often')).length).toBeGreaterThan(75);
  expect(states.some((state) => state.startsWith('seldom'))).toBe(true);
  expect(await outcomes()).toEqual(states);
});

test('a Stage may come before its kind, and its steps run in order', async (context) => {
  const cluster = await virtualCluster(context, { nodes: 0 });
  const Widget = kindOf<{ metadata: { name: string } }>('example.test/v1', 'Widget', 'widgets', false);
  const steps = [
    { apply: { template: '{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .metadata.name }} } }' } },
    { finalizers: { add: [{ value: 'example.test/hold' }] } },
    { patch: { type: 'json', template: '[{op: add, path: /done, value: true}]' } },
    { event: { type: 'Normal', reason: 'Built', message: 'at last' } },
  ];
  const selector = { matchExpressions: [{ cel: { expression: '!has(self.done)' } }] };
  await cluster.apply([aStage('build', 'Widget', { selector, steps }, Widget.apiVersion)]);
  await cluster.settle();
  await cluster.apply([definitionOf(Widget.group, 'Widget', 'v1')]);
  await cluster.settle();
  await cluster.client.create(Widget, { metadata: { name: 'one' } });
  await cluster.settle();
  const built = { metadata: { finalizers: ['example.test/hold'] }, done: true };
  expect(await cluster.client.get(Widget, { name: 'one' })).toMatchObject(built);
  expect(await cluster.client.find(ConfigMap, { name: 'one' })).toBeDefined();
  expect(await eventsAbout(cluster, 'one')).toEqual(['Built: at last']);
});

test('Stages that never come to rest let time move, and one that fails says so', async (context) => {
  const cluster = await virtualCluster(context, { nodes: 0 });
  const stageOf = (name: string, template: string) =>
    aStage(name, 'ConfigMap', { selector: where({ '.metadata.name': name }), steps: [{ patch: { template } }] });
  await cluster.apply([
    stageOf('count', 'data: {count: "{{ add1 .data.count }}"}'),
    stageOf('odd', '{{ index (list) 3 }}'),
  ]);
  for (const name of ['count', 'odd']) await cluster.client.create(ConfigMap, { metadata: { name } });
  await cluster.advance('1s');
  expect((await cluster.client.get(ConfigMap, { name: 'count' })).data).toEqual({ count: '100' });
  expect(await eventsAbout(cluster, 'odd')).toEqual([expect.stringMatching(/^FailedStage: .*index out of range/)]);
});

test("kubectl applies Stages with and without KWOK's definition, and is told of a form that is not supported", async (context) => {
  const cluster = await virtualCluster(context);
  const { kubectl } = clientsFor(context, cluster);
  const definition = fileOf(context, definitionOf(StageKind.group, 'Stage', StageKind.version));
  const faulty = fileOf(context, aStage('odd', 'Pod', { selector: where({ 'getpath(["a"])': 'b' }) }));
  expect(await kubectl('get', 'crd', '-o', 'name')).toBe('');
  await kubectl('apply', '-f', fileOf(context, complete), '-f', definition);
  await expect(kubectl('apply', '-f', faulty)).rejects.toThrow(
    /matchExpressions\[0\]\.key: .*getpath\/1 is not supported/,
  );
  await addPod(cluster);
  expect(await phasesAfter(cluster, '1s', '1m')).toEqual(['Running', 'Succeeded']);
  await kubectl('delete', '-f', definition);
  expect(await kubectl('get', 'stages', '-o', 'name')).toBe('');
});

test('a fork goes on with the Stages, and a bare cluster does not serve them', async (context) => {
  const cluster = await virtualCluster(context);
  await cluster.apply([complete]);
  const fork = await virtualCluster(context, { from: await cluster.snapshot() } as object);
  await addPod(fork);
  expect(await phasesAfter(fork, '1s', '1m')).toEqual(['Running', 'Succeeded']);
  const bare = await virtualCluster(context, { bare: true });
  await expect(bare.client.list(StageKind)).rejects.toMatchObject({ code: 404 });
});

test.for([
  [
    { next: { statusTemplate: '\n{{ env "HOME" }}' } },
    'next.statusTemplate: line 2: the template function "env" is not',
  ],
  [{ next: { statusPatchAs: { username: 'a' } } }, 'next.statusPatchAs: acting as another user is not supported'],
  [{ dealy: {} }, 'dealy: there is no such key'],
] as const)('a file with a faulty Stage is refused: %j', async ([spec, problem], context) => {
  const config = fileOf(context, aStage('odd', 'Pod', spec));
  await expect(createCluster({ config })).rejects.toThrow(`${config}: Stage odd: spec.${problem}`);
});

test("KWOK's other kinds choose nodes and set usage, or are named as ignored", async (context) => {
  const document = (kind: string, rest: object) => ({
    apiVersion: StageKind.apiVersion,
    kind,
    metadata: { name: 'a' },
    ...rest,
  });
  const usage = { cpu: { expression: 'Quantity("10m") * pod.SinceSecond()' }, memory: { value: '64Mi' } };
  const warnings: string[] = [];
  const cluster = await virtualCluster(context, {
    nodes: 0,
    logger: { ...SILENT, warn: (message) => void warnings.push(message) },
    config: [
      fileOf(context, document('ClusterResourceUsage', { spec: { usages: [{ usage }] } }), document('ClusterExec', {})),
      fileOf(context, {
        apiVersion: 'config.kwok.x-k8s.io/v1alpha1',
        kind: 'KwokConfiguration',
        options: { manageAllNodes: true },
      }),
    ],
  });
  await cluster.client.create(Node, { metadata: { name: 'plain' } });
  await addPod(cluster);
  await cluster.advance('30s');
  const { containers } = await cluster.client.get(PodMetrics, { name: 'web' });
  expect(containers).toMatchObject([{ usage: { cpu: '300m', memory: '64Mi' } }]);
  expect(warnings).toEqual([expect.stringContaining('ClusterExec a is ignored')]);
});
