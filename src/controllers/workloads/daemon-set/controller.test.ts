import { expect } from 'vitest';
import { image, selecting, type Stage, test } from '../../../../test/support/workloads.ts';
import { DaemonSet, Node, Pod } from '../../../kube/types.ts';

const taint = (stage: Stage, node: string, effect?: string) =>
  stage.patch(Node, node, { spec: { taints: effect ? [{ key: 'dedicated', effect }] : null } });
const tags = async (stage: Stage) =>
  (await stage.list(Pod))
    .map(({ spec }) => spec.containers[0]?.image?.at(-1))
    .sort()
    .join('');

async function runOnThreeNodes(stage: Stage, rollingUpdate = {}) {
  for (const node of ['a', 'b', 'c']) {
    await stage.create(Node, node, {});
    await taint(stage, node);
  }
  await stage.create(DaemonSet, 'logs', { ...selecting('logs'), updateStrategy: { rollingUpdate } });
  await stage.run();
}

test('a NoSchedule taint spares a pod that is there, and a NoExecute taint does not', async ({ stage }) => {
  await runOnThreeNodes(stage);
  await taint(stage, 'a', 'NoSchedule');
  await taint(stage, 'b', 'NoExecute');
  expect(await stage.list(Pod)).toHaveLength(2);
  expect((await stage.get(DaemonSet, 'logs')).status).toMatchObject({
    desiredNumberScheduled: 1,
    numberMisscheduled: 1,
  });
});

test.for([
  ['replaces', {}, ['112', '122', '222', '222']],
  ['surges', { maxSurge: 1, maxUnavailable: 0 }, ['1112', '1122', '1222', '222']],
] as const)('an update %s one node at a time', async ([, rollingUpdate, steps], { stage }) => {
  await runOnThreeNodes(stage, rollingUpdate);
  await stage.patch(DaemonSet, 'logs', { spec: { template: { spec: image(2) } } });
  for (const step of steps) {
    expect(await tags(stage)).toBe(step);
    await stage.run();
  }
});

test('a pod that keeps failing is replaced with a back-off', async ({ stage }) => {
  await runOnThreeNodes(stage);
  await stage.exit(1, (await stage.list(Pod)).slice(0, 1));
  await stage.exit(1);
  expect(await stage.pending()).toHaveLength(0);
  await stage.cluster.advance('1s');
  expect(await stage.pending()).toHaveLength(1);
});
