import { EKS, paginateListClusters, waitUntilClusterActive, waitUntilClusterDeleted } from '@aws-sdk/client-eks';
import { expect, type TestContext, test } from 'vitest';
import { call, clientsFor, eksToken, expectRollout, nodesOf, startCloud } from '../support/cloud.ts';

const CLUSTER = {
  name: 'demo',
  roleArn: 'arn:aws:iam::123456789012:role/cluster',
  resourcesVpcConfig: { subnetIds: ['a', 'b'] },
};
const WORKERS = { clusterName: 'demo', nodegroupName: 'workers' };
const NODEGROUP = { ...WORKERS, nodeRole: 'arn:aws:iam::123456789012:role/nodes', subnets: ['a', 'b'] };

async function setUp(context: TestContext, flags: string[] = []) {
  const cloud = await startCloud(context, flags);
  const credentials = { accessKeyId: 'KEY', secretAccessKey: 'secret' };
  // A fixed mode keeps the SDK from asking the instance metadata service which one to use.
  const clientIn = (region: string) =>
    new EKS({ endpoint: cloud.url, region, credentials, defaultsMode: 'standard', maxAttempts: 1 });
  const eks = clientIn('eu-west-1');
  const connect = async () => {
    const { cluster } = await eks.describeCluster({ name: 'demo' });
    return clientsFor(context, cluster.endpoint, cluster.certificateAuthority.data, eksToken(cloud, 'KEY'));
  };
  return { cloud, eks, clientIn, connect };
}

test('a cluster with a node group runs a Deployment, is resized, and is deleted', async (context) => {
  const { eks, connect } = await setUp(context);
  await eks.createCluster(CLUSTER);
  await eks.createNodegroup({
    ...NODEGROUP,
    instanceTypes: ['g5.xlarge'],
    scalingConfig: { minSize: 1, maxSize: 5, desiredSize: 2 },
    labels: { team: 'ml', old: 'yes' },
    taints: [{ key: 'gpu', value: 'yes', effect: 'PREFER_NO_SCHEDULE' }],
  });
  const clients = await connect();
  const nodes = await nodesOf(clients);
  expect(nodes.map((node) => node.metadata.labels['topology.kubernetes.io/zone'])).toEqual([
    'eu-west-1a',
    'eu-west-1b',
  ]);
  expect(nodes[0]).toMatchObject({
    metadata: {
      name: expect.stringMatching(/^ip-[\d-]+\.eu-west-1\.compute\.internal$/),
      labels: { team: 'ml', 'eks.amazonaws.com/nodegroup': 'workers', 'node.kubernetes.io/instance-type': 'g5.xlarge' },
    },
    spec: {
      providerID: expect.stringMatching(/^aws:\/\/\/eu-west-1a\/i-[\da-f]{17}$/),
      taints: [{ key: 'gpu', value: 'yes', effect: 'PreferNoSchedule' }],
    },
    status: { capacity: { cpu: '4', memory: '16Gi', 'nvidia.com/gpu': '1' } },
  });
  await expectRollout(clients);

  const { update } = await eks.updateNodegroupConfig({
    ...WORKERS,
    scalingConfig: { desiredSize: 4 },
    labels: { removeLabels: ['old'] },
  });
  const described = await eks.describeUpdate({ name: 'demo', nodegroupName: 'workers', updateId: update.id });
  expect(described.update).toMatchObject({ type: 'ConfigUpdate', status: 'Successful' });
  expect(await nodesOf(clients, '-l=team,!old')).toHaveLength(4);

  await eks.updateNodegroupConfig({ ...WORKERS, scalingConfig: { desiredSize: 1 } });
  expect(await nodesOf(clients)).toHaveLength(1);
  await clients.kubectl('rollout', 'status', 'deployment/web');

  await expect(eks.deleteCluster({ name: 'demo' })).rejects.toMatchObject({ name: 'InvalidRequestException' });
  await eks.deleteNodegroup(WORKERS);
  expect((await eks.deleteCluster({ name: 'demo' })).cluster.status).toBe('DELETING');
  await expect(eks.describeCluster({ name: 'demo' })).rejects.toMatchObject({ name: 'ResourceNotFoundException' });
  await expect(nodesOf(clients)).rejects.toThrow('NotFound');
});

test('what was sent comes back with the defaults, page by page and region by region', async (context) => {
  const { cloud, eks, clientIn } = await setUp(context);
  const sent = {
    ...CLUSTER,
    tags: { a: '1', b: '2' },
    upgradePolicy: { supportType: 'STANDARD' },
    accessConfig: { authenticationMode: 'API' },
  };
  const { cluster } = await eks.createCluster({ ...sent, clientRequestToken: 'once' });
  expect(cluster).toMatchObject({
    ...sent,
    version: '1.34',
    status: 'ACTIVE',
    resourcesVpcConfig: { endpointPublicAccess: true },
  });
  expect(cluster.identity.oidc.issuer).toMatch(/^https:\/\/oidc\.eks\.eu-west-1\.amazonaws\.com\/id\/\w{32}$/);
  expect((await eks.createCluster({ ...sent, clientRequestToken: 'once' })).cluster).toEqual(cluster);
  await expect(eks.createCluster(sent)).rejects.toMatchObject({ name: 'ResourceInUseException' });

  await eks.untagResource({ resourceArn: cluster.arn, tagKeys: ['a'] });
  await eks.tagResource({ resourceArn: cluster.arn, tags: { c: '3' } });
  expect((await eks.listTagsForResource({ resourceArn: cluster.arn })).tags).toEqual({ b: '2', c: '3' });

  await eks.updateClusterConfig({ name: 'demo', logging: { clusterLogging: [{ types: ['audit'], enabled: true }] } });
  expect((await eks.describeCluster({ name: 'demo' })).cluster.logging.clusterLogging[0]).toEqual({
    types: ['audit'],
    enabled: true,
  });

  const addon = { clusterName: 'demo', addonName: 'coredns' };
  await eks.createAddon(addon);
  await eks.updateAddon({ ...addon, configurationValues: '{}' });
  expect((await eks.describeAddon(addon)).addon).toMatchObject({ configurationValues: '{}', status: 'ACTIVE' });

  const entry = { clusterName: 'demo', principalArn: 'arn:aws:iam::123456789012:role/team/viewer' };
  const policyArn = 'arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy';
  await eks.createAccessEntry(entry);
  await eks.associateAccessPolicy({ ...entry, policyArn, accessScope: { type: 'cluster' } });
  expect((await eks.listAccessEntries({ clusterName: 'demo', associatedPolicyArn: policyArn })).accessEntries).toEqual([
    entry.principalArn,
  ]);

  for (const name of ['b', 'a']) await eks.createCluster({ ...CLUSTER, name });
  const pages = [];
  for await (const { clusters } of paginateListClusters({ client: eks, pageSize: 2 }, {})) pages.push(clusters);
  expect(pages).toEqual([['a', 'b'], ['demo']]);
  expect((await clientIn('us-west-2').listClusters({})).clusters).toEqual([]);

  expect((await call(cloud, 'POST', cloud.url, 'Action=GetCallerIdentity')).body).toContain(
    '<Account>123456789012</Account>',
  );
});

test('a request that cannot be met is refused, and changes nothing', async (context) => {
  const { cloud, eks } = await setUp(context);
  await eks.createCluster(CLUSTER);
  const refusals = [
    () => eks.createCluster({ ...CLUSTER, name: '../up' }),
    () => eks.createCluster({ ...CLUSTER, name: 'old', version: 'banana' }),
    () => eks.createNodegroup({ ...NODEGROUP, scalingConfig: { minSize: 3, maxSize: 5, desiredSize: 2 } }),
    () => eks.createNodegroup({ ...NODEGROUP, scalingConfig: { minSize: 1, maxSize: 1e6, desiredSize: 1e6 } }),
    () => eks.createNodegroup({ ...NODEGROUP, labels: { 'not a key': 'x' } }),
    () => eks.listClusters({ maxResults: 101 }),
    () => eks.listClusters({ nextToken: 'made up' }),
  ];
  for (const refusal of refusals) await expect(refusal()).rejects.toMatchObject({ name: 'InvalidParameterException' });
  expect((await eks.listClusters({})).clusters).toEqual(['demo']);
  expect((await eks.listNodegroups({ clusterName: 'demo' })).nodegroups).toEqual([]);

  await expect(eks.listInsights({ clusterName: 'demo' })).rejects.toMatchObject({ name: 'NotImplementedException' });
  expect(await call(cloud, 'POST', cloud.url, 'Action=AssumeRole')).toMatchObject({ status: 501 });
  expect(await call(cloud, 'POST', `${cloud.url}/clusters`, '{')).toMatchObject({ status: 400 });
});

test('a pod that matches a Fargate profile has a node of its own for as long as it lives', async (context) => {
  const { eks, connect } = await setUp(context);
  await eks.createCluster(CLUSTER);
  const profile = { clusterName: 'demo', fargateProfileName: 'web' };
  await eks.createFargateProfile({
    ...profile,
    podExecutionRoleArn: 'role',
    selectors: [{ namespace: 'def*', labels: { app: 'w?b' } }],
  });
  const clients = await connect();
  await clients.kubectl('run', 'other', '--image=example.test/other');
  await expectRollout(clients);
  expect(await nodesOf(clients, '-l=eks.amazonaws.com/compute-type=fargate')).toHaveLength(3);
  expect(await clients.kubectl('get', 'pod/other', '-o=jsonpath={.spec.nodeName}')).toBe('');

  await clients.kubectl('scale', 'deployment/web', '--replicas=1');
  await expect.poll(() => nodesOf(clients)).toHaveLength(1);
  await eks.deleteFargateProfile(profile);
  await expect.poll(() => nodesOf(clients)).toHaveLength(0);
});

test('default nodes give way to a node group, whose unknown machine type is warned of', async (context) => {
  const { cloud, eks, connect } = await setUp(context, ['--default-nodes=3']);
  await eks.createCluster(CLUSTER);
  const clients = await connect();
  expect(await nodesOf(clients)).toHaveLength(3);
  await eks.createNodegroup({ ...NODEGROUP, instanceTypes: ['zz9.plural'] });
  expect((await nodesOf(clients)).map((node) => node.status.capacity.cpu)).toEqual(['4', '4']);
  expect(cloud.output.stderr).toContain('machine type zz9.plural is not known');
});

test('with a delay, waiters see a change begin and end', async (context) => {
  const { eks } = await setUp(context, ['--delay=300ms']);
  const waiter = { client: eks, minDelay: 0.1, maxDelay: 0.1, maxWaitTime: 60 };
  expect((await eks.createCluster(CLUSTER)).cluster).toMatchObject({ status: 'CREATING', certificateAuthority: {} });
  await waitUntilClusterActive(waiter, { name: 'demo' });
  const { update } = await eks.updateClusterVersion({ name: 'demo', version: '1.35' });
  expect(update.status).toBe('InProgress');
  await expect
    .poll(async () => (await eks.describeUpdate({ name: 'demo', updateId: update.id })).update.status)
    .toBe('Successful');
  await eks.deleteCluster({ name: 'demo' });
  await waitUntilClusterDeleted(waiter, { name: 'demo' });
});

test('a cluster that is still being created takes no other change', async (context) => {
  const { eks } = await setUp(context, ['--delay=1h']);
  await eks.createCluster(CLUSTER);
  await expect(eks.createNodegroup(NODEGROUP)).rejects.toMatchObject({ name: 'ResourceInUseException' });
});
