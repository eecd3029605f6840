import { type Command, Option } from 'commander';
import { UsageError } from '../../kube/errors.ts';
import { askAdmin, type TargetFlags, withTargetFlags } from '../admin.ts';
import { positiveNumber, wholeNumber } from '../flags.ts';
import { formatTable } from '../table.ts';

interface Listed {
  readonly id: number;
  readonly hits: number;
  readonly fault: object;
}

async function add({ kubeconfig, context, ...fault }: TargetFlags): Promise<void> {
  console.log((await askAdmin<Listed>({ kubeconfig, context }, 'POST', 'faults', fault)).id);
}

async function list(flags: TargetFlags): Promise<void> {
  const { items } = await askAdmin<{ items: Listed[] }>(flags, 'GET', 'faults');
  const rows = items.map(({ id, hits, fault }) => [String(id), String(hits), JSON.stringify(fault)]);
  console.log(formatTable([['ID', 'HITS', 'FAULT'], ...rows]));
}

async function remove(id: string | undefined, flags: TargetFlags & { all?: boolean }): Promise<void> {
  if ((id === undefined) !== (flags.all === true)) throw new UsageError("give either a fault's id or --all");
  await askAdmin(flags, 'DELETE', id === undefined ? 'faults' : `faults/${encodeURIComponent(id)}`);
}

export function addFault(program: Command): void {
  const fault = program.command('fault').description('make a running cluster fail');
  withTargetFlags(fault.command('add').description('inject a fault, and print its id'))
    .optionsGroup('Which requests:')
    .option('--verb <verbs>', 'such as update,patch', (text) => text.split(','))
    .option('--resource <plural>', 'such as pods or deployments.apps/status')
    .option('-n, --namespace <name>', 'only in this namespace')
    .option('--name <name>', 'only for the object of this name')
    .option('--user <name>', "only from this user; the cluster's own components are spared unless named")
    .option('--times <count>', 'only the first so many', wholeNumber)
    .option('--probability <share>', 'only this share of them, from 0 to 1', positiveNumber)
    .optionsGroup('What happens:')
    .option('--error <status>', 'answer with this HTTP status', wholeNumber)
    .option('--retry-after <seconds>', 'with this Retry-After header', wholeNumber)
    .option('--delay <duration>', 'hold the request up')
    .option('--drop', 'carry the request out, then drop the connection')
    .addOption(new Option('--watches <how>', 'close the watches that are open').choices(['end', 'expire']))
    .option('--node <name>', 'cut this node off')
    .option('--zone <name>', 'cut off every node in this zone')
    .optionsGroup("When, on the cluster's clock:")
    .option('--after <duration>', 'begin later')
    .option('--for <duration>', 'end by itself')
    .action(add);
  withTargetFlags(fault.command('list').description('list the faults, with how often each has hit')).action(list);
  withTargetFlags(fault.command('remove').description('end a fault; failed nodes come back'))
    .argument('[id]')
    .option('--all', 'end every fault')
    .action(remove);
}
