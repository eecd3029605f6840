import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Kind } from '../src/kube/kind.ts';
import { DaemonSet, Deployment, StatefulSet } from '../src/kube/types.ts';
import { clientsOf, temporaryFolder } from './support/commands.ts';
import { image, selecting, Stage } from './support/workloads.ts';

const KINDS: Kind<Deployment | StatefulSet | DaemonSet>[] = [Deployment, StatefulSet, DaemonSet];

test.for(KINDS)('kubectl reads and undoes the history of a $kind', async (kind, context) => {
  const stage = await Stage.start();
  const kubeconfig = join(temporaryFolder(context), 'kubeconfig');
  writeFileSync(kubeconfig, stage.cluster.kubeconfig);
  const { kubectl } = clientsOf(context, kubeconfig);
  const rollout = (...args: string[]) => kubectl('rollout', ...args, `${kind.plural}/web`);
  await stage.create(kind, 'web', selecting('web'), { annotations: { 'kubernetes.io/change-cause': 'first' } });
  await stage.patch(kind, 'web', {
    metadata: { annotations: { 'kubernetes.io/change-cause': 'second' } },
    spec: { template: { spec: image(2) } },
  });

  expect(await rollout('history')).toMatch(/1 +first\n2 +second\n/);
  expect(await rollout('undo', '--to-revision=2')).toContain('skipped rollback');
  expect(await rollout('undo')).toContain('rolled back');
  await stage.cluster.settle();
  expect(await rollout('history', '--revision=3')).toContain('example.test/app:1');
});
