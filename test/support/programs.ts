// Outside programs and third-party files that tests need. A missing one skips the test, except in CI.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import type { TestContext } from 'vitest';

export const ROOT = resolve(import.meta.dirname, '../..');

/** Where `tools/reference-cluster bin` puts kubectl, helm, etcd and the control plane. */
export const TOOLS = join(process.env.K8S_TOOLS ?? join(homedir(), '.cache/k8s-tools'), 'bin');

export function findProgram(name: string): string | undefined {
  const folders = [TOOLS, ...(process.env.PATH ?? '').split(delimiter)];
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

export function missing(context: Pick<TestContext, 'skip'>, reason: string): never {
  if (process.env.CI === 'true') throw new Error(reason);
  return context.skip(reason);
}

/** The path of a program that the test cannot do without. */
export function needProgram(context: Pick<TestContext, 'skip'>, name: string): string {
  return findProgram(name) ?? missing(context, `${name} is not installed; .ci/run shows how to get it`);
}

/** A path in the corpus of third-party files, which is not part of the repository. */
export function needCorpus(context: Pick<TestContext, 'skip'>, ...path: string[]): string {
  const corpus = process.env.KUBETWIN_CORPUS ?? join(ROOT, '../shared/corpus');
  return existsSync(corpus) ? join(corpus, ...path) : context.skip('no corpus: set KUBETWIN_CORPUS');
}
