// Outside programs and third-party files that tests need. A missing one skips the test, except in CI.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { TestContext } from 'vitest';
import { findProgram, ROOT } from '../../tools/support/programs.ts';

export { findProgram, ROOT, TOOLS } from '../../tools/support/programs.ts';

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
