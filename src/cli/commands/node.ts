import type { Command } from 'commander';
import type { JoinOptions } from '../../cluster/nodes/join.ts';
import { messageOf, UsageError } from '../../kube/errors.ts';
import { Lifetime } from '../../kube/lifetime.ts';
import { collect, collectPairs, count, portNumber } from '../flags.ts';
import { withFleetFlags } from '../fleet-flags.ts';
import { consoleLogger, say } from '../logger.ts';
import { stopRequested, unlessStopped } from '../signals.ts';

interface NodeFlags extends Omit<JoinOptions, 'logger' | 'routes'> {
  readonly route?: JoinOptions['routes'];
  readonly dryRun?: boolean;
  readonly removeOnExit?: boolean;
  readonly verbose?: number;
}

const counted = ({ length }: readonly unknown[]): string => `${length} ${length === 1 ? 'node' : 'nodes'}`;

async function node({ dryRun, removeOnExit, route, verbose, ...flags }: NodeFlags): Promise<void> {
  const stopping = dryRun ? undefined : stopRequested();
  const { joinNodes, nodeNamesOf, previewNodes } = await import('../../cluster/nodes/join.ts');
  const options = { ...flags, routes: route, logger: consoleLogger(verbose) };
  if (stopping === undefined) {
    const items = (await previewNodes(options)).map((each) => ({ apiVersion: 'v1', kind: 'Node', ...each }));
    return console.log(JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, undefined, 2));
  }

  const lifetime = new Lifetime();
  try {
    const fleet = await unlessStopped(joinNodes(options, lifetime), stopping);
    say(`${counted(nodeNamesOf(fleet))} joined. Ctrl-C ${removeOnExit ? 'removes' : 'stops'} them.`);
    await stopping;
    if (!removeOnExit) return;
    const names = nodeNamesOf(fleet);
    await fleet.removeNodes(names).catch((error: unknown) => {
      throw new UsageError(`not all nodes could be removed: ${messageOf(error)}`);
    });
    say(`${counted(names)} removed.`);
  } finally {
    await lifetime.end();
  }
}

export function addNode(program: Command): void {
  const command = program
    .command('node')
    .description('join nodes to any cluster')
    .option('--kubeconfig <file>', 'the cluster to join (default: as kubectl finds it)')
    .option('--context <name>', 'the context in that file (default: the current one)')
    .option('--dry-run', 'print the Nodes as a JSON List, and contact nothing')
    .option('--remove-on-exit', 'delete the Nodes and their pods when stopped')
    .option('-v, --verbose', 'say more; twice, also why something is tried again', count);
  withFleetFlags(command)
    .option('--name <name>', "the node's name, where --config is interLink's")
    .option('--no-taint', 'leave off kwok.x-k8s.io/node=fake:NoSchedule, so that any pod may land on them')
    .option('--strict', 'hold back a simulated pod whose Secret is missing')
    .option('--allow <name>', 'a Secret to waive even under --strict', collect)
    .option('--route <ns/service=host:port>', "send port-forwards for a Service's pods to a real process", collectPairs)
    .optionsGroup('The kubelet API:')
    .option('--host <address>', 'the address to listen on (default: 127.0.0.1)')
    .option('--port <port>', 'the port to listen on (default: a free one)', portNumber)
    .option('--advertise-address <address>', 'the address at which the API server reaches it')
    .option('--client-ca-file <file>', "who signed the API server's certificate (default: the cluster's client CA)")
    .action(node);
}
