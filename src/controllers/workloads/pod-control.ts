// Creating and deleting a workload's pods, in batches, with the Events that go with it.
import { withCondition, withoutCondition } from '../../kube/conditions.ts';
import { isNamespaceTerminating, isNotFound, messageOf, StatusError } from '../../kube/errors.ts';
import { withDefaults } from '../../kube/json.ts';
import type { Draft } from '../../kube/kind.ts';
import { controllerReference } from '../../kube/owners.ts';
import { timestamp } from '../../kube/time.ts';
import {
  type KubeObject,
  type ObjectMeta,
  Pod,
  type PodSpec,
  type PodTemplateSpec,
  type ReplicaSetCondition,
} from '../../kube/types.ts';
import type { ReconcileContext } from '../controller.ts';

export interface NewPod {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: ObjectMeta;
  readonly spec: PodSpec;
}

const POD_LIMIT = 'PodLimitReached';
const MOST_IN_FLIGHT = 32;
/** A retry at the limit may go through every pod there is, and a quick series of those would starve the API. */
const PODS_PER_SECOND = 10_000;

/** How many pods one look may create or delete. It grows with the workload, since a look costs its size. */
export function batchLimit(size: number): number {
  return Math.max(500, size >> 2);
}

/** It shares the template's subtrees, and can be sent any number of times. */
export function podFromTemplate(owner: KubeObject, { metadata, spec }: PodTemplateSpec): NewPod {
  const { labels, annotations, finalizers } = metadata;
  const { name, namespace } = owner.metadata;
  const ownerReferences = [controllerReference(owner)];
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    // A key that holds undefined would make the write path copy this for every pod.
    metadata: withDefaults<ObjectMeta>(
      { generateName: `${name}-`, namespace },
      { labels, annotations, ownerReferences, finalizers },
    ),
    spec,
  };
}

export function copiesOf(pod: NewPod, count: number): NewPod[] {
  return Array<NewPod>(count).fill(pod);
}

/** Runs 1, 2, 4… writes at a time and stops after the first wave with a failure, so that a refusal is not met 500 times. */
export async function slowStart<T>(
  { clock, signal }: ReconcileContext,
  items: readonly T[],
  write: (item: T) => Promise<unknown>,
): Promise<void> {
  const failures: unknown[] = [];
  const note = (error: unknown): unknown => failures.push(error);
  for (
    let done = 0, size = 1;
    done < items.length && !signal.aborted;
    done += size, size = Math.min(size * 2, MOST_IN_FLIGHT)
  ) {
    const wave: Promise<unknown>[] = [];
    for (const item of items.slice(done, done + size)) {
      // Writes that start together pass each step together, while its code is still in the processor's cache.
      const turn = clock.turn();
      if (turn) await turn;
      wave.push(write(item).catch(note));
    }
    await (wave.length === 1 ? wave[0] : Promise.all(wave));
    if (failures.length > 0) throw failures[0];
  }
}

function podLimitError({ settings }: ReconcileContext): StatusError {
  const message = `the cluster has reached its limit of ${settings.maxPods} pods (maxPods)`;
  return new StatusError(403, POD_LIMIT, message, {
    retryAfterSeconds: Math.floor(settings.maxPods / PODS_PER_SECOND),
  });
}

export function roomForPods({ informers, settings }: ReconcileContext): number {
  return Math.max(settings.maxPods - informers.of(Pod).size, 0);
}

/** Creates one pod, without an Event. */
export function submitPod(context: ReconcileContext, pod: Draft<Pod>): Promise<Pod> {
  return roomForPods(context) > 0 ? context.client.create(Pod, pod) : Promise.reject(podLimitError(context));
}

export async function createPods(context: ReconcileContext, owner: KubeObject, pods: readonly NewPod[]): Promise<void> {
  const { events } = context;
  const report = (error: unknown): never => {
    if (!isNamespaceTerminating(error)) events.warning(owner, 'FailedCreate', `Error creating: ${messageOf(error)}`);
    throw error;
  };
  const announce = ({ metadata }: Pod): void =>
    events.normal(owner, 'SuccessfulCreate', `Created pod: ${metadata.name}`);
  const room = roomForPods(context);
  try {
    await slowStart(context, pods.slice(0, room), (pod) => submitPod(context, pod).then(announce, report));
  } catch (error) {
    if (isNamespaceTerminating(error)) return;
    throw error;
  }
  if (pods.length > room) report(podLimitError(context));
}

export function deletePods(context: ReconcileContext, owner: KubeObject, pods: readonly Pod[]): Promise<void> {
  const { client, events } = context;
  return slowStart(context, pods, async ({ metadata }) => {
    try {
      await client.delete(Pod, metadata);
      events.normal(owner, 'SuccessfulDelete', `Deleted pod: ${metadata.name}`);
    } catch (error) {
      if (isNotFound(error)) return;
      events.warning(owner, 'FailedDelete', `Error deleting: ${messageOf(error)}`);
      throw new StatusError(500, 'FailedDelete', messageOf(error));
    }
  });
}

/** For the workloads that have no `ReplicaFailure` condition to say that they have met `maxPods`. */
export function withPodLimitCondition(
  conditions: readonly ReplicaSetCondition[] | undefined,
  failure: Error | undefined,
  now: number,
): readonly ReplicaSetCondition[] | undefined {
  if (!(failure instanceof StatusError) || failure.reason !== POD_LIMIT) return withoutCondition(conditions, POD_LIMIT);
  const { message } = failure;
  return withCondition(conditions, {
    type: POD_LIMIT,
    status: 'True',
    lastTransitionTime: timestamp(now),
    reason: 'FailedCreate',
    message,
  });
}
