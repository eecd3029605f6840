import { equal, withField } from '../../kube/json.ts';
import type { Draft, Kind } from '../../kube/kind.ts';
import { availableFrom, isPodReady } from '../../kube/pods.ts';
import type { KubeObject, Pod } from '../../kube/types.ts';
import { type Outcome, type ReconcileContext, revisitIn, settled } from '../controller.ts';
import type { Pacer } from './pacer.ts';

/** The API leaves out a count of zero, and a status must compare equal to the stored one. */
export const omitZero = (count: number): number | undefined => count || undefined;

/**
 * Writes a status that differs, over the latest copy: the spec may have changed during a long batch.
 * With a pacer, the write brings no further look. Undefined if there is nothing to write.
 */
export function writeStatus<T extends KubeObject & { readonly status: object }>(
  { client, informers }: ReconcileContext,
  kind: Kind<T>,
  object: T,
  status: T['status'],
  pacer?: Pacer,
): Promise<unknown> | undefined {
  const latest = informers.of(kind).get(object.metadata);
  if (latest?.metadata.uid !== object.metadata.uid || equal(latest.status, status)) return undefined;
  pacer?.expect(latest, status);
  return client.updateStatus(kind, withField(latest, 'status', status) as Draft<T>);
}

/** What went wrong, so that the status can be written before it is thrown again. */
export function failureOf(work: Promise<unknown>): Promise<Error | undefined> {
  return work.then(
    () => undefined,
    (error: Error) => error,
  );
}

export interface Readiness {
  readonly ready: number;
  readonly available: number;
  /** When the next ready pod becomes available, or Infinity. */
  readonly nextAvailable: number;
}

export function readinessOf(pods: readonly Pod[], minReadySeconds: number | undefined, now: number): Readiness {
  const readiness = { ready: 0, available: 0, nextAvailable: Infinity };
  for (const pod of pods) {
    if (!isPodReady(pod)) continue;
    const from = availableFrom(pod, minReadySeconds);
    readiness.ready++;
    if (from <= now) readiness.available++;
    else readiness.nextAvailable = Math.min(readiness.nextAvailable, from);
  }
  return readiness;
}

/** Another look at the given time, unless that is Infinity. */
export function revisitAt({ clock }: ReconcileContext, time: number): Outcome {
  return time === Infinity ? settled : revisitIn(time - clock.now());
}
