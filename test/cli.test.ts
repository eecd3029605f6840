import { once } from 'node:events';
import { statSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { expect, test } from 'vitest';
import { KUBETWIN, runKubetwin } from './support/cli.ts';
import { clientsOf, runCommand, temporaryFolder } from './support/commands.ts';
import { needProgram } from './support/programs.ts';

test('up --detach, ls and down manage a cluster in the background', async (context) => {
  const env = { KUBETWIN_HOME: temporaryFolder(context), SIM_NODES: '2' };
  const kubetwin = (...args: string[]) => runKubetwin(context, args, { env });
  context.onTestFinished(async () => {
    await runCommand(process.execPath, [KUBETWIN, 'down', 'demo'], { env });
  });
  const { stdout } = await kubetwin('up', '--detach', '--name', 'demo');
  const kubeconfig = /^export KUBECONFIG=(\S+)\n$/.exec(stdout)![1]!;
  expect(statSync(kubeconfig).mode & 0o777).toBe(0o600);
  expect(await clientsOf(context, kubeconfig).kubectl('get', 'nodes', '-o', 'name')).toBe(
    'node/sim-node-1\nnode/sim-node-2\n',
  );
  expect(JSON.parse((await kubetwin('ls', '--json')).stdout)).toMatchObject([{ name: 'demo', kubeconfig }]);

  expect((await kubetwin('down', 'demo')).code).toBe(0);
  expect(JSON.parse((await kubetwin('ls', '--json')).stdout)).toEqual([]);
});

test("run exits with the command's code", async (context) => {
  expect((await runKubetwin(context, ['run', '--', process.execPath, '-e', 'process.exit(7)'])).code).toBe(7);
});

test('-v logs each request, and --log-bodies never shows a Secret', async (context) => {
  const kubectl = needProgram(context, 'kubectl');
  const script =
    '"$0" create secret generic a --from-literal=k=hidden && "$0" create configmap a --from-literal=k=shown';
  const { stderr } = await runKubetwin(context, ['run', '--log-bodies', '--', 'sh', '-c', script, kubectl]);
  expect(stderr).toMatch(/POST \/api\/v1\/namespaces\/default\/secrets 201 [\d.]+ms/);
  expect(stderr).toContain('"k":"shown"');
  expect(stderr).not.toContain(Buffer.from('hidden').toString('base64'));
});

test.for([
  [['--nodez', '3'], '--nodez'],
  [['--nodes', 'many'], '--nodes'],
  [['--node-memory', '64GB'], '--node-memory'],
  [['--controllers', 'no-such-controller'], 'no-such-controller'],
  [['--config', 'absent.yaml'], 'absent.yaml'],
] as const)('up %j fails with one line that names the cause', async ([flags, cause], context) => {
  const { code, stderr } = await runKubetwin(context, ['up', ...flags]);
  expect(code).toBe(1);
  expect(stderr.trim().split('\n')).toEqual([expect.stringContaining(cause)]);
});

test('a busy port is named in one line', async (context) => {
  const holder = createServer().listen(0, '127.0.0.1');
  context.onTestFinished(() => void holder.close());
  await once(holder, 'listening');
  const port = String((holder.address() as AddressInfo).port);
  const { code, stderr } = await runKubetwin(context, ['up', '--port', port]);
  expect(code).toBe(1);
  expect(stderr.trim().split('\n')).toEqual([expect.stringContaining(port)]);
});
