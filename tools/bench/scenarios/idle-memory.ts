import { setTimeout as sleep } from 'node:timers/promises';
import { memoryMiB } from '../../loadgen/meter.ts';
import { withServer } from '../../support/servers.ts';
import type { Scenario } from '../scenario.ts';

const IDLE_MS = 10_000;

export const idleMemory: Scenario = {
  name: 'idle-memory',
  title: 'Resident memory after 10 idle seconds',
  unit: 'MiB',
  atLeast: 5,
  aim: 8,
  measure: (side, scale) =>
    withServer(side.start('default'), async ({ pids }) => {
      await sleep(IDLE_MS * scale);
      return pids.reduce((sum, pid) => sum + memoryMiB(pid, 'VmRSS'), 0);
    }),
};
