// Small cases whose answers are worked out by hand in the comments, and the traces of the corpus.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, type TestContext, test } from 'vitest';
import { temporaryFolder } from '../../test/support/commands.ts';
import { needCorpus } from '../../test/support/programs.ts';
import { aDeployment, aJob, aPod, aTrace, START, traced } from '../../test/support/traces.ts';
import { connect } from '../client/connect.ts';
import { SILENT } from '../kube/logger.ts';
import { Node, Pod } from '../kube/types.ts';
import { readTrace } from '../trace/format/read.ts';
import { writeAt } from '../trace/places.ts';
import type { Trace } from '../trace/trace.ts';
import { type EmbeddedOptions, replayEmbedded } from './embedded.ts';

async function replay(trace: Trace, options: Partial<EmbeddedOptions> = {}) {
  const { signal } = new AbortController();
  return replayEmbedded(trace, { name: 'test', tail: 300_000, logger: SILENT, signal, ...options });
}

function configOf(context: TestContext, ...documents: object[]) {
  const config = join(temporaryFolder(context), 'config.yaml');
  writeFileSync(config, documents.map((document) => JSON.stringify(document)).join('\n---\n'));
  return config;
}

const small = { name: 'small', resources: { cpu: 2, memory: '8Gi' }, hourlyCost: 0.5 };

test('on a fixed fleet, pods queue for room', async (context) => {
  // Five pods of one CPU and 600 s, on two CPUs: two start at 0, two at 600, and one at 1200.
  const job = aJob('batch', 5);
  const config = configOf(context, { nodeGroups: [{ ...small, count: 1 }] });
  expect(
    await replay(
      aTrace(
        [
          [0, [job]],
          [3300, []],
        ],
        [[job, [600]]],
      ),
      { config },
    ),
  ).toMatchObject({
    traceSeconds: 3300,
    simulatedSeconds: 3600,
    pods: { created: 5, peak: 5, succeeded: 5, neverScheduled: 0, waitSeconds: { p50: 600, p95: 1200, max: 1200 } },
    nodes: { peak: 1, hours: 1 },
    cost: 0.5,
    utilization: { cpu: 0.416667 },
  });
});

test('an added node is paid for from the scan that asks for it until its deletion', async (context) => {
  // Two of four pods fit. The scan at 10 s asks for a node, which comes at 70 s. The pods go at 1,805 s, and the scan at
  // 1,810 s finds a node unneeded. It is tainted at 2,410 s and deleted at 2,415 s: 2,405 s, beside 3,600 s of the other.
  const web = aDeployment('web', 4);
  const config = configOf(context, { nodeGroups: [{ ...small, min: 1, max: 5, bootTime: '60s', hourlyCost: 36 }] });
  const recorded = [
    { ts: START, groups: { pool: 1 } },
    { ts: START + 1800, groups: { pool: 3 } },
  ];
  const trace = {
    ...aTrace([
      [0, [web]],
      [1805, [], [web]],
      [3300, []],
    ]),
    nodeCounts: recorded,
  };
  const result = await replay(trace, { config });
  expect(result).toMatchObject({
    pods: { created: 4, peak: 4, waitSeconds: { p50: 0, p95: 70, max: 70 } },
    nodes: { peak: 2, hours: 1.668056, recorded: { peak: 3, hours: 2 } },
    cost: 60.05,
  });
  const at = (series: readonly number[], ...times: number[]) =>
    times.map((time) => series[time / result.series.stepSeconds]);
  expect(at(result.series.nodes, 5, 10, 2410, 2415)).toEqual([1, 2, 2, 1]);
  expect(at(result.series.pods.pending, 65, 70)).toEqual([2, 0]);
  expect(at(result.series.available.cpu, 65, 70)).toEqual([2, 4]);
  expect(at(result.series.cost, 10, 3600)).toEqual([0.1, 60.05]);
});

test("a config's scheduler settings decide how soon nodes can go", async (context) => {
  // Two pods that may not be evicted, on two nodes. Spread, they keep both. Packed, one node goes at 615 s.
  const trace = aTrace([
    [0, [aPod('one'), aPod('two')]],
    [3300, []],
  ]);
  const fleet = { nodeGroups: [{ ...small, count: 2, min: 1, max: 2 }] };
  const packing = {
    apiVersion: 'kubescheduler.config.k8s.io/v1',
    kind: 'KubeSchedulerConfiguration',
    profiles: [{ pluginConfig: [{ name: 'NodeResourcesFit', args: { scoringStrategy: { type: 'MostAllocated' } } }] }],
  };
  expect((await replay(trace, { config: configOf(context, fleet) })).nodes.hours).toBe(2);
  expect((await replay(trace, { config: configOf(context, fleet, packing) })).nodes.hours).toBe(1.170833);
});

test('a pod that waits, and so is deleted before its work is done, counts as cut short', async (context) => {
  // Two of three pods run from 0 to 100 s. The third starts then, and has had 20 of its 100 s when the Job is deleted.
  const job = aJob('batch', 3);
  const config = configOf(context, { nodeGroups: [{ ...small, count: 1 }] });
  const trace = aTrace(
    [
      [0, [job]],
      [120, [], [job]],
    ],
    [[job, [100]]],
  );
  expect((await replay(trace, { config })).pods).toMatchObject({ succeeded: 2, cutShort: 1, neverRan: [] });
});

test.for(['recorded', 'annotated'])(
  'so does one that waits past the end, with its run time %s',
  async (how, context) => {
    // Two of three pods run from 0 to 1,000 s. The third starts then, and has had 300 of its 1,000 s at the end.
    const annotations = { 'kubetwin.dev/run-for': '1000s' };
    const job = writeAt(aJob('batch', 3), ['spec', 'template', 'metadata'], how === 'annotated' ? { annotations } : {});
    const trace = aTrace([[0, [job]]], how === 'recorded' ? [[job, [1000]]] : []);
    const podsWith = async (group: object, tail: number) =>
      (await replay(trace, { tail, config: configOf(context, { nodeGroups: [{ ...small, ...group }] }) })).pods;
    expect(await podsWith({ count: 1 }, 1_300_000)).toMatchObject({ succeeded: 2, cutShort: 1 });
    // At 500 s none would have finished, whatever it had waited.
    expect(await podsWith({ min: 1, max: 2, bootTime: '60s' }, 500_000)).toMatchObject({
      waitSeconds: { max: 70 },
      cutShort: 0,
    });
  },
);

test('a container with only limits counts in the dropped load', async () => {
  const containers = [{ name: 'no image', resources: { limits: { cpu: 2, memory: '1Gi' } } }];
  const { notes } = await replay(aTrace([[0, [aDeployment('invalid', 3, { containers })]]]));
  expect(notes.droppedLoad).toEqual({ pods: 3, cpu: 6, memory: 3 * 2 ** 30 });
});

test('tells which pods never ran and why, and what load was dropped', async () => {
  const huge = aDeployment('huge', 2, { nodeSelector: { disk: 'tape' } });
  const broken = aPod('broken', {}, { annotations: { 'kubetwin.dev/fail': 'ImagePull' } });
  const invalid = traced('apps/v1', 'Deployment', 'invalid', {
    spec: { ...(aDeployment('x', 3).spec as object), selector: {} },
  });
  const { pods, notes } = await replay(aTrace([[0, [huge, broken, invalid]]]));
  expect(pods).toMatchObject({
    neverScheduled: 2,
    neverRan: [
      {
        count: 2,
        reason: expect.stringMatching(
          /0\/1 nodes are available.* No group could add a node for it: 1 node\(s\) didn't match/,
        ),
      },
      { count: 1, workload: 'Pod broken', reason: expect.stringMatching(/did not start: .*example.test\/app/) },
    ],
  });
  expect(notes.droppedLoad).toEqual({ pods: 3, cpu: 3, memory: 3 * 2 ** 30 });
});

test("takes its groups from the kwok provider's ConfigMaps", async (context) => {
  const config = needCorpus(context, 'replay/kwok-provider/chart-configmaps.yaml');
  const { pods, nodes } = await replay(aTrace([[0, [aDeployment('web', 13)]]]), { config });
  expect([pods.neverScheduled, nodes.peak, nodes.groups[0]]).toMatchObject([0, 2, { name: 'control-plane', peak: 0 }]);
});

test("counts and prices the nodes of a user's own autoscaler", async (context) => {
  const config = configOf(context, { nodeGroups: [{ name: 'm5-large', count: 0, hourlyCost: 2 }] });
  const node = {
    metadata: {
      name: 'theirs',
      labels: { 'node.kubernetes.io/instance-type': 'm5.large' },
      annotations: { 'kwok.x-k8s.io/node': 'fake' },
    },
    spec: { taints: [{ key: 'kwok-provider', value: 'true', effect: 'NoSchedule' }] },
  };
  const kubeconfig = join(temporaryFolder(context), 'kubeconfig');
  const stop = new AbortController();
  const onReady = (text: string) => writeFileSync(kubeconfig, text);
  const live = { speed: 1, lead: 0, onReady };
  const result = replay(aTrace([[0, [aPod('web')]]]), { config, live, tail: 600_000, signal: stop.signal });
  await expect.poll(() => existsSync(kubeconfig)).toBe(true);
  const client = await connect({ kubeconfig });
  context.onTestFinished(() => client.close());
  await client.create(Node, node);
  await expect
    .poll(async () => (await client.find(Pod, { name: 'web', namespace: 'shop' }))?.status.phase)
    .toBe('Running');
  stop.abort();
  const { nodes, pods, simulatedSeconds } = await result;
  expect([nodes.groups, pods.neverScheduled]).toMatchObject([[{ name: 'm5-large', peak: 1, hourlyCost: 2 }], 0]);
  expect(simulatedSeconds).toBeLessThan(600);
});

test.for([
  ['cronjob.sktrace', 205, { created: 3, peak: 1, succeeded: 3 }],
  ['cronjob-singular-path.sktrace', 205, { created: 3, peak: 1, succeeded: 3 }],
  ['bare-pods.sktrace', 162, { created: 4, succeeded: 3 }],
  ['dsb-scaling.sktrace', 1134, { peak: 52, neverScheduled: 0 }, 42],
  ['no_skel.sktrace', 1509, { neverScheduled: 0 }],
  ['skel.sktrace', 1228, { neverScheduled: 0 }],
  ['v1-generated.msgpack', 5100, { created: 2 }, 2],
  ['v1-walk-0.mp', 3, { neverScheduled: 0 }],
  ['trace.json', 0, { created: 2 }, 2],
  ['validation_trace.json', 0, { created: 0 }],
  ['large_trace.json', 1265, { peak: 49 }],
] as const)('%s replays as its description says', async ([file, traceSeconds, pods, atEnd], context) => {
  const { trace } = await readTrace(needCorpus(context, 'replay/traces', file));
  const result = await replay(trace);
  expect(result).toMatchObject({ traceSeconds, simulatedSeconds: traceSeconds + 300, pods });
  expect(result.notes.refused).toHaveLength(file === 'validation_trace.json' ? 1 : 0);
  if (atEnd) expect(result.series.pods.running.at(-1)).toBe(atEnd);
});
