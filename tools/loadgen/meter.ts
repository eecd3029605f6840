// Times the phases of a scenario and reads the server's cost from Linux's /proc.
import { readFileSync } from 'node:fs';

const TICKS_PER_SECOND = 100;

export function cpuSeconds(pid: number): number {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const [user, system] = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .slice(11, 13);
  return (Number(user) + Number(system)) / TICKS_PER_SECOND;
}

/** The resident memory of a process: now (`VmRSS`), or at its peak (`VmHWM`). */
export function memoryMiB(pid: number, field: 'VmRSS' | 'VmHWM'): number {
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}

const round = (value: number, digits: number): number => Number(value.toFixed(digits));

export interface Phase {
  ops: number;
  wallS: number;
  opsPerS: number;
  p50Ms: number;
  p99Ms: number;
  serverCpuS: number;
  serverCpuUsPerOp: number;
  driverCpuS: number;
}

export interface Report {
  serverPeakRssMiB: number;
  phases: Record<string, Phase>;
}

export class Meter {
  readonly #pids: readonly number[];
  readonly #phases: Record<string, Phase> = {};
  #current: { name: string; latencies: number[] } | undefined;

  /** Takes every process that makes up the server. */
  constructor(pids: readonly number[]) {
    this.#pids = [...new Set(pids)];
    this.#total(cpuSeconds); // Fail before sending load if one does not exist.
  }

  #total(read: (pid: number) => number): number {
    return this.#pids.reduce((sum, pid) => sum + read(pid), 0);
  }

  /** Counts one operation of the current phase, which started at this `performance.now()`. */
  count(started: number): void {
    this.#current?.latencies.push(performance.now() - started);
  }

  /** Runs and counts one operation. */
  async op<T>(operation: () => Promise<T>): Promise<T> {
    const started = performance.now();
    const result = await operation();
    this.count(started);
    return result;
  }

  /** Measures `work`; set-up and verification belong outside it. */
  async phase<T>(name: string, work: () => Promise<T>): Promise<T> {
    const { latencies } = (this.#current = { name, latencies: [] as number[] });
    const before = { server: this.#total(cpuSeconds), driver: cpuSeconds(process.pid), at: performance.now() };
    const result = await work();
    const wall = (performance.now() - before.at) / 1000;
    const server = this.#total(cpuSeconds) - before.server;
    const driver = cpuSeconds(process.pid) - before.driver;
    this.#current = undefined;

    const sorted = Float64Array.from(latencies).sort();
    const percentile = (share: number): number => round(sorted[Math.ceil(share * sorted.length) - 1] ?? NaN, 2);
    this.#phases[name] = {
      ops: sorted.length,
      wallS: round(wall, 3),
      opsPerS: round(sorted.length / wall, 1),
      p50Ms: percentile(0.5),
      p99Ms: percentile(0.99),
      serverCpuS: round(server, 2),
      serverCpuUsPerOp: round((server * 1e6) / sorted.length, 1),
      driverCpuS: round(driver, 2),
    };
    return result;
  }

  progress(): string {
    const phase = this.#current;
    return phase ? `${phase.latencies.length} operations done in phase ${phase.name}` : 'in set-up or verification';
  }

  report(): Report {
    return { serverPeakRssMiB: Math.round(this.#total((pid) => memoryMiB(pid, 'VmHWM'))), phases: this.#phases };
  }
}
