import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runKubetwin } from '../../../test/support/cli.ts';
import { temporaryFolder } from '../../../test/support/commands.ts';
import { addNode, addPod, needing, startScheduling } from '../../../test/support/scheduling.ts';

test('explain shows how each node scores, or what refuses it', { timeout: 60_000 }, async (context) => {
  const stage = await startScheduling();
  for (const name of ['busy', 'full', 'idle']) await addNode(stage, name);
  await addPod(stage, 'small', { ...needing('1'), nodeName: 'busy' });
  await addPod(stage, 'large', { ...needing('4'), nodeName: 'full' });
  await addPod(stage, 'web', needing('2'));
  const kubeconfig = join(temporaryFolder(context), 'kubeconfig');
  writeFileSync(kubeconfig, stage.cluster.kubeconfig);

  const { stdout } = await runKubetwin(context, ['explain', 'web', '--kubeconfig', kubeconfig]);
  expect(stdout.replaceAll(/ +/g, ' ').trim().split('\n')).toEqual([
    'default/web is on idle. It fits on 2 of 3 nodes.',
    '',
    'NODE SCORE NodeResourcesFit NodeResourcesBalancedAllocation',
    'idle 148 73 75',
    'busy 122 60 62',
    '',
    'NODE REFUSED BY REASON',
    'full NodeResourcesFit Insufficient cpu',
  ]);
  const { stderr } = await runKubetwin(context, ['explain', 'absent', '--kubeconfig', kubeconfig]);
  expect(stderr).toBe('kubetwin: pods "absent" not found\n');
});
