import { join } from 'node:path';
import { describe, expect, type TestContext, test } from 'vitest';
import { temporaryFolder } from '../../../test/support/commands.ts';
import {
  aDeployment,
  aJob,
  aPod,
  countingCluster,
  playing,
  podSpec,
  START,
  traced,
} from '../../../test/support/traces.ts';
import { Client } from '../../client/client.ts';
import { Informers } from '../../client/informers.ts';
import { parseConfiguration } from '../../cluster/config/schema.ts';
import { applyManifests } from '../../cluster/library/manifests.ts';
import type { ClusterOptions } from '../../cluster/options.ts';
import { expired } from '../../kube/errors.ts';
import { CronJob, Deployment, Pod, PodDisruptionBudget } from '../../kube/types.ts';
import { encodeTrace } from '../format/encode.ts';
import { parseTrace } from '../format/read.ts';
import { trackKinds } from '../format/tracer-config.ts';
import { writeAt } from '../places.ts';
import { idOf, type Trace } from '../trace.ts';
import { serveExports } from './export-server.ts';
import { DEFAULT_TRACER_CONFIG, Recorder, type RecorderOptions } from './recorder.ts';

const runningFor = (time: string) => ({ annotations: { 'kubetwin.dev/run-for': time } });
const timedJob = (name: string, pods: number, time: string) =>
  writeAt(aJob(name, pods), ['spec', 'template', 'metadata'], runningFor(time));
const changesIn = ({ events }: Trace) =>
  events.flatMap(({ ts, applied, deleted }) => [
    ...applied.map((object) => `${ts - START} + ${idOf(object)}`),
    ...deleted.map((object) => `${ts - START} - ${idOf(object)}`),
  ]);

async function recording(context: TestContext, clusterOptions: ClusterOptions = {}) {
  const cluster = await countingCluster(clusterOptions);
  const journalPath = join(temporaryFolder(context), 'journal');
  const apply = async (...objects: object[]) => {
    await applyManifests(cluster.client, objects, () => cluster.clock.settle());
    await cluster.advance(0);
  };
  await apply(traced('v1', 'Namespace', 'shop', {}, { namespace: undefined }));
  const saved: { baseline?: any } = {};
  const start = async (
    options: Partial<RecorderOptions> = {},
    informers = new Informers(cluster.client, cluster.clock, cluster.logger),
  ) => {
    const save = (_: Trace, baseline: object) => void (saved.baseline = baseline);
    const recorder = await Recorder.start(
      { ...cluster.context, informers },
      { config: DEFAULT_TRACER_CONFIG, journalPath, save, ...options },
    );
    return { recorder, kill: () => informers.stop() };
  };
  return { ...cluster, apply, start, saved };
}

test('a recording replays to the same pod counts over time', async (context) => {
  const live = await recording(context);
  const cron = traced('batch/v1', 'CronJob', 'tick', {
    spec: { schedule: '* * * * *', jobTemplate: { spec: timedJob('', 1, '25s').spec } },
  });
  await live.apply(aDeployment('web', 2), cron, timedJob('over', 1, '0s'));
  const { recorder } = await live.start();
  const script = new Map([
    [2, () => live.apply(timedJob('batch', 3, '45s'), aPod('bare', { restartPolicy: 'Never' }, runningFor('95s')))],
    [5, () => live.apply(aDeployment('web', 4), aPod('server'))],
    [14, () => live.client.delete(Deployment, { name: 'web', namespace: 'shop' })],
  ]);
  const recorded = [];
  for (let step = 0; step < 20; step++) {
    await script.get(step)?.();
    await live.advance(1);
    recorded.push(live.running().length);
    await live.advance(9);
  }
  const { trace } = parseTrace(encodeTrace(await recorder.finish()), '');
  expect(changesIn(trace)).toEqual([
    '0 + apps/v1.Deployment shop/web',
    '0 + batch/v1.CronJob shop/tick',
    '20 + batch/v1.Job shop/batch',
    '20 + v1.Pod shop/bare',
    '50 + apps/v1.Deployment shop/web',
    '50 + v1.Pod shop/server',
    '140 - apps/v1.Deployment shop/web',
  ]);

  const replay = await playing(trace);
  const replayed = [];
  for (let step = 0; step < 20; step++) {
    await replay.advance(1);
    replayed.push(replay.running().length);
    await replay.advance(9);
  }
  expect(replayed).toEqual(recorded);
  expect([new Set(recorded).size > 4, replay.player.timeline.seconds, replay.player.notes().refused]).toEqual([
    true,
    200,
    [],
  ]);
});

test('workloads that their owners would not make again are recorded themselves', async (context) => {
  const live = await recording(context);
  const jobTemplate = { spec: timedJob('', 1, '95s').spec };
  const cron = traced('batch/v1', 'CronJob', 'tick', { spec: { schedule: '*/2 * * * *', jobTemplate } });
  await live.apply(cron, aPod('driver'));
  await live.advance(150);
  const { recorder } = await live.start();
  const ownedBy = async (object: any, { apiVersion, kind }: any, name: string) => {
    const owner = await live.client.get(kind === 'Pod' ? Pod : CronJob, { name, namespace: 'shop' });
    const reference = { apiVersion, kind, name, uid: owner.metadata.uid, controller: true };
    return writeAt(object, ['metadata', 'ownerReferences'], [reference]);
  };
  await live.apply(
    await ownedBy(timedJob('by-hand', 2, '35s'), CronJob, 'tick'),
    await ownedBy(aPod('executor', { restartPolicy: 'Never' }, runningFor('15s')), Pod, 'driver'),
  );
  const countsOf = async ({ advance, running }: Pick<typeof live, 'advance' | 'running'>) => {
    const counts = [];
    for (let step = 0; step < 20; step++) {
      await advance(10);
      counts.push(running().length);
    }
    return counts;
  };
  const recorded = await countsOf(live);
  const trace = await recorder.finish();
  expect(changesIn(trace).sort()).toEqual([
    '150 + batch/v1.CronJob shop/tick',
    '150 + batch/v1.Job shop/by-hand',
    `150 + batch/v1.Job shop/tick-${START / 60 + 2}`,
    '150 + v1.Pod shop/driver',
    '150 + v1.Pod shop/executor',
  ]);
  expect([recorded[0], await countsOf(await playing(trace))]).toEqual([5, recorded]);
});

test('by default, what sizes and protects pods reaches the replay', async (context) => {
  const { apply, start } = await recording(context);
  const sandbox = { handler: 'sandbox', overhead: { podFixed: { cpu: '250m' } } };
  await apply(
    traced('node.k8s.io/v1', 'RuntimeClass', 'sandbox', sandbox, { namespace: undefined }),
    traced('v1', 'LimitRange', 'sizes', { spec: { limits: [{ type: 'Container', defaultRequest: { cpu: '2' } }] } }),
    traced('policy/v1', 'PodDisruptionBudget', 'web', { spec: { maxUnavailable: 0, selector: {} } }),
    aDeployment('web', 1, { runtimeClassName: 'sandbox', containers: [{ name: 'app', image: 'i' }] }),
  );
  const replay = await playing(await (await start()).recorder.finish());
  await replay.advance(1);
  expect((await replay.client.list(Pod)).items).toMatchObject([
    { spec: { overhead: { cpu: '250m' }, containers: [{ resources: { requests: { cpu: '2' } } }] } },
  ]);
  expect((await replay.client.list(PodDisruptionBudget)).items).toMatchObject([
    { status: { currentHealthy: 1, disruptionsAllowed: 0 } },
  ]);
});

test.for([false, true])('confidential values are kept only when asked for (%s)', async (asked, context) => {
  const { apply, start } = await recording(context);
  const containers = [{ name: 'app', image: 'i', env: [{ name: 'PASSWORD', value: 'env-value' }] }];
  const lastApplied = { annotations: { 'kubectl.kubernetes.io/last-applied-configuration': '{"copy":"env-value"}' } };
  await apply(
    aPod('bare', { containers }, lastApplied),
    aDeployment('web', 1, { containers }),
    traced('v1', 'Secret', 's', { data: { key: 'c2VjcmV0' } }),
  );
  const config = trackKinds(['apps/v1.Deployment', 'v1.Secret'], ['v1.Pod']);
  const { recorder } = await start({ config, includeEnv: asked, includeSecrets: asked });
  const bytes = encodeTrace(await recorder.finish());
  expect(['PASSWORD', 'env-value', 'c2VjcmV0'].map((text) => bytes.includes(text))).toEqual([true, asked, asked]);
});

test('a recording that was cut off goes on where it was, and notes what changed meanwhile', async (context) => {
  const { apply, start, advance, client } = await recording(context);
  await apply(aDeployment('same', 1), aDeployment('grown', 1), aDeployment('gone', 1));
  (await start()).kill();
  await advance(30);
  await apply(aDeployment('grown', 2));
  await client.delete(Deployment, { name: 'gone', namespace: 'shop' });
  const { recorder } = await start();
  expect(changesIn(await recorder.finish()).slice(3)).toEqual([
    '30 - apps/v1.Deployment shop/gone',
    '30 + apps/v1.Deployment shop/grown',
  ]);
});

test('a lost watch whose history has expired costs no change', async (context) => {
  const { apply, advance, client, clock, logger, start } = await recording(context);
  await apply(aDeployment('grown', 1), aDeployment('gone', 1));
  const cuts: (() => void)[] = [];
  let isDown = false;
  const { connection } = client;
  const flaky = new Client({
    call: (call) => (isDown ? Promise.reject(new Error('down')) : connection.call(call)),
    read: (path) => connection.read(path),
    close: () => {},
    async watch(call, listener) {
      const watch = await connection.watch(call, listener);
      cuts.push(() => {
        watch.stop();
        listener.end(expired('too old resource version'));
      });
      return watch;
    },
  });
  const { recorder } = await start({}, new Informers(flaky, clock, logger));
  isDown = true;
  for (const cut of cuts.splice(0)) cut();
  await apply(aDeployment('grown', 2));
  await client.delete(Deployment, { name: 'gone', namespace: 'shop' });
  await advance(30);
  isDown = false;
  await advance(30);
  expect(
    changesIn(await recorder.finish())
      .slice(2)
      .map((change) => change.slice(3)),
  ).toEqual(['- apps/v1.Deployment shop/gone', '+ apps/v1.Deployment shop/grown']);
});

test('the baseline is a config with the same nodes and DaemonSets', async (context) => {
  const taints = [{ key: 'gpu', value: 'yes', effect: 'NoSchedule' }];
  const gpu = { name: 'gpu', count: 1, resources: { cpu: 8, 'nvidia.com/gpu': 2 }, labels: { team: 'ml' }, taints };
  const { apply, start, advance, fleet, saved } = await recording(context, {
    nodeGroups: [{ name: 'general', count: 2 }, gpu],
  });
  const template = { metadata: { labels: { app: 'logs' } }, spec: podSpec() };
  await apply(
    traced('apps/v1', 'DaemonSet', 'logs', { spec: { selector: { matchLabels: { app: 'logs' } }, template } }),
  );
  const { recorder } = await start();
  await advance(60);
  await fleet?.setGroup({ name: 'general', count: 4 });
  await advance(60);
  const trace = await recorder.finish();

  expect(changesIn(trace)).toEqual([]);
  expect(trace.nodeCounts).toEqual([
    { ts: START, groups: { general: 2, gpu: 1 } },
    { ts: START + 60, groups: { general: 4, gpu: 1 } },
  ]);
  expect(parseConfiguration(saved.baseline, 'baseline')).toMatchObject({
    nodeGroups: [
      { name: 'general', count: 2, min: 2, max: 4 },
      { ...gpu, resources: { cpu: '8', 'nvidia.com/gpu': '2' } },
    ],
    daemonSets: [{ metadata: { name: 'shop.logs' } }],
  });
});

describe('POST /export', () => {
  async function exporting(context: TestContext) {
    const { apply, start, advance } = await recording(context);
    const { recorder } = await start();
    await apply(
      aDeployment('web', 1),
      timedJob('early', 1, '5s'),
      timedJob('long', 1, '150s'),
      aPod('hidden', {}, { labels: { skip: 'yes' } }),
    );
    for (const replicas of [2, 3, 4]) {
      await advance(60);
      await apply(aDeployment('web', replicas));
    }
    const server = await serveExports('127.0.0.1', 0, () => recorder.trace());
    context.onTestFinished(() => server.close());
    return (request: object) =>
      fetch(`http://127.0.0.1:${server.port}/export`, { method: 'POST', body: JSON.stringify(request) });
  }
  const traceIn = async (answer: Response) => parseTrace(Buffer.from(await answer.arrayBuffer()), '').trace;
  const window = { start_ts: START + 100, end_ts: START + 180, export_path: 'file:///out' };

  test('gives a window, filtered and transformed, and refuses what it cannot do', async (context) => {
    const post = await exporting(context);
    const filters = {
      excluded_namespaces: [],
      excluded_labels: [{ matchLabels: { skip: 'yes' } }],
      exclude_daemonsets: true,
    };
    const trace = await traceIn(await post({ ...window, filters }));
    expect(changesIn(trace)).toEqual([
      '100 + apps/v1.Deployment shop/web',
      '100 + batch/v1.Job shop/long',
      '120 + apps/v1.Deployment shop/web',
    ]);
    expect(trace.events[0]?.applied[0]?.spec).toMatchObject({ replicas: 2 });
    expect([...trace.runs.values()].flatMap((lists) => [...lists.values()])).toEqual([
      [{ start: START + 100, end: START + 150 }],
    ]);

    expect(changesIn(await traceIn(await post({ ...window, filters: { excluded_namespaces: ['shop'] } })))).toEqual([]);
    expect(changesIn(await traceIn(await post({ ...window, transform: 'delete(kind != "Pod");' })))).toEqual([
      '100 + v1.Pod shop/hidden',
    ]);
    for (const fault of [{ start_ts: 'now' }, { export_path: 's3://bucket/x' }, { transform: 'oops' }]) {
      const answer = await post({ ...window, ...fault });
      expect([answer.status, await answer.text()]).toEqual([
        400,
        expect.stringContaining(`SimKube error: ${Object.keys(fault)[0]}`),
      ]);
    }
  });
});
