// The flags that `up` and `run` share.
import { type Command, Option } from 'commander';
import type { ClusterOptions } from '../cluster/options.ts';
import { collect, collectList, collectPairs, count, portNumber, positiveNumber, wholeNumber } from './flags.ts';
import { withFleetFlags } from './fleet-flags.ts';
import { consoleLogger } from './logger.ts';
import { withBackEndFlags } from './storage-flags.ts';

export interface ClusterFlags extends Omit<ClusterOptions, 'tlsSans' | 'routes' | 'logger' | 'logRequests'> {
  readonly kubeconfig?: string;
  readonly tlsSan?: readonly string[];
  readonly route?: Readonly<Record<string, string>>;
  readonly verbose?: number;
  readonly logBodies?: boolean;
}

export function withClusterFlags(command: Command): Command {
  command
    .option('--name <name>', 'what `ls`, `down` and the kubeconfig call the cluster (default: a new name)')
    .option('--kubeconfig <file>', 'where to write the kubeconfig, once the cluster is usable');
  withFleetFlags(command)
    .optionsGroup('What runs:')
    .option('--controllers <list>', "which controllers, in kube-controller-manager's syntax (default: *)")
    .option('--no-scheduler', 'leave out the scheduler')
    .option('--scheduler-config <file>', 'a KubeSchedulerConfiguration: profiles, plugins and weights')
    .option('--api-only', 'leave out controllers, scheduler and nodes')
    .option('--bare', 'only what a real control plane has: no nodes, default StorageClass, addresses or metrics')
    .option('--max-pods <count>', 'the most pods that controllers keep in being (default: 200000)', wholeNumber)
    .option(
      '--route <ns/service=host:port>',
      "send a Service's webhook calls and proxying to a real process",
      collectPairs,
    )
    .option('--strict', 'waive no missing Secret, and no webhook that only simulated pods back')
    .option('--allow <name>', 'a Secret, webhook or APIService to waive even under --strict', collect)
    .option('--enable-admission-plugins <list>', 'admission plugins to add to the default ones', collectList)
    .option('--disable-admission-plugins <list>', 'admission plugins to leave out', collectList)
    .option('--kube-version <version>', 'the version to report; behaviour stays that of 1.34')
    .optionsGroup('Time and chance:')
    .addOption(new Option('--clock <kind>', 'a virtual clock moves only when told to').choices(['real', 'virtual']))
    .option('--speed <factor>', 'run every timer this many times faster', positiveNumber)
    .option('--start-time <time>', "the time at which the cluster's clock starts")
    .option('--seed <number>', 'make names, uids and random choices repeatable', wholeNumber)
    .optionsGroup('Network:')
    .option('--host <address>', 'the address to listen on (default: 127.0.0.1)')
    .option('--port <port>', 'the port to listen on (default: a free one)', portNumber)
    .option('--advertise-address <address>', 'the address to put in the kubeconfig')
    .option('--tls-san <name>', 'a further name or address for the serving certificate', collect)
    .option('--reach-nodes <cidr>', 'where nodes that join may be dialled, besides loopback', collect)
    .option(
      '--max-requests-inflight <count>',
      'answer 429 past this many requests (default: up to 10000)',
      positiveNumber,
    )
    .option(
      '--max-watches <count>',
      'answer 429 past this many watches and streams (default: up to 50000)',
      positiveNumber,
    )
    .optionsGroup('Storage:');
  return withBackEndFlags(command)
    .option('--etcd-listen <host:port>', 'serve the etcd v3 API; off loopback it needs the three TLS files')
    .option('--from-snapshot <file>', 'start in memory from a file of `kubetwin snapshot`')
    .optionsGroup('Logging:')
    .option('-v, --verbose', 'log a line for each request; twice, also why controllers retry', count)
    .option('--audit-log <file>', 'append each request from outside, as a Kubernetes audit event')
    .option('--log-bodies', "log requests with their bodies, except Secrets'");
}

export function clusterOptionsOf(flags: ClusterFlags): ClusterOptions {
  const { kubeconfig: _, tlsSan, route, verbose = 0, logBodies, ...options } = flags;
  return {
    ...options,
    tlsSans: tlsSan,
    routes: route,
    logger: consoleLogger(logBodies ? Math.max(verbose, 1) : verbose),
    logRequests: logBodies ? 'bodies' : verbose > 0 ? 'lines' : undefined,
  };
}
