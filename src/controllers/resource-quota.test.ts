import { expect } from 'vitest';
import { widgetDefinition } from '../../test/support/definitions.ts';
import { image, type Stage, test } from '../../test/support/workloads.ts';
import { CustomResourceDefinition, Pod, ResourceQuota } from '../kube/types.ts';

const usedPods = async (stage: Stage) => (await stage.get(ResourceQuota, 'cap')).status.used?.pods;

/** As the real API server does for a pod that it has admitted, and that no watch has shown yet. */
async function charge(stage: Stage, pods: string) {
  const patch = { status: { used: { pods } } };
  await stage.cluster.client.patch(ResourceQuota, { name: 'cap' }, 'merge', patch, { subresource: 'status' });
}

test('a new object never frees what was charged for others, and a charge for nothing ends in five minutes', async ({
  stage,
}) => {
  await stage.create(ResourceQuota, 'cap', { hard: { pods: '3' } });
  await charge(stage, '2');
  await stage.create(Pod, 'a', image(1));
  await stage.cluster.advance('4m');
  expect(await usedPods(stage)).toBe('3');
  await expect(stage.create(Pod, 'b', image(1))).rejects.toThrow('exceeded quota');
  await stage.cluster.advance('1m');
  expect(await usedPods(stage)).toBe('1');
});

test('a charge for nothing ends even if nothing else happens', async ({ stage }) => {
  await stage.create(ResourceQuota, 'cap', { hard: { pods: '3' } });
  await stage.cluster.advance('1h');
  await charge(stage, '2');
  await stage.cluster.advance('5m');
  expect(await usedPods(stage)).toBe('0');
});

test('the definition of a kind that a quota does not count frees nothing', async ({ stage }) => {
  await stage.create(ResourceQuota, 'cap', { hard: { pods: '3' } });
  await charge(stage, '2');
  await stage.create(CustomResourceDefinition, 'widgets.example.test', widgetDefinition().spec);
  expect(await usedPods(stage)).toBe('2');
});

test('a deletion brings a true count at once', async ({ stage }) => {
  await stage.create(ResourceQuota, 'cap', { hard: { pods: '9' } });
  await stage.create(Pod, 'a', image(1));
  await stage.create(Pod, 'b', image(1));
  await charge(stage, '7');
  await stage.delete(Pod, 'a');
  expect(await usedPods(stage)).toBe('1');
});

test('an object that was not charged for is counted', async ({ stage }) => {
  await stage.create(ResourceQuota, 'cap', { hard: { pods: '9' } });
  await stage.create(Pod, 'a', image(1));
  await charge(stage, '0');
  await stage.cluster.advance('1s');
  expect(await usedPods(stage)).toBe('1');
});

test('a pod that is stuck in deletion stops counting one grace period after its deletion time', async ({ stage }) => {
  await stage.create(ResourceQuota, 'cap', { hard: { pods: '9' } });
  await stage.create(Pod, 'a', { ...image(1), nodeName: 'lost' });
  await stage.delete(Pod, 'a');
  await stage.create(Pod, 'b', image(1));
  await stage.cluster.advance('59s');
  expect(await usedPods(stage)).toBe('2');
  await stage.cluster.advance('2s');
  expect(await usedPods(stage)).toBe('1');
});
