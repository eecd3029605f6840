import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readTrace } from '../src/trace/format/read.ts';
import { KUBETWIN, runKubetwin, startKubetwin } from './support/cli.ts';
import { temporaryFolder } from './support/commands.ts';
import { traceFixture } from './support/traces.ts';

test('the example is what `trace generate` makes, and can be edited and inspected', async (context) => {
  const cwd = temporaryFolder(context);
  const trace = (...args: string[]) => runKubetwin(context, ['trace', ...args], { cwd });
  await trace('generate', '--pods', '600', '--nodes', '12', '-o', 'day');
  expect(
    readFileSync(join(cwd, 'day')).equals(
      readFileSync(join(import.meta.dirname, '../examples/traces/one-day.sktrace')),
    ),
  ).toBe(true);

  writeFileSync(join(cwd, 'script'), 'delete(kind == "Job");');
  await trace('transform', 'day', 'script', '-o', 'services');
  expect(JSON.parse((await trace('inspect', 'services', '--json')).stdout).kinds).toMatchObject([
    { kind: 'apps/v1.Deployment' },
  ]);
  expect(await trace('validate', 'script')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^kubetwin: script, byte 0: .*\n$/),
  });
});

test('a killed recording keeps what it had, with a baseline that starts a like cluster', async (context) => {
  const { kubeconfig, kubectl, folder } = await startKubetwin(context, ['--nodes', '2']);
  const daemonSet = join(folder, 'daemon-set.json');
  const template = { metadata: { labels: { app: 'logs' } }, spec: { containers: [{ name: 'logs', image: 'logs' }] } };
  writeFileSync(
    daemonSet,
    JSON.stringify({
      apiVersion: 'apps/v1',
      kind: 'DaemonSet',
      metadata: { name: 'logs' },
      spec: { selector: { matchLabels: { app: 'logs' } }, template },
    }),
  );
  await kubectl('create', '-f', daemonSet);
  const output = join(folder, 'week.sktrace');
  const recorder = spawn(process.execPath, [KUBETWIN, 'record', '--kubeconfig', kubeconfig, '-o', output]);
  context.onTestFinished(() => void recorder.kill('SIGKILL'));
  await expect.poll(() => existsSync(join(folder, 'week.baseline.yaml'))).toBe(true);
  const second = await runKubetwin(context, ['record', '--kubeconfig', kubeconfig, '-o', output]);
  expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining(`in use by process ${recorder.pid}`) });
  await kubectl('create', 'deployment', 'web', '--image', 'web');
  await expect.poll(() => readFileSync(`${output}.journal`, 'utf8')).toContain('"web"');
  recorder.kill('SIGKILL');
  await once(recorder, 'close');
  expect((await readTrace(output)).trace.index.has('apps/v1.Deployment default/web')).toBe(true);

  const twin = await startKubetwin(context, ['--config', join(folder, 'week.baseline.yaml')]);
  expect(await twin.kubectl('get', 'daemonsets', '-A', '-o', 'jsonpath={.items[*].status.numberReady}')).toBe('2');
});

test('the simulation commands drive a Simulation to its end', async (context) => {
  const { kubeconfig, kubectl } = await startKubetwin(context);
  const simulation = (...args: string[]) => runKubetwin(context, ['simulation', ...args, '--kubeconfig', kubeconfig]);
  const state = () => kubectl('get', 'sim', 'demo', '-o', 'jsonpath={.status.state}');
  await simulation('create', 'demo', '-f', 'version-2.sktrace', '--speed', '600', '--start-paused');
  const controller = spawn(process.execPath, [
    KUBETWIN,
    'simulation',
    'controller',
    '--kubeconfig',
    kubeconfig,
    '--trace-dir',
    traceFixture('.'),
  ]);
  context.onTestFinished(() => void controller.kill('SIGKILL'));
  await expect.poll(state, { interval: 250 }).toBe('Paused');
  expect(await simulation('pause', 'demo')).toMatchObject({
    code: 1,
    stderr: 'kubetwin: the Simulation demo is already paused\n',
  });
  await simulation('resume', 'demo');
  await expect.poll(state, { interval: 250 }).toBe('Finished');
  await simulation('delete', 'demo');
  expect(await kubectl('get', 'sims,simroots', '-o', 'name')).toBe('');
  controller.kill('SIGINT');
  expect(await once(controller, 'close')).toEqual([0, null]);
});
