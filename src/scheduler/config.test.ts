import { expect, test } from 'vitest';
import {
  addNode,
  addPod,
  needing,
  nodeOf,
  podCounts,
  startScheduling,
  whyPending,
} from '../../test/support/scheduling.ts';
import { type ClusterOptions, createCluster, Node } from '../index.ts';

const config = (...profiles: object[]) => ({
  apiVersion: 'kubescheduler.config.k8s.io/v1',
  kind: 'KubeSchedulerConfiguration',
  profiles,
});
const scoring = (scoringStrategy: object) => ({
  pluginConfig: [{ name: 'NodeResourcesFit', args: { scoringStrategy } }],
});
const rising = {
  shape: [
    { utilization: 0, score: 0 },
    { utilization: 100, score: 10 },
  ],
};
const onlyFit = {
  plugins: { score: { disabled: [{ name: '*' }], enabled: [{ name: 'NodeResourcesFit', weight: 5 }] } },
};

async function twoNodes(options: ClusterOptions) {
  const stage = await startScheduling(options);
  await addNode(stage, 'a');
  await addNode(stage, 'b');
  return stage;
}

test.each([
  [{ type: 'LeastAllocated' }, { a: 2, b: 2 }],
  [{ type: 'MostAllocated' }, { a: 4 }],
  [{ type: 'RequestedToCapacityRatio', requestedToCapacityRatio: rising }, { a: 4 }],
])('the strategy %j decides whether pods spread or pack', async (strategy, counts) => {
  const stage = await twoNodes({ schedulerConfig: config({ ...scoring(strategy), ...onlyFit }) });
  await addPod(stage, 'first', { ...needing('1'), nodeName: 'a' });
  for (const name of ['x', 'y', 'z']) await addPod(stage, name, needing('1'));
  expect(await podCounts(stage)).toEqual(counts);
});

test('each profile takes the pods that name it', async () => {
  const reckless = { schedulerName: 'reckless', plugins: { multiPoint: { disabled: [{ name: 'NodeResourcesFit' }] } } };
  const stage = await twoNodes({ schedulerConfig: config({ schedulerName: 'default-scheduler' }, reckless) });
  await addPod(stage, 'careful', needing('9'));
  await addPod(stage, 'reckless', { ...needing('9'), schedulerName: 'reckless' });
  expect(await nodeOf(stage, 'careful')).toBeUndefined();
  expect(await nodeOf(stage, 'reckless')).toBeDefined();
});

test.each([
  [{ ...config(), extenders: [{}] }, 'extenders: extenders are not supported'],
  [{ ...config(), profile: [] }, '"profile"'],
  [
    config({ plugins: { filter: { enabled: [{ name: 'Coscheduling' }] } } }),
    'profiles.0.plugins.filter: there is no plugin named "Coscheduling"',
  ],
  [config({ plugins: { score: { enabled: [{ name: 'NodePorts' }] } } }), 'NodePorts does not run at this point'],
  [config({ plugins: { multiPoint: { disabled: [{ name: '*' }] } } }), 'PrioritySort cannot be disabled'],
  [config(scoring({ type: 'Random' })), 'profiles.0.pluginConfig.0.args.scoringStrategy.type'],
  [config({}, {}), 'two are named "default-scheduler"'],
  ['/no/such/file.yaml', 'cannot read /no/such/file.yaml'],
])('what cannot be honoured is refused by name: %j', async (schedulerConfig, message) => {
  await expect(createCluster({ bare: true, schedulerConfig })).rejects.toThrow(message);
});

test("a user's plugin refuses and scores nodes", async () => {
  const stage = await twoNodes({
    schedulerPlugins: [
      {
        name: 'Licence',
        filter: (_, { node }) => (node.metadata.labels?.licensed ? undefined : 'node(s) had no licence'),
      },
      { name: 'Crowd', weight: 10, score: (_, { pods }) => (pods.length > 0 ? 100 : 0) },
    ],
  });
  await addPod(stage, 'first');
  expect(await whyPending(stage, 'first')).toMatch(/^0\/2 nodes are available: 2 node\(s\) had no licence\./);
  for (const name of ['b', 'a']) await stage.patch(Node, name, { metadata: { labels: { licensed: 'yes' } } });
  await addPod(stage, 'second');
  expect(await podCounts(stage)).toEqual({ b: 2 });
});

test('a plugin that throws holds up only that pod, which is tried again', async () => {
  let broken = true;
  const stage = await twoNodes({
    schedulerPlugins: [
      {
        name: 'Fragile',
        filter({ metadata }) {
          if (broken && metadata.name === 'odd') throw new Error('out of order');
          return undefined;
        },
      },
    ],
  });
  await addPod(stage, 'odd');
  await addPod(stage, 'plain');
  expect(await whyPending(stage, 'odd')).toBe('running "Fragile" filter plugin: out of order');
  expect(await nodeOf(stage, 'plain')).toBeDefined();
  broken = false;
  await stage.cluster.advance('1s');
  expect(await nodeOf(stage, 'odd')).toBeDefined();
});
