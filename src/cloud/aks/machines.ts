import { own } from '../../kube/json.ts';
import { type Machine, type MachineTable, machineIn } from '../model/machines.ts';

const NAMED_SIZES: MachineTable = {
  B2s: [2, 4],
  B2ms: [2, 8],
  B4ms: [4, 16],
  B8ms: [8, 32],
  D2_v2: [2, 7],
  D3_v2: [4, 14],
  D4_v2: [8, 28],
  DS2_v2: [2, 7],
  DS3_v2: [4, 14],
  DS4_v2: [8, 28],
  DS5_v2: [16, 56],
  NC6s_v3: [6, 112, 1, 'V100'],
  NC12s_v3: [12, 224, 2, 'V100'],
  NC24s_v3: [24, 448, 4, 'V100'],
  NC4as_T4_v3: [4, 28, 1, 'T4'],
  NC8as_T4_v3: [8, 56, 1, 'T4'],
  NC16as_T4_v3: [16, 110, 1, 'T4'],
  NC64as_T4_v3: [64, 440, 4, 'T4'],
  NC24ads_A100_v4: [24, 220, 1, 'A100'],
  NC48ads_A100_v4: [48, 440, 2, 'A100'],
  NC96ads_A100_v4: [96, 880, 4, 'A100'],
  NC40ads_H100_v5: [40, 320, 1, 'H100'],
  ND96asr_v4: [96, 900, 8, 'A100'],
  ND96isr_H100_v5: [96, 1900, 8, 'H100'],
};

const GIB_PER_CPU = { d: 4, e: 8, f: 2 };

/** A name is a family, the CPUs, options and a version. The option `p` means an Arm processor, and `l` half the memory. */
export function vmSize(type: string): Machine | undefined {
  const size = type.toLowerCase().replace(/^standard_/, '');
  const [, family = '', cpus, options = ''] =
    /^([de](?=.*[3-6]$)|f(?=.*2$))([1-9]\d{0,2})([a-z]*)_v\d$/.exec(size) ?? [];
  const ratio = own(GIB_PER_CPU, family);
  if (ratio === undefined) return machineIn(NAMED_SIZES, size);
  const cpu = Number(cpus);
  return {
    cpu,
    memoryGiB: (cpu * ratio) / (options.includes('l') ? 2 : 1),
    arch: options.includes('p') ? 'arm64' : undefined,
  };
}
