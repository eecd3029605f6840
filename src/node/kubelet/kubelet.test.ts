import { expect, type TestContext, test } from 'vitest';
import { eventsAbout } from '../../../test/support/clusters.ts';
import type { VirtualClock } from '../../clock/virtual.ts';
import { startCluster } from '../../cluster/start.ts';
import { findCondition } from '../../kube/conditions.ts';
import { isPodReady } from '../../kube/pods.ts';
import { ConfigMap, Node, Pod, Secret } from '../../kube/types.ts';
import { nodeOf } from '../groups.ts';
import type { ContainerProvider, ContainerRun, Provider, RemotePod } from '../provider.ts';

/** Its containers do what the test tells them. */
class Puppets implements ContainerProvider {
  readonly runs = new Map<string, ContainerRun>();
  readonly log: string[] = [];
  healthy = true;

  startContainer(run: ContainerRun) {
    const { name } = run.container;
    this.runs.set(name, run);
    this.log.push(`start ${name}`);
    return {
      id: `puppet://${name}-${run.restartCount}`,
      stop: (grace: number) => void this.log.push(`stop ${name} within ${grace}`),
      probe: async () => ({ healthy: this.healthy, message: 'refused' }),
    };
  }
}

async function setUp<P extends Provider>(context: TestContext, provider: P) {
  const cluster = await startCluster({ nodes: 0, clock: 'virtual', seed: 1 });
  context.onTestFinished(() => cluster.lifetime.end());
  const { client, fleet } = cluster;
  const group = { name: 'node', resources: { cpu: '2' } };
  await fleet!.kubelet.add(nodeOf(group, { index: 1, zone: 'a', address: '10.0.0.9', kubeletPort: 1 }), provider);
  const pass = (seconds = 0) => (cluster.clock as VirtualClock).advance(seconds * 1000);
  return {
    client,
    writes: cluster.api.services.writes,
    provider,
    nodes: fleet!.kubelet.nodes,
    pass,
    get: (name = 'web') => client.get(Pod, { name }),
    events: () => eventsAbout(cluster, 'web'),
    create: async (spec: object, name = 'web') => {
      const metadata = { name, labels: { tier: 'front' } };
      await client.create(Pod, { metadata, spec: { nodeName: 'node-1', containers: [box('app')], ...spec } });
      await pass();
    },
  };
}

const box = (name: string, rest = {}) => ({ name, image: 'app:1', ...rest });
const cpu = (amount: string) => ({ containers: [box('app', { resources: { requests: { cpu: amount } } })] });

test('init containers run in order beside sidecars, which stop last and in reverse', async (context) => {
  const { provider, create, pass, get } = await setUp(context, new Puppets());
  const sidecar = (name: string) => box(name, { restartPolicy: 'Always' });
  await create({ restartPolicy: 'Never', initContainers: [sidecar('proxy'), box('migrate'), sidecar('logger')] });
  const exit = async (name: string, exitCode = 0) => {
    provider.log.push(`${name} exits`);
    provider.runs.get(name)!.exited({ exitCode });
    await pass();
  };
  await exit('migrate');
  await exit('app');
  expect((await get()).status.phase).toBe('Running');
  await exit('logger', 143);
  await exit('proxy', 143);
  expect(provider.log.join(', ')).toBe(
    'start proxy, start migrate, migrate exits, start logger, start app, app exits, ' +
      'stop logger within 30000, logger exits, stop proxy within 30000, proxy exits',
  );
  expect((await get()).status.phase).toBe('Succeeded');
});

test('probes keep their delays, periods and thresholds', async (context) => {
  const { provider, create, pass, get, events } = await setUp(context, new Puppets());
  const probe = (rest: object) => ({ tcpSocket: { port: 80 }, periodSeconds: 5, ...rest });
  await create({
    containers: [
      box('app', {
        readinessProbe: probe({ initialDelaySeconds: 10, successThreshold: 2, failureThreshold: 2 }),
        livenessProbe: probe({ failureThreshold: 4, terminationGracePeriodSeconds: 3 }),
      }),
    ],
  });
  const readyAfter = async (seconds: number) => (await pass(seconds), isPodReady(await get()));
  expect([await readyAfter(14), await readyAfter(1)]).toEqual([false, true]);
  provider.healthy = false;
  expect([await readyAfter(5), await readyAfter(5)]).toEqual([true, false]);
  expect(provider.log).toEqual(['start app']);
  await pass(10);
  expect(provider.log).toEqual(['start app', 'stop app within 3000']);
  expect(await events()).toContain('Unhealthy: Liveness probe failed: refused');
});

test('a readiness gate holds a pod back until its condition is true', async (context) => {
  const { client, create, pass, get } = await setUp(context, new Puppets());
  await create({ readinessGates: [{ conditionType: 'example.test/registered' }] });
  expect(findCondition((await get()).status.conditions, 'Ready')?.reason).toBe('ReadinessGatesNotReady');
  const conditions = [{ type: 'example.test/registered', status: 'True' }];
  await client.patch(Pod, { name: 'web' }, 'strategic', { status: { conditions } }, { subresource: 'status' });
  await pass();
  expect(isPodReady(await get())).toBe(true);
});

test('a provider is given variables, commands and files with every reference filled in', async (context) => {
  const { client, provider, create } = await setUp(context, new Puppets());
  await client.create(ConfigMap, { metadata: { name: 'settings' }, data: { MODE: 'fast', unused: '' } });
  await client.create(Secret, { metadata: { name: 'login' }, stringData: { password: 'open' } });
  const app = box('app', {
    args: ['--url=$(URL)', '$$(URL)', '$(UNKNOWN)'],
    resources: { limits: { memory: '1500Ki' } },
    envFrom: [{ prefix: 'APP_', configMapRef: { name: 'settings' } }],
    env: [
      { name: 'IP', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } },
      { name: 'URL', value: 'http://$(IP)/$(APP_MODE)' },
      { name: 'PASSWORD', valueFrom: { secretKeyRef: { name: 'login', key: 'password' } } },
      { name: 'MEBIBYTES', valueFrom: { resourceFieldRef: { resource: 'limits.memory', divisor: '1Mi' } } },
      { name: 'CPUS', valueFrom: { resourceFieldRef: { resource: 'limits.cpu' } } },
    ],
  });
  const sources = [
    { configMap: { name: 'settings', items: [{ key: 'MODE', path: 'app/mode', mode: 0o400 }] } },
    { downwardAPI: { items: [{ path: 'labels', fieldRef: { fieldPath: 'metadata.labels' } }] } },
    { serviceAccountToken: { path: 'token' } },
  ];
  await create({ containers: [app], volumes: [{ name: 'all', projected: { sources } }] });

  const { managed, container } = provider.runs.get('app')!;
  const { args, env } = managed.invocation(container);
  expect(args).toEqual(['--url=http://10.244.0.2/fast', '$(URL)', '$(UNKNOWN)']);
  expect(Object.fromEntries(env)).toMatchObject({
    PASSWORD: 'open',
    MEBIBYTES: '2',
    CPUS: '2',
    KUBERNETES_SERVICE_PORT: '443',
  });
  const files = (await managed.volumeFiles('all'))!.map(({ path, mode, content }) => [
    path,
    mode,
    Buffer.from(content).toString(),
  ]);
  expect(files).toEqual([
    ['app/mode', 0o400, 'fast'],
    ['labels', 0o644, 'tier="front"'],
    ['token', 0o644, expect.stringMatching(/^eyJ/)],
  ]);
});

test('a pod that was bound without a scheduler is rejected if it does not fit', async (context) => {
  const { create, get } = await setUp(context, new Puppets());
  await create(cpu('1500m'), 'first');
  await create(cpu('1'));
  expect((await get()).status).toMatchObject({
    phase: 'Failed',
    reason: 'OutOfcpu',
    message: "Pod was rejected: Node didn't have enough resource: cpu, requested: 1000, used: 1500, capacity: 2000",
  });
});

test('a resize waits for room, and is granted when there is some', async (context) => {
  const { client, provider, create, pass, get } = await setUp(context, new Puppets());
  await create(cpu('500m'));
  await create({ ...cpu('1'), restartPolicy: 'Never' }, 'other');
  await client.patch(Pod, { name: 'web' }, 'strategic', { spec: cpu('1500m') }, { subresource: 'resize' });
  await pass();
  expect(findCondition((await get()).status.conditions, 'PodResizePending')?.reason).toBe('Deferred');
  provider.runs.get('app')!.exited({ exitCode: 0 });
  await pass();
  const { status } = await get();
  expect(findCondition(status.conditions, 'PodResizePending')).toBeUndefined();
  expect(status.containerStatuses).toMatchObject([{ allocatedResources: { cpu: '1500m' }, restartCount: 0 }]);
});

test('a new image restarts the container, whatever the restart policy', async (context) => {
  const { client, provider, create, pass, get } = await setUp(context, new Puppets());
  await create({ restartPolicy: 'Never' });
  await client.patch(Pod, { name: 'web' }, 'strategic', { spec: { containers: [{ name: 'app', image: 'app:2' }] } });
  await pass();
  provider.runs.get('app')!.exited({ exitCode: 0 });
  await pass();
  expect((await get()).status).toMatchObject({
    phase: 'Running',
    containerStatuses: [{ image: 'app:2', restartCount: 1 }],
  });
});

test('a provider of whole pods is asked again until it has created and deleted one', async (context) => {
  const calls: string[] = [];
  const failOnce = (call: string) => {
    if (calls.push(call) % 2 === 1) throw new Error('the site is away');
  };
  const { client, create, pass, get, events } = await setUp(context, {
    async createPod(managed: RemotePod) {
      failOnce('create');
      managed.report({ containers: [{ name: 'app', state: { running: {} } }] });
    },
    deletePod: async () => failOnce('delete'),
  });
  await create({});
  expect(await events()).toContain('ProviderCreateFailed: the site is away');
  await pass(1);
  expect(isPodReady(await get())).toBe(true);
  await client.delete(Pod, { name: 'web' });
  await pass();
  expect(await get()).toBeDefined();
  await pass(1);
  expect(await client.find(Pod, { name: 'web' })).toBeUndefined();
  expect(calls).toEqual(['create', 'create', 'delete', 'delete']);
});

test('a pod is removed although the server died between the two writes of its deletion', async (context) => {
  const { client, provider, writes, create, pass } = await setUp(context, new Puppets());
  await create({ restartPolicy: 'Never' });
  provider.runs.get('app')!.exited({ exitCode: 0 });
  await pass();
  await writes.change(Pod, { namespace: 'default', name: 'web' }, (pod) => ({
    ...pod,
    metadata: { ...pod.metadata, deletionTimestamp: pod.metadata.creationTimestamp, deletionGracePeriodSeconds: 0 },
  }));
  await pass();
  expect(await client.find(Pod, { name: 'web' })).toBeUndefined();
});

test("a node's status follows its template, and is put right after someone else's write", async (context) => {
  const { client, nodes, pass } = await setUp(context, new Puppets());
  const cpu = async () => (await client.get(Node, { name: 'node-1' })).status.capacity?.cpu;
  await pass();
  const group = { name: 'node', resources: { cpu: '3' } };
  nodes.update(nodeOf(group, { index: 1, zone: 'a', address: '10.0.0.9', kubeletPort: 1 }));
  await pass();
  expect(await cpu()).toBe('3');

  await client.patch(
    Node,
    { name: 'node-1' },
    'merge',
    { status: { capacity: { cpu: '9' } } },
    { subresource: 'status' },
  );
  await pass();
  expect(await cpu()).toBe('3');
});
