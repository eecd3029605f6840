import type { Command } from 'commander';
import { count, wholeNumber } from '../flags.ts';
import { consoleLogger, say } from '../logger.ts';
import { onStopSignal } from '../signals.ts';

interface ControlPlaneFlags {
  readonly kubeconfig: string;
  readonly context?: string;
  readonly controllers?: string;
  readonly scheduler: boolean;
  readonly schedulerConfig?: string;
  readonly maxPods?: number;
  readonly leaderElect?: boolean;
  readonly verbose?: number;
}

async function controlPlane({ kubeconfig, context, verbose, ...options }: ControlPlaneFlags): Promise<void> {
  const stopping = new AbortController();
  onStopSignal(() => stopping.abort());
  const { runControlPlane } = await import('../../cluster/components/control-plane.ts');
  if (options.leaderElect) say('Waiting to become the leader.');
  await runControlPlane({
    ...options,
    target: { kubeconfig, context },
    logger: consoleLogger(verbose),
    signal: stopping.signal,
    onWorking: (server) => say(`The control plane is at work on ${server}. Ctrl-C stops it.`),
  });
}

export function addControlPlane(program: Command): void {
  program
    .command('control-plane')
    .description('run the controllers and the scheduler against any API server')
    .requiredOption('--kubeconfig <file>', 'the cluster to work on')
    .option('--context <name>', "which of the kubeconfig's contexts (default: its current one)")
    .option('--controllers <list>', "which controllers, in kube-controller-manager's syntax (default: *)")
    .option('--no-scheduler', 'leave out the scheduler')
    .option('--scheduler-config <file>', 'a KubeSchedulerConfiguration')
    .option('--max-pods <count>', 'the most pods that controllers keep in being (default: 200000)', wholeNumber)
    .option('--leader-elect', 'work only while holding a Lease, so that other replicas can stand by')
    .option('-v, --verbose', 'log more; twice, also why controllers retry', count)
    .action(controlPlane);
}
