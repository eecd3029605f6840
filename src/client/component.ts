import type { Clock } from '../clock/clock.ts';
import type { Random } from '../clock/random.ts';
import type { Logger } from '../kube/logger.ts';
import type { Client } from './client.ts';
import type { Informers } from './informers.ts';

/** All that a controller, the scheduler or a node is given. The same things serve in process and against a remote cluster. */
export interface ComponentContext {
  /** Its writes resolve only once `informers` shows them. */
  readonly client: Client;
  readonly informers: Informers;
  readonly clock: Clock;
  readonly random: Random;
  readonly logger: Logger;
  /** Aborts when the component must stop: the cluster is stopping, or another replica has become the leader. */
  readonly signal: AbortSignal;
}

/** Runs a clean-up when the component stops. */
export function onStop({ signal }: Pick<ComponentContext, 'signal'>, cleanUp: () => void): void {
  if (signal.aborted) cleanUp();
  else signal.addEventListener('abort', cleanUp, { once: true });
}
