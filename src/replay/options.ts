import type { Logger } from '../kube/logger.ts';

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
  /** Stops a replay that follows the wall clock. It then has no result. */
  readonly signal: AbortSignal;
  /** Told when the first event is about to play, with a way to ask what share of the replay is done. */
  onStart?(progress: () => number): void;
}

export const durationSeconds = ({ duration }: Pick<ReplayOptions, 'duration'>): number | undefined =>
  duration && Math.ceil(duration / 1000);
