// A real etcd, and kubetwin's stand-in for one.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect } from 'vitest';
import { freePorts } from '../../src/transport/free-ports.ts';
import { startKubetwin } from './cli.ts';
import { type Context, temporaryFolder } from './commands.ts';
import { needProgram } from './programs.ts';

/** The whole of the storage tests takes minutes, so by default they run a part. */
export const LONG_RUN = process.env.KUBETWIN_LONG === '1';

/** Runs one member until the test ends, and gives its URL. */
export async function startEtcd(context: Context, flags: readonly string[] = [], scheme = 'http'): Promise<string> {
  const program = needProgram(context, 'etcd');
  const [url = '', peer] = (await freePorts(2)).map((port, at) => `${at === 0 ? scheme : 'http'}://127.0.0.1:${port}`);
  const child = spawn(program, [
    `--data-dir=${temporaryFolder(context)}/etcd`,
    `--listen-client-urls=${url}`,
    `--advertise-client-urls=${url}`,
    `--listen-peer-urls=${peer}`,
    `--initial-advertise-peer-urls=${peer}`,
    `--initial-cluster=default=${peer}`,
    '--unsafe-no-fsync',
    ...flags,
  ]);
  const exited = once(child, 'exit');
  context.onTestFinished(async () => {
    child.kill('SIGKILL');
    await exited;
  });
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  await expect.poll(() => log).toMatch(/ready to serve client requests/);
  return url;
}

export async function startKubetwinAsEtcd(context: Context, flags: readonly string[] = []) {
  const server = await startKubetwin(context, ['--etcd-listen=127.0.0.1:0', ...flags]);
  await expect.poll(() => server.output.stderr).toMatch(/etcd API is at \S+\d\W/);
  return { ...server, etcd: /etcd API is at ([^\s;]+)/.exec(server.output.stderr)?.[1] ?? '' };
}
