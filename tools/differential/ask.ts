// Sends samples to a server, and keeps the reference's answers on disk.
import { createHash, randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { connect } from '../parity/client.ts';
import type { Answer } from '../parity/normalise.ts';
import { object } from '../parity/objects.ts';
import { CaseRun, type Cluster } from '../parity/run.ts';
import { label } from '../parity/step.ts';
import { apply } from '../parity/steps.ts';
import { inParallel } from '../support/command.ts';
import type { Sample, SampledKind } from './samples/generate.ts';

export type Answers = Map<Sample, Answer>;

const KINDS_AT_ONCE = 4;
const PATIENCE_MS = 12_000;

/** Pods need it, and an API server without controllers does not make it. */
const DEFAULT_ACCOUNT = apply('differential', object('ServiceAccount', 'default'), { setup: true });

/** Stands for the answer of a server that hung up or stayed silent. */
export const NO_ANSWER = 0;

/** Runs samples of one kind as a parity case. If its set-up fails, they get no answers at all. */
async function askAboutKind(cluster: Cluster, kind: SampledKind, samples: readonly Sample[]): Promise<Answer[]> {
  const steps = [DEFAULT_ACCOUNT, ...kind.setUp, ...samples.map(({ step }) => step)];
  // As long as the parity suite's names, so that a sample near a length limit means the same there.
  const run = new CaseRun(cluster, { steps }, `d${randomBytes(4).toString('hex')}`);
  await run.execute();
  await run.deleteNamespace();
  const [stoppedAt, ...rest] = samples.slice(run.answers.length);
  if (!stoppedAt) return run.answers;
  console.error(`${kind.name}, sample ${stoppedAt.number}: ${run.error}`);
  const request = label(stoppedAt.step);
  if (!run.error?.startsWith(request)) return run.answers;
  const silence = { request, status: NO_ANSWER, body: { message: run.error } };
  return [...run.answers, silence, ...(await askAboutKind(cluster, kind, rest))];
}

export async function ask(kubeconfig: string, samples: readonly Sample[]): Promise<Answers> {
  const cluster = { client: connect(kubeconfig), patience: PATIENCE_MS, fillsNamespaces: false };
  const answers: Answers = new Map();
  await inParallel([...new Set(samples.map(({ kind }) => kind))], KINDS_AT_ONCE, async (kind) => {
    const own = samples.filter((sample) => sample.kind === kind);
    for (const [index, answer] of (await askAboutKind(cluster, kind, own)).entries())
      answers.set(own[index] as Sample, answer);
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
