// `kubetwin/node`, as a provider's author uses it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { expect, type TestContext, test } from 'vitest';
import { Client } from '../src/client/client.ts';
import { startCluster } from '../src/cluster/start.ts';
import { ClusterRole, ClusterRoleBinding, Lease, Node, Pod, ServiceAccount } from '../src/kube/types.ts';
import { createNodeContext, NodeController, type NodeOptions, startNode } from '../src/node/index.ts';
import { createAuthority, issueClient } from '../src/transport/certificates.ts';
import { request } from '../src/transport/request.ts';
import { startKubetwin } from './support/cli.ts';
import { toyProvider, webServer } from './support/stream-clients.ts';

async function setUp(context: TestContext) {
  const cluster = await startCluster({ bare: true });
  const stopping = new AbortController();
  context.onTestFinished(() => cluster.lifetime.end());
  context.onTestFinished(() => stopping.abort());
  const { client } = cluster;
  const join = async (options: Partial<NodeOptions> = {}) => {
    const node = startNode({ name: 'toy', provider: toyProvider(), client, ...options });
    context.onTestFinished(() => node.stop().catch(() => {}));
    await node.ready;
    return node;
  };
  const addPod = (name: string, nodeName = 'toy') =>
    client.create(Pod, { metadata: { name }, spec: { nodeName, containers: [{ name: 'app', image: 'app' }] } });
  const phaseOf = async (name: string) => (await client.get(Pod, { name })).status.phase;
  const runPod = async (name: string, nodeName?: string) => {
    await addPod(name, nodeName);
    await expect.poll(() => phaseOf(name)).toBe('Running');
  };
  const kubeletApi = async (path: string, more = {}) => {
    const port = (await client.get(Node, { name: 'toy' })).status.daemonEndpoints.kubeletEndpoint.Port;
    const { status, body } = await request({ url: `https://127.0.0.1:${port}${path}`, insecure: true, ...more });
    return { status, text: String(body) };
  };
  return { ...cluster, signal: stopping.signal, join, addPod, phaseOf, runPod, kubeletApi };
}

test('the example provider runs its pod, and removes its node when stopped', async (context) => {
  const { kubectl, env } = await startKubetwin(context, ['--bare']);
  const example = spawn(process.execPath, ['--import', 'tsx', 'examples/provider/functions.ts'], {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  context.onTestFinished(() => void example.kill('SIGKILL'));
  expect(String(await once(example.stdout, 'data'))).toBe('The node is ready.\n');
  await kubectl('apply', '-f', 'examples/provider/pod.yaml');
  await kubectl('wait', '--for=condition=Ready', 'pod/hello', '--timeout=60s');
  expect(await kubectl('logs', 'hello', '-c', 'greet')).toBe('Hello, Kubernetes!\n');
  expect(await kubectl('exec', 'hello', '--', 'echo', 'hi')).toBe('hi\n');
  example.kill();
  expect(await once(example, 'close')).toEqual([0, null]);
  expect(await kubectl('get', 'nodes', '-o', 'name')).toBe('');
});

test('the kubelet API lets the cluster say who may use it', async (context) => {
  const { client, credentials, join, runPod, kubeletApi } = await setUp(context);
  await join();
  await runPod('web');
  const as = (ca = credentials.authority, ...groups: string[]) => ({
    clientCertificate: issueClient(ca, 'someone', groups),
  });
  const statusOf = async (path: string, more?: object) => (await kubeletApi(path, more)).status;
  expect(await kubeletApi('/pods')).toEqual({ status: 401, text: 'Unauthorized\n' });
  expect(await statusOf('/pods', { headers: { authorization: 'Bearer wrong' } })).toBe(401);
  expect(await statusOf('/pods', as(createAuthority('other'), 'system:masters'))).toBe(401);
  expect(await statusOf('/pods', as())).toBe(403);

  await client.create(ClusterRole, {
    metadata: { name: 'reader' },
    rules: [{ apiGroups: [''], resources: ['nodes/stats', 'nodes/proxy'], resourceNames: ['toy'], verbs: ['get'] }],
  });
  await client.create(ClusterRoleBinding, {
    metadata: { name: 'reader' },
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'reader' },
    subjects: [{ kind: 'ServiceAccount', namespace: 'default', name: 'default' }],
  });
  const { status } = await client.subresource<any>('create', ServiceAccount, { name: 'default' }, 'token', {
    apiVersion: 'authentication.k8s.io/v1',
    kind: 'TokenRequest',
    spec: {},
  });
  const reader = { headers: { authorization: `Bearer ${status.token}` } };
  expect(await statusOf('/stats/summary', reader)).toBe(200);
  expect(await statusOf('/containerLogs/default/web', reader)).toBe(200);
  expect(await statusOf('/metrics/resource', reader)).toBe(403);
  expect(await statusOf('/exec/default/web/app?command=cat&output=1', reader)).toBe(403);

  const admin = as(undefined, 'system:masters');
  expect(JSON.parse((await kubeletApi('/runningpods/', admin)).text).items).toHaveLength(1);
  expect(await statusOf('/containerLogs/default/absent/app', admin)).toBe(404);
  expect(await statusOf('/containerLogs/default/web/app?tailLines=-1', admin)).toBe(400);
  expect(await kubeletApi('/exec/default/web/app?output=1', admin)).toEqual({
    status: 400,
    text: 'Upgrade request required\n',
  });
});

test('authentication can be replaced', async (context) => {
  const { join, kubeletApi } = await setUp(context);
  const auth = {
    authenticate: async ({ token }: { token?: string }) =>
      token === 'open' ? { username: 'me', groups: [] } : undefined,
    authorize: async () => true,
  };
  await join({ api: { auth } });
  expect((await kubeletApi('/pods', { headers: { authorization: 'Bearer open' } })).status).toBe(200);
  expect((await kubeletApi('/pods')).status).toBe(401);
});

test('nodes share one context, and leave alone the pods that their filter refuses', async (context) => {
  const { client, signal, join, addPod, runPod, phaseOf } = await setUp(context);
  const shared = { context: await createNodeContext(client, { signal }), api: false as const };
  await join({ ...shared, name: 'a', podFilter: ({ metadata }) => metadata.name !== 'refused' });
  const b = await join({ ...shared, name: 'b' });
  await addPod('refused', 'a');
  await runPod('on-b', 'b');
  await b.stop();
  await runPod('on-a', 'a');
  expect(await phaseOf('refused')).toBe('Pending');
});

test('`done` and `ready` tell why a node has ended', async (context) => {
  const { client, join } = await setUp(context);
  const node = await join();
  await client.delete(Node, { name: 'toy' });
  await expect(node.done).rejects.toThrow('node toy was deleted');
  await expect(join({ name: 'Not A Name' })).rejects.toThrow('is invalid');
  await expect(join({ provider: {} as any })).rejects.toThrow('startContainer');
  const early = startNode({ name: 'early', provider: toyProvider(), client });
  await early.stop();
  await expect(early.ready).rejects.toThrow('stopped before it was ready');
});

test('a lease is renewed while status writes are held up', async (context) => {
  const { client, signal } = await setUp(context);
  const { connection } = client;
  let held = 0;
  const slow = new Client({
    call: (call) => (call.subresource === 'status' ? new Promise(() => held++) : connection.call(call)),
    watch: (call, listener) => connection.watch(call, listener),
    read: (path) => connection.read(path),
    close: () => {},
  });
  const nodes = new NodeController(await createNodeContext(slow, { signal }), { leaseInterval: 20 });
  await nodes.start();
  nodes.add({ metadata: { name: 'toy' } }, {}).catch(() => {});
  await expect.poll(() => client.find(Node, { name: 'toy' })).toBeDefined();
  nodes.update({ metadata: { name: 'toy' }, status: { capacity: { cpu: '1' } } });
  await expect.poll(() => held).toBe(1);

  const renewals = new Set();
  const lease = { namespace: 'kube-node-lease', name: 'toy' };
  await expect.poll(async () => renewals.add((await client.get(Lease, lease)).spec.renewTime).size).toBeGreaterThan(3);
});

test("a provider's calls become spans, of a given tracer or sent to a collector", async (context) => {
  const { join, runPod } = await setUp(context);
  const exporter = new InMemorySpanExporter();
  const tracing = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).getTracer('test');
  await join({ tracing });
  await runPod('web');
  expect(exporter.getFinishedSpans()).toMatchObject([
    {
      name: 'provider.startContainer',
      attributes: { 'k8s.pod.name': 'web', 'k8s.container.name': 'app', 'k8s.node.name': 'toy' },
    },
  ]);

  let received = '';
  const port = await webServer(context, (incoming, response) =>
    incoming.on('data', (bytes) => (received += bytes)).on('end', () => response.end()),
  );
  const other = await join({ name: 'other', tracing: `http://127.0.0.1:${port}/v1/traces` });
  await runPod('second', 'other');
  await other.stop();
  expect(received).toContain('provider.startContainer');
});
