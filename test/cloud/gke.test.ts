import { ClusterManagerClient } from '@google-cloud/container';
import { OAuth2Client } from 'google-auth-library';
import { expect, onTestFinished, type TestContext, test, vi } from 'vitest';
import { call, clientsFor, expectRollout, nodesOf, startCloud } from '../support/cloud.ts';

const parent = 'projects/p/locations/us-central1-a';
const name = `${parent}/clusters/demo`;

async function setUp(context: TestContext, flags: string[] = []) {
  const cloud = await startCloud(context, flags);
  vi.stubEnv('METADATA_SERVER_DETECTION', 'none').stubEnv('NO_PROXY', '127.0.0.1');
  onTestFinished(() => void vi.unstubAllEnvs());
  const authClient = new OAuth2Client();
  authClient.setCredentials({ access_token: 'gke-token' });
  const { hostname: apiEndpoint, port } = new URL(cloud.url);
  const gke = new ClusterManagerClient({
    fallback: true,
    protocol: 'http',
    apiEndpoint,
    port: Number(port),
    projectId: 'p',
    authClient,
  });
  const connect = async (clusterName = name) => {
    const [{ endpoint, masterAuth }] = await gke.getCluster({ name: clusterName });
    return clientsFor(context, `https://${endpoint}`, masterAuth.clusterCaCertificate, 'gke-token');
  };
  return { cloud, gke, connect };
}

test('a cluster with a node pool runs a Deployment, is resized, and is deleted', async (context) => {
  const { gke, connect } = await setUp(context);
  const config = {
    machineType: 'n1-standard-4',
    labels: { team: 'ml' },
    taints: [{ key: 'gpu', value: 'yes', effect: 'PREFER_NO_SCHEDULE' }],
    accelerators: [{ acceleratorType: 'nvidia-tesla-t4', acceleratorCount: '2' }],
  };
  const [created] = await gke.createCluster({
    parent,
    cluster: { name: 'demo', nodePools: [{ name: 'main', initialNodeCount: 2, config }] },
  });
  expect((await gke.getOperation({ name: `${parent}/operations/${created.name}` }))[0]).toMatchObject({
    operationType: 'CREATE_CLUSTER',
    status: 'DONE',
  });
  const clients = await connect();
  const [node, ...others] = await nodesOf(clients);
  expect(others).toHaveLength(1);
  expect(node).toMatchObject({
    metadata: {
      labels: {
        team: 'ml',
        'cloud.google.com/gke-nodepool': 'main',
        'cloud.google.com/gke-accelerator': 'nvidia-tesla-t4',
      },
    },
    spec: {
      providerID: `gce://p/us-central1-a/${node.metadata.name}`,
      taints: [{ key: 'gpu', effect: 'PreferNoSchedule' }],
    },
    status: { capacity: { cpu: '4', memory: '15Gi', 'nvidia.com/gpu': '2' } },
  });
  await expectRollout(clients);

  await gke.setNodePoolSize({ name: `${name}/nodePools/main`, nodeCount: 4 });
  await gke.updateNodePool({ name: `${name}/nodePools/main`, labels: { labels: { team: 'web' } } });
  expect(await nodesOf(clients, '-l=team=web')).toHaveLength(4);
  await gke.updateNodePool({ name: `${name}/nodePools/main`, machineType: 'n2-standard-8' });
  expect((await nodesOf(clients)).map(({ status }) => status.capacity.cpu)).toEqual(['8', '8', '8', '8']);
  await gke.setNodePoolSize({
    projectId: 'p',
    zone: 'us-central1-a',
    clusterId: 'demo',
    nodePoolId: 'main',
    nodeCount: 0,
  });
  expect(await nodesOf(clients)).toHaveLength(0);

  await gke.deleteCluster({ name });
  await expect(gke.getCluster({ name })).rejects.toThrow('Not found');
});

test('a regional cluster has its nodes in each zone, and gives back its settings with the defaults', async (context) => {
  const { gke, connect } = await setUp(context);
  const regional = { name: 'projects/p/locations/europe-west4/clusters/wide' };
  await gke.createCluster({
    parent: 'projects/p/locations/europe-west4',
    cluster: { name: 'wide', initialNodeCount: 1, description: 'ours' },
  });
  const nodes = await nodesOf(await connect(regional.name));
  expect(nodes.map((node) => node.metadata.labels['topology.kubernetes.io/zone'].at(-1))).toEqual(['a', 'b', 'c']);

  await gke.setLabels({ ...regional, resourceLabels: { team: 'web' } });
  await gke.setLoggingService({ ...regional, loggingService: 'none' });
  await gke.updateCluster({
    ...regional,
    update: { desiredReleaseChannel: { channel: 'STABLE' }, desiredMasterVersion: '1.35' },
  });
  await gke.setNodePoolAutoscaling({
    name: `${regional.name}/nodePools/default-pool`,
    autoscaling: { enabled: true, minNodeCount: 2, maxNodeCount: 3 },
  });
  const [{ clusters }] = await gke.listClusters({ parent: 'projects/p/locations/-' });
  expect(clusters).toMatchObject([
    {
      status: 'RUNNING',
      description: 'ours',
      resourceLabels: { team: 'web' },
      loggingService: 'none',
      releaseChannel: { channel: 'STABLE' },
      currentMasterVersion: '1.35.0-gke.1',
      currentNodeCount: 6,
      legacyAbac: { enabled: false },
      networkConfig: { network: 'projects/p/global/networks/default' },
      nodeConfig: { machineType: 'e2-medium', diskSizeGb: 100 },
      nodePools: [{ name: 'default-pool', initialNodeCount: 1 }],
    },
  ]);
});

test('a request that cannot be met is refused, and changes nothing', async (context) => {
  const { cloud } = await setUp(context);
  const outcome = async (method: string, path: string, body?: object) =>
    (await call(cloud, method, `${cloud.url}/v1/${path}`, body)).body.error?.status;
  const badPool = { name: 'bad', config: { labels: { 'not a key': '' } } };
  expect(
    await outcome('POST', `${parent}/clusters`, { cluster: { name: 'demo', nodePools: [{ name: 'good' }, badPool] } }),
  ).toBe('INVALID_ARGUMENT');
  expect(await outcome('GET', name)).toBe('NOT_FOUND');
  expect(await outcome('POST', `${parent}/clusters`, { cluster: { name: 'demo' } })).toBeUndefined();
  expect(await outcome('POST', `${parent}/clusters`, { cluster: { name: 'demo' } })).toBe('ALREADY_EXISTS');
  expect(await outcome('POST', `${name}:setResourceLabels`, { labelFingerprint: 'stale' })).toBe('FAILED_PRECONDITION');
  expect(await outcome('PUT', name, { update: { desiredWarpDrive: {} } })).toBe('UNIMPLEMENTED');
  expect(await outcome('GET', `${name}:checkAutopilotCompatibility`)).toBe('UNIMPLEMENTED');
});

test('with a delay, an operation runs before it is done', async (context) => {
  const { gke, connect } = await setUp(context, ['--delay=300ms']);
  const [operation] = await gke.createCluster({ parent, cluster: { name: 'demo', initialNodeCount: 2 } });
  expect(operation.status).toBe('RUNNING');
  await expect
    .poll(async () => (await gke.getOperation({ name: `${parent}/operations/${operation.name}` }))[0].status)
    .toBe('DONE');
  expect(await nodesOf(await connect())).toHaveLength(2);
});
