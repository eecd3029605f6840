import type { Command } from 'commander';
import { collectList, portNumber, positiveDuration } from '../flags.ts';
import { stopRequested } from '../signals.ts';

export function addRecord(program: Command): void {
  program
    .command('record')
    .description("record a cluster's workload as a trace, without changing the cluster")
    .option('--kubeconfig <file>', 'the cluster (default: as kubectl finds it)')
    .option('--context <name>', "the kubeconfig's context")
    .option('-o, --output <file>', 'where to write the trace', 'recording.sktrace')
    .option(
      '--baseline <file>',
      'where to write the nodes and DaemonSets (default: NAME.baseline.yaml beside the trace)',
    )
    .option('--duration <time>', 'stop after this long (default: at Ctrl-C)', positiveDuration)
    .option('-c, --config-file <file>', 'a SimKube tracer config, which names the kinds to record')
    .option('--excluded-namespaces <names>', 'namespaces to leave out', collectList)
    .option('--include-secrets', "keep Secrets' values")
    .option('--include-env', 'keep the literal values of environment variables')
    .option('--server-port <port>', 'serve POST /export, without authentication; 0 picks a free port', portNumber)
    .option('--host <address>', 'the address to serve it on', '127.0.0.1')
    .action(async (flags) => {
      const stopping = stopRequested();
      await (await import('../record-action.ts')).record(flags, stopping);
    });
}
