import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePorts } from '../../src/transport/free-ports.ts';
import { findProgram } from './programs.ts';

/** Runs one real member on loopback, and resolves once it serves. */
export async function launchEtcd(
  flags: readonly string[] = [],
  scheme = 'http',
): Promise<{ url: string; stop: () => Promise<void> }> {
  const folder = mkdtempSync(join(tmpdir(), 'etcd-'));
  const [clientPort, peerPort] = await freePorts(2);
  const [url, peer] = [`${scheme}://127.0.0.1:${clientPort}`, `http://127.0.0.1:${peerPort}`];
  const child = spawn(findProgram('etcd') ?? 'etcd', [
    `--data-dir=${folder}`,
    `--listen-client-urls=${url}`,
    `--advertise-client-urls=${url}`,
    `--listen-peer-urls=${peer}`,
    `--initial-advertise-peer-urls=${peer}`,
    `--initial-cluster=default=${peer}`,
    ...flags,
  ]);
  const ended = once(child, 'close').finally(() => rmSync(folder, { recursive: true, force: true }));
  let log = '';
  await new Promise<void>((resolve, reject) => {
    child.stderr.on('data', (text: Buffer) => {
      log = log.slice(-2000) + text.toString();
      if (log.includes('ready to serve client requests')) resolve();
    });
    ended.then(() => reject(new Error(`etcd did not start:\n${log}`)), reject);
  });
  return {
    url,
    async stop() {
      child.kill('SIGKILL');
      await ended;
    },
  };
}
