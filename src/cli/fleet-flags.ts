// The flags that describe nodes, for every command that makes them.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseQuantity } from '../kube/quantity.ts';
import { collect, wholeNumber } from './flags.ts';

function quantity(text: string): string {
  if ((parseQuantity(text)?.nanos ?? -1n) >= 0n) return text;
  throw new InvalidArgumentError('It must be a quantity such as 16, 500m or 64Gi.');
}

const zones = (text: string): number | string[] =>
  /^\d+$/.test(text) ? Number(text) : text.split(',').map((zone) => zone.trim());

export function withFleetFlags(command: Command): Command {
  const flag = (flags: string, help: string, variable: string, parse: (text: string) => unknown): Option =>
    new Option(flags, help).env(variable).argParser(parse);
  return command
    .optionsGroup('Nodes:')
    .addOption(flag('--nodes <count>', 'how many nodes (default: 3)', 'SIM_NODES', wholeNumber))
    .addOption(flag('--node-cpu <quantity>', 'the CPUs of each (default: 16)', 'SIM_NODE_CPU', quantity))
    .addOption(flag('--node-memory <quantity>', 'the memory of each (default: 64Gi)', 'SIM_NODE_MEMORY', quantity))
    .addOption(flag('--node-pods <count>', 'the most pods on each (default: 110)', 'SIM_NODE_PODS', wholeNumber))
    .addOption(flag('--zones <count|names>', 'the zones to spread them over (default: 3)', 'SIM_NODE_ZONES', zones))
    .addOption(
      new Option('--provider <kind>', 'what runs their pods (default: simulated)').choices(['simulated', 'docker']),
    )
    .option('--allow-host-access', 'let pods in Docker use hostPath, privileged, host namespaces and the like')
    .option('--config <file>', "a file of node groups, rules for pods or KWOK's Stages; repeatable", collect);
}
