import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { UsageError } from '../../kube/errors.ts';
import { seconds } from '../../kube/time.ts';
import { say } from '../logger.ts';
import { type ClusterRecord, processExists, readRecord, removeRecord, runningClusters } from '../state.ts';

interface DownFlags {
  readonly all?: boolean;
  readonly kubeconfig?: string;
}

const PATIENCE = seconds(60);

function choose(
  running: readonly ClusterRecord[],
  names: readonly string[],
  { all, kubeconfig }: DownFlags,
): readonly ClusterRecord[] {
  const find = (what: string, isIt: (record: ClusterRecord) => boolean): ClusterRecord => {
    const record = running.find(isIt);
    if (record === undefined) throw new UsageError(`no running cluster has ${what}; "kubetwin ls" lists them`);
    return record;
  };
  if (kubeconfig) return [find(`the kubeconfig ${kubeconfig}`, (record) => record.kubeconfig === resolve(kubeconfig))];
  if (names.length > 0) return names.map((name) => find(`the name ${name}`, (record) => record.name === name));
  if (all || running.length <= 1) return running;
  throw new UsageError(
    `several clusters are running (${running.map(({ name }) => name).join(', ')}); name one, or use --all`,
  );
}

async function stop({ name, pid }: ClusterRecord): Promise<void> {
  process.kill(pid, 'SIGTERM');
  const deadline = Date.now() + PATIENCE;
  // A process that nobody reaps still has its id, so its record going is a sign too.
  while (processExists(pid) && readRecord(name)?.pid === pid) {
    if (Date.now() > deadline) throw new UsageError(`cluster ${name} (process ${pid}) has not stopped after a minute`);
    await sleep(10);
  }
  if (readRecord(name)?.pid === pid) removeRecord(name);
  say(`Cluster ${name} has stopped.`);
}

async function down(names: readonly string[], flags: DownFlags): Promise<void> {
  const chosen = choose(await runningClusters(), names, flags);
  if (chosen.length === 0) say('No cluster is running.');
  await Promise.all(chosen.map(stop));
}

export function addDown(program: Command): void {
  program
    .command('down')
    .description('stop a cluster')
    .argument('[names...]', 'which; not needed if only one is running')
    .option('--all', 'stop them all')
    .option('--kubeconfig <file>', 'stop the one that wrote this kubeconfig')
    .action(down);
}
