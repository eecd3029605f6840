// `kubetwin node`, against the real control plane and against `kubetwin up`.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runKubetwin, startKubetwin } from './support/cli.ts';
import { type Clients, temporaryFolder } from './support/commands.ts';
import { startNodes } from './support/joined-nodes.ts';
import { startReference } from './support/reference.ts';
import { portForward, webServer } from './support/stream-clients.ts';

const TAINT = { key: 'kwok.x-k8s.io/node', value: 'fake', effect: 'NoSchedule' };
const WORKLOADS = `
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  replicas: 10
  selector: { matchLabels: { app: web } }
  template:
    metadata:
      labels: { app: web }
      annotations: { kubetwin.dev/logs: listening, kubetwin.dev/exec: '{"whoami": "nobody"}' }
    spec:
      tolerations: [{ key: kwok.x-k8s.io/node, operator: Exists }]
      containers: [{ name: web, image: web, ports: [{ containerPort: 8080 }] }]
---
apiVersion: batch/v1
kind: Job
metadata: { name: once }
spec:
  template:
    spec:
      restartPolicy: Never
      tolerations: [{ key: kwok.x-k8s.io/node, operator: Exists }]
      containers: [{ name: once, image: once }]
---
apiVersion: v1
kind: Service
metadata: { name: web }
spec: { selector: { app: web }, ports: [{ port: 80, targetPort: 8080 }] }
`;

const itemsOf = async ({ kubectl }: Clients, ...what: string[]): Promise<any[]> =>
  JSON.parse(await kubectl('get', ...what, '-o', 'json')).items;
const namesOf = async (cluster: Clients, kind: string) =>
  (await itemsOf(cluster, kind)).map(({ metadata }) => metadata.name);

test('ten nodes join the real control plane, run workloads, serve streams, and leave', async (context) => {
  const cluster = await startReference(context, ['--reach-nodes', '--unthrottled']);
  const { kubectl } = cluster;
  const route = `default/web=127.0.0.1:${await webServer(context, (_, response) => response.end('from my machine'))}`;
  const nodes = await startNodes(context, cluster.kubeconfig, ['--nodes=10', '--remove-on-exit', '--route', route]);
  expect((await itemsOf(cluster, 'nodes')).map(({ spec }) => spec.taints)).toEqual(Array(10).fill([TAINT]));

  await cluster.run('kubectl', ['apply', '-f', '-'], { input: WORKLOADS });
  await kubectl('rollout', 'status', 'deployment/web', '--timeout=90s');
  await kubectl('wait', '--for=condition=Complete', 'job/once', '--timeout=90s');
  expect(await kubectl('logs', 'deployment/web')).toBe('listening\n');
  expect(await kubectl('exec', 'deployment/web', '--', 'whoami')).toContain('nobody');
  const { port } = await portForward(context, cluster, 'service/web', 80);
  expect(await (await fetch(`http://127.0.0.1:${port}`)).text()).toBe('from my machine');

  expect(await nodes.stop()).toBe(0);
  expect(await namesOf(cluster, 'nodes')).toEqual([]);
});

test("joined nodes outlive a restart of the API server and their own, beside the cluster's nodes", async (context) => {
  const flags = ['--nodes=1', '--data-dir', temporaryFolder(context)];
  const first = await startKubetwin(context, flags);
  const kubeconfig = join(temporaryFolder(context), 'kubeconfig');
  writeFileSync(kubeconfig, readFileSync(first.kubeconfig));
  const nodes = await startNodes(context, kubeconfig, ['--nodes=1']);
  await first.stop();

  const cluster = await startKubetwin(context, flags);
  const { kubectl } = cluster;
  expect(await namesOf(cluster, 'nodes')).toEqual(['sim-node-1', 'sim-node-2']);
  await kubectl(
    'run',
    'web',
    '--image=web',
    '--annotations=kubetwin.dev/logs=hi',
    '--overrides={"spec":{"nodeName":"sim-node-2"}}',
  );
  await kubectl('wait', '--for=condition=Ready', 'pod/web', '--timeout=90s');
  const before = await itemsOf(cluster, 'pods');

  await nodes.stop('SIGKILL');
  await startNodes(context, kubeconfig, ['--nodes=1']);
  expect(await namesOf(cluster, 'nodes')).toEqual(['sim-node-1', 'sim-node-2']);
  expect(await kubectl('logs', 'web')).toBe('hi\n');
  expect((await itemsOf(cluster, 'pods'))[0].status).toEqual(before[0].status);
  await kubectl('delete', 'pod', 'web', '--timeout=60s');
});

test('a dry run prints the Nodes of the flags and the config, and needs no cluster', async (context) => {
  const config = join(temporaryFolder(context), 'kubetwin.yaml');
  writeFileSync(config, 'nodeGroups: [{ name: gpu, count: 1, taints: [] }]');
  const args = [
    'node',
    '--dry-run',
    '--kubeconfig',
    'absent',
    '--nodes=2',
    '--node-cpu=4',
    '--port=10999',
    '--config',
    config,
  ];
  const status = {
    capacity: { cpu: '4' },
    addresses: [{ address: '127.0.0.1' }],
    daemonEndpoints: { kubeletEndpoint: { Port: 10999 } },
  };
  expect(JSON.parse((await runKubetwin(context, args)).stdout)).toMatchObject({
    kind: 'List',
    items: [
      { kind: 'Node', metadata: { name: 'sim-node-1' }, spec: { taints: [TAINT] }, status },
      { metadata: { name: 'sim-node-2', labels: { 'topology.kubernetes.io/zone': 'zone-b' } } },
      { metadata: { name: 'gpu-1' }, spec: { taints: [] } },
    ],
  });
});

test.for([
  [['--kubeconfig', 'absent'], /absent/],
  [['--dry-run', '--advertise-address', 'my-host'], /"my-host" is not an IP address/],
  [['--client-ca-file', 'package.json'], /package.json: it holds no certificate/],
  [['--route', 'web=80'], /NAMESPACE\/SERVICE=HOST:PORT/],
] as const)('%s is refused in one line', async ([flags, message], context) => {
  const { code, stderr } = await runKubetwin(context, ['node', ...flags], { env: { KUBECONFIG: 'absent' } });
  expect([code, stderr.trim().split('\n').length]).toEqual([1, 1]);
  expect(stderr).toMatch(message);
});
