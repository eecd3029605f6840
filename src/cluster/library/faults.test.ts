import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runKubetwin } from '../../../test/support/cli.ts';
import { clientsFor, virtualCluster } from '../../../test/support/clusters.ts';
import { temporaryFolder } from '../../../test/support/commands.ts';
import { selecting } from '../../../test/support/workloads.ts';
import { type Cluster, ConfigMap, Deployment, type Fault, Node, Pod } from '../../index.ts';

const create = ({ client }: Cluster, name: string) =>
  client.create(ConfigMap, { metadata: { name } }).then(
    () => 201,
    (error) => error.code,
  );

const readyNodes = async ({ client }: Cluster) =>
  (await client.list(Node)).items.filter(({ status }) => status.conditions!.at(-1)!.status === 'True').length;

test('a fault hits the requests that match it, as often as it is told', async (context) => {
  const cluster = await virtualCluster(context);
  const fault = await cluster.inject({ verb: 'create', resource: 'configmaps', name: 'a', error: 500, times: 2 });
  const codes = [];
  for (const name of ['a', 'b', 'a', 'a']) codes.push(await create(cluster, name));
  expect(codes).toEqual([500, 201, 500, 201]);
  expect(fault.hits).toBe(2);
  expect(cluster.requests({ verb: 'create', name: 'a' }).map(({ code }) => code)).toEqual([500, 500, 201]);
});

test('a probability gives the same failures for the same seed', async (context) => {
  const run = async () => {
    const cluster = await virtualCluster(context, {
      faults: [{ resource: 'configmaps', error: 503, probability: 0.5 }],
    });
    return Promise.all(Array.from({ length: 30 }, (_, at) => create(cluster, `map-${at}`)));
  };
  const codes = await run();
  expect(new Set(codes)).toEqual(new Set([201, 503]));
  expect(await run()).toEqual(codes);
});

test('kubectl sees Retry-After, and a dropped connection after its write was committed', async (context) => {
  const cluster = await virtualCluster(context);
  const { run } = clientsFor(context, cluster);
  await cluster.inject({ verb: 'list', resource: 'pods', error: 429, retryAfter: 1, times: 1 });
  expect((await run('kubectl', ['get', 'pods', '-v=8'])).stderr).toMatch(/Retry-After: 1[^]*No resources found/);

  await cluster.inject({ verb: 'create', drop: true });
  expect((await run('kubectl', ['create', 'configmap', 'a'])).code).toBe(1);
  expect(await cluster.client.find(ConfigMap, { name: 'a' })).toBeDefined();
});

test('a delayed request is overtaken by a later one', async (context) => {
  const cluster = await virtualCluster(context);
  await cluster.inject({ name: 'slow', delay: '50ms' });
  await Promise.all([create(cluster, 'slow'), create(cluster, 'quick')]);
  expect(cluster.requests().map(({ name }) => name)).toEqual(['quick', 'slow']);
});

test('our own controllers are spared unless they are named', async (context) => {
  const cluster = await virtualCluster(context, { faults: [{ verb: 'create', resource: 'pods', error: 500 }] });
  const podsAt = async (replicas: number) => {
    await cluster.client.apply(Deployment, { metadata: { name: 'web' }, spec: { replicas, ...selecting('web') } });
    await cluster.advance('1m');
    return (await cluster.client.list(Pod)).items.length;
  };
  expect(await podsAt(1)).toBe(1);
  await cluster.inject({
    verb: 'create',
    resource: 'pods',
    user: 'system:kube-controller-manager',
    error: 500,
    for: '61s',
  });
  expect(await podsAt(2)).toBe(1);
  expect(await podsAt(2)).toBe(2);
});

test.for([
  ['end', undefined],
  ['expire', 410],
] as const)('watches can be made to %s', async ([watches, code], context) => {
  const cluster = await virtualCluster(context);
  const ends: unknown[] = [];
  await cluster.client.watch(
    Pod,
    {},
    { event() {}, end: (error) => ends.push(error && 'code' in error && error.code) },
  );
  expect((await cluster.inject({ resource: 'pods', watches })).hits).toBe(1);
  await cluster.settle();
  expect(ends).toEqual([code]);
});

test('a config file fails a zone at its time, and brings it back', async (context) => {
  const config = join(temporaryFolder(context), 'kubetwin.yaml');
  writeFileSync(config, 'faults:\n  - { zone: zone-a, after: 1h, for: 10m }\n');
  const cluster = await virtualCluster(context, { nodes: 6, config });
  const counts = [];
  for (const step of ['1h', '2m', '9m']) {
    await cluster.advance(step);
    counts.push(await readyNodes(cluster));
  }
  expect(counts).toEqual([6, 4, 6]);
});

test('a failed node gives no logs', async (context) => {
  const cluster = await virtualCluster(context);
  const { run } = clientsFor(context, cluster);
  const spec = { nodeName: 'sim-node-1', containers: [{ name: 'app', image: 'app:1' }] };
  await cluster.client.create(Pod, { metadata: { name: 'web' }, spec });
  await cluster.settle();
  await cluster.inject({ node: 'sim-node-1' });
  expect((await run('kubectl', ['logs', 'web'])).stderr).toContain('node sim-node-1 is down');
});

test('a cluster that has stopped takes no fault, and its time does not move', async (context) => {
  const cluster = await virtualCluster(context);
  await cluster.stop();
  await expect(cluster.inject({ error: 500 })).rejects.toThrow('the cluster has stopped');
  await expect(cluster.advance('1h')).rejects.toThrow('the cluster has stopped');
});

test.for([
  [{ resource: 'pods' }, 'fault: needs one of node, zone, watches, error, drop, delay'],
  [{ error: 200 }, 'fault: error: Too small'],
  [{ error: 500, resource: 'Pod' }, 'fault: resource: must be a plural in lower case'],
  [{ node: 'sim-node-1', times: 2 }, 'fault: times: does not go with node'],
  [{ node: 'absent' }, 'fault: there is no node "absent"'],
] as const)('the fault %j is refused', async ([fault, message], context) => {
  await expect((await virtualCluster(context)).inject(fault as Fault)).rejects.toThrow(message);
});

test('the command moves the clock and injects faults, for administrators only', async (context) => {
  const cluster = await virtualCluster(context);
  const { env, run, kubectl } = clientsFor(context, cluster);
  const kubetwin = async (...args: string[]) => (await runKubetwin(context, args, { env })).stdout;
  const id = (await kubetwin('fault', 'add', '--node', 'sim-node-2')).trim();
  expect(await kubetwin('clock', 'advance', '2h')).toBe('2025-01-01T02:00:00.000Z\n');
  expect(await readyNodes(cluster)).toBe(2);
  await kubetwin('fault', 'remove', id);
  await cluster.settle();
  expect(await readyNodes(cluster)).toBe(3);

  await kubectl('create', 'clusterrole', 'monitor', '--verb=get', '--non-resource-url=*');
  await kubectl('create', 'clusterrolebinding', 'monitor', '--clusterrole=monitor', '--user=monitor');
  expect((await run('kubectl', ['get', '--raw', '/kubetwin/v1/requests', '--as=monitor'])).stderr).toContain(
    'Forbidden',
  );
});

test('rbac prints roles that allow what a user did and no more, and the audit log has each request', async (context) => {
  const auditLog = join(temporaryFolder(context), 'audit.log');
  const cluster = await virtualCluster(context, { auditLog });
  const { env, kubectl } = clientsFor(context, cluster);
  const asRobot = (...args: string[]) => kubectl(...args, '--as=robot', '--as-group=system:masters');
  await asRobot('create', 'configmap', 'a');
  await asRobot('create', 'secret', 'generic', 'a');
  await asRobot('get', 'pods');
  await asRobot('get', 'pods', '--all-namespaces');

  const roles = await cluster.apply((await runKubetwin(context, ['rbac', 'robot'], { env })).stdout);
  expect(roles).toMatchObject([
    { kind: 'ClusterRole', rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['list'] }] },
    {
      kind: 'Role',
      metadata: { namespace: 'default' },
      rules: [{ resources: ['configmaps', 'secrets'], verbs: ['create'] }],
    },
  ]);
  const events = readFileSync(auditLog, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(events.find(({ verb }) => verb === 'create')).toMatchObject({
    apiVersion: 'audit.k8s.io/v1',
    requestURI: '/api/v1/namespaces/default/configmaps',
    user: { username: 'robot' },
    objectRef: { resource: 'configmaps', name: 'a' },
    responseStatus: { code: 201 },
  });
});
