import { UsageError } from '../kube/errors.ts';
import type { Logger } from '../kube/logger.ts';
import { seconds } from '../kube/time.ts';
import { timelineOf } from '../trace/timeline.ts';
import type { Trace } from '../trace/trace.ts';

/** What every kind of replay is given. Times are milliseconds of the trace. */
export interface ReplayOptions {
  /** Names the result. */
  readonly name: string;
  readonly config?: string;
  /** How long the cluster runs on after the last event. */
  readonly tail: number;
  /** Cuts or pads the trace. */
  readonly duration?: number;
  readonly logger: Logger;
  /** Stops a replay that follows the wall clock. Its result then ends there. */
  readonly signal: AbortSignal;
  /** Told when the first event is about to play, with a way to ask what share of the replay is done. */
  onStart?(progress: () => number): void;
}

export const durationSeconds = ({ duration }: Pick<ReplayOptions, 'duration'>): number | undefined =>
  duration && Math.ceil(duration / 1000);

/** The API cannot write a later time. */
const END_OF_TIME = Date.UTC(9999, 0);

export function checkSpan(trace: Trace, options: Pick<ReplayOptions, 'duration' | 'tail'>): void {
  const { start, seconds: length } = timelineOf(trace, durationSeconds(options));
  if (seconds(start + length) + options.tail < END_OF_TIME) return;
  throw new UsageError(
    "the replay would end after the year 9998: check --tail and --duration, and that the trace's timestamps are in seconds",
  );
}
