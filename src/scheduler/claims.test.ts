import { expect, test } from 'vitest';
import {
  addNode,
  addPod,
  nodeOf,
  podCounts,
  removePod,
  startScheduling,
  whyPending,
  ZONE,
} from '../../test/support/scheduling.ts';
import { selecting, type Stage } from '../../test/support/workloads.ts';
import {
  Deployment,
  DeviceClass,
  PersistentVolume,
  PersistentVolumeClaim,
  ResourceClaim,
  ResourceClaimTemplate,
  ResourceSlice,
  StorageClass,
} from '../kube/types.ts';

const mounting = (claimName: string) => ({ volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }] });
const storage = { accessModes: ['ReadWriteOnce'], storageClassName: 'late' };

async function withLateClaims(provisioner: string, ...names: string[]): Promise<Stage> {
  const stage = await startScheduling();
  await stage.cluster.client.create(StorageClass, {
    metadata: { name: 'late' },
    provisioner,
    volumeBindingMode: 'WaitForFirstConsumer',
  });
  for (const name of names)
    await stage.create(PersistentVolumeClaim, name, { ...storage, resources: { requests: { storage: '1Gi' } } });
  return stage;
}

const addVolume = (stage: Stage, name: string, more: object) =>
  stage.create(PersistentVolume, name, {
    ...storage,
    capacity: { storage: '1Gi' },
    hostPath: { path: '/data' },
    ...more,
  });

test('two pods never get the same local volume', async () => {
  const stage = await withLateClaims('kubernetes.io/no-provisioner', 'one', 'two');
  const inZone = (zone: string) => ({
    nodeAffinity: {
      required: { nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: 'In', values: [zone] }] }] },
    },
  });
  await addNode(stage, 'a', 'east');
  await addNode(stage, 'b', 'west');
  for (const name of ['one', 'two']) await addPod(stage, name, mounting(name));
  await addVolume(stage, 'west', inZone('west'));
  expect(await podCounts(stage)).toEqual({ b: 1, pending: 1 });
  await addVolume(stage, 'east', inZone('east'));
  expect(await podCounts(stage)).toEqual({ a: 1, b: 1 });
});

test('a pod waits for its volume to be made, and is tried again if that takes too long', async () => {
  const stage = await withLateClaims('example.test/slow', 'data');
  await addNode(stage, 'a');
  await addPod(stage, 'db', mounting('data'));
  expect((await stage.get(PersistentVolumeClaim, 'data')).metadata.annotations).toMatchObject({
    'volume.kubernetes.io/selected-node': 'a',
  });
  expect(await nodeOf(stage, 'db')).toBeUndefined();

  await stage.cluster.advance('11m');
  expect(await whyPending(stage, 'db')).toBe(
    'running PreBind plugin "VolumeBinding": binding volumes: context deadline exceeded',
  );
  await addVolume(stage, 'made', { claimRef: { namespace: 'default', name: 'data' } });
  expect(await nodeOf(stage, 'db')).toBe('a');
});

test('each replica gets a device of its own, which passes on when the pod is deleted', async () => {
  const stage = await startScheduling();
  const driver = 'gpu.example.test';
  const expression = `device.capacity["${driver}"].memory.compareTo(quantity("20Gi")) > 0`;
  const gpu = (name: string, value: string) => ({ name, capacity: { memory: { value } } });
  await addNode(stage, 'a');
  await stage.create(DeviceClass, 'large', { selectors: [{ cel: { expression } }] });
  await stage.create(ResourceClaimTemplate, 'gpu', {
    spec: { devices: { requests: [{ name: 'gpu', exactly: { deviceClassName: 'large' } }] } },
  });
  await stage.create(Deployment, 'train', {
    replicas: 3,
    ...selecting('train', { resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: 'gpu' }] }),
  });
  await stage.create(ResourceSlice, 'a', {
    driver,
    nodeName: 'a',
    pool: { name: 'a', generation: 1, resourceSliceCount: 1 },
    devices: [gpu('small', '10Gi'), gpu('first', '40Gi'), gpu('second', '80Gi')],
  });
  const holders = async () =>
    Object.fromEntries(
      (await stage.list(ResourceClaim)).flatMap(
        ({ status }) =>
          status.allocation?.devices.results?.map(({ device }) => [device, status.reservedFor?.[0]?.name]) ?? [],
      ),
    );
  const before = await holders();
  expect(Object.keys(before).sort()).toEqual(['first', 'second']);
  expect(await podCounts(stage)).toEqual({ a: 2, pending: 1 });

  await removePod(stage, before.first);
  expect(await podCounts(stage)).toEqual({ a: 2, pending: 1 });
  expect(await holders()).toEqual({ first: expect.not.stringMatching(before.first), second: before.second });
  expect(await stage.list(ResourceClaim)).toHaveLength(3);
});
