import { expect, test } from 'vitest';
import { aDeployment, aJob, aPod, aTrace, countingCluster, traced } from '../../../test/support/traces.ts';
import { Deployment, Namespace, PersistentVolumeClaim, Pod, PriorityClass } from '../../kube/types.ts';
import { GUEST_TAINT } from '../../node/groups.ts';
import { openRemoteReplay } from './replay.ts';

const job = aJob('batch', 2);
const web = aDeployment('web', 2, {
  priorityClassName: 'gold',
  volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }],
});
const role = traced('rbac.authorization.k8s.io/v1', 'ClusterRole', 'power', {}, { namespace: undefined });
const trace = aTrace(
  [
    [0, [web, job, role]],
    [600, [], [web]],
  ],
  [[job, [100, 300]]],
);

test('plays in namespaces of its own, at speed, and leaves nothing behind', async () => {
  const { context, client, advance, running } = await countingCluster({
    nodeGroups: [{ name: 'joined', taints: [GUEST_TAINT] }],
  });
  const namesOf = async (kind: any) => (await client.list<any>(kind)).items.map(({ metadata }) => metadata.name);
  const before = [await namesOf(Namespace), await namesOf(PriorityClass)];
  const replay = await openRemoteReplay(trace, context, { name: 'test', speed: 10 });
  const played = replay.player.play();
  await advance(9);

  expect(running()).toHaveLength(4);
  expect(await client.get(Deployment, { name: 'web', namespace: 'virtual-shop' })).toMatchObject({
    metadata: {
      labels: { 'simkube.io/simulation': 'test', 'simkube.io/virtual': 'true' },
      ownerReferences: [{ name: 'sk-test-root' }],
    },
    spec: {
      template: {
        spec: {
          tolerations: [{ key: 'kwok-provider', operator: 'Exists', effect: 'NoSchedule' }, { key: GUEST_TAINT.key }],
        },
      },
    },
  });
  expect(await namesOf(PersistentVolumeClaim)).toEqual([]);
  expect(replay.player.notes().refused).toMatchObject([{ object: 'rbac.authorization.k8s.io/v1.ClusterRole power' }]);
  const counts = [];
  for (const seconds of [1, 20, 30]) {
    await advance(seconds);
    counts.push(running().length);
  }
  expect(counts).toEqual([3, 2, 0]);

  await played;
  await Promise.all([replay.cleanUp(), advance(60)]);
  expect([await namesOf(Namespace), await namesOf(PriorityClass)]).toEqual(before);
});

test('prefers nodes labelled type=virtual, and runs an interrupted bare pod again', async () => {
  const taints = [{ key: 'kwok-provider', value: 'true', effect: 'NoSchedule' }];
  const nodeGroups = [
    { name: 'other', count: 2 },
    { name: 'kwok', count: 1, labels: { type: 'virtual' }, taints },
  ];
  const { context, client, advance, running } = await countingCluster({ nodeGroups });
  const bare = aPod('bare');
  const replay = await openRemoteReplay(aTrace([[0, [bare]]], [[bare, [60]]]), context, {
    name: 'test',
    rescheduleInterruptedBarePods: true,
  });
  await replay.player.play();
  await advance(50);
  await client.delete(Pod, { name: 'bare', namespace: 'virtual-shop' });
  await advance(59);
  expect(running()).toMatchObject([{ metadata: { name: 'bare-clone-1' }, spec: { nodeName: 'kwok-1' } }]);
  await advance(1);
  expect(running()).toEqual([]);
});

test.for([
  [{ nodes: 0 }, "no node can match: none of the cluster's 0 nodes is virtual"],
  [
    { nodeGroups: [{ name: 'gpu', taints: [{ key: 'gpu', effect: 'NoSchedule' }] }] },
    'gpu-1 has the taint gpu:NoSchedule',
  ],
] as const)('stops before it makes anything where no node can match (%#)', async ([options, reason]) => {
  const { context, client } = await countingCluster(options);
  await expect(openRemoteReplay(trace, context, { name: 'test' })).rejects.toThrow(reason);
  expect((await client.list(Namespace, { labelSelector: 'simkube.io/simulation' })).items).toEqual([]);
});

test('leaves out what would face the outside world', async () => {
  const { context, advance } = await countingCluster();
  const service = (name: string, spec: object) =>
    traced('v1', 'Service', name, { spec: { ports: [{ port: 80 }], ...spec } });
  const defaultBackend = { service: { name: 'inner', port: { number: 80 } } };
  const objects = [
    service('inner', {}),
    service('balanced', { type: 'LoadBalancer' }),
    service('addressed', { externalIPs: ['192.0.2.1'] }),
    traced('networking.k8s.io/v1', 'Ingress', 'door', { spec: { defaultBackend } }),
  ];
  const { player } = await openRemoteReplay(aTrace([[0, [...objects, aPod('web')]]]), context, { name: 'test' });
  await Promise.all([player.play(), advance(1)]);
  expect(player.notes().refused.map(({ object }) => object.split('/').at(-1))).toEqual([
    'balanced',
    'addressed',
    'door',
  ]);
});

test("does not move into someone else's namespace", async () => {
  const { context, client } = await countingCluster();
  await client.create(Namespace, { metadata: { name: 'virtual-shop' } });
  await expect(openRemoteReplay(trace, context, { name: 'test' })).rejects.toThrow('virtual-shop already exists');
});
