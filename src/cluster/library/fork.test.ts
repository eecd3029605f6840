import { expect, type TestContext, test } from 'vitest';
import { virtualCluster } from '../../../test/support/clusters.ts';
import { type Cluster, createCluster, Node, Pod } from '../../index.ts';

const pod = (name: string, settings: Record<string, string>, spec = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: {
    name,
    annotations: Object.fromEntries(Object.entries(settings).map(([key, value]) => [`kubetwin.dev/${key}`, value])),
  },
  spec: { nodeName: 'sim-node-1', containers: [{ name: 'app', image: 'app:1' }], ...spec },
});

const fail = ({ client }: Cluster, name: string) =>
  client.patch(Node, { name }, 'merge', { metadata: { annotations: { 'kubetwin.dev/fail': 'true' } } });

const readiness = async ({ client }: Cluster) =>
  (await client.list(Node)).items.map(({ status }) => status.conditions!.at(-1)!.status);

async function forkOf(context: TestContext, parent: Cluster, options = {}) {
  const fork = await createCluster({ from: await parent.snapshot(), ...options });
  context.onTestFinished(() => fork.stop());
  return fork;
}

test.for(['20s', '100s'])('a fork made after %s keeps the deadlines of its parent', async (age, context) => {
  const parent = await virtualCluster(context, { nodes: 4 });
  const lasting = { terminationGracePeriodSeconds: 150 };
  const withSidecar = { ...lasting, initContainers: [{ name: 'proxy', image: 'proxy:1', restartPolicy: 'Always' }] };
  await parent.apply([
    pod('slow', { 'stop-after': '125s' }, lasting),
    pod('killed', { 'stop-after': '1h' }, lasting),
    pod('in-turn', { 'stop-after': '60s', 'stop-after.proxy': '60s' }, withSidecar),
    pod('done', { 'run-for': '10s', 'stop-after.proxy': '1h' }, { ...withSidecar, restartPolicy: 'Never' }),
    pod('overdue', { 'stop-after': '120s' }, { ...lasting, activeDeadlineSeconds: 10 }),
    pod('stranded', {}, { nodeName: 'sim-node-2' }),
  ]);
  await parent.settle();
  for (const name of ['slow', 'killed', 'in-turn']) await parent.client.delete(Pod, { name });
  await fail(parent, 'sim-node-2');
  await parent.client.delete(Node, { name: 'sim-node-3' });
  await parent.advance(age);

  const fork = await forkOf(context, parent);
  const nextLook = async (cluster: Cluster) => {
    await cluster.advance('10s');
    const { items } = await cluster.client.list(Pod);
    return [await readiness(cluster), items.map(({ metadata, status }) => [metadata.deletionTimestamp, status])];
  };
  for (let step = 0; step < 40; step++) expect(await nextLook(fork)).toEqual(await nextLook(parent));
  expect((await fork.client.get(Pod, { name: 'stranded' })).metadata.deletionTimestamp).toBeDefined();
});

test('a node is down until its last fault ends, and a fork inherits no fault', async (context) => {
  const parent = await virtualCluster(context);
  await fail(parent, 'sim-node-2');
  const zone = await parent.inject({ zone: 'zone-a' });
  for (const node of ['sim-node-1', 'sim-node-2']) await (await parent.inject({ node })).remove();
  await parent.advance('2m');
  expect(await readiness(parent)).toEqual(['Unknown', 'Unknown', 'True']);
  expect(await readiness(await forkOf(context, parent))).toEqual(['True', 'Unknown', 'True']);
  await zone.remove();
  await parent.settle();
  expect(await readiness(parent)).toEqual(['True', 'Unknown', 'True']);
});

test("an option that is undefined leaves the parent's in force", async (context) => {
  const fork = await forkOf(context, await virtualCluster(context), { clock: undefined });
  await fork.advance('1h');
  expect(fork.now()).toEqual(new Date('2025-01-01T01:00:00Z'));
});

test('a misspelt option is refused by name', async (context) => {
  const parent = await virtualCluster(context);
  await expect(forkOf(context, parent, { node: 5 })).rejects.toThrow('there is no option "node"');
});
