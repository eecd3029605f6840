import type { Command } from 'commander';
import { askAdmin, type TargetFlags, withTargetFlags } from '../admin.ts';

export function addClock(program: Command): void {
  const clock = program.command('clock').description("read or move a running cluster's clock");
  withTargetFlags(clock.command('now', { isDefault: true }).description('print the time')).action(
    async (flags: TargetFlags) => {
      console.log((await askAdmin<{ now: string }>(flags, 'GET', 'clock')).now);
    },
  );
  withTargetFlags(clock.command('advance').description('move a virtual clock forward, running all that falls due'))
    .argument('<duration>', 'such as 90s, 2h or 7d')
    .action(async (advance: string, flags: TargetFlags) => {
      console.log((await askAdmin<{ now: string }>(flags, 'POST', 'clock', { advance })).now);
    });
}
