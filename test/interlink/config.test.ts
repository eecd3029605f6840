import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, type TestContext, test } from 'vitest';
import { type JoinOptions, previewNodes } from '../../src/cluster/nodes/join.ts';
import { SILENT } from '../../src/kube/logger.ts';
import { runKubetwin } from '../support/cli.ts';
import { temporaryFolder } from '../support/commands.ts';
import { needCorpus } from '../support/programs.ts';

const TAINT = { key: 'virtual-node.interlink/no-schedule', value: 'true', effect: 'NoSchedule' };
const SITE = 'InterlinkURL: unix:///nowhere/site.sock\n';
const PLAIN = { capacity: { cpu: '100', memory: '128Gi', pods: '100' }, labels: {}, taints: [] };
const CORPUS = {
  'accelerators.configmap.yaml': {
    capacity: { cpu: '8', memory: '49Gi', pods: '100', 'nvidia.com/gpu': '3', 'xilinx.com/fpga': '1' },
    labels: { 'nvidia-gpu-type': 'a100', 'xilinx-fpga-type': 'u55c', 'cool-node': 'true' },
    taints: [{ key: 'accelerator', value: 'A100', effect: 'NoSchedule' }],
  },
  'flat-resources.configmap.yaml': PLAIN,
  'lower-case.configmap.yaml': PLAIN,
  'plain.yaml': PLAIN,
  'unix-socket-label-map.yaml': {
    capacity: { cpu: '100', memory: '3T', pods: '10k' },
    labels: { 'interlink.cern.ch/provider': 'remote-hpc' },
    taints: [],
  },
};

function fileOf(context: TestContext, content: string): string {
  const path = join(temporaryFolder(context), 'config.yaml');
  writeFileSync(path, content);
  return path;
}

async function preview(config: string, options: Partial<JoinOptions> = {}) {
  const warnings: string[] = [];
  const logger = { ...SILENT, warn: (message: string) => void warnings.push(message.replace(`${config}: `, '')) };
  const [node] = await previewNodes({ config, name: 'remote', logger, ...options });
  return { ...node!, warnings };
}

test("each of interLink's own files gives its Node, without a warning", async (context) => {
  const folder = needCorpus(context, 'interlink/node-config');
  expect(readdirSync(folder)).toEqual(Object.keys(CORPUS));
  for (const [file, { capacity, labels, taints }] of Object.entries(CORPUS)) {
    const { metadata, spec, status, warnings } = await preview(join(folder, file));
    expect(metadata).toMatchObject({ name: 'remote', labels: { 'kubernetes.io/hostname': 'remote', ...labels } });
    expect(spec).toEqual({ providerID: 'external:///remote', taints: [TAINT, ...taints] });
    expect([status?.capacity, status?.allocatable, warnings]).toEqual([capacity, capacity, []]);
  }
});

test('keys may be in any case, accelerators add up, and a label of your own counts over theirs', async (context) => {
  const content = `${SITE}
nvidia.com/gpu: 1
resources:
  cpu: 1.5
  gpus: 2
  accelerators:
    - { resource_type: nvidia.com/gpu, model: A100, available: 2 }
    - { resource_type: intel.com/fpga, model: Stratix 10, available: 0 }
nodeLabels: [nvidia-gpu-type=Ampere]
network: { fullMesh: true }`;
  const { metadata, status, warnings } = await preview(fileOf(context, content));
  expect(status?.capacity).toEqual({ cpu: '1500m', memory: '3T', pods: '10k', 'nvidia.com/gpu': '3' });
  expect(metadata.labels).toMatchObject({ 'nvidia-gpu-type': 'Ampere', 'intel-fpga-type': 'stratix-10' });
  expect(warnings).toEqual([
    'resources.gpus: unknown key, ignored',
    'network.fullMesh: tunnels to remote pods are not supported',
  ]);
});

test('unquoted labels, taints and models stay as they are written', async (context) => {
  const content = `${SITE}
NodeLabels: { driver: 1.10, rack: 007, shared: no }
node_taints: [{ key: cuda, value: 12.0, effect: NoSchedule }]
Resources: { Accelerators: [{ ResourceType: nvidia.com/gpu, Model: 2.50, Available: 1 }] }`;
  const { metadata, spec } = await preview(fileOf(context, content));
  expect(metadata.labels).toMatchObject({ driver: '1.10', rack: '007', shared: 'no', 'nvidia-gpu-type': '2.50' });
  expect(spec?.taints).toContainEqual({ key: 'cuda', value: '12.0', effect: 'NoSchedule' });
});

test.for([
  ['Resources: { Memory: 12 GB }', 'Resources.Memory: "12 GB" is not a quantity'],
  [
    'resources: { accelerators: [{ resource_type: a.b/c, available: 0.5 }] }',
    'accelerators[0].available: "0.5" is not',
  ],
  ['NodeLabels: [fast]', 'NodeLabels[0]: "fast" is not of the form key=value'],
  ['NodeLabels: { team: a b }', 'NodeLabels.team: "a b" is not valid'],
  ['nodeTaints: [{ key: a, effect: Never }]', 'nodeTaints[0].effect: "Never" is not one of NoSchedule'],
  ['CPU: 1\ncpu: 2', 'cpu: is the same key as CPU'],
  ['SidecarURL: unix:///nowhere/plugin.sock', 'SidecarURL: give either this or InterlinkURL'],
  ['InterlinkAddress: unix:///nowhere/site.sock', "this is the config of interLink's API server"],
] as const)('%j is refused by name', async ([content, message], context) => {
  await expect(preview(fileOf(context, SITE + content))).rejects.toThrow(message);
});

test("--name and interLink's config go together, and without the fleet's flags", async (context) => {
  await expect(preview(fileOf(context, SITE), { name: undefined })).rejects.toThrow('needs a --name');
  await expect(preview(fileOf(context, SITE), { nodes: 2 })).rejects.toThrow('--nodes does not go with');
  await expect(preview(fileOf(context, 'nodeGroups: []'))).rejects.toThrow('--name needs a --config');
});

test('a tunnel stops start-up, but not a dry run', async (context) => {
  const config = fileOf(context, `${SITE}NodeName: remote\nNetwork: { EnableTunnel: true }`);
  const flags = ['node', '--config', config, '--kubeconfig', fileOf(context, '')];
  const stderr = expect.stringContaining('Network.EnableTunnel: tunnels to remote pods are not supported');
  expect(await runKubetwin(context, flags)).toMatchObject({ code: 1, stderr });
  const outcome = await runKubetwin(context, [...flags, '--dry-run']);
  expect(outcome).toMatchObject({ code: 0, stderr });
  expect(JSON.parse(outcome.stdout).items).toMatchObject([{ kind: 'Node', metadata: { name: 'remote' } }]);
});
