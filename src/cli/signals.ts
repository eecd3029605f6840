const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Takes over the signals that ask a program to stop. */
export function onStopSignal(handle: (signal: NodeJS.Signals) => void): void {
  for (const signal of STOP_SIGNALS) process.on(signal, handle);
}

/** Resolves at the first signal to stop. Call it before starting anything, so that an early one is not lost. */
export function stopRequested(): Promise<NodeJS.Signals> {
  return new Promise(onStopSignal);
}
