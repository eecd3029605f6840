import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { buildKubetwin, KUBETWIN, runKubetwin, startKubetwin } from './support/cli.ts';
import type { Context } from './support/commands.ts';
import { startReference } from './support/reference.ts';
import { expectParity, SUITE_TIMEOUT_MS } from './support/suites.ts';

const PATIENCE = { timeout: 60_000 };

async function startControlPlane(context: Context, kubeconfig: string, ...flags: string[]) {
  await buildKubetwin();
  const child = spawn(process.execPath, [KUBETWIN, 'control-plane', '--kubeconfig', kubeconfig, ...flags]);
  let output = '';
  child.stderr.setEncoding('utf8').on('data', (text) => (output += text));
  const closed = once(child, 'close');
  const stop = async () => {
    child.kill('SIGTERM');
    return (await closed)[0];
  };
  context.onTestFinished(stop);
  return { stop, output: () => output, says: (text: string) => expect.poll(() => output, PATIENCE).toContain(text) };
}

test('our controllers and scheduler work against the real API server', {
  timeout: SUITE_TIMEOUT_MS,
}, async (context) => {
  const { kubeconfig } = await startReference(context, ['--api-only']);
  const plane = await startControlPlane(context, kubeconfig, '--controllers', '*,-node-lifecycle-controller');
  await plane.says('at work');
  await expectParity(context, kubeconfig, ['controllers', 'scheduler']);
  expect(plane.output()).not.toContain('error:');
});

test('a replica that stands by takes over when the leader stops', PATIENCE, async (context) => {
  const { kubeconfig, kubectl } = await startKubetwin(context, ['--api-only']);
  const leader = await startControlPlane(context, kubeconfig, '--leader-elect');
  await leader.says('at work');
  const second = await startControlPlane(context, kubeconfig, '--leader-elect');
  await second.says('Waiting');
  await kubectl('create', 'deployment', 'web', '--image=example.test/web');
  expect(second.output()).not.toContain('at work');

  expect(await leader.stop()).toBe(0);
  await second.says('at work');
  await kubectl('scale', 'deployment/web', '--replicas=3');
  await kubectl('wait', 'deployment/web', '--for=jsonpath={.status.replicas}=3');
});

test('an unknown controller or a missing kubeconfig is refused in one line', PATIENCE, async (context) => {
  for (const [flags, cause] of [
    [['--controllers', 'nonsense'], '"nonsense"'],
    [[], 'absent.yaml'],
  ] as const) {
    const { code, stderr } = await runKubetwin(context, ['control-plane', '--kubeconfig', 'absent.yaml', ...flags]);
    expect(code).toBe(1);
    expect(stderr.trim().split('\n')).toEqual([expect.stringContaining(cause)]);
  }
});
