import { once } from 'node:events';
import { readdirSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { constants } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { processExists } from '../src/cli/state.ts';
import { formatKubeconfig } from '../src/client/format-kubeconfig.ts';
import { createAuthority } from '../src/transport/certificates.ts';
import { buildKubetwin, runKubetwin, startKubetwin } from './support/cli.ts';
import { type Context, temporaryFolder } from './support/commands.ts';
import { needProgram } from './support/programs.ts';
import { startCommand } from './support/running.ts';

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;
const WAITING = [process.execPath, '-e', 'console.log("waiting"); setInterval(() => {}, 1000)'];

async function aTrace(context: Context): Promise<string> {
  const path = join(temporaryFolder(context), 'trace');
  await runKubetwin(context, ['trace', 'generate', '--pods', '3', '-o', path]);
  return path;
}

/** No stack trace, and nothing left that says that it still runs. */
async function expectCleanStop(command: ReturnType<typeof startCommand>, signal: NodeJS.Signals, codes: number[]) {
  const { code, output } = await command.stop(signal);
  expect(codes, output).toContain(code);
  expect(output).not.toMatch(/^\s+at /m);
  const left = readdirSync(command.folder, { recursive: true, encoding: 'utf8' });
  expect(
    left.filter((path) => /lock|kubeconfig|cluster\.json|\.tmp$/.test(path)),
    output,
  ).toEqual([]);
}

describe.skipIf(process.platform === 'win32')('a signal stops every command cleanly', () => {
  test.for(SIGNALS)('%s, once it is at work', async (signal, context) => {
    const [{ kubeconfig }, trace] = await Promise.all([startKubetwin(context, ['--api-only']), aTrace(context)]);
    const there = ['--kubeconfig', kubeconfig];
    const commands: [string[], RegExp, number][] = [
      [['up', '--data-dir', 'data'], /is ready/, 0],
      [['run', '--', ...WAITING], /waiting/, 128 + constants.signals[signal]],
      [['cloud'], /are ready/, 0],
      [['node', ...there, '--remove-on-exit'], /joined/, 0],
      [['control-plane', ...there], /at work/, 0],
      [['record', ...there], /Recording/, 0],
      [['simulation', 'controller', ...there], /Running/, 0],
      [['replay', trace, '--speed', '1'], /KUBECONFIG/, 1],
    ];
    await Promise.all(
      commands.map(async ([args, ready, code]) => {
        const command = startCommand(context, args);
        await command.says(ready);
        await expectCleanStop(command, signal, [code]);
      }),
    );
  });

  test('and the processes that it has started so far', async (context) => {
    needProgram(context, 'etcd');
    await buildKubetwin();
    const command = startCommand(context, ['replicated', 'data']);
    await command.says(/etcd-1: process/);
    const { code, output } = await command.stop('SIGINT');
    expect([0, 130], output).toContain(code);
    const pids = [...output.matchAll(/: process (\d+)/g)].map(([, pid]) => Number(pid));
    expect(pids.filter(processExists)).toEqual([]);
  });

  test('while it waits for a server that never answers', async (context) => {
    await buildKubetwin();
    const [trace, ca] = [await aTrace(context), createAuthority('silent').cert];
    const commands = [
      ['up', '--etcd-servers'],
      ['up', '--detach', '--etcd-servers'],
      ['node', '--kubeconfig'],
      ['control-plane', '--kubeconfig'],
      ['record', '--kubeconfig'],
      ['simulation', 'controller', '--kubeconfig'],
      ['replay', trace, '--kubeconfig'],
    ];
    await Promise.all(
      commands.map(async (args, index) => {
        const silent = createServer((socket) => socket.on('error', () => {}).resume()).listen(0, '127.0.0.1');
        context.onTestFinished(() => void silent.close());
        await once(silent, 'listening');
        const address = `127.0.0.1:${(silent.address() as AddressInfo).port}`;
        const kubeconfig = join(temporaryFolder(context), 'config');
        writeFileSync(kubeconfig, formatKubeconfig({ name: 'silent', server: `https://${address}`, ca, token: 'a' }));
        const command = startCommand(context, [...args, args[0] === 'up' ? `http://${address}` : kubeconfig]);
        await once(silent, 'connection');
        const signal = SIGNALS[index % 2] ?? 'SIGINT';
        await expectCleanStop(command, signal, [0, 1, 128 + constants.signals[signal]]);
        // It did not merely wait for its own time-out, and no process of its own is still connected.
        expect((await command.stop()).output, args.join(' ')).toMatch(/^$|stopped/);
        await once(silent.close(), 'close');
      }),
    );
  });
});
