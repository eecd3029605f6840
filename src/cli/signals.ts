import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { seconds } from '../kube/time.ts';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** One Ctrl-C arrives twice where npm, or another wrapper, passes on what the terminal has already sent. */
const ECHO = seconds(1);
const START_UP_GRACE = seconds(2);

/** As a shell reports it. */
export const exitCodeFor = (signal: NodeJS.Signals): number => 128 + constants.signals[signal];

/** A command was stopped while it waited to start. The process ends once this has passed through every clean-up. */
export class Interrupted extends Error {
  readonly exitCode: number;

  constructor(signal: NodeJS.Signals) {
    super(`stopped by ${signal} before it was ready`);
    this.exitCode = exitCodeFor(signal);
  }
}

/** Takes over the signals that ask a program to stop. */
export function onStopSignal(handle: (signal: NodeJS.Signals) => void): void {
  for (const signal of STOP_SIGNALS) process.on(signal, handle);
}

/**
 * Resolves at the first signal to stop. Call it before starting anything, so that an early one is not lost.
 * A second signal ends the process at once, for a clean-up that waits on a cluster that has stopped answering.
 */
export function stopRequested(): Promise<NodeJS.Signals> {
  let firstAt: number | undefined;
  return new Promise((resolve) =>
    onStopSignal((signal) => {
      firstAt ??= performance.now();
      if (performance.now() - firstAt > ECHO) process.exit(exitCodeFor(signal));
      resolve(signal);
    }),
  );
}

/** After a signal, start-up gets a moment to finish, so that it can be wound up in order. Then this throws. */
export function unlessStopped<T>(starting: Promise<T>, stopping: Promise<NodeJS.Signals>): Promise<T> {
  const givenUp = stopping.then(async (signal) => {
    await sleep(START_UP_GRACE, undefined, { ref: false });
    throw new Interrupted(signal);
  });
  return Promise.race([starting, givenUp]);
}
