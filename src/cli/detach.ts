import { spawn } from 'node:child_process';
import { closeSync, mkdirSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { say } from './logger.ts';
import { onStopSignal } from './signals.ts';
import { type ClusterRecord, folderOf, newName, removeRecord, requireFreeName } from './state.ts';

/**
 * Runs this same command in the background, without `--detach`, logging to a file. Resolves with its record once it
 * is usable, or with nothing once it has failed and said why.
 */
export async function detach(name = newName()): Promise<ClusterRecord | undefined> {
  await requireFreeName(name);
  mkdirSync(folderOf(name), { recursive: true, mode: 0o700 });
  const logFile = join(folderOf(name), 'log');
  const log = openSync(logFile, 'w+', 0o600);
  const args = [...process.execArgv, ...process.argv.slice(1).filter((arg) => arg !== '--detach' && arg !== '-d')];
  const child = spawn(process.execPath, [...args, '--name', name], {
    detached: true,
    windowsHide: true,
    stdio: ['ignore', 'ignore', log, 'ipc'],
  });
  // Nobody would know of a cluster whose start was interrupted.
  onStopSignal(() => child.kill());
  const record = await new Promise<ClusterRecord | undefined>((resolve, reject) => {
    child.once('message', (message) => child.killed || resolve(message as ClusterRecord));
    child.once('exit', () => resolve(undefined));
    child.once('error', reject);
  });
  closeSync(log);
  if (record) {
    child.disconnect();
    child.unref();
    say(`Its log is ${logFile}`);
  } else {
    process.stderr.write(readFileSync(logFile, { encoding: 'utf8', flag: 'a+' }));
    removeRecord(name);
  }
  return record;
}
