import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { hours } from '../../../src/kube/time.ts';
import type { ReplayResult } from '../../../src/replay/result.ts';
import { encodeTrace } from '../../../src/trace/format/encode.ts';
import { generateTrace, type WorkloadSize } from '../../../src/trace/generate.ts';
import { ROOT } from '../../support/programs.ts';
import { KUBETWIN } from '../../support/servers.ts';
import type { Survey } from '../scenario.ts';

const RECORDING = join(
  process.env.KUBETWIN_CORPUS ?? join(ROOT, '../shared/corpus'),
  'replay/traces/dsb-scaling.sktrace',
);
/** Makes the process say what it has used, as it ends. */
const REPORT_USAGE =
  'data:text/javascript,process.on("exit",()=>console.error(JSON.stringify(process.resourceUsage())))';

interface Timing {
  readonly result: ReplayResult;
  readonly seconds: number;
  readonly cpuSeconds: number;
  readonly peakMiB: number;
}

/** The whole command, with its start-up. */
async function timeReplay(trace: string, ...flags: string[]): Promise<Timing> {
  const began = performance.now();
  const child = spawn(process.execPath, ['--import', REPORT_USAGE, KUBETWIN, 'replay', trace, '--json', ...flags]);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  if (code !== 0) throw new Error(`the replay failed:\n${stderr}`);
  const usage = JSON.parse(stderr.trim().split('\n').at(-1) ?? '') as NodeJS.ResourceUsage;
  return {
    result: JSON.parse(stdout) as ReplayResult,
    seconds: (performance.now() - began) / 1000,
    cpuSeconds: (usage.userCPUTime + usage.systemCPUTime) / 1e6,
    peakMiB: Math.round(usage.maxRSS / 1024),
  };
}

async function withTrace<T>(size: Omit<WorkloadSize, 'seed'>, use: (path: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), 'kubetwin-bench-'));
  try {
    writeFileSync(join(folder, 'trace'), encodeTrace(generateTrace({ seed: 1, ...size })));
    return await use(join(folder, 'trace'));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const spent = ({ seconds, cpuSeconds }: Timing): string =>
  `${seconds.toFixed(1)} s (${cpuSeconds.toFixed(1)} s of CPU)`;
const factor = ({ result, seconds }: Timing): number => Math.round(result.traceSeconds / seconds);

export const replayRecording: Survey = {
  name: 'replay-recording',
  only: 'kubetwin',
  async report() {
    if (!existsSync(RECORDING)) return 'dsb-scaling.sktrace was not replayed: set KUBETWIN_CORPUS.';
    const timing = await timeReplay(RECORDING);
    return `dsb-scaling.sktrace replays in ${spent(timing)}: ${factor(timing)} times faster than real time (at least 500).`;
  },
};

export const replayWeek: Survey = {
  name: 'replay-week',
  only: 'kubetwin',
  async report(_side, scale) {
    const size = { seconds: hours(7 * 24) / 1000, pods: Math.ceil(100_000 * scale), nodes: Math.ceil(1000 * scale) };
    const timing = await withTrace(size, (trace) => timeReplay(trace));
    const { pods, nodes } = timing.result;
    return `A week with ${pods.created} pods on up to ${nodes.peak} nodes replays in ${spent(timing)}: ${factor(timing)} times faster than real time (at least 3000), in ${timing.peakMiB} MiB (at most 2048).`;
  },
};

export const replayIdle: Survey = {
  name: 'replay-idle',
  only: 'kubetwin',
  report: (_side, scale) =>
    withTrace({ seconds: 3600, pods: Math.ceil(1000 * scale), nodes: Math.ceil(100 * scale) }, async (trace) => {
      const [short, long] = [await timeReplay(trace, '--tail', '7d'), await timeReplay(trace, '--tail', '70d')];
      return `A busy hour replays in ${spent(short)} with 7 idle days after it, and in ${spent(long)} with 70.`;
    }),
};
