import type { Command } from 'commander';
import { positiveDuration, wholeNumber } from '../flags.ts';

type Actions = typeof import('../trace-actions.ts');

const load = (): Promise<Actions> => import('../trace-actions.ts');

export function addTrace(program: Command): void {
  const trace = program.command('trace').description('inspect, check, edit and generate traces');
  trace
    .command('inspect <trace>')
    .description('say what a trace holds')
    .option('--events', 'also list every change')
    .option('--json', 'print JSON')
    .action(async (path, flags) => (await load()).inspect(path, flags));
  trace
    .command('validate <trace>')
    .description("check a trace against SimKube's rules")
    .option('--generate-skel', 'also print a SKEL script that removes the causes')
    .option('--strict', 'exit with 1 if a rule with an E code is broken')
    .option('--json', 'print JSON')
    .action(async (path, flags) => (await load()).validate(path, flags));
  trace
    .command('transform <trace> <script>')
    .description('edit a trace with a SKEL script')
    .option('-o, --output <file>', 'where to write the result (default: <trace>.<time>)')
    .action(async (path, script, flags) => (await load()).transform(path, script, flags));
  trace
    .command('generate')
    .description('make a synthetic workload with a daily cycle')
    .option('-o, --output <file>', 'where to write it', 'generated.sktrace')
    .option('--duration <time>', 'how long it lasts, such as 7d (default: 1d)', positiveDuration)
    .option('--pods <count>', 'how many pods a replay creates', wholeNumber, 1000)
    .option(
      '--nodes <count>',
      'how many default nodes its peak may need (default: one for every 100 pods)',
      wholeNumber,
    )
    .option('--seed <number>', 'the same seed gives the same bytes', wholeNumber, 1)
    .action(async (flags) => (await load()).generate(flags));
}
