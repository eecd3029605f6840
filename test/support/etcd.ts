// A real etcd, and kubetwin's stand-in for one.
import { expect } from 'vitest';
import { launchEtcd } from '../../tools/support/etcd.ts';
import { startKubetwin } from './cli.ts';
import type { Context } from './commands.ts';
import { needProgram } from './programs.ts';

/** The whole of the storage tests takes minutes, so by default they run a part. */
export const LONG_RUN = process.env.KUBETWIN_LONG === '1';

/** Runs one member until the test ends, and gives its URL. */
export async function startEtcd(context: Context, flags: readonly string[] = [], scheme = 'http'): Promise<string> {
  needProgram(context, 'etcd');
  const { url, stop } = await launchEtcd(['--unsafe-no-fsync', ...flags], scheme);
  context.onTestFinished(stop);
  return url;
}

export async function startKubetwinAsEtcd(context: Context, flags: readonly string[] = []) {
  const server = await startKubetwin(context, ['--etcd-listen=127.0.0.1:0', ...flags]);
  await expect.poll(() => server.output.stderr).toMatch(/etcd API is at \S+\d\W/);
  return { ...server, etcd: /etcd API is at ([^\s;]+)/.exec(server.output.stderr)?.[1] ?? '' };
}
