import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runKubetwin } from '../support/cli.ts';
import { temporaryFolder } from '../support/commands.ts';

test('without an engine, start-up says so in one line', async (context) => {
  const DOCKER_HOST = `unix://${join(temporaryFolder(context), 'missing.sock')}`;
  const { code, stderr } = await runKubetwin(context, ['up', '--provider', 'docker'], { env: { DOCKER_HOST } });
  expect(code).toBe(1);
  expect(stderr.trimEnd().split('\n')).toEqual([expect.stringContaining(`no Docker engine at ${DOCKER_HOST}`)]);
});
