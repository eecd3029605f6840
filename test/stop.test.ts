import { expect, test } from 'vitest';
import { buildKubetwin } from './support/cli.ts';
import { outputOf } from './support/commands.ts';
import { ROOT } from './support/programs.ts';

test('a cluster that is stopped in the middle of its work leaves no timer, socket or memory', async () => {
  await buildKubetwin();
  const output = await outputOf(process.execPath, ['--expose-gc', 'test/fixtures/stopped-clusters.mjs'], { cwd: ROOT });
  expect(JSON.parse(output)).toEqual({ handles: [], clusters: 0 });
});
