// How large each ReplicaSet of a Deployment should be next.
import { scaledValue } from '../../../kube/int-or-percent.ts';
import { compareText } from '../../../kube/json.ts';
import type { Labels } from '../../../kube/selectors.ts';
import type { Deployment, ReplicaSet } from '../../../kube/types.ts';

export const REVISION = 'deployment.kubernetes.io/revision';
export const DESIRED_REPLICAS = 'deployment.kubernetes.io/desired-replicas';
export const MAX_REPLICAS = 'deployment.kubernetes.io/max-replicas';

/** A Deployment's ReplicaSets: the one with its present template, and the others, oldest first. */
export interface ReplicaSets {
  readonly latest: ReplicaSet | undefined;
  readonly old: readonly ReplicaSet[];
}

export type Resize = readonly [set: ReplicaSet, replicas: number];

export const sizeOf = ({ spec }: Deployment | ReplicaSet): number => spec.replicas ?? 1;
export const availableOf = ({ status }: ReplicaSet): number => status.availableReplicas ?? 0;
export const allOf = ({ latest, old }: ReplicaSets): readonly ReplicaSet[] => (latest ? [...old, latest] : old);
const total = (sets: readonly ReplicaSet[], count: (set: ReplicaSet) => number | undefined): number =>
  sets.reduce((sum, set) => sum + (count(set) ?? 0), 0);
export const isRolling = ({ spec }: Deployment): boolean => spec.strategy.type !== 'Recreate';

export const revisionOf = ({ metadata }: ReplicaSet): number => Number(metadata.annotations?.[REVISION]) || 0;

/** Timestamps keep whole seconds, and here several rollouts can fall within one. */
export function oldestFirst(a: ReplicaSet, b: ReplicaSet): number {
  return compareText(a.metadata.creationTimestamp, b.metadata.creationTimestamp) || revisionOf(a) - revisionOf(b);
}

const isActive = (set: ReplicaSet): boolean => sizeOf(set) > 0;

function maxSurge(deployment: Deployment): number {
  return scaledValue(deployment.spec.strategy.rollingUpdate?.maxSurge, sizeOf(deployment), 'up');
}

export function minAvailable(deployment: Deployment): number {
  const replicas = sizeOf(deployment);
  if (!isRolling(deployment)) return replicas;
  const unavailable = scaledValue(deployment.spec.strategy.rollingUpdate?.maxUnavailable, replicas, 'down');
  // Rounding can leave both limits at zero, and then nothing could move.
  return Math.max(replicas - (unavailable || (maxSurge(deployment) === 0 ? 1 : 0)), 0);
}

/** Records on a ReplicaSet how large its Deployment was when it was last scaled. */
export function sizeAnnotations(deployment: Deployment): Labels {
  const replicas = sizeOf(deployment);
  return { [DESIRED_REPLICAS]: String(replicas), [MAX_REPLICAS]: String(replicas + maxSurge(deployment)) };
}

export function wasRescaled(deployment: Deployment, sets: ReplicaSets): boolean {
  return allOf(sets).some((set) => {
    const desired = Number(set.metadata.annotations?.[DESIRED_REPLICAS]);
    return isActive(set) && Number.isInteger(desired) && desired !== sizeOf(deployment);
  });
}

/** The size that the latest ReplicaSet may grow to within `maxSurge`. */
export function latestSize(deployment: Deployment, sets: ReplicaSets): number {
  const replicas = sizeOf(deployment);
  if (!isRolling(deployment)) return replicas;
  const room = replicas + maxSurge(deployment) - total(allOf(sets), sizeOf);
  return Math.min(replicas, (sets.latest ? sizeOf(sets.latest) : 0) + Math.max(room, 0));
}

/** One step of a rolling update. Old pods that are unavailable go first, as that costs no availability. */
export function planRollingUpdate(deployment: Deployment, sets: ReplicaSets, latest: ReplicaSet): Resize[] {
  const grown = latestSize(deployment, sets);
  if (grown !== sizeOf(latest)) return [[latest, grown]];
  if (!sets.old.some(isActive)) return [];

  const all = allOf(sets);
  const floor = minAvailable(deployment);
  let spare = total(all, sizeOf) - floor - (sizeOf(latest) - availableOf(latest));
  if (spare <= 0) return [];
  const resizes: Resize[] = [];
  const sizes = new Map(sets.old.map((set) => [set, sizeOf(set)]));
  const shrink = (set: ReplicaSet, most: number): number => {
    const size = sizes.get(set) ?? 0;
    const count = Math.max(Math.min(most, size), 0);
    if (count > 0) resizes.push([set, size - count]);
    sizes.set(set, size - count);
    return count;
  };
  for (const set of sets.old) spare -= shrink(set, Math.min(spare, sizeOf(set) - availableOf(set)));
  // A ReplicaSet that has just been shrunk may still report the pods that it is about to lose.
  let surplus = total(all, (set) => Math.min(availableOf(set), sizeOf(set))) - floor;
  for (const set of sets.old) surplus -= shrink(set, surplus);
  return resizes;
}

/** Follows a change of `replicas` without advancing a rollout: each ReplicaSet keeps its share. */
export function planScaling(deployment: Deployment, sets: ReplicaSets): Resize[] {
  const replicas = sizeOf(deployment);
  const { latest, old } = sets;
  const active = allOf(sets).filter(isActive);
  if (active.length <= 1) {
    const only = active[0] ?? latest ?? old.at(-1);
    return only && (sizeOf(only) !== replicas || wasRescaled(deployment, sets)) ? [[only, replicas]] : [];
  }
  if (latest && isSaturated(deployment, latest)) return old.filter(isActive).map((set) => [set, 0]);
  return isRolling(deployment) ? shareOut(deployment, active) : [];
}

function isSaturated(deployment: Deployment, set: ReplicaSet): boolean {
  const sizes = [sizeOf(set), availableOf(set), Number(set.metadata.annotations?.[DESIRED_REPLICAS])];
  return sizes.every((size) => size === sizeOf(deployment));
}

function shareOut(deployment: Deployment, active: readonly ReplicaSet[]): Resize[] {
  const allowed = sizeOf(deployment) > 0 ? sizeOf(deployment) + maxSurge(deployment) : 0;
  const change = allowed - total(active, sizeOf);
  const ordered = active.toSorted(
    (a, b) => sizeOf(b) - sizeOf(a) || (change > 0 ? oldestFirst(b, a) : oldestFirst(a, b)),
  );
  let left = change;
  const resizes = ordered.map((set): Resize => {
    const allowedBefore = Number(set.metadata.annotations?.[MAX_REPLICAS]) || deployment.status.replicas;
    if (change === 0 || !allowedBefore) return [set, sizeOf(set)];
    const fair = Math.round((sizeOf(set) * allowed) / allowedBefore) - sizeOf(set);
    const share = change > 0 ? Math.min(fair, left) : Math.max(fair, left);
    left -= share;
    return [set, sizeOf(set) + share];
  });
  // What rounding leaves over goes to the largest.
  return resizes.map(([set, size], position) => [set, position === 0 ? Math.max(size + left, 0) : size]);
}
