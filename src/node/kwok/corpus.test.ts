// KWOK's and SimKube's own Stages, which are not part of the repository.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventsAbout, virtualCluster } from '../../../test/support/clusters.ts';
import { needCorpus } from '../../../test/support/programs.ts';
import { KWOK_NODE, phasesAfter } from '../../../test/support/stages.ts';
import { image, jobTemplate } from '../../../test/support/workloads.ts';
import { Random } from '../../clock/random.ts';
import { type Cluster, Job, Node, Pod } from '../../index.ts';
import { findCondition } from '../../kube/conditions.ts';
import { isPodReady } from '../../kube/pods.ts';
import type { KubeObject } from '../../kube/types.ts';
import { readDocuments } from '../../schema/files.ts';
import { HOST_FUNCTIONS, type TemplateHost } from './languages/template-pipeline.ts';
import { stageSchema } from './stage-schema.ts';
import type { Action } from './stage.ts';

type Context = Parameters<typeof needCorpus>[0];

const filesIn = (context: Context, folder: string, pattern = /\.ya?ml$/): string[] => {
  const path = needCorpus(context, 'replay/stages', folder);
  return readdirSync(path).flatMap((name) => (pattern.test(name) ? join(path, name) : []));
};

/** KWOK's recorded outputs show each call in place of its answer. */
const SHOWS_CALLS = Object.fromEntries(
  HOST_FUNCTIONS.map((name) => [
    name,
    (values: unknown[]) => {
      const call = name + (values.length > 0 ? `(${values.map((each) => JSON.stringify(each)).join(', ')})` : '');
      return name.endsWith('sWith') ? [`<0 of ${call}>`, `<1 of ${call}>`] : `<${call}>`;
    },
  ]),
) as unknown as TemplateHost;

const recorded = (action: Action) =>
  action.kind === 'patch' ? { ...action, type: `application/${action.type ?? 'merge'}-patch+json` } : action;

test.for(['node-fast', 'pod-fast', 'pod-general'])(
  '%s gives the recorded result for each input',
  async (set, context) => {
    const documents = await Promise.all(filesIn(context, set).map((path) => readDocuments(path)));
    const stages = documents.flat().map((each) => stageSchema.parse(each));
    const inputs = filesIn(context, `${set}/testdata`, /input/);
    const moment = { now: Date.parse('2025-01-01T00:00:00Z'), random: new Random(1) };
    expect(inputs).not.toEqual([]);
    for (const path of inputs) {
      const [object] = (await readDocuments(path)) as [KubeObject];
      const [expected] = (await readDocuments(path.replace('.input.', '.output.'))) as [{ stages: unknown }];
      const results = stages
        .filter((stage) => stage.matches(object, moment))
        .map((stage) => ({
          stage: stage.name,
          weight: stage.weight(object, moment),
          delay: stage.delay(object, moment) && [...new Set(stage.delay(object, moment))].map((each) => each * 1e6),
          next: stage.actions(object, SHOWS_CALLS).map(recorded),
        }));
      expect(results, path).toEqual(expected.stages);
    }
  },
);

async function clusterWith(context: Parameters<typeof virtualCluster>[0], ...sets: string[]): Promise<Cluster> {
  const cluster = await virtualCluster(context, { nodes: 0, config: sets.flatMap((set) => filesIn(context, set)) });
  await cluster.client.create(Node, KWOK_NODE);
  await cluster.settle();
  return cluster;
}

test.for([
  ['node-heartbeat', 20, 25],
  ['node-heartbeat-with-lease', 600, 610],
] as const)('node-fast and %s drive a node', async ([set, shortest, longest], context) => {
  const cluster = await clusterWith(context, 'node-fast', set);
  const statusNow = async () => (await cluster.client.get(Node, KWOK_NODE.metadata)).status;
  const heartbeat = async () => findCondition((await statusNow()).conditions, 'Ready')?.lastHeartbeatTime;
  expect(await statusNow()).toMatchObject({
    capacity: { cpu: '1k' },
    nodeInfo: { kubeletVersion: expect.stringMatching(/^kwok-/) },
  });
  for (const beats of [1, 2]) {
    const before = await heartbeat();
    await cluster.advance(`${shortest - 1 - (beats - 1) * (longest - shortest)}s`);
    expect(await heartbeat()).toBe(before);
    await cluster.advance(`${1 + beats * (longest - shortest)}s`);
    expect(await heartbeat()).not.toBe(before);
  }
});

test.for(['pod-fast', 'pod-general', 'simkube'])(
  '%s starts and deletes a pod, and sees a Job through',
  async (set, context) => {
    const cluster = await clusterWith(context, 'node-fast', set);
    const initContainers = [{ name: 'init', image: 'init' }];
    await cluster.client.create(Pod, { metadata: { name: 'web' }, spec: { ...image(1), initContainers } });
    await cluster.advance('30s');
    expect(isPodReady(await cluster.client.get(Pod, { name: 'web' }))).toBe(true);
    // The kubelet records this for each container that it starts.
    expect((await eventsAbout(cluster, 'web')).filter((event) => /^(Started|FailedStage)/.test(event))).toEqual([]);
    await cluster.client.delete(Pod, { name: 'web' });
    expect(await phasesAfter(cluster, '31s')).toEqual([undefined]);

    await cluster.client.create(Job, { metadata: { name: 'work' }, spec: jobTemplate() });
    expect(await phasesAfter(cluster, '30s')).toEqual(['Succeeded']);
  },
);

test("pod-general's annotations set each delay", async (context) => {
  const cluster = await clusterWith(context, 'pod-general');
  const times = Object.entries({ 'pod-create': '2s', 'pod-ready': '3s', 'pod-complete': '1m' });
  const annotations = Object.fromEntries(
    times.flatMap(([stage, time]) =>
      ['delay', 'jitter-delay'].map((key) => [`${stage}.stage.kwok.x-k8s.io/${key}`, time]),
    ),
  );
  const template = { ...jobTemplate().template, metadata: { annotations } };
  await cluster.client.create(Job, { metadata: { name: 'work' }, spec: { template } });
  expect(await phasesAfter(cluster, '4s', '1s', '59s', '1s')).toEqual(['Pending', 'Running', 'Running', 'Succeeded']);
});

test('simkube completes a pod at the time that its annotation names', async (context) => {
  const cluster = await clusterWith(context, 'simkube');
  const metadata = {
    name: 'web',
    labels: { 'simkube.io/kwok-stage-complete': 'true' },
    annotations: { 'simkube.io/kwok-stage-complete-time': '2025-01-01T00:10:00Z' },
  };
  await cluster.client.create(Pod, { metadata, spec: image(1) });
  expect(await phasesAfter(cluster, '599s', '1s')).toEqual(['Running', 'Succeeded']);
});
