import type { Command } from 'commander';

export function addReplicated(program: Command): void {
  program
    .command('replicated')
    .description('run three members of the etcd on PATH, and two replicas of one cluster on them')
    .usage("<directory> [-- up's options]")
    .argument('<directory>', 'for the data, the logs and the kubeconfigs; a later run carries on from it')
    .argument('[options...]', 'given to each replica')
    .action(async (directory: string, flags: string[]) =>
      (await import('../replicated.ts')).runReplicated(directory, flags),
    );
}
