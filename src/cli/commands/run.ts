import { spawn } from 'node:child_process';
import type { Command } from 'commander';
import { type ClusterFlags, withClusterFlags } from '../cluster-flags.ts';
import { launch } from '../launch.ts';
import { say } from '../logger.ts';
import { exitCodeFor, onStopSignal, unlessStopped } from '../signals.ts';

/** As a shell reports them. */
const NOT_FOUND = 127;
const NOT_RUNNABLE = 126;

async function run(program: string, args: readonly string[], flags: ClusterFlags): Promise<void> {
  let early: NodeJS.Signals | undefined;
  const stopping = new Promise<NodeJS.Signals>((resolve) => onStopSignal((signal) => resolve((early = signal))));
  const { cluster, record } = await unlessStopped(launch(flags), stopping);
  process.exitCode = await new Promise<number>((resolve) => {
    if (early) return resolve(exitCodeFor(early));
    const child = spawn(program, args, { stdio: 'inherit', env: { ...process.env, KUBECONFIG: record.kubeconfig } });
    // The cluster outlives the signal, so that the command can still clean up through it.
    // On Windows the console tells the command itself, and `kill` could only end it outright.
    if (process.platform !== 'win32') onStopSignal((signal) => child.kill(signal));
    child.once('exit', (code, signal) => resolve(signal ? exitCodeFor(signal) : (code ?? 1)));
    child.once('error', ({ code, message }: NodeJS.ErrnoException) => {
      say(`kubetwin: cannot run ${program}: ${code === 'ENOENT' ? 'there is no such program' : message}`);
      resolve(code === 'ENOENT' ? NOT_FOUND : NOT_RUNNABLE);
    });
  });
  await cluster.lifetime.end();
  const waived = cluster.waivers.list();
  if (waived.length > 0) say(['Simulated pods run no code, so these were let pass:', ...waived].join('\n  - '));
}

export function addRun(program: Command): void {
  const command = program
    .command('run')
    .description("start a cluster, run a command with KUBECONFIG set, stop, and exit with the command's code")
    .usage('[options] -- <command> [args...]')
    .argument('<command>')
    .argument('[args...]')
    .passThroughOptions();
  withClusterFlags(command).action(run);
}
