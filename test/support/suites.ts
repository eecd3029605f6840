// Runs the black-box suites in tools/ against any server, and fails the test with their report.
import { expect } from 'vitest';
import { toolArguments } from '../../tools/support/tools.ts';
import { type Context, runCommand } from './commands.ts';
import { needCorpus, needProgram, ROOT } from './programs.ts';

/** Pass this as the timeout of a test that runs a suite. */
export const SUITE_TIMEOUT_MS = 400_000;

async function expectSuite(args: readonly string[]): Promise<string> {
  const { code, stdout, stderr } = await runCommand(process.execPath, args, {
    cwd: ROOT,
    timeoutMs: SUITE_TIMEOUT_MS - 30_000,
  });
  expect(code, stdout + stderr).toBe(0);
  expect(stdout).toMatch(/^[1-9]\d* passed, \d+ failed$/m);
  return stdout;
}

/** Checks a fresh server that is set up `LIKE_REFERENCE`. `only` holds globs over `area/file/case`. */
export async function expectParity(
  context: Context,
  kubeconfig: string,
  only: readonly string[] = [],
  flags: readonly string[] = [],
): Promise<void> {
  needProgram(context, 'kubectl');
  const report = await expectSuite([
    ...toolArguments('parity'),
    'check',
    'test/parity-cases',
    `--kubeconfig=${kubeconfig}`,
    '--known-failures=test/parity-cases/known-failures.txt',
    ...only.flatMap((glob) => ['--only', glob]),
    ...flags,
  ]);
  for (const line of report.match(/^(FIXED|AGAIN) .*/gm) ?? []) console.warn(line);
}

/** Takes the parts and flags of `corpus-check`. */
export async function expectCorpus(context: Context, kubeconfig: string, ...args: string[]): Promise<void> {
  needProgram(context, 'kubectl');
  if (args.includes('charts')) needProgram(context, 'helm');
  await expectSuite([...toolArguments('corpus-check'), '--kubeconfig', kubeconfig, needCorpus(context), ...args]);
}
