import type { Command } from 'commander';
import { type ClusterFlags, withClusterFlags } from '../cluster-flags.ts';
import { launch } from '../launch.ts';
import { say, shellWord } from '../logger.ts';
import { stopRequested, unlessStopped } from '../signals.ts';
import type { ClusterRecord } from '../state.ts';

function announce({ name, url, kubeconfig }: ClusterRecord, howToStop: string): void {
  say(`Cluster ${name} is ready at ${url}. ${howToStop} To use it:`);
  console.log(`export KUBECONFIG=${shellWord(kubeconfig)}`);
}

async function up({ detach: inBackground, ...flags }: ClusterFlags & { detach?: boolean }): Promise<void> {
  if (inBackground) {
    const record = await (await import('../detach.ts')).detach(flags.name);
    if (record) announce(record, `"kubetwin down ${record.name}" stops it.`);
    else process.exitCode = 1;
    return;
  }
  const stopping = stopRequested();
  const { cluster, record } = await unlessStopped(launch(flags), stopping);
  announce(record, 'Ctrl-C stops it.');
  if (process.connected) process.send?.(record);
  await stopping;
  await cluster.lifetime.end();
}

export function addUp(program: Command): void {
  const command = program.command('up').description('run a cluster').option('-d, --detach', 'run it in the background');
  withClusterFlags(command).action(up);
}
