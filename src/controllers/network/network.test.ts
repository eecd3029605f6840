import { expect } from 'vitest';
import { startWhole, test } from '../../../test/support/whole-cluster.ts';
import { type Stage, selecting } from '../../../test/support/workloads.ts';
import { Deployment, EndpointSlice, Endpoints, Ingress, Pod, Service } from '../../kube/types.ts';

const web = { selector: { app: 'web' }, ports: [{ port: 80 }] };
const slicesOf = async (stage: Stage) =>
  (await stage.list(EndpointSlice)).filter(({ metadata }) => metadata.generateName === 'web-');

test('a large Service is sharded, and a change rewrites only its own slice', async () => {
  const stage = await startWhole({ nodes: 11 });
  await stage.create(Deployment, 'web', { replicas: 1050, ...selecting('web') });
  await stage.create(Service, 'web', web);
  const before = await slicesOf(stage);
  expect(before.map(({ endpoints }) => endpoints?.length).sort()).toEqual([...Array(10).fill(100), 50]);
  const { metadata, subsets } = await stage.get(Endpoints, 'web');
  expect(subsets?.[0]?.addresses).toHaveLength(1000);
  expect(metadata.annotations?.['endpoints.kubernetes.io/over-capacity']).toBe('truncated');

  await stage.patch(Deployment, 'web', { spec: { replicas: 1049 } });
  const after = await slicesOf(stage);
  expect(after.filter((slice, i) => slice.metadata.generation !== before[i]?.metadata.generation)).toHaveLength(1);
  expect(after.flatMap(({ endpoints }) => endpoints?.map(({ targetRef }) => targetRef?.name)).sort()).toEqual(
    await stage.names(Pod),
  );
});

test('a deleted slice or Endpoints object is made again', async ({ stage }) => {
  await stage.create(Service, 'web', web);
  await stage.delete(Endpoints, 'web');
  for (const { metadata } of await slicesOf(stage)) await stage.delete(EndpointSlice, metadata.name);
  expect(await stage.names(Endpoints)).toContain('web');
  expect(await slicesOf(stage)).toHaveLength(1);
});

test('topology-aware routing shares endpoints among zones, once there are enough', async ({ stage }) => {
  const hinted = async () =>
    (await slicesOf(stage))
      .flatMap(({ endpoints }) => endpoints?.map(({ hints }) => hints?.forZones?.[0]?.name))
      .sort();
  await stage.create(Service, 'web', web, { annotations: { 'service.kubernetes.io/topology-mode': 'Auto' } });
  await stage.create(Deployment, 'web', { replicas: 2, ...selecting('web', { nodeName: 'sim-node-1' }) });
  expect(await hinted()).toEqual([undefined, undefined]);
  await stage.patch(Deployment, 'web', { spec: { replicas: 3 } });
  expect(await hinted()).toEqual(['zone-a', 'zone-b', 'zone-c']);
});

test.for([
  { bare: false, addresses: ['198.18.0.1', '192.0.2.7', undefined, '198.19.0.1'] },
  { bare: true, addresses: [undefined, undefined, undefined, undefined] },
])('load balancers and Ingresses get addresses unless bare ($bare)', async ({ bare, addresses }) => {
  const stage = await startWhole({ bare });
  const balanced = { ...web, type: 'LoadBalancer' };
  await stage.create(Service, 'a', balanced);
  await stage.create(Service, 'b', { ...balanced, loadBalancerIP: '192.0.2.7' });
  await stage.create(Service, 'c', { ...balanced, loadBalancerClass: 'example.test/other' });
  await stage.create(Ingress, 'web', { defaultBackend: { service: { name: 'a', port: { number: 80 } } } });
  const objects = [...(await stage.list(Service)).slice(0, 3), await stage.get(Ingress, 'web')];
  expect(objects.map(({ status }) => status.loadBalancer.ingress?.[0]?.ip)).toEqual(addresses);
});
