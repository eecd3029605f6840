// Nothing runs the chart's pods here. What they would run is started by hand, with their config and their token.
import { spawn } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, type TestContext, test } from 'vitest';
import { previewNodes } from '../../src/cluster/nodes/join.ts';
import { SILENT } from '../../src/kube/logger.ts';
import { parseDocuments } from '../../src/schema/files.ts';
import { runKubetwin, startKubetwin } from '../support/cli.ts';
import { type Clients, outputOf, temporaryFolder } from '../support/commands.ts';
import { startSite, type TestSite } from '../support/interlink-site.ts';
import { startNodes } from '../support/joined-nodes.ts';
import { needCorpus, needProgram, ROOT } from '../support/programs.ts';
import { startReference } from '../support/reference.ts';
import { webServer } from '../support/stream-clients.ts';
import { shell } from './rig.ts';

const CHART = join(ROOT, 'deploy/chart');
const NODE_NAMES = {
  'default.yaml': 'virtual-node',
  'edge-with-rest.yaml': 'interlink-with-rest',
  'edge-with-socket.yaml': 'interlink-with-socket',
  'lower-case.yaml': 'virtual-node',
  'mtls.yaml': 'my-node',
};

function fileOf(context: TestContext, content: string | object): string {
  const path = join(temporaryFolder(context), 'file.yaml');
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
  return path;
}

async function nodeIn(context: TestContext, manifests: string) {
  const warnings: string[] = [];
  const logger = { ...SILENT, warn: (message: string) => void warnings.push(message) };
  const [node] = await previewNodes({ config: fileOf(context, manifests), logger });
  expect(warnings).toEqual([]);
  return node!;
}

async function kubeconfigOf(context: TestContext, { kubectl }: Clients, account: string): Promise<string> {
  const config = JSON.parse(await kubectl('config', 'view', '--flatten', '--minify', '-o', 'json'));
  config.users[0].user = { token: (await kubectl('create', 'token', account)).trim() };
  return fileOf(context, config);
}

/** The reference cluster leaves it off. */
function startNodeLifecycleController(context: TestContext, kubeconfig: string): void {
  const flags = ['--controllers=node-lifecycle-controller', '--node-monitor-period=500ms', '--leader-elect=false'];
  const program = needProgram(context, 'kube-controller-manager');
  const child = spawn(program, ['--kubeconfig', kubeconfig, '--secure-port=0', ...flags], { stdio: 'ignore' });
  context.onTestFinished(() => void child.kill('SIGKILL'));
}

/** Installs the chart with all its parts, and starts the virtual node. */
async function deploy(context: TestContext, cluster: Clients) {
  const site = await startSite(context);
  site.mishap = ({ token }) => (token === 'granted' ? undefined : 401);
  const grant = JSON.stringify({ access_token: 'granted', refresh_token: 'next' });
  const TokenURL = `http://127.0.0.1:${await webServer(context, (_, response) => response.end(grant))}`;
  const values = {
    nodeName: 'remote',
    interlink: { address: site.url, port: site.port },
    virtualNode: { resources: { accelerators: [{ resourceType: 'nvidia.com/gpu', model: 'A100', available: 2 }] } },
    OAUTH: { enabled: true, TokenURL, ClientID: 'node', RefreshToken: 'first' },
    simulated: { enabled: true },
    recorder: { enabled: true },
  };
  await cluster.helm('install', 'all', CHART, '-f', fileOf(context, values));
  const config = fileOf(context, await cluster.kubectl('get', 'configmap/remote-virtual-kubelet-config', '-o', 'yaml'));
  await startNodes(context, await kubeconfigOf(context, cluster, 'remote'), ['--config', config]);
  return site;
}

function createPod(context: TestContext, { kubectl }: Clients, name: string, spec: object): Promise<string> {
  const tolerations = [
    { key: 'virtual-node.interlink/no-schedule', operator: 'Exists' },
    { key: 'node.kubernetes.io/not-ready', operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 1 },
  ];
  const common = { restartPolicy: 'Never', nodeSelector: { 'nvidia-gpu-type': 'a100' }, tolerations };
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec: { ...common, ...spec } };
  return kubectl('create', '-f', fileOf(context, pod));
}

async function runGpuPod(context: TestContext, cluster: Clients, site: TestSite, meanwhile?: () => Promise<void>) {
  const { kubectl } = cluster;
  const container = { ...shell('echo training; read line; exit 7'), resources: { limits: { 'nvidia.com/gpu': 1 } } };
  await createPod(context, cluster, 'gpu', { containers: [container] });
  await kubectl('wait', '--for=condition=Ready', 'pod/gpu', '--timeout=60s');
  await expect.poll(() => kubectl('logs', 'gpu')).toBe('training\n');
  await meanwhile?.();
  site.started[0]!.release();
  await kubectl('wait', '--for=jsonpath={.status.containerStatuses[0].state.terminated.exitCode}=7', 'pod/gpu');
  expect(await kubectl('get', 'pod/gpu', '-o', 'jsonpath={.spec.nodeName} {.status.phase}')).toBe('remote Failed');
  expect([site.started.length, site.callsTo('/delete').length]).toEqual([1, 0]);
  await kubectl('delete', 'pod/gpu');
  await expect.poll(() => kubectl('get', 'configmaps', '-A', '-l', 'kubetwin.dev/interlink-node')).toBe('');
  expect(site.jobs()).toEqual([]);
}

test('on kubetwin, a GPU pod runs at the site', async (context) => {
  const cluster = await startKubetwin(context);
  await runGpuPod(context, cluster, await deploy(context, cluster));
});

test("on real Kubernetes, each part works with the chart's rights, and an outage spares the job", async (context) => {
  const cluster = await startReference(context, ['--reach-nodes', '--unthrottled']);
  const { kubectl, helm } = cluster;
  startNodeLifecycleController(context, cluster.kubeconfig);
  const site = await deploy(context, cluster);
  const simulated = await kubeconfigOf(context, cluster, 'all-simulated');
  const nodes = await startNodes(context, simulated, ['--nodes=1', '--remove-on-exit']);
  expect(atob(await kubectl('get', 'secret/remote-oauth', '-o', 'jsonpath={.data.rotatedRefreshToken}'))).toBe('next');
  for (const right of ['delete nodes', 'update nodes/sim-node-1', 'create pods', 'patch secrets/other']) {
    const question = ['auth', 'can-i', ...right.split(' '), '--as=system:serviceaccount:default:remote'];
    expect((await cluster.run('kubectl', question)).stdout).toBe('no\n');
  }

  await runGpuPod(context, cluster, site, async () => {
    // This pod is never submitted, so its eviction shows that the cluster has come to that point.
    const volumes = [{ name: 'absent', configMap: { name: 'absent' } }];
    await createPod(context, cluster, 'witness', { nodeName: 'remote', containers: [shell('true')], volumes });
    site.goAway();

    const recorder = await kubeconfigOf(context, cluster, 'all-recorder');
    const output = join(temporaryFolder(context), 'all.sktrace');
    const recording = await runKubetwin(context, ['record', '--kubeconfig', recorder, '-o', output, '--duration=1s']);
    expect(recording).toMatchObject({ code: 0, stderr: expect.not.stringMatching(/forbidden/i) });
    expect(readFileSync(output, 'latin1')).toContain('remote-node');

    await kubectl('wait', '--for=delete', 'pod/witness', '--timeout=80s');
    site.comeBack();
  });
  expect(await nodes.stop()).toBe(0);
  await helm('uninstall', 'all');
});

test("each of interLink's values files lints, installs on real Kubernetes, and gives its Node", async (context) => {
  const folder = needCorpus(context, 'interlink/helm-values');
  const { helm, kubectl } = await startReference(context, ['--api-only']);
  expect(readdirSync(folder)).toEqual(Object.keys(NODE_NAMES));
  for (const [file, name] of Object.entries(NODE_NAMES)) {
    const values = ['-f', join(folder, file)];
    const place = ['--namespace', file.replace('.yaml', '')];
    await helm('lint', '--strict', CHART, ...values);
    await helm('install', 'site', CHART, ...values, ...place, '--create-namespace');
    const { metadata, status } = await nodeIn(context, await kubectl('get', 'configmaps', ...place, '-o', 'yaml'));
    expect([metadata.name, status?.capacity]).toEqual([name, { cpu: '8', memory: '49Gi', pods: '100' }]);
  }
});

test("values count in any spelling, others are named, and the site's containers get no token", async (context) => {
  const values = `
virtualNode:
  image: theirs
  pods: 1000000
  resources: { cpus: 3, memgib: 0.5, accelerators: [{ resource_type: nvidia.com/gpu, model: T4, available: 1 }] }
  nodeLabels: [team=ml]
  nodeTaints: [{ key: slow, effect: PreferNoSchedule }]
interlink: { enabled: true, socket: "unix:///var/run/interlink.sock", tracing: { enabled: true } }
plugin: { enabled: true, image: plugin, commands: [serve] }`;
  const manifests = await outputOf(needProgram(context, 'helm'), ['template', CHART, '-f', fileOf(context, values)]);
  const { metadata, spec, status } = await nodeIn(context, manifests);
  expect(status?.capacity).toEqual({ cpu: '3', memory: '512Mi', pods: '1M', 'nvidia.com/gpu': '1' });
  expect(metadata.labels).toMatchObject({ team: 'ml', 'nvidia-gpu-type': 't4' });
  expect(spec?.taints).toContainEqual({ key: 'slow', effect: 'PreferNoSchedule' });
  expect(manifests.match(/(?<=# Ignored value: ).*/g)).toEqual(['interlink.tracing.enabled', 'virtualNode.image']);

  const documents = (await parseDocuments(manifests, 'chart')) as any[];
  const { containers } = documents.find(({ kind }) => kind === 'Deployment').spec.template.spec;
  expect(containers.map(({ name, volumeMounts }: any) => [name, volumeMounts.map((each: any) => each.name)])).toEqual([
    ['kubetwin', ['config', 'sockets', 'api-access']],
    ['interlink', ['site-config', 'sockets']],
    ['plugin', ['site-config', 'sockets']],
  ]);
  expect(containers[2].command).toEqual(['serve']);
});

test("the chart's version is the package's", () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  expect(readFileSync(join(CHART, 'Chart.yaml'), 'utf8')).toContain(`appVersion: ${version}\n`);
});
