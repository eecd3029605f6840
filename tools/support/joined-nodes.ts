// Runs the built `kubetwin node` as an outside process.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { KUBETWIN } from './servers.ts';

export interface JoinedNodes {
  readonly pid: number;
  /** Gives the exit code. */
  readonly stop: (signal?: NodeJS.Signals) => Promise<number | null>;
}

/** Resolves once the nodes have joined. */
export function launchNodes(kubeconfig: string, flags: readonly string[]): Promise<JoinedNodes> {
  const child = spawn(process.execPath, [KUBETWIN, 'node', '--kubeconfig', kubeconfig, ...flags], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const closed = once(child, 'close');
  const stop = async (signal: NodeJS.Signals = 'SIGTERM'): Promise<number | null> => {
    child.kill(signal);
    await closed;
    return child.exitCode;
  };
  return new Promise((resolve, reject) => {
    let said = '';
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      said += text;
      if (/nodes? joined/.test(said)) resolve({ pid: child.pid ?? 0, stop });
    });
    closed.then(() => reject(new Error(`kubetwin node did not start:\n${said}`)), reject);
  });
}
