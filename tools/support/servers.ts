// Starts the built kubetwin or the reference cluster as outside processes, each in a temporary folder of its own.
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { ROOT } from './programs.ts';

const REFERENCE_CLUSTER = join(ROOT, 'tools/reference-cluster');
export const KUBETWIN = join(ROOT, 'dist/kubetwin.cjs');

const START_TIMEOUT_MS = 60_000;
const STOP_TIMEOUT_MS = 15_000;

export interface Server {
  /** The path of an administrator's kubeconfig. */
  readonly kubeconfig: string;
  /** Removed when the server stops. */
  readonly folder: string;
  /** Every process that makes up the server. */
  readonly pids: readonly number[];
  stop(): Promise<void>;
}

export interface KubetwinServer extends Server {
  readonly process: ChildProcess;
  /** What it has printed so far. */
  readonly output: { readonly stdout: string; readonly stderr: string };
}

const run = promisify(execFile);

/** Brings dist/ up to date. */
export async function buildKubetwin(): Promise<void> {
  await run(process.execPath, [join(ROOT, 'scripts/setup.mjs')]);
}

/** Runs `kubetwin up` with these flags, and resolves once the cluster is usable. */
export async function launchKubetwin(
  flags: readonly string[],
  env: NodeJS.ProcessEnv = {},
  timeoutMs = START_TIMEOUT_MS,
): Promise<KubetwinServer> {
  const { readyFile, ...server } = await launchUntilWritten('up', 'kubeconfig', flags, env, timeoutMs);
  return { ...server, kubeconfig: readyFile };
}

/** Runs a command that serves, and resolves once it has written the file that the flag `--FILE-FLAG` names. */
export async function launchUntilWritten(
  command: string,
  fileFlag: string,
  flags: readonly string[],
  env: NodeJS.ProcessEnv = {},
  timeoutMs = START_TIMEOUT_MS,
  /** A command that is given ours as its arguments, and becomes it. */
  wrapper: readonly string[] = [],
): Promise<Omit<KubetwinServer, 'kubeconfig'> & { readonly readyFile: string }> {
  const folder = mkdtempSync(join(tmpdir(), 'kubetwin-'));
  const readyFile = join(folder, fileFlag);
  const [program, ...words] = [...wrapper, process.execPath];
  const child = spawn(program, [...words, KUBETWIN, command, `--${fileFlag}`, readyFile, ...flags], {
    env: { ...process.env, KUBETWIN_HOME: folder, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text: string) => (output[name] += text));
  }
  const closed = once(child, 'close');
  const stop = async (): Promise<void> => {
    child.kill('SIGTERM');
    const timer = setTimeout(() => child.kill('SIGKILL'), STOP_TIMEOUT_MS);
    await closed;
    clearTimeout(timer);
    rmSync(folder, { recursive: true, force: true });
  };

  const deadline = Date.now() + timeoutMs;
  while (!existsSync(readyFile)) {
    if (child.exitCode !== null || child.signalCode !== null || Date.now() > deadline) {
      await stop();
      throw new Error(`kubetwin ${command} ${flags.join(' ')} did not start:\n${output.stderr}`);
    }
    await sleep(3);
  }
  return { readyFile, folder, pids: child.pid ? [child.pid] : [], process: child, output, stop };
}

/** Runs `reference-cluster up` with these options, and resolves once the cluster is usable. */
export async function launchReference(options: readonly string[]): Promise<Server> {
  const folder = mkdtempSync(join(tmpdir(), 'reference-'));
  const stop = async (): Promise<void> => {
    await run(REFERENCE_CLUSTER, ['down', folder]);
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  };
  try {
    await run(REFERENCE_CLUSTER, ['up', folder, ...options]);
  } catch (error) {
    await stop();
    throw error;
  }
  const pidFiles = readdirSync(folder).filter((name) => name.endsWith('.pid'));
  const pids = pidFiles.map((name) => Number(readFileSync(join(folder, name), 'utf8')));
  return { kubeconfig: join(folder, 'kubeconfig'), folder, pids, stop };
}

export async function withServer<T>(starting: Promise<Server>, use: (server: Server) => T | Promise<T>): Promise<T> {
  const server = await starting;
  try {
    return await use(server);
  } finally {
    await server.stop();
  }
}

/** The flags that set kubetwin up like the reference cluster. */
export const LIKE_REFERENCE = ['--bare', '--controllers', '*,-node-lifecycle-controller'];
