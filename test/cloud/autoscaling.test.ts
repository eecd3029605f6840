import { expect, type TestContext, test } from 'vitest';
import {
  type CloudServer,
  call,
  clientsFor,
  createEksCluster,
  eksToken,
  nodesOf,
  startCloud,
} from '../support/cloud.ts';
import { temporaryFolder } from '../support/commands.ts';

const DEPLOYMENT = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web' },
  spec: {
    replicas: 5,
    selector: { matchLabels: { app: 'web' } },
    template: {
      metadata: { labels: { app: 'web' } },
      // Each needs a node of its own.
      spec: { containers: [{ name: 'web', image: 'example.test/web', resources: { requests: { cpu: '1500m' } } }] },
    },
  },
};

/** Each makes a cluster whose pool has one node of two CPUs, and may have from none to three. */
const CLOUDS = {
  async eks(context: TestContext, cloud: CloudServer) {
    const { endpoint } = await createEksCluster(context, cloud, 'demo');
    const groups = `${cloud.url}/clusters/demo/node-groups`;
    const scalingConfig = { minSize: 0, maxSize: 3, desiredSize: 1 };
    await call(cloud, 'POST', groups, { nodegroupName: 'main', nodeRole: 'role', subnets: ['a', 'b'], scalingConfig });
    const size = async () => (await call(cloud, 'GET', `${groups}/main`)).body.nodegroup.scalingConfig.desiredSize;
    return { endpoint, token: eksToken(cloud, 'KEY'), size };
  },
  async gke(_: TestContext, cloud: CloudServer) {
    const clusters = `${cloud.url}/v1/projects/p/locations/us-east1-b/clusters`;
    const pool = { name: 'main', initialNodeCount: 1, autoscaling: { enabled: true, maxNodeCount: 3 } };
    await call(
      cloud,
      'POST',
      clusters,
      { cluster: { name: 'demo', nodePools: [pool] } },
      { authorization: 'Bearer g' },
    );
    const read = async () => (await call(cloud, 'GET', `${clusters}/demo`)).body;
    const size = async () => (await read()).currentNodeCount;
    return { endpoint: `https://${(await read()).endpoint}`, token: 'g', size };
  },
  async aks(_: TestContext, cloud: CloudServer) {
    const url = `${cloud.tlsUrl}/subscriptions/s/resourceGroups/g/providers/Microsoft.ContainerService/managedClusters/demo`;
    const pool = { name: 'main', count: 1, enableAutoScaling: true, minCount: 0, maxCount: 3 };
    await call(cloud, 'PUT', url, { location: 'eastus', properties: { agentPoolProfiles: [pool] } });
    const kubeconfig = atob((await call(cloud, 'POST', `${url}/listClusterAdminCredential`)).body.kubeconfigs[0].value);
    const size = async () => (await call(cloud, 'GET', `${url}/agentPools/main`)).body.properties.count;
    return { endpoint: /server: (.*)/.exec(kubeconfig)[1], token: /token: (.*)/.exec(kubeconfig)[1], size };
  },
};

test.for(Object.keys(CLOUDS))(
  'on %s, a pool grows for pending pods and shrinks again, and its true size is reported, after a restart too',
  async (name, context) => {
    const flags = ['--clock=virtual', '--data-dir', temporaryFolder(context)];
    const cloud = await startCloud(context, flags);
    const { endpoint, token, size } = await CLOUDS[name](context, cloud);
    const clients = clientsFor(context, endpoint, btoa(cloud.ca), token);
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    const deployments = `${endpoint}/apis/apps/v1/namespaces/default/deployments`;
    const sizesAfter = async (advance: string) => {
      expect((await call(cloud, 'POST', `${endpoint}/kubetwin/v1/clock`, { advance }, headers)).status).toBe(200);
      return { nodes: (await nodesOf(clients)).length, reported: await size() };
    };

    await call(cloud, 'POST', deployments, DEPLOYMENT, headers);
    expect(await sizesAfter('2m')).toEqual({ nodes: 3, reported: 3 });
    expect((await call(cloud, 'GET', `${deployments}/web`, undefined, headers)).body.status.readyReplicas).toBe(3);

    await clients.kubectl('scale', 'deployment/web', '--replicas=2');
    expect(await sizesAfter('30m')).toEqual({ nodes: 2, reported: 2 });
    await clients.kubectl('delete', 'deployment/web');
    expect(await sizesAfter('30m')).toEqual({ nodes: 0, reported: 0 });

    await cloud.stop();
    await startCloud(context, flags);
    expect(await sizesAfter('0s')).toEqual({ nodes: 0, reported: 0 });
  },
);

test('a slow change that names no size keeps the nodes that the autoscaler adds meanwhile', async (context) => {
  const cloud = await startCloud(context, ['--clock=virtual', '--delay=2s']);
  const { endpoint, token, size } = await CLOUDS.gke(context, cloud);
  const pool = `${cloud.url}/v1/projects/p/locations/us-east1-b/clusters/demo/nodePools/main`;
  const settled = () => expect.poll(async () => (await call(cloud, 'GET', pool)).body.status).toBe('RUNNING');
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  await settled();
  await call(cloud, 'POST', `${endpoint}/apis/apps/v1/namespaces/default/deployments`, DEPLOYMENT, headers);
  expect((await call(cloud, 'PUT', pool, { labels: { labels: { team: 'web' } } })).status).toBe(200);
  await call(cloud, 'POST', `${endpoint}/kubetwin/v1/clock`, { advance: '2m' }, headers);
  await settled();
  expect(await size()).toBe(3);
});

test('a size or a version that a pool or its cluster cannot take is refused', async (context) => {
  const cloud = await startCloud(context);
  for (const create of Object.values(CLOUDS)) await create(context, cloud);
  const eks = `${cloud.url}/clusters/demo`;
  const gke = `${cloud.url}/v1/projects/p/locations/us-east1-b/clusters/demo`;
  const aks = `${cloud.tlsUrl}/subscriptions/s/resourceGroups/g/providers/Microsoft.ContainerService/managedClusters/demo`;
  for (const [method, url, body, problem] of [
    ['POST', `${gke}/nodePools/main:setSize`, { nodeCount: 4 }, 'cannot have 4'],
    ['PUT', `${aks}/agentPools/main`, { properties: { count: 4 } }, 'cannot have 4'],
    ['POST', `${eks}/updates`, { version: '1.20' }, 'from 1.34 to 1.20'],
    ['POST', `${gke}:updateMaster`, { masterVersion: '1.36' }, 'from 1.34 to 1.36'],
    ['PUT', aks, { location: 'eastus', properties: { kubernetesVersion: '1.33' } }, 'from 1.34 to 1.33'],
    ['POST', `${eks}/node-groups/main/update-version`, { version: '1.35' }, 'is newer'],
    ['PUT', `${gke}/nodePools/main`, { nodeVersion: '1.35' }, 'is newer'],
    ['PUT', `${aks}/agentPools/main`, { properties: { orchestratorVersion: '1.35' } }, 'is newer'],
  ]) {
    const answer = await call(cloud, method, url, body);
    expect([answer.status, JSON.stringify(answer.body)], url).toEqual([400, expect.stringContaining(problem)]);
  }
  expect((await call(cloud, 'POST', `${eks}/updates`, { version: '1.35' })).status).toBe(200);
});
