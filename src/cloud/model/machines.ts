import type { Accelerator } from './resource.ts';

export interface Machine {
  readonly cpu: number;
  readonly memoryGiB: number;
  readonly arch?: 'arm64';
  readonly accelerator?: Accelerator;
}

/** For a machine type that is not known. */
export const DEFAULT_MACHINE: Machine = { cpu: 4, memoryGiB: 16 };

/** Types that follow no rule: CPUs, GiB of memory, and GPUs. */
export type MachineTable = Readonly<
  Record<string, readonly [number, number] | readonly [number, number, number, string]>
>;

export function machineIn(table: MachineTable, type: string): Machine | undefined {
  const row = Object.entries(table).find(([name]) => name.toLowerCase() === type.toLowerCase())?.[1];
  if (row === undefined) return undefined;
  const machine = { cpu: row[0], memoryGiB: row[1] };
  return row.length === 2 ? machine : { ...machine, accelerator: { count: row[2], model: row[3] } };
}
