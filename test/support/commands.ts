// Runs outside programs for tests.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import type { TestContext } from 'vitest';
import { needProgram, TOOLS } from './programs.ts';

export type Context = Pick<TestContext, 'skip' | 'onTestFinished'>;

export interface CommandOptions {
  /** Written to standard input. */
  readonly input?: string | Uint8Array;
  /** Added to this process's environment. */
  readonly env?: NodeJS.ProcessEnv;
  readonly cwd?: string;
  readonly timeoutMs?: number;
}

export interface Outcome {
  /** Null if a signal ended the program. */
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

/** Runs a program to its end, whatever its exit code. kubectl and helm are on its PATH. */
export async function runCommand(
  program: string,
  args: readonly string[],
  options: CommandOptions = {},
): Promise<Outcome> {
  const { input, env, cwd, timeoutMs = 110_000 } = options;
  const PATH = [TOOLS, process.env.PATH].join(delimiter);
  const child = spawn(program, args, { cwd, env: { ...process.env, PATH, ...env }, timeout: timeoutMs });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text: string) => (output[name] += text));
  }
  // A program may exit without reading its input.
  child.stdin.on('error', () => {}).end(input);
  const [code] = await once(child, 'close');
  return { code, ...output };
}

/** The standard output of a program that must succeed. */
export async function outputOf(program: string, args: readonly string[], options?: CommandOptions): Promise<string> {
  const { code, stdout, stderr } = await runCommand(program, args, options);
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} exited with ${code}:\n${stderr}${stdout}`);
  return stdout;
}

/** An empty folder that is removed after the test. */
export function temporaryFolder(context: Pick<Context, 'onTestFinished'>): string {
  const folder = mkdtempSync(join(tmpdir(), 'kubetwin-test-'));
  context.onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

export interface Clients {
  /** Points kubectl, helm and other clients at the cluster, and keeps their caches out of the home folder. */
  readonly env: NodeJS.ProcessEnv;
  /** These two give standard output, and throw if the program fails. */
  readonly kubectl: (...args: string[]) => Promise<string>;
  readonly helm: (...args: string[]) => Promise<string>;
  /** Any client, with input if it needs some. A failure is an outcome, not an error. */
  readonly run: (program: string, args: readonly string[], options?: CommandOptions) => Promise<Outcome>;
}

/** Real clients for the cluster of a kubeconfig. Their caches go beside that file. */
export function clientsOf(context: Pick<Context, 'skip'>, kubeconfig: string): Clients {
  const cache = join(dirname(kubeconfig), 'client-cache');
  const env = {
    KUBECONFIG: kubeconfig,
    KUBECACHEDIR: cache,
    HELM_CACHE_HOME: cache,
    HELM_CONFIG_HOME: cache,
    HELM_DATA_HOME: cache,
  };
  return {
    env,
    kubectl: (...args) => outputOf(needProgram(context, 'kubectl'), args, { env }),
    helm: (...args) => outputOf(needProgram(context, 'helm'), args, { env }),
    run: (program, args, options) =>
      runCommand(needProgram(context, program), args, { ...options, env: { ...env, ...options?.env } }),
  };
}
