import { own } from '../../kube/json.ts';
import { type Machine, type MachineTable, machineIn } from '../model/machines.ts';

const GPU_TYPES: MachineTable = {
  'g4dn.xlarge': [4, 16, 1, 'T4'],
  'g4dn.2xlarge': [8, 32, 1, 'T4'],
  'g4dn.4xlarge': [16, 64, 1, 'T4'],
  'g4dn.8xlarge': [32, 128, 1, 'T4'],
  'g4dn.12xlarge': [48, 192, 4, 'T4'],
  'g4dn.16xlarge': [64, 256, 1, 'T4'],
  'g5.xlarge': [4, 16, 1, 'A10G'],
  'g5.2xlarge': [8, 32, 1, 'A10G'],
  'g5.4xlarge': [16, 64, 1, 'A10G'],
  'g5.8xlarge': [32, 128, 1, 'A10G'],
  'g5.12xlarge': [48, 192, 4, 'A10G'],
  'g5.24xlarge': [96, 384, 4, 'A10G'],
  'g5.48xlarge': [192, 768, 8, 'A10G'],
  'g6.xlarge': [4, 16, 1, 'L4'],
  'g6.2xlarge': [8, 32, 1, 'L4'],
  'g6.4xlarge': [16, 64, 1, 'L4'],
  'g6.12xlarge': [48, 192, 4, 'L4'],
  'g6.48xlarge': [192, 768, 8, 'L4'],
  'g6e.xlarge': [4, 32, 1, 'L40S'],
  'g6e.12xlarge': [48, 384, 4, 'L40S'],
  'p3.2xlarge': [8, 61, 1, 'V100'],
  'p3.8xlarge': [32, 244, 4, 'V100'],
  'p3.16xlarge': [64, 488, 8, 'V100'],
  'p4d.24xlarge': [96, 1152, 8, 'A100'],
  'p4de.24xlarge': [96, 1152, 8, 'A100'],
  'p5.48xlarge': [192, 2048, 8, 'H100'],
};

const BURSTABLE_SIZES: MachineTable = {
  nano: [2, 0.5],
  micro: [2, 1],
  small: [2, 2],
  medium: [2, 4],
  large: [2, 8],
  xlarge: [4, 16],
  '2xlarge': [8, 32],
};

const GIB_PER_CPU = { c: 2, m: 4, r: 8 };

function cpusOf(size: string): number | undefined {
  const multiple = /^([1-9]\d?)?xlarge$/.exec(size);
  return multiple ? 4 * Number(multiple[1] ?? 1) : own({ medium: 1, large: 2 }, size);
}

/** A name is a family, a generation, options and a size. The option `g` means a Graviton processor. */
export function instanceType(type: string): Machine | undefined {
  const [, family = '', options = '', size = ''] = /^(t(?=[34])|[cmr](?=[5-8]))\d([a-z-]*)\.(\w+)$/.exec(type) ?? [];
  const cpu = cpusOf(size);
  const ratio = own(GIB_PER_CPU, family);
  const machine = family === 't' ? machineIn(BURSTABLE_SIZES, size) : cpu && ratio && { cpu, memoryGiB: cpu * ratio };
  if (!machine) return machineIn(GPU_TYPES, type);
  return options.startsWith('g') ? { ...machine, arch: 'arm64' } : machine;
}
