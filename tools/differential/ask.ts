// Sends samples to a server, and keeps the reference's answers on disk.
import { createHash, randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { connect } from '../parity/client.ts';
import type { Answer } from '../parity/normalise.ts';
import { object } from '../parity/objects.ts';
import { CaseRun } from '../parity/run.ts';
import { apply } from '../parity/steps.ts';
import { inParallel } from '../support/command.ts';
import type { Sample } from './samples/generate.ts';

export type Answers = Map<Sample, Answer>;

const KINDS_AT_ONCE = 4;
const PATIENCE_MS = 12_000;

/** Pods need it, and an API server without controllers does not make it. */
const DEFAULT_ACCOUNT = apply('differential', object('ServiceAccount', 'default'), { setup: true });

/** Runs each kind's samples as one parity case. After an error, the rest of that kind has no answers. */
export async function ask(kubeconfig: string, samples: readonly Sample[]): Promise<Answers> {
  const cluster = { client: connect(kubeconfig), patience: PATIENCE_MS, fillsNamespaces: false };
  const answers: Answers = new Map();
  await inParallel([...new Set(samples.map(({ kind }) => kind))], KINDS_AT_ONCE, async (kind) => {
    const own = samples.filter((sample) => sample.kind === kind);
    const steps = [DEFAULT_ACCOUNT, ...kind.setUp, ...own.map(({ step }) => step)];
    // As long as the parity suite's names, so that a sample near a length limit means the same there.
    const run = new CaseRun(cluster, { steps }, `d${randomBytes(4).toString('hex')}`);
    await run.execute();
    await run.deleteNamespace();
    if (run.error) console.error(`${kind.name}: ${run.error}`);
    for (const [index, answer] of run.answers.entries()) answers.set(own[index] as Sample, answer);
  });
  cluster.client.close();
  return answers;
}

/** Asks only about the samples that the file has no answer for. They are filed by content, so none can go stale. */
export async function cached(
  file: string,
  samples: readonly Sample[],
  askAbout: (missing: Sample[]) => Promise<Answers>,
): Promise<Answers> {
  const keyOf = ({ kind, step }: Sample): string =>
    createHash('sha256')
      .update(JSON.stringify([kind.setUp, step]))
      .digest('base64url')
      .slice(0, 16);
  const known = (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {}) as Record<string, Answer>;
  const missing = samples.filter((sample) => !known[keyOf(sample)]);
  if (missing.length > 0) {
    for (const [sample, answer] of await askAbout(missing)) known[keyOf(sample)] = answer;
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, JSON.stringify(known));
  }
  const answers: Answers = new Map();
  for (const sample of samples) {
    const answer = known[keyOf(sample)];
    if (answer) answers.set(sample, answer);
  }
  return answers;
}
