// The command line: schedules the cases, then records or reports their answers.
import { randomBytes } from 'node:crypto';
import { parseArgs } from 'node:util';
import { inParallel, integerFlag, runTool } from '../support/command.ts';
import { type Case, loadCases, saveRecordings } from './cases.ts';
import { connect } from './client.ts';
import { readKnownFailures, report, surprisesOf } from './report.ts';
import { CaseRun } from './run.ts';
import type { Lane } from './step.ts';
import { startWebhook } from './webhook.ts';

const USAGE = `usage: parity record|check --kubeconfig FILE CASES_DIR [--only GLOB]... [--verbose]
              [--jobs N] [--patience SECONDS] [--known-failures FILE] [--second-try]`;
const OPTIONS = {
  kubeconfig: { type: 'string' },
  only: { type: 'string', multiple: true },
  verbose: { type: 'boolean', default: false },
  jobs: { type: 'string', default: '16' },
  patience: { type: 'string', default: '12' },
  'known-failures': { type: 'string' },
  'second-try': { type: 'boolean', default: false },
} as const;
/** Go starts a small map at one of eight places, so the rarer order of two keys shows about one time in eight. */
const REPEATS = 60;

async function main(): Promise<number> {
  const { values: options, positionals } = parseArgs({ options: OPTIONS, allowPositionals: true });
  const [mode = '', dir = ''] = positionals;
  if (!['record', 'check'].includes(mode) || positionals.length !== 2 || !options.kubeconfig) throw new Error(USAGE);

  const cases = await loadCases(dir, options.only);
  if (cases.length === 0) throw new Error(`no cases selected in ${dir}`);
  const jobs = integerFlag('jobs', options.jobs, 64);
  const knownFailures = options['known-failures'] ? readKnownFailures(options['known-failures']) : new Set<string>();
  const client = connect(options.kubeconfig);
  const webhook = await startWebhook();
  const variables = { webhook: webhook.host, caBundle: webhook.caBundle };
  const patience = Number(options.patience) * 1000;
  const cluster = { client, variables, patience, fillsNamespaces: true, repeats: mode === 'record' ? REPEATS : 0 };
  const prefix = `pa${randomBytes(2).toString('hex')}`;
  const reporting = { check: mode === 'check', verbose: options.verbose, knownFailures };
  const begun: CaseRun[] = [];
  const runOf = (item: Case): CaseRun => {
    const namespace = prefix + String(begun.length).padStart(3, '0');
    const run = new CaseRun(cluster, item, namespace, reporting.check ? item.recording : undefined);
    begun.push(run);
    return run;
  };
  const runs = cases.map(runOf);

  try {
    await client.send({ path: '/version' });
    const drain = (lane: Lane | undefined, width: number): Promise<void> =>
      inParallel(
        runs.filter((run) => run.case.lane === lane),
        width,
        (run) => run.execute(),
      );
    await Promise.all([drain(undefined, jobs), drain('nodes', 1)]);
    await drain('alone', 1);
    for (const [index, run] of options['second-try'] ? runs.entries() : []) {
      const surprises = surprisesOf(run, reporting);
      if (surprises.length === 0) continue;
      console.log(`AGAIN ${run.case.id}, after\n${surprises.join('\n').replace(/^/gm, '  ')}`);
      await (runs[index] = runOf(run.case)).execute();
    }
    // Emptying namespaces keeps a control plane busy for a while, so it starts when nothing is being timed.
    await Promise.all(begun.map((run) => run.deleteNamespace()));
  } finally {
    client.close();
    webhook.close();
  }

  if (mode === 'record') saveRecordings(runs.filter((run) => !run.error));
  return report(runs, reporting);
}

await runTool('parity', main);
