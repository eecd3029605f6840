import { expect } from 'vitest';
import { test } from '../../../test/support/whole-cluster.ts';
import { image } from '../../../test/support/workloads.ts';
import {
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  StorageClass,
  VolumeAttachment,
} from '../../kube/types.ts';

const sized = (storage: string) => ({ accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } });
const user = { ...image(1), volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] };

test('a claim of the default class is provisioned, attached, grown and cleared away', async ({ stage }) => {
  await stage.create(PersistentVolumeClaim, 'data', sized('1Gi'));
  await stage.create(Pod, 'user', user);
  expect((await stage.get(Pod, 'user')).status.phase).toBe('Running');
  expect(await stage.list(VolumeAttachment)).toMatchObject([{ status: { attached: true } }]);

  await stage.patch(PersistentVolumeClaim, 'data', { spec: sized('5Gi') });
  expect((await stage.get(PersistentVolumeClaim, 'data')).status).toMatchObject({
    phase: 'Bound',
    capacity: { storage: '5Gi' },
  });

  await stage.delete(PersistentVolumeClaim, 'data');
  expect(await stage.list(PersistentVolume)).toMatchObject([{ status: { phase: 'Bound' } }]);
  await stage.delete(Pod, 'user');
  for (const kind of [PersistentVolumeClaim, PersistentVolume, VolumeAttachment])
    expect(await stage.names(kind)).toEqual([]);
});

test("a volume that waits for its first consumer is made in that pod's zone", async ({ stage }) => {
  const late = {
    metadata: { name: 'late' },
    provisioner: 'simulated.kubetwin.dev',
    volumeBindingMode: 'WaitForFirstConsumer',
  };
  await stage.cluster.client.create(StorageClass, late);
  await stage.create(PersistentVolumeClaim, 'data', { ...sized('1Gi'), storageClassName: 'late' });
  expect(await stage.names(PersistentVolume)).toEqual([]);

  await stage.create(Pod, 'user', user);
  const { metadata } = await stage.get(Node, (await stage.get(Pod, 'user')).spec.nodeName ?? '');
  const [volume] = await stage.list(PersistentVolume);
  expect(volume?.spec.nodeAffinity?.required?.nodeSelectorTerms?.[0]?.matchExpressions?.[0]?.values).toEqual([
    metadata.labels?.['topology.kubernetes.io/zone'],
  ]);
});

test('claims that arrive together each get a volume of their own', async ({ stage }) => {
  const names = ['a', 'b', 'c', 'd'];
  const { client } = stage.cluster;
  const spec = { accessModes: ['ReadWriteOnce'], capacity: { storage: '1Gi' }, hostPath: { path: '/data' } };
  await Promise.all(
    names.flatMap((name) => [
      client.create(PersistentVolume, { metadata: { name }, spec }),
      client.create(PersistentVolumeClaim, { metadata: { name }, spec: { ...sized('1Gi'), storageClassName: '' } }),
    ]),
  );
  await stage.cluster.settle();
  expect((await stage.list(PersistentVolumeClaim)).map(({ spec }) => spec.volumeName).sort()).toEqual(names);
});

test('a claim with no class takes a default that comes later', async ({ stage }) => {
  const markDefault = (mark: string) =>
    stage.patch(StorageClass, 'standard', {
      metadata: { annotations: { 'storageclass.kubernetes.io/is-default-class': mark } },
    });
  await markDefault('false');
  await stage.create(PersistentVolumeClaim, 'data', sized('1Gi'));
  expect((await stage.get(PersistentVolumeClaim, 'data')).status.phase).toBe('Pending');
  await markDefault('true');
  expect((await stage.get(PersistentVolumeClaim, 'data')).status.phase).toBe('Bound');
});
