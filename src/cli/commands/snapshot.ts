import { type Command, Option } from 'commander';
import type { KubeconfigChoice } from '../../client/kubeconfig.ts';
import type { ImportSource } from '../../cluster/snapshots/import.ts';
import type { BackEnd } from '../../cluster/snapshots/move.ts';
import { collect } from '../flags.ts';
import { consoleLogger, say, shellWord } from '../logger.ts';
import { withBackEndFlags } from '../storage-flags.ts';

function withKubeconfig(command: Command, otherSources: string[]): Command {
  return command
    .addOption(
      new Option('--kubeconfig <file>', 'the running cluster (default: as kubectl finds it)').conflicts(otherSources),
    )
    .addOption(new Option('--context <name>', 'which of its contexts').conflicts(otherSources));
}

const sayWritten = (file: string): void =>
  say(`Wrote ${file}. To run it: kubetwin up --from-snapshot ${shellWord(file)}`);

export function addSnapshot(program: Command): void {
  const snapshot = program.command('snapshot').description('move a whole cluster, as one file');

  const save = snapshot
    .command('save <file>')
    .description('save a running cluster, a data directory, or a cluster in etcd');
  withBackEndFlags(withKubeconfig(save, ['dataDir', 'etcdServers'])).action(
    async (file: string, flags: BackEnd & KubeconfigChoice) => {
      await (await import('../../cluster/snapshots/move.ts')).saveSnapshot(file, flags, consoleLogger());
      sayWritten(file);
    },
  );

  withBackEndFlags(snapshot.command('restore <file>').description('restore to a data directory or to etcd'))
    .option('--force', 'replace the cluster that is there')
    .action(async (file: string, flags: BackEnd) => {
      await (await import('../../cluster/snapshots/move.ts')).restoreSnapshot(file, flags, consoleLogger());
      say(`Restored ${file}`);
    });

  withKubeconfig(snapshot.command('import <file>').description("write a snapshot of any cluster's objects"), [
    'filename',
  ])
    .option(
      '-f, --filename <file>',
      'read the output of `kubectl get -o yaml` instead of a cluster; may be repeated',
      collect,
    )
    .option('--secret-values', "keep Secrets' values")
    .action(async (file: string, flags: ImportSource) => {
      await (await import('../../cluster/snapshots/import.ts')).importSnapshot(file, flags, consoleLogger());
      sayWritten(file);
    });
}
