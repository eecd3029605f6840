// How long we wait for etcd. This is wall time, as for any socket.
import { setTimeout as sleep } from 'node:timers/promises';
import { isTransient } from './client.ts';

export const DEFAULT_PATIENCE = 15_000;
export const RETRY_DELAY = 100;

/** Repeats something that does no harm when repeated, until it succeeds, is refused, or the deadline has passed. */
export async function persist<T>(deadline: number, attempt: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!isTransient(error) || performance.now() >= deadline) throw error;
    }
    await sleep(RETRY_DELAY);
  }
}
