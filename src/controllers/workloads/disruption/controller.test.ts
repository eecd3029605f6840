import { expect } from 'vitest';
import { selecting, type Stage, test } from '../../../../test/support/workloads.ts';
import { Deployment, Pod, PodDisruptionBudget } from '../../../kube/types.ts';

const status = async (stage: Stage) => (await stage.get(PodDisruptionBudget, 'web')).status;

async function guardFourPods(stage: Stage) {
  await stage.create(Deployment, 'web', { ...selecting('web'), replicas: 4 });
  await stage.create(PodDisruptionBudget, 'web', { selector: selecting('web').selector, maxUnavailable: '25%' });
  await stage.run();
  return (await stage.names(Pod))[0] ?? '';
}

test('a lost pod uses the budget until its replacement is ready', async ({ stage }) => {
  await stage.delete(Pod, await guardFourPods(stage));
  expect(await status(stage)).toMatchObject({
    expectedPods: 4,
    desiredHealthy: 3,
    currentHealthy: 3,
    disruptionsAllowed: 0,
  });
  await stage.run();
  expect(await status(stage)).toMatchObject({ disruptionsAllowed: 1, conditions: [{ reason: 'SufficientPods' }] });
});

test('an eviction that never happens is forgotten after two minutes', async ({ stage }) => {
  const name = await guardFourPods(stage);
  const { client } = stage.cluster;
  const now = '2025-01-01T00:00:00Z';
  const subresource = 'status';
  await client.patch(
    PodDisruptionBudget,
    { name: 'web' },
    'merge',
    { status: { disruptedPods: { [name]: now } } },
    { subresource },
  );
  const conditions = [{ type: 'DisruptionTarget', status: 'True', lastTransitionTime: now }];
  await client.patch(Pod, { name }, 'strategic', { status: { conditions } }, { subresource });
  await stage.cluster.advance('119s');
  expect((await status(stage)).disruptionsAllowed).toBe(0);
  await stage.cluster.advance('1s');
  expect((await status(stage)).disruptionsAllowed).toBe(1);
  expect((await stage.get(Pod, name)).status.conditions).toContainEqual(
    expect.objectContaining({ type: 'DisruptionTarget', status: 'False' }),
  );
});
