import type { Clock } from '../clock/clock.ts';
import { RealClock } from '../clock/real.ts';
import { VirtualClock } from '../clock/virtual.ts';
import { UsageError } from '../kube/errors.ts';
import { parseDuration } from '../kube/time.ts';
import type { ClusterOptions } from './options.ts';

export function createClock({ clock = 'real', speed, startTime: start, eventLag }: ClusterOptions): Clock {
  const startTime = start === undefined ? undefined : new Date(start).getTime();
  if (Number.isNaN(startTime))
    throw new UsageError(`startTime: "${String(start)}" is not a time such as 2025-01-01T00:00:00Z`);
  if (speed !== undefined && !(speed > 0 && Number.isFinite(speed)))
    throw new UsageError(`speed: ${speed} is not above 0`);
  if (clock === 'real') return new RealClock({ speed, startTime });
  if (clock !== 'virtual') throw new UsageError(`clock: "${String(clock)}" is neither "real" nor "virtual"`);
  if (speed !== undefined) throw new UsageError('speed: the virtual clock has none; it moves only when it is advanced');
  return new VirtualClock({ startTime, leisure: eventLag });
}

/** Reads a user's duration: milliseconds, or text such as `90s`, `1h30m` or `7d`. */
export function durationOf(duration: number | string): number {
  const length = typeof duration === 'string' ? parseDuration(duration, { days: true }) : duration;
  if (length === undefined || !(length >= 0 && Number.isFinite(length))) {
    throw new UsageError(`"${duration}" is not a duration such as 90s, 1h30m or 7d`);
  }
  return Math.round(length);
}

export async function advanceClock(clock: Clock, duration: unknown): Promise<void> {
  if (!(clock instanceof VirtualClock)) {
    throw new UsageError(
      "only a virtual clock can be advanced: start the cluster with --clock virtual, or clock: 'virtual'",
    );
  }
  await clock.advance(durationOf(typeof duration === 'number' ? duration : String(duration)));
}
