import { own } from '../../kube/json.ts';
import { type Machine, type MachineTable, machineIn } from '../model/machines.ts';

const NAMED_TYPES: MachineTable = {
  'e2-micro': [2, 1],
  'e2-small': [2, 2],
  'e2-medium': [2, 4],
  'g1-small': [1, 1.7],
  'g2-standard-4': [4, 16, 1, 'nvidia-l4'],
  'g2-standard-8': [8, 32, 1, 'nvidia-l4'],
  'g2-standard-12': [12, 48, 1, 'nvidia-l4'],
  'g2-standard-16': [16, 64, 1, 'nvidia-l4'],
  'g2-standard-24': [24, 96, 2, 'nvidia-l4'],
  'g2-standard-48': [48, 192, 4, 'nvidia-l4'],
  'g2-standard-96': [96, 384, 8, 'nvidia-l4'],
  'a2-highgpu-1g': [12, 85, 1, 'nvidia-tesla-a100'],
  'a2-highgpu-2g': [24, 170, 2, 'nvidia-tesla-a100'],
  'a2-highgpu-4g': [48, 340, 4, 'nvidia-tesla-a100'],
  'a2-highgpu-8g': [96, 680, 8, 'nvidia-tesla-a100'],
  'a2-ultragpu-1g': [12, 170, 1, 'nvidia-a100-80gb'],
  'a2-ultragpu-8g': [96, 1360, 8, 'nvidia-a100-80gb'],
  'a3-highgpu-8g': [208, 1872, 8, 'nvidia-h100-80gb'],
};

const USUAL = { standard: 4, highmem: 8, highcpu: 1 };
const NEWER = { ...USUAL, highcpu: 2 };

/** GiB of memory for each CPU. */
const FAMILIES: Readonly<Record<string, Readonly<Record<string, number>>>> = {
  n1: { standard: 3.75, highmem: 6.5, highcpu: 0.9 },
  e2: USUAL,
  n2: USUAL,
  n2d: USUAL,
  t2d: USUAL,
  t2a: USUAL,
  c2: USUAL,
  c2d: NEWER,
  c3: NEWER,
  c3d: NEWER,
  c4a: NEWER,
  n4: NEWER,
};

/** Such as `n2-standard-8`, or `n2-custom-4-8192` with its memory in MiB. */
export function machineType(type: string): Machine | undefined {
  const custom = /^(?:\w+-)?custom-([1-9]\d{0,2})-([1-9]\d{2,6})(-ext)?$/.exec(type);
  if (custom) return { cpu: Number(custom[1]), memoryGiB: Number(custom[2]) / 1024 };
  const [, family = '', shape = '', cpus] = /^(\w+)-(\w+)-([1-9]\d{0,2})$/.exec(type) ?? [];
  const ratio = own(own(FAMILIES, family), shape);
  if (ratio === undefined) return machineIn(NAMED_TYPES, type);
  return { cpu: Number(cpus), memoryGiB: Number(cpus) * ratio, arch: family.endsWith('a') ? 'arm64' : undefined };
}
