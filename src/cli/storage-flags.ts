import { type Command, Option } from 'commander';
import { collectList } from './flags.ts';

/** The flags that say where a cluster's state is. */
export function withBackEndFlags(command: Command): Command {
  return command
    .option('--data-dir <directory>', 'the directory that keeps the cluster')
    .addOption(
      new Option('--etcd-servers <urls>', 'the members of an etcd that keeps the cluster')
        .argParser(collectList)
        .conflicts('dataDir'),
    )
    .option('--etcd-prefix <path>', "what the cluster's keys in that etcd start with (default: /registry)")
    .option('--etcd-certfile <file>', 'our certificate, as the client of etcd or as the server of its API')
    .option('--etcd-keyfile <file>', "that certificate's key")
    .option('--etcd-cafile <file>', "the authority that signs the other side's certificates");
}
