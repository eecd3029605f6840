// A StatefulSet's next step, and its status.
import { availableFrom, isPodReady, isTerminal } from '../../../kube/pods.ts';
import type { ControllerRevision, Pod, StatefulSet, StatefulSetStatus } from '../../../kube/types.ts';
import type { History } from '../history.ts';
import { isStaying } from '../ownership.ts';
import { batchLimit } from '../pod-control.ts';
import { omitZero, type Readiness } from '../status.ts';
import { endOrdinal, firstOrdinal, isWanted, ordinalOf, revisionOf } from './identity.ts';

export interface Plan {
  /** Ordinals. */
  readonly create?: readonly number[];
  readonly remove?: readonly Pod[];
}

export const isRunningAndReady = (pod: Pod): boolean => pod.status.phase === 'Running' && isPodReady(pod);
const isRolling = ({ spec }: StatefulSet): boolean => spec.updateStrategy.type !== 'OnDelete';

/** The revision that the set is moving away from, which is the latest once it has arrived. */
function currentRevision({ status }: StatefulSet, { latest, old }: History): ControllerRevision {
  return old.find(({ metadata }) => metadata.name === status.currentRevision) ?? latest;
}

/** Pods below the partition come back as they were. */
export function revisionFor(set: StatefulSet, history: History, ordinal: number): ControllerRevision {
  const { rollingUpdate } = set.spec.updateStrategy;
  const held = (rollingUpdate ? rollingUpdate.partition : set.status.currentReplicas) ?? 0;
  return isRolling(set) && ordinal < firstOrdinal(set) + held ? currentRevision(set, history) : history.latest;
}

/** Fills the gaps first, then scales down, then updates. `OrderedReady` takes one step at a time. */
export function planStatefulSet(set: StatefulSet, pods: readonly Pod[], { latest }: History, now: number): Plan {
  const isOrdered = set.spec.podManagementPolicy !== 'Parallel';
  const isHealthy = (pod: Pod): boolean =>
    isStaying(pod) && isRunningAndReady(pod) && availableFrom(pod, set.spec.minReadySeconds) <= now;
  const byOrdinal = new Map(pods.map((pod) => [ordinalOf(set, pod), pod]));
  const limit = batchLimit(pods.length);

  const create: number[] = [];
  const wanted: Pod[] = [];
  for (let ordinal = firstOrdinal(set); ordinal < endOrdinal(set) && create.length < limit; ordinal++) {
    const pod = byOrdinal.get(ordinal);
    if (pod) wanted.push(pod);
    else create.push(ordinal);
    if (isOrdered && !(pod && isHealthy(pod))) return { create, remove: wanted.filter(isTerminal).filter(isStaying) };
  }
  const ended = wanted.filter(isTerminal).filter(isStaying);
  const condemned = [...byOrdinal]
    .filter(([ordinal]) => !isWanted(set, ordinal))
    .sort(([a], [b]) => b - a)
    .map(([, pod]) => pod);
  const [highest] = condemned;
  if (isOrdered && highest) {
    // An unhealthy pod goes only if it is the lowest such, and so holds up no other.
    const mayGo = isHealthy(highest) || highest === condemned.findLast((pod) => !isHealthy(pod));
    return { remove: mayGo && isStaying(highest) ? [highest] : [] };
  }
  const remove = [...ended, ...condemned.filter(isStaying)].slice(0, limit);
  if (create.length > 0 || remove.length > 0 || !isRolling(set)) return { create, remove };

  const isOutdated = (pod: Pod): boolean => isStaying(pod) && revisionOf(pod) !== latest.metadata.name;
  const next = wanted
    .slice(set.spec.updateStrategy.rollingUpdate?.partition)
    .findLast((pod) => isOutdated(pod) || !isHealthy(pod));
  return { remove: next && isOutdated(next) ? [next] : [] };
}

export function statefulSetStatus(
  set: StatefulSet,
  pods: readonly Pod[],
  history: History,
  { ready, available }: Readiness,
): StatefulSetStatus {
  const countAt = (revision: string): number =>
    pods.filter((pod) => isStaying(pod) && revisionOf(pod) === revision).length;
  const updateRevision = history.latest.metadata.name;
  const updated = countAt(updateRevision);
  const hasArrived = isRolling(set) && Math.min(updated, ready) >= (set.spec.replicas ?? 1);
  const current = hasArrived ? updateRevision : currentRevision(set, history).metadata.name;
  return {
    observedGeneration: set.metadata.generation,
    replicas: pods.length,
    readyReplicas: omitZero(ready),
    currentReplicas: omitZero(countAt(current)),
    updatedReplicas: omitZero(updated),
    currentRevision: current,
    updateRevision,
    collisionCount: history.collisionCount ?? 0,
    availableReplicas: available,
  };
}
