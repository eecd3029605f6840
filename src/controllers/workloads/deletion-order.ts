// Which pods a shrinking workload gives up first.
import { findCondition } from '../../kube/conditions.ts';
import { compareText, own } from '../../kube/json.ts';
import type { ContainerStatus, Pod } from '../../kube/types.ts';

const DELETION_COST = 'controller.kubernetes.io/pod-deletion-cost';
const PHASE_RANKS: Readonly<Record<string, number>> = { Unknown: 1, Running: 2 };

interface Ranked {
  readonly pod: Pod;
  /** Unscheduled, then pending, then not ready, then ready. */
  readonly progress: number;
  readonly readySince: number;
  readonly restarts: number;
  readonly createdAt: number;
}

const mostRestarts = (statuses: readonly ContainerStatus[] = []): number =>
  statuses.reduce((most, { restartCount }) => Math.max(most, restartCount), 0);

function rank(pod: Pod): Ranked {
  const { metadata, spec, status } = pod;
  const condition = findCondition(status.conditions, 'Ready');
  const ready = condition?.status === 'True';
  return {
    pod,
    progress: (spec.nodeName ? 8 : 0) + (own(PHASE_RANKS, status.phase ?? '') ?? 0) * 2 + Number(ready),
    readySince:
      ready && condition.lastTransitionTime ? Date.parse(condition.lastTransitionTime) : Number.MAX_SAFE_INTEGER,
    restarts: mostRestarts(status.containerStatuses),
    createdAt: Date.parse(metadata.creationTimestamp),
  };
}

/** A Job's order: the least advanced, then the most lately ready, the most restarted and the youngest. */
export function leastAdvancedFirst(pods: readonly Pod[]): Pod[] {
  return pods
    .map(rank)
    .sort(
      (a, b) =>
        a.progress - b.progress || b.readySince - a.readySince || b.restarts - a.restarts || b.createdAt - a.createdAt,
    )
    .map(({ pod }) => pod);
}

/** A ReplicaSet's order, which also heeds the deletion cost and thins out the nodes that hold the most `related` pods. */
export function mostExpendableFirst(pods: readonly Pod[], related: readonly Pod[], now: number): Pod[] {
  const crowds = new Map<string | undefined, number>();
  for (const { spec } of related) crowds.set(spec.nodeName, (crowds.get(spec.nodeName) ?? 0) + 1);
  // Ages within a power of two (of nanoseconds) count as alike, and the uid decides, which spreads the loss.
  const magnitude = (time: number): number => (time < now ? Math.floor(Math.log2((now - time) * 1e6)) : -1);
  const youngerFirst = (a: Ranked, b: Ranked, time: 'readySince' | 'createdAt'): number =>
    a[time] === b[time]
      ? 0
      : magnitude(a[time]) - magnitude(b[time]) || compareText(a.pod.metadata.uid, b.pod.metadata.uid);
  return pods
    .map((pod) => ({
      ...rank(pod),
      cost: Number(pod.metadata.annotations?.[DELETION_COST]) || 0,
      crowd: crowds.get(pod.spec.nodeName) ?? 0,
    }))
    .sort(
      (a, b) =>
        a.progress - b.progress ||
        a.cost - b.cost ||
        b.crowd - a.crowd ||
        youngerFirst(a, b, 'readySince') ||
        b.restarts - a.restarts ||
        youngerFirst(a, b, 'createdAt'),
    )
    .map(({ pod }) => pod);
}
