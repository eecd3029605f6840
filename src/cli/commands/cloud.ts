import { type Command, Option } from 'commander';
import type { CloudOptions } from '../../cloud/options.ts';
import { writePrivateFile } from '../../cluster/storage/private-file.ts';
import { durationOf } from '../../cluster/time.ts';
import type { CloudChoice } from '../cloud-state.ts';
import { collect, collectPairs, count, portNumber, wholeNumber } from '../flags.ts';
import { consoleLogger, say, shellWord } from '../logger.ts';
import { stopRequested } from '../signals.ts';

interface CloudFlags extends Omit<CloudOptions, 'tlsSans' | 'routes' | 'delay' | 'logger' | 'logRequests'> {
  readonly caFile?: string;
  readonly tlsSan?: readonly string[];
  readonly route?: CloudOptions['routes'];
  readonly delay?: string;
  readonly verbose?: number;
}

async function serve({ caFile, tlsSan, route, delay = '0s', verbose = 0, ...options }: CloudFlags): Promise<void> {
  const stopping = stopRequested();
  const [{ startCloud }, { recordCloud }] = await Promise.all([
    import('../../cloud/start.ts'),
    import('../cloud-state.ts'),
  ]);
  const cloud = await startCloud({
    ...options,
    tlsSans: tlsSan,
    routes: route,
    delay: durationOf(delay),
    logger: consoleLogger(verbose),
    logRequests: verbose > 0 ? 'lines' : undefined,
  });
  try {
    recordCloud(cloud, { lasting: options.dataDir !== undefined });
    if (caFile !== undefined) writePrivateFile(caFile, cloud.ca);
    say(`EKS and GKE are ready at ${cloud.url}, and AKS at ${cloud.tlsUrl}. Ctrl-C stops them. To use them:`);
    say('eval "$(kubetwin cloud env)"');
    await stopping;
  } finally {
    await cloud.lifetime.end();
  }
}

async function printEnvironment({ json, ...choice }: CloudChoice & { readonly json?: boolean }): Promise<void> {
  const [{ environmentFor, RIVAL_VARIABLES }, { findCloud }] = await Promise.all([
    import('../../cloud/environment.ts'),
    import('../cloud-state.ts'),
  ]);
  const variables = environmentFor(await findCloud(choice));
  if (json) return console.log(JSON.stringify(variables, undefined, 2));
  const exports = Object.entries(variables).map(([name, value]) => `export ${name}=${shellWord(value)}`);
  console.log([...exports, `unset ${RIVAL_VARIABLES.join(' ')}`].join('\n'));
}

export function addCloud(program: Command): void {
  const cloud = program
    .command('cloud')
    .description('serve the EKS, GKE and AKS APIs, with a cluster behind each one that they create')
    .enablePositionalOptions()
    .option('--port <port>', 'the HTTP port, for EKS and GKE (default: a free one)', portNumber)
    .option('--tls-port <port>', 'the HTTPS port, for AKS and the clusters (default: a free one)', portNumber)
    .option('--ca-file <file>', 'where to write the certificate authority, once ready')
    .option('--data-dir <directory>', 'keep cloud resources and clusters across restarts')
    .option('--default-nodes <count>', 'give this many nodes to a cluster that has no node group', wholeNumber)
    .option('--delay <duration>', 'how long each change takes, such as 30s, to test waiters (default: no time)')
    .addOption(
      new Option('--clock <kind>', "each cluster's clock; a virtual one moves only when told to").choices([
        'real',
        'virtual',
      ]),
    )
    .option(
      '--route <ns/service=host:port>',
      "in every cluster, send a Service's traffic to a real process",
      collectPairs,
    )
    .option('--host <address>', 'the address to listen on (default: 127.0.0.1); no signature is checked')
    .option('--advertise-address <address>', "the address to put in clusters' endpoints")
    .option('--tls-san <name>', 'a further name or address by which clients reach us', collect)
    .option('-v, --verbose', 'log a line for each request', count)
    .action(serve);
  cloud
    .command('env')
    .description("print the variables that point the vendors' SDKs and command lines at the newest running cloud")
    .option('--port <port>', 'choose the cloud on this HTTP port', portNumber)
    .option('--tls-port <port>', 'choose the cloud on this HTTPS port', portNumber)
    .option('--ca-file <file>', 'name this copy of the certificate authority')
    .option('--json', 'print a JSON object instead of shell commands')
    .action((_, command: Command) => printEnvironment(command.optsWithGlobals()));
}
