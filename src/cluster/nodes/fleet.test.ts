import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { virtualCluster } from '../../../test/support/clusters.ts';
import { temporaryFolder } from '../../../test/support/commands.ts';
import { selecting } from '../../../test/support/workloads.ts';
import { createCluster, Deployment, Lease, Node, Pod } from '../../index.ts';

const CONFIG = `# Two pools.
---
nodeGroups:
  - name: general
    count: 3
    zones: [a, b]
    labels:
  - name: gpu
    resources: { cpu: 32, memory: 256Gi }
    accelerators:
      - { resourceType: nvidia.com/gpu, model: A100, available: 6 }
      - { resourceType: nvidia.com/gpu, model: A100, available: 2 }
    taints: [{ key: accelerator, value: A100, effect: NoSchedule }]
---
`;

function fileOf(context: Parameters<typeof temporaryFolder>[0], content: string | Buffer): string {
  const path = join(temporaryFolder(context), 'kubetwin.yaml');
  writeFileSync(path, content);
  return path;
}

test('the default fleet is three untainted nodes in three zones, with leases', async (context) => {
  const { client } = await virtualCluster(context);
  const { items } = await client.list(Node);
  expect(
    items.map(({ metadata, spec }) => [metadata.name, metadata.labels!['topology.kubernetes.io/zone'], spec.taints]),
  ).toEqual([
    ['sim-node-1', 'zone-a', undefined],
    ['sim-node-2', 'zone-b', undefined],
    ['sim-node-3', 'zone-c', undefined],
  ]);
  expect(items[0]!.status.allocatable).toMatchObject({ cpu: '16', memory: '64Gi', pods: '110' });
  expect((await client.list(Lease, { namespace: 'kube-node-lease' })).items).toHaveLength(3);
});

test.for([
  ['as it is', CONFIG],
  ['with CRLF and a BOM', `\ufeff${CONFIG.replaceAll('\n', '\r\n')}`],
  ['in UTF-16', Buffer.from(`\ufeff${CONFIG}`, 'utf16le')],
] as const)('a config file %s gives its groups', async ([, content], context) => {
  const { client } = await virtualCluster(context, { config: fileOf(context, content) });
  const { items } = await client.list(Node);
  expect(items.map(({ metadata }) => metadata.name)).toEqual(['general-1', 'general-2', 'general-3', 'gpu-1']);
  expect(items[3]).toMatchObject({
    metadata: { labels: { 'nvidia-gpu-type': 'a100' } },
    spec: { taints: [{ key: 'accelerator' }] },
    status: { capacity: { cpu: '32', 'nvidia.com/gpu': '8' } },
  });
});

test('unquoted labels, zones, taints and models stay as they are written', async (context) => {
  const content = `nodeGroups:
  - name: gpu
    hourlyCost: 1.50
    zones: [1.20]
    labels: { driver: 1.10, rack: 007, shared: no }
    taints: [{ key: cuda, value: 12.0, effect: NoSchedule }]
    accelerators: [{ resourceType: nvidia.com/gpu, model: 2.50, available: 1 }]`;
  const { client } = await virtualCluster(context, { config: fileOf(context, content) });
  const [node] = (await client.list(Node)).items;
  expect(node!.metadata.labels).toMatchObject({
    driver: '1.10',
    rack: '007',
    shared: 'no',
    'topology.kubernetes.io/zone': '1.20',
    'nvidia-gpu-type': '2.50',
  });
  expect(node!.spec.taints).toMatchObject([{ key: 'cuda', value: '12.0' }]);
});

test.for([
  ['nodeGroups: [{ nam: a }]', 'nodeGroups[0].nam: there is no such key'],
  ['nodeGroups: [{ count: 1 }]', 'nodeGroups[0].name: must be text or a number'],
  ['nodeGroups: [{ name: a, resources: { cpu: lots } }]', 'nodeGroups[0].resources.cpu: "lots" is not a quantity'],
  ['nodeGroups: [{ name: a, min: 3, max: 2 }]', 'nodeGroups[0].max: must not be below min'],
  ['nodeGroups: [{ name: a }, { name: a }]', 'nodeGroups[1].name: another group has this name'],
  ['podRules: [{ runFor: 3h..1h }]', 'podRules[0].runFor: "3h..1h" is neither a duration'],
  ['nodeGroups: [\n', 'kubetwin.yaml, line 2'],
])('the config %j is refused with its cause', async ([content, message], context) => {
  await expect(createCluster({ config: fileOf(context, content!) })).rejects.toThrow(message);
});

test('after a restart, nodes take their pods back and keep their deadlines', async (context) => {
  const options = { dataDir: temporaryFolder(context), podRules: [{ runFor: '1h' }] };
  const first = await virtualCluster(context, options);
  await first.client.create(Deployment, { metadata: { name: 'web' }, spec: { replicas: 4, ...selecting('web') } });
  await first.settle();
  const before = (await first.client.list(Pod)).items;
  await first.stop();

  const second = await virtualCluster(context, options);
  await second.advance('59m');
  expect((await second.client.list(Pod)).items).toEqual(before);
  await second.advance('1m');
  const restarts = (await second.client.list(Pod)).items.map(
    ({ status }) => status.containerStatuses![0]!.restartCount,
  );
  expect(restarts).toEqual([1, 1, 1, 1]);
});
