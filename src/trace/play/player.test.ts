import { describe, expect, test } from 'vitest';
import { needCorpus } from '../../../test/support/programs.ts';
import { aDeployment, aJob, aPod, aTrace, playing, podSpec, traced } from '../../../test/support/traces.ts';
import { ConfigMap, Deployment, Pod, PriorityClass } from '../../kube/types.ts';
import { encodeTrace } from '../format/encode.ts';
import { readTrace } from '../format/read.ts';
import { generateTrace } from '../generate.ts';

const inShop = (name: string) => ({ name, namespace: 'shop' });

test('each event plays at its time, and a pause holds back the rest', async () => {
  const web = (replicas: number) => aDeployment('web', replicas);
  const { advance, running, player, played } = await playing(
    aTrace([
      [0, [web(2)]],
      [60, [web(5)]],
      [120, [], [web(5), aPod('unknown')]],
    ]),
  );
  await advance(59);
  expect(running()).toHaveLength(2);
  await advance(1);
  expect(running()).toHaveLength(5);
  player.pause();
  await advance(1000);
  player.resume();
  await advance(59);
  expect([running().length, player.position]).toEqual([5, 119]);
  await advance(1);
  await played;
  expect(running()).toHaveLength(0);
});

test('pods run for their recorded times, or until deleted', async () => {
  const [job, bare, untimed] = [aJob('timed', 3), aPod('bare'), aJob('untimed')];
  const done = { ...aJob('done'), status: { conditions: [{ type: 'Complete', status: 'True' }] } };
  const { advance, running, player } = await playing(
    aTrace(
      [[0, [job, bare, untimed, done]]],
      [
        [job, [10, 30, null]],
        [bare, [20]],
      ],
    ),
  );
  const counts = [];
  for (const seconds of [9, 1, 10, 10, 86_400]) {
    await advance(seconds);
    counts.push(running().length);
  }
  expect(counts).toEqual([5, 4, 3, 2, 2]);
  expect(player.notes().untimed).toEqual(['batch/v1.Job shop/untimed']);
});

test('whatever pods need and the trace lacks gets a stand-in', async () => {
  const needy = aDeployment('needy', 2, {
    serviceAccountName: 'robot',
    priorityClassName: 'gold',
    runtimeClassName: 'sandbox',
    schedulerName: 'volcano',
    initContainers: [
      {
        name: 'init',
        image: 'i',
        env: [{ name: 'A', valueFrom: { configMapKeyRef: { name: 'settings', key: 'a' } } }],
      },
    ],
    volumes: [
      { name: 'a', secret: { secretName: 'keys', items: [{ key: 'k', path: 'k' }] } },
      { name: 'b', persistentVolumeClaim: { claimName: 'data' } },
      { name: 'c', configMap: { name: 'given' } },
    ],
  });
  const claim = {
    metadata: { name: 'disk' },
    spec: { storageClassName: 'gp3', accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  };
  const database = traced('apps/v1', 'StatefulSet', 'db', {
    spec: { ...(aDeployment('db', 1).spec as object), volumeClaimTemplates: [claim] },
  });
  const admitted = aPod('admitted', { priorityClassName: 'gold', priority: 900, nodeName: 'gone' });
  const given = traced('v1', 'ConfigMap', 'given', { data: { real: 'yes' } });
  const { client, running, player, advance } = await playing(aTrace([[0, [needy, database, admitted, given]]]), {
    strict: true,
  });
  await advance(30);

  expect(player.notes()).toMatchObject({ refused: [], replacedSchedulers: ['volcano'] });
  expect(running()).toHaveLength(4);
  expect(
    player
      .notes()
      .standIns.map(({ kind, name }) => `${kind} ${name}`)
      .sort(),
  ).toEqual([
    'ConfigMap settings',
    'Namespace shop',
    'PersistentVolumeClaim data',
    'PriorityClass gold',
    'RuntimeClass sandbox',
    'Secret keys',
    'ServiceAccount robot',
    'StorageClass gp3',
  ]);
  expect((await client.get(PriorityClass, { name: 'gold' })).value).toBe(900);
  expect((await client.get(ConfigMap, inShop('given'))).data).toEqual({ real: 'yes' });
});

test('pods do not depend on controllers, drivers or later edits that a trace does not hold', async () => {
  const scaler = traced('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', {
    spec: { maxReplicas: 1, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } },
  });
  const gated = { ...aDeployment('db', 3, { readinessGates: [{ conditionType: 'a.test/b' }] }), kind: 'StatefulSet' };
  const foreign = traced('storage.k8s.io/v1', 'StorageClass', 'fast', { provisioner: 'a.test' }, { namespace: '' });
  const claimants = ['fast', ''].flatMap((storageClassName, at) => [
    traced('v1', 'PersistentVolumeClaim', `disk-${at}`, {
      spec: { storageClassName, accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
    }),
    aPod(`claimant-${at}`, { volumes: [{ name: 'a', persistentVolumeClaim: { claimName: `disk-${at}` } }] }),
  ]);
  const stale = traced('v1', 'ConfigMap', 'settings', { data: { old: 'kept' }, immutable: true });
  const items = ['old', 'new'].map((key) => ({ key, path: key }));
  const reader = aPod('reader', { volumes: [{ name: 'a', configMap: { name: 'settings', items } }] });
  const objects = [aDeployment('web', 2), scaler, gated, foreign, ...claimants, stale, reader];
  const { advance, running, client, player } = await playing(aTrace([[0, objects]]));
  await advance(600);
  expect(running()).toHaveLength(8);
  expect(player.notes().refused).toMatchObject([{ object: 'autoscaling/v2.HorizontalPodAutoscaler shop/web' }]);
  expect((await client.get(ConfigMap, inShop('settings'))).data).toEqual({ old: 'kept', new: '' });
});

test('a deleted namespace loses its pods, and can be used again at once', async () => {
  const shop = traced('v1', 'Namespace', 'shop', {}, { namespace: undefined });
  const { advance, running } = await playing(
    aTrace([
      [0, [shop, aDeployment('old', 2)]],
      [10, [], [shop]],
      [11, [shop, aPod('new')]],
    ]),
  );
  await advance(60);
  expect(running().map(({ metadata }) => metadata.name)).toEqual(['new']);
});

test('owners within the trace are kept, and others dropped', async () => {
  const owner = (kind: string, name: string) => ({ apiVersion: 'apps/v1', kind, name, uid: 'recorded' });
  const pods = [
    aPod('kept', {}, { ownerReferences: [owner('Deployment', 'web')] }),
    aPod('freed', {}, { ownerReferences: [owner('ReplicaSet', 'x')] }),
  ];
  const { client, running, player } = await playing(aTrace([[0, [...pods, aDeployment('web', 0)]]]));
  expect(running()).toHaveLength(2);
  const { uid } = (await client.get(Deployment, inShop('web'))).metadata;
  expect((await client.get(Pod, inShop('kept'))).metadata.ownerReferences).toMatchObject([{ uid }]);
  expect(player.notes().droppedOwners).toEqual([{ object: 'v1.Pod shop/freed', owner: 'apps/v1.ReplicaSet x' }]);
});

test('a custom kind gets pods from its templates', async () => {
  const tasks = (workers: number) => ({
    spec: { tasks: [{ template: { spec: podSpec() } }, { replicas: workers, template: { spec: podSpec() } }] },
  });
  const serving = (workers: number) => traced('example.test/v1', 'Cluster', 'serving', tasks(workers));
  const training = traced('example.test/v1', 'Cluster', 'training', tasks(2));
  const changes = aTrace(
    [
      [0, [serving(3), training]],
      [100, [serving(1)]],
      [200, [], [serving(1)]],
    ],
    [[training, [50]]],
    { 'example.test/v1.Cluster': ['/spec/tasks/*/template'] },
  );
  const { advance, running, pods, player } = await playing(changes);
  const counts = [];
  for (const seconds of [49, 1, 50, 100]) {
    await advance(seconds);
    counts.push(running().length);
  }
  expect(counts).toEqual([7, 4, 2, 0]);
  expect([pods.created, player.notes().expanded.length]).toEqual([7, 2]);
});

test('refused objects are listed with the load that was lost, and the rest plays', async () => {
  const broken = (name: string, replicas: number) => aDeployment(name, replicas, { restartPolicy: 'Sometimes' });
  const hook = traced(
    'admissionregistration.k8s.io/v1',
    'ValidatingWebhookConfiguration',
    'hook',
    {},
    { namespace: undefined },
  );
  const changes = aTrace([
    [0, [broken('new', 3), aDeployment('web', 1), traced('example.test/v1', 'Thing', 'thing'), hook]],
    [1, [broken('web', 5)]],
  ]);
  const { advance, running, player } = await playing(changes);
  await advance(1);
  expect(running()).toHaveLength(1);
  expect(player.notes().droppedLoad).toEqual({ pods: 7, cpu: 7, memory: 7 * 2 ** 30 });
  expect(player.notes().refused.map(({ reason }) => reason)).toEqual([
    expect.stringContaining('call a server'),
    expect.stringContaining('does not serve example.test/v1.Thing'),
    expect.stringContaining('Unsupported value: "Sometimes"'),
    expect.stringContaining('Unsupported value: "Sometimes"'),
  ]);
});

test('pods that admission refuses count as dropped load', async () => {
  const quota = traced('v1', 'ResourceQuota', 'small', { spec: { hard: { pods: '1' } } });
  const { advance, player } = await playing(
    aTrace([
      [0, [quota]],
      [5, [aDeployment('web', 4)]],
    ]),
  );
  await advance(10);
  expect(player.notes().refused).toMatchObject([{ reason: expect.stringContaining('exceeded quota') }]);
  expect(player.notes().droppedLoad).toEqual({ pods: 3, cpu: 3, memory: 3 * 2 ** 30 });
});

test('a generated workload has the pods that were asked for, and fits its nodes', async () => {
  const size = { seed: 7, seconds: 86_400, pods: 100, nodes: 3 };
  expect(encodeTrace(generateTrace(size))).toEqual(encodeTrace(generateTrace(size)));
  expect(encodeTrace(generateTrace(size))).not.toEqual(encodeTrace(generateTrace({ ...size, seed: 8 })));
  const { advance, pods, running, player } = await playing(generateTrace(size), { nodes: 3 });
  await advance(3 * 3600);
  const atNight = running().length;
  await advance(12 * 3600);
  expect(running().length).toBeGreaterThan(2 * atNight);
  expect(running()).toHaveLength(pods.unfinished);
  await advance(9 * 3600);
  expect([pods.created, player.notes().refused]).toEqual([100, []]);
});

describe("SimKube's traces", () => {
  test.for([
    ['cronjob.sktrace', 205, { created: 3, peak: 1, unfinished: 0 }],
    ['cronjob-singular-path.sktrace', 205, { created: 3, peak: 1, unfinished: 0 }],
    ['bare-pods.sktrace', 162, { created: 4, peak: 1, unfinished: 1 }],
    ['dsb-scaling.sktrace', 1134, { peak: 52, unfinished: 42 }],
    ['large_trace.json', 1265, { unfinished: 27 }],
    ['no_skel.sktrace', 1509, { unfinished: 12 }],
    ['skel.sktrace', 1228, { unfinished: 8 }],
    ['v1-generated.msgpack', 5100, { created: 2, unfinished: 2 }],
    ['v1-walk-0.mp', 3, { created: 2, peak: 1, unfinished: 0 }],
    ['trace.json', 0, { created: 2, unfinished: 2 }],
  ] as const)('%s replays', async ([name, seconds, expected], context) => {
    const { trace } = await readTrace(needCorpus(context, 'replay/traces', name));
    const { advance, player, played, pods, running } = await playing(trace, { nodes: 10 });
    await advance(seconds + 300);
    await played;
    expect([player.timeline.seconds, player.notes().refused]).toEqual([seconds, []]);
    expect(pods).toMatchObject(expected);
    expect(running()).toHaveLength(pods.unfinished);
  });

  test('validation_trace.json has no selector, so its Deployment is refused', async (context) => {
    const { player } = await playing(
      (await readTrace(needCorpus(context, 'replay/traces/validation_trace.json'))).trace,
    );
    expect(player.notes()).toMatchObject({
      refused: [{ reason: expect.stringContaining('spec.selector') }],
      droppedLoad: { pods: 1 },
    });
  });
});
