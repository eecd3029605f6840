import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Report } from '../loadgen/meter.ts';
import { ROOT } from '../support/programs.ts';
import { withServer } from '../support/servers.ts';
import { toolArguments } from '../support/tools.ts';
import type { Scenario } from './scenario.ts';

/** Fewer nodes cannot hold a rollout's pods evenly over three zones. */
const SMALLEST_SIZE = 6;

/** Measures the server's CPU seconds over all phases of one `loadgen` scenario, on a fresh server. */
export function serverCpu(
  load: string,
  sizes: { size: number; nodes?: number; watchers?: number },
): Scenario['measure'] {
  return (side, scale) =>
    withServer(side.start('bare'), async ({ kubeconfig, pids }) => {
      const scaled = Object.entries(sizes).map(
        ([flag, size]) => `--${flag}=${Math.max(Math.round(size * scale), SMALLEST_SIZE)}`,
      );
      const args = [load, `--kubeconfig=${kubeconfig}`, `--pids=${pids.join()}`, '--timeout=1800', ...scaled];
      const { stdout } = await promisify(execFile)(process.execPath, [...toolArguments('loadgen'), ...args], {
        cwd: ROOT,
      });
      return Object.values((JSON.parse(stdout) as Report).phases).reduce((sum, phase) => sum + phase.serverCpuS, 0);
    });
}
