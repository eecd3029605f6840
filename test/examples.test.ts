import { existsSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { buildKubetwin, KUBETWIN, runKubetwin, startKubetwin } from './support/cli.ts';
import { type Context, clientsOf, outputOf, runCommand, temporaryFolder } from './support/commands.ts';
import { missing, needCorpus, needProgram, ROOT } from './support/programs.ts';

/** A machine often has several Pythons, each with its own modules. */
async function pythonWith(context: Context, modules: string): Promise<string> {
  const pythons = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'python3'));
  for (const python of pythons.filter((path) => existsSync(path))) {
    if ((await runCommand(python, ['-c', `import ${modules}`])).code === 0) return python;
  }
  return missing(context, `no python3 has ${modules}; .ci/run shows how to get them`);
}

test('Helm installs, upgrades, rolls back, tests and uninstalls the example chart', async (context) => {
  needProgram(context, 'helm');
  const { env } = clientsOf(context, join(temporaryFolder(context), 'kubeconfig'));
  const { code, stdout, stderr } = await runKubetwin(context, ['run', '--', join(ROOT, 'examples/chart/test.sh')], {
    env,
  });
  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(/Rollback was a success.*shop-smoke.*Phase: +Succeeded.*uninstalled/s);
});

test('Helm 3 installs and tests a chart of the corpus', async (context) => {
  const chart = [needCorpus(context, 'charts/podinfo.tgz'), '-f', needCorpus(context, 'charts/podinfo.values.yaml')];
  const program = needProgram(context, 'helm3');
  const { env, kubectl } = await startKubetwin(context);
  const helm = (...args: string[]) => outputOf(program, args, { env });

  expect(await helm('version', '--short')).toMatch(/^v3\./);
  expect(await helm('install', 'podinfo', ...chart, '--wait')).toContain('STATUS: deployed');
  expect(await kubectl('get', 'deployment', 'podinfo', '-o', 'jsonpath={.status.readyReplicas}')).toBe('1');
  expect(await helm('test', 'podinfo')).toMatch(/Phase: +Succeeded/);
});

test('the pytest fixture serves the official Python client', async (context) => {
  const python = await pythonWith(context, 'kubernetes, pytest');
  await buildKubetwin();
  const home = temporaryFolder(context);
  symlinkSync(KUBETWIN, join(home, 'kubetwin'));
  const env = { KUBETWIN_HOME: home, PATH: home + delimiter + process.env.PATH, PYTHONDONTWRITEBYTECODE: '1' };
  const args = ['-m', 'pytest', '--color=no', '-p', 'no:cacheprovider', 'examples/pytest'];
  expect(await outputOf(python, args, { cwd: ROOT, env })).toContain('2 passed');
});

test('the node:test fixture gives each test a fork, and lets the process end', async () => {
  await buildKubetwin();
  const args = ['--test-reporter=tap', 'test/fixtures/node-test-user.mjs'];
  const { code, stdout } = await runCommand(process.execPath, args, { cwd: ROOT });
  expect(stdout.match(/^(not )?ok .*/gm), stdout).toEqual([
    'ok 1 - changes its cluster',
    'not ok 2 - fails',
    'ok 3 - starts from what was prepared',
  ]);
  expect(code).toBe(1);
});
