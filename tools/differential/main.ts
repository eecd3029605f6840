// Sends generated objects to real Kubernetes and to kubetwin as dry runs, and compares the answers. See README.md.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { integerFlag, runTool } from '../support/command.ts';
import { launchKubetwin, launchReference, type Server, withServer } from '../support/servers.ts';
import { type Answers, ask, cached, NO_ANSWER } from './ask.ts';
import { compare } from './compare.ts';
import { agrees, type Group, groupFindings, printAgreement, printCoverage, printGroups, printKinds } from './report.ts';
import { generate, type Sample } from './samples/generate.ts';

const REQUIRED_AGREEMENT = 0.98;

const OPTIONS = {
  seed: { type: 'string', default: '1' },
  count: { type: 'string', default: '2000' },
  kinds: { type: 'string' },
  updates: { type: 'boolean', default: false },
  kubeconfig: { type: 'string' },
  reference: { type: 'string' },
  'reference-only': { type: 'boolean', default: false },
  cache: { type: 'string' },
  limit: { type: 'string', default: '15' },
  'by-kind': { type: 'boolean', default: false },
  show: { type: 'string' },
  'write-cases': { type: 'string' },
} as const;

/** Asks the server of a kubeconfig, or else one that is started for the purpose. */
function askOrStart(
  kubeconfig: string | undefined,
  start: () => Promise<Server>,
  samples: readonly Sample[],
): Promise<Answers> {
  return kubeconfig ? ask(kubeconfig, samples) : withServer(start(), (server) => ask(server.kubeconfig, samples));
}

/** Adds the smallest sample of each fault to a file of parity cases, one case a line. */
function writeCases(file: string, groups: readonly Group[], prefix: string): void {
  const cases = (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {}) as Record<string, unknown>;
  for (const {
    trials: [
      {
        sample: { kind, number, step },
      },
    ],
  } of groups) {
    cases[`${String(kind.base.kind)}-${prefix}-${number}`] = [...kind.setUp, step];
  }
  const lines = Object.entries(cases).map(([name, steps]) => `${JSON.stringify(name)}:${JSON.stringify(steps)}`);
  writeFileSync(file, `{\n${lines.join(',\n')}\n}\n`);
  console.error(`Wrote ${file}. Record its answers with "npm run parity -- record".`);
}

async function main(): Promise<number> {
  const { values: options } = parseArgs({ options: OPTIONS });
  const seed = integerFlag('seed', options.seed, 2 ** 32);
  const count = integerFlag('count', options.count, 100_000);
  const limit = integerFlag('limit', options.limit, 10_000);
  const shown = options.show?.split(',').map((number) => integerFlag('show', number, count));
  const { kinds, samples: all } = generate({
    seed,
    count,
    kinds: options.kinds?.split(',') ?? [],
    updates: options.updates,
  });
  const samples = all.filter(({ number }) => shown?.includes(number) ?? true);
  const name = `${options.updates ? 'updates' : 'seed'}-${seed}`;

  const expectedAnswers = await cached(options.cache ?? `.cache/differential/${name}.json`, samples, (missing) =>
    askOrStart(options.reference, () => launchReference(['--api-only', '--unthrottled']), missing),
  );
  const actualAnswers = options['reference-only']
    ? undefined
    : await askOrStart(options.kubeconfig, () => launchKubetwin(['--bare', '--api-only']), samples);
  const trials = [...expectedAnswers]
    .filter(([, { status }]) => status !== NO_ANSWER)
    .map(([sample, expected]) => ({
      sample,
      expected,
      findings: actualAnswers ? compare(expected, actualAnswers.get(sample)) : [],
    }));

  for (const { sample, expected } of shown ? trials : []) {
    console.log(`sample ${sample.number}: ${expected.request}${sample.fault ? `, made wrong at ${sample.fault}` : ''}`);
    const parts = { sent: sample.step.body, reference: expected, kubetwin: actualAnswers?.get(sample) };
    for (const [title, value] of Object.entries(parts))
      if (value) console.log(`${title.padEnd(9)} ${JSON.stringify(value)}`);
  }
  const groups = groupFindings(trials);
  printGroups(groups, limit);
  if (options['write-cases']) writeCases(options['write-cases'], groups, name);
  if (options['by-kind']) printKinds(trials, kinds, actualAnswers !== undefined);
  if (!shown) printCoverage(trials, kinds);
  if (!shown && actualAnswers) printAgreement(trials);
  if (expectedAnswers.size < samples.length) throw new Error('the reference refused the set-up of some samples');
  return trials.filter(agrees).length >= REQUIRED_AGREEMENT * trials.length ? 0 : 1;
}

await runTool('differential', main);
