import type { Clock, Timer } from '../../clock/clock.ts';
import { messageOf } from '../../kube/errors.ts';
import { seconds } from '../../kube/time.ts';
import type { Probe } from '../../kube/types.ts';
import type { ProbeResult } from '../provider.ts';

export interface Probing {
  readonly clock: Clock;
  readonly probe: Probe;
  /** When the container started. */
  readonly startedAt: number;
  readonly attempt: () => Promise<ProbeResult>;
  /** `decisive` is set once enough results in a row agree. */
  readonly report: (result: ProbeResult, decisive: boolean) => void;
}

/** Repeats a probe until it is cancelled. */
export function startProbing({ clock, probe, startedAt, attempt, report }: Probing): Timer {
  const { initialDelaySeconds = 0, periodSeconds = 10, successThreshold = 1, failureThreshold = 3 } = probe;
  let wasHealthy: boolean | undefined;
  let streak = 0;
  let cancelled = false;
  const run = async (): Promise<void> => {
    const began = clock.now();
    const result = await clock
      .track(attempt())
      .catch((error: unknown) => ({ healthy: false, message: messageOf(error) }));
    if (cancelled) return;
    streak = result.healthy === wasHealthy ? streak + 1 : 1;
    wasHealthy = result.healthy;
    timer = clock.at(began + seconds(periodSeconds), () => void run());
    report(result, streak >= (result.healthy ? successThreshold : failureThreshold));
  };
  let timer = clock.at(startedAt + seconds(initialDelaySeconds), () => void run());
  return {
    cancel() {
      cancelled = true;
      timer.cancel();
    },
  };
}
