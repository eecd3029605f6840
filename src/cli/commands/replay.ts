import { type Command, Option } from 'commander';
import { parseDuration } from '../../kube/time.ts';
import { collect, collectPairs, positiveDuration, positiveNumber, wholeNumber } from '../flags.ts';

function anyDuration(text: string): number {
  return parseDuration(text) === 0 ? 0 : Math.round(positiveDuration(text));
}

export function addReplay(program: Command): void {
  const embedded = (flags: string, help: string): Option =>
    new Option(flags, help).conflicts(['kubeconfig', 'context']);
  program
    .command('replay <trace>')
    .description('play a trace, and report its cost and waiting times')
    .option('--config <file>', 'the nodes, autoscaler and scheduler to try; repeat it to compare several', collect)
    .addOption(embedded('--scheduler-config <file>', 'a KubeSchedulerConfiguration for all of them'))
    .addOption(embedded('--no-autoscaler', 'leave every group at the size it starts with'))
    .option('--seed <number>', 'the same seed gives the same result (default: 1)', wholeNumber)
    .option('--tail <time>', 'how long to run on after the last event (default: 5m)', anyDuration)
    .option('--duration <time>', 'cut or pad the trace to this length', positiveDuration)
    .option('--json', 'print the result as JSON')
    .option('--report <file>', 'write a page with plots')
    .optionsGroup('With programs of your own:')
    .option('--speed <factor>', 'follow the wall clock, this many times faster, and serve a kubeconfig', positiveNumber)
    .addOption(embedded('--write-kubeconfig <file>', 'where to write it (default: a temporary file)'))
    .addOption(
      embedded('--start-after <time>', 'wall time from the start to the first event (default: 2s)').argParser(
        anyDuration,
      ),
    )
    .addOption(embedded('--no-scheduler', 'leave out the scheduler'))
    .addOption(
      embedded('--external-scheduler <name>', 'leave the pods that name this scheduler to it').argParser(collect),
    )
    .optionsGroup("On another cluster's virtual nodes:")
    .option('--kubeconfig <file>', 'the cluster; --speed applies, and --config only gives prices')
    .option('--context <name>', "the kubeconfig's context")
    .option('--virtual-ns-prefix <prefix>', "what the replay's namespaces start with (default: virtual)")
    .option('--node-selector <key=value>', 'which nodes are virtual, if there are none yet', collectPairs)
    .action(async (path, flags) => (await import('../replay-action.ts')).replay(path, flags));
}
