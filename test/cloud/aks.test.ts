import { ContainerServiceClient } from '@azure/arm-containerservice';
import { expect, type TestContext, test } from 'vitest';
import { call, clientsFromText, expectRollout, nodesOf, startCloud } from '../support/cloud.ts';

const SUBSCRIPTION = '22222222-2222-2222-2222-222222222222';
const CLUSTER = { location: 'westeurope', agentPoolProfiles: [{ name: 'system', mode: 'System', count: 2 }] };

async function setUp(context: TestContext, flags: string[] = []) {
  const cloud = await startCloud(context, flags);
  const credential = { getToken: async () => ({ token: 'any', expiresOnTimestamp: Date.now() + 3_600_000 }) };
  const aks = new ContainerServiceClient(credential, SUBSCRIPTION, {
    endpoint: cloud.tlsUrl,
    tlsOptions: { ca: cloud.ca },
  });
  aks.pipeline.removePolicy({ name: 'proxyPolicy' });
  const connect = async () => {
    const { kubeconfigs } = await aks.managedClusters.listClusterUserCredentials('rg', 'demo');
    return clientsFromText(context, Buffer.from(kubeconfigs[0].value).toString());
  };
  const arm = (method: string, path: string, body?: unknown) =>
    call(cloud, method, `${cloud.tlsUrl}/subscriptions/${SUBSCRIPTION}${path}`, body);
  return { cloud, aks, arm, connect };
}

test('a cluster with an agent pool runs a Deployment, is resized, and is deleted', async (context) => {
  const { aks, connect } = await setUp(context);
  expect(await aks.managedClusters.createOrUpdate('rg', 'demo', CLUSTER)).toMatchObject({
    provisioningState: 'Succeeded',
    dnsPrefix: 'demo-dns',
    nodeResourceGroup: 'MC_rg_demo_westeurope',
    agentPoolProfiles: [{ count: 2, vmSize: 'Standard_DS2_v2', osDiskSizeGB: 128 }],
  });
  const clients = await connect();
  expect(await nodesOf(clients)).toHaveLength(2);
  await expectRollout(clients);

  const gpus = {
    count: 1,
    vmSize: 'Standard_NC24ads_A100_v4',
    availabilityZones: ['2'],
    nodeLabels: { team: 'ml' },
    nodeTaints: ['sku=gpu:NoSchedule'],
  };
  expect(await aks.agentPools.createOrUpdate('rg', 'demo', 'gpus', gpus)).toMatchObject(gpus);
  expect(await nodesOf(clients, '-l=agentpool=gpus')).toMatchObject([
    {
      metadata: {
        name: expect.stringMatching(/^aks-gpus-\d{8}-vmss000000$/),
        labels: { team: 'ml', 'topology.kubernetes.io/zone': 'westeurope-2' },
      },
      spec: {
        providerID: expect.stringContaining(
          `azure:///subscriptions/${SUBSCRIPTION}/resourceGroups/mc_rg_demo_westeurope/`,
        ),
        taints: [{ key: 'sku', value: 'gpu', effect: 'NoSchedule' }],
      },
      status: { capacity: { cpu: '24', 'nvidia.com/gpu': '1' } },
    },
  ]);

  const read = await aks.managedClusters.get('RG', 'Demo');
  read.agentPoolProfiles.find(({ name }) => name === 'system').count = 4;
  await aks.managedClusters.createOrUpdate('rg', 'demo', read);
  await aks.agentPools.delete('rg', 'demo', 'gpus');
  expect((await nodesOf(clients)).map((node) => node.metadata.labels.agentpool)).toEqual(Array(4).fill('system'));

  await aks.managedClusters.rotateClusterCertificates('rg', 'demo');
  await expect(nodesOf(clients)).rejects.toThrow('You must be logged in');
  expect(await nodesOf(await connect())).toHaveLength(4);

  await aks.managedClusters.delete('rg', 'demo');
  await expect(aks.managedClusters.get('rg', 'demo')).rejects.toMatchObject({
    statusCode: 404,
    code: 'ResourceNotFound',
  });
});

test('settings come back, lists are paged, and a group takes its clusters with it', async (context) => {
  const { cloud, aks, arm } = await setUp(context);
  expect(await arm('GET', '/resourcegroups/rg')).toMatchObject({
    status: 404,
    body: { error: { code: 'ResourceGroupNotFound' } },
  });
  expect(await arm('PUT', '/resourcegroups/rg', { location: 'West Europe' })).toMatchObject({
    status: 201,
    body: { location: 'westeurope' },
  });
  const settings = {
    identity: { type: 'SystemAssigned' },
    sku: { tier: 'Standard' },
    networkProfile: { networkPolicy: 'calico' },
  };
  for (const name of ['demo', 'other'])
    await aks.managedClusters.createOrUpdate('rg', name, { ...CLUSTER, ...settings });
  expect(await aks.managedClusters.updateTags('rg', 'demo', { tags: { team: 'web' } })).toMatchObject({
    ...settings,
    tags: { team: 'web' },
  });

  const window = { timeInWeek: [{ day: 'Monday', hourSlots: [1] }] };
  await aks.maintenanceConfigurations.createOrUpdate('rg', 'demo', 'default', window);
  expect(await aks.maintenanceConfigurations.get('rg', 'demo', 'default')).toMatchObject(window);

  const { body: first } = await arm('GET', '/providers/Microsoft.ContainerService/managedClusters?$top=1');
  const { body: second } = await call(cloud, 'GET', first.nextLink);
  expect([first.value, second.value, second.nextLink]).toMatchObject([
    [{ name: 'demo' }],
    [{ name: 'other' }],
    undefined,
  ]);
  expect(first.value[0]).not.toHaveProperty('tokens');

  await expect(aks.agentPools.createOrUpdate('rg', 'demo', 'bad', { nodeTaints: ['no effect'] })).rejects.toMatchObject(
    { code: 'InvalidParameter' },
  );
  await expect(aks.managedClusters.stop('rg', 'demo')).rejects.toMatchObject({
    statusCode: 501,
    code: 'NotImplemented',
  });

  await arm('DELETE', '/resourcegroups/rg');
  expect((await aks.managedClusters.list().next()).done).toBe(true);
});

test('stopping a pool is refused, and not passed off as done', async (context) => {
  const { aks } = await setUp(context);
  await aks.managedClusters.createOrUpdate('rg', 'demo', CLUSTER);
  const stopping = aks.agentPools.createOrUpdate('rg', 'demo', 'system', { powerState: { code: 'Stopped' } });
  await expect(stopping).rejects.toMatchObject({ statusCode: 501 });
});

test('with a delay, the poller follows a change to its end', async (context) => {
  const { aks, connect } = await setUp(context, ['--delay=300ms']);
  const statuses: number[] = [];
  const options = { onResponse: ({ status }) => statuses.push(status) };
  expect(await aks.managedClusters.createOrUpdate('rg', 'demo', CLUSTER, options)).toMatchObject({
    provisioningState: 'Succeeded',
  });
  expect(await nodesOf(await connect())).toHaveLength(2);
  await aks.managedClusters.delete('rg', 'demo', options);
  expect(statuses).toEqual([201, 202]);
  await expect(aks.managedClusters.get('rg', 'demo')).rejects.toMatchObject({ statusCode: 404 });
});
