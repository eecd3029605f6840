import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createAuthority } from '../../src/transport/certificates.ts';
import { runKubetwin } from '../support/cli.ts';
import { call, clientsFor, createEksCluster, eksToken, expectRollout, nodesOf, startCloud } from '../support/cloud.ts';
import { temporaryFolder } from '../support/commands.ts';

test('after a kill, an old kubeconfig reaches the same cluster, nodes and objects', async (context) => {
  const folder = temporaryFolder(context);
  const first = await startCloud(context, ['--data-dir', folder]);
  const cluster = await createEksCluster(context, first, 'demo');
  await call(first, 'POST', `${first.url}/clusters/demo/node-groups`, {
    nodegroupName: 'workers',
    nodeRole: 'role',
    subnets: ['a'],
  });
  await expectRollout(cluster);
  const uids = async () => (await nodesOf(cluster)).map((node) => node.metadata.uid);
  const before = await uids();
  expect((await runKubetwin(context, ['cloud', '--data-dir', folder])).stderr).toContain('is in use');
  first.process.kill('SIGKILL');
  await once(first.process, 'close');

  const cloud = await startCloud(context, ['--data-dir', folder]);
  expect(await uids()).toEqual(before);
  expect(await cluster.kubectl('get', 'deployments', '-o=name')).toBe('deployment.apps/web\n');

  await call(cloud, 'DELETE', `${cloud.url}/clusters/demo/node-groups/workers`);
  expect(await uids()).toEqual([]);
  await call(cloud, 'DELETE', `${cloud.url}/clusters/demo`);
  expect(readdirSync(join(folder, 'clusters'))).toEqual([]);
});

test('after a restart, nodes that belong to nothing go, and those of Fargate pods stay', async (context) => {
  const flags = ['--data-dir', temporaryFolder(context)];
  const first = await startCloud(context, [...flags, '--default-nodes=2']);
  const cluster = await createEksCluster(context, first, 'demo');
  await call(first, 'POST', `${first.url}/clusters/demo/fargate-profiles`, {
    fargateProfileName: 'all',
    podExecutionRoleArn: 'role',
    selectors: [{ namespace: 'default' }],
  });
  await expectRollout(cluster);
  const names = async (...selector: string[]) =>
    (await nodesOf(cluster, ...selector)).map((node) => node.metadata.name);
  const fargate = await names('-l=eks.amazonaws.com/compute-type=fargate');
  expect(await names()).toHaveLength(5);
  await first.stop();

  await startCloud(context, flags);
  expect(await names()).toEqual(fargate);
});

test('clusters whose state file has gone are not passed over in silence', async (context) => {
  const folder = temporaryFolder(context);
  mkdirSync(join(folder, 'clusters/one'), { recursive: true });
  const { code, stderr } = await runKubetwin(context, ['cloud', '--data-dir', folder]);
  expect([code, stderr]).toEqual([1, expect.stringContaining('cloud.json is missing')]);
  expect(existsSync(join(folder, 'cloud.json'))).toBe(false);
});

test('state in format 1 is read, and the change that was under way ends', async (context) => {
  const folder = temporaryFolder(context);
  // The fixture holds no private key, and no port that might be taken.
  const state = JSON.parse(readFileSync(join(import.meta.dirname, 'format-1.json'), 'utf8'));
  writeFileSync(join(folder, 'cloud.json'), JSON.stringify({ ...state, authority: createAuthority('test') }));
  const cloud = await startCloud(context, ['--data-dir', folder]);
  await expect.poll(() => cloud.output.stderr).toContain('cluster demo starts empty');
  const { cluster } = (await call(cloud, 'GET', `${cloud.url}/clusters/demo`)).body;
  const clients = clientsFor(context, cluster.endpoint, cluster.certificateAuthority.data, eksToken(cloud, 'KEY'));
  await expect.poll(() => nodesOf(clients)).toHaveLength(2);
  expect((await call(cloud, 'GET', `${cloud.url}/v1/projects/p/locations/-/clusters`)).body.clusters).toMatchObject([
    { currentNodeCount: 1 },
  ]);
  const aks = await call(
    cloud,
    'GET',
    `${cloud.tlsUrl}/subscriptions/s/providers/Microsoft.ContainerService/managedClusters`,
  );
  expect(aks.body.value).toMatchObject([{ properties: { agentPoolProfiles: [{ count: 3 }] } }]);
});

test.for([
  ['{"format":2}', 'has format 2'],
  ['{"format":1,"resources":[]}', 'is damaged'],
  ['{"format":1,"authority":{"cert":"x","key":"x"},"port":0,"tlsPort":0,"resources":[]}', 'damaged: authority'],
  ['{"format":1,', 'line 1'],
  ['', 'is damaged'],
])('a state file holding %j is refused and left alone', async ([content, message], context) => {
  const path = join(temporaryFolder(context), 'cloud.json');
  writeFileSync(path, content);
  const { code, stderr } = await runKubetwin(context, ['cloud', '--data-dir', join(path, '..')]);
  expect({ code, lines: stderr.trim().split('\n') }).toEqual({ code: 1, lines: [expect.stringContaining(message)] });
  expect(readFileSync(path, 'utf8')).toBe(content);
});
