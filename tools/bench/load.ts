import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Report } from '../loadgen/meter.ts';
import { ROOT } from '../support/programs.ts';
import { type Server, withServer } from '../support/servers.ts';
import { toolArguments } from '../support/tools.ts';
import type { Scenario } from './scenario.ts';

/** Fewer nodes cannot hold a rollout's pods evenly over three zones. */
const SMALLEST_SIZE = 6;

type Sizes = { size: number; nodes?: number; watchers?: number };

/** The server's CPU seconds over all phases of one `loadgen` scenario. */
export async function runLoad({ kubeconfig, pids }: Server, load: string, sizes: Sizes, scale = 1): Promise<number> {
  const scaled = Object.entries(sizes).map(
    ([flag, size]) => `--${flag}=${Math.max(Math.round(size * scale), SMALLEST_SIZE)}`,
  );
  const args = [load, `--kubeconfig=${kubeconfig}`, `--pids=${pids.join()}`, '--timeout=1800', ...scaled];
  const { stdout } = await promisify(execFile)(process.execPath, [...toolArguments('loadgen'), ...args], { cwd: ROOT });
  return Object.values((JSON.parse(stdout) as Report).phases).reduce((sum, phase) => sum + phase.serverCpuS, 0);
}

/** Measures that on a fresh server. */
export function serverCpu(load: string, sizes: Sizes): Scenario['measure'] {
  return (side, scale) => withServer(side.start('bare'), (server) => runLoad(server, load, sizes, scale));
}
