// Which pods a shrinking workload gives up first.
import { findCondition } from '../../kube/conditions.ts';
import { compareText, own } from '../../kube/json.ts';
import type { ContainerStatus, Pod } from '../../kube/types.ts';

const DELETION_COST = 'controller.kubernetes.io/pod-deletion-cost';
const PHASE_RANKS: Readonly<Record<string, number>> = { Unknown: 1, Running: 2 };

export interface Place {
  readonly nodeName?: string;
}

/** What the orders read of a pod. */
export interface Standing extends Place {
  readonly pod: Pod;
  readonly uid: string;
  /** Unscheduled, then pending, then not ready, then ready. */
  readonly progress: number;
  readonly cost: number;
  readonly readySince: number;
  readonly restarts: number;
  readonly createdAt: number;
}

interface Candidate {
  readonly standing: Standing;
  readonly crowd: number;
  readonly readyAge: number;
  readonly age: number;
}

const mostRestarts = (statuses: readonly ContainerStatus[] = []): number =>
  statuses.reduce((most, { restartCount }) => Math.max(most, restartCount), 0);

export function standingOf(pod: Pod): Standing {
  const { metadata, spec, status } = pod;
  const condition = findCondition(status.conditions, 'Ready');
  const ready = condition?.status === 'True';
  return {
    pod,
    uid: metadata.uid,
    nodeName: spec.nodeName,
    progress: (spec.nodeName ? 8 : 0) + (own(PHASE_RANKS, status.phase ?? '') ?? 0) * 2 + Number(ready),
    cost: Number(metadata.annotations?.[DELETION_COST]) || 0,
    readySince:
      ready && condition.lastTransitionTime ? Date.parse(condition.lastTransitionTime) : Number.MAX_SAFE_INTEGER,
    restarts: mostRestarts(status.containerStatuses),
    createdAt: Date.parse(metadata.creationTimestamp),
  };
}

/** A Job's order: the least advanced, then the most lately ready, the most restarted and the youngest. */
export function leastAdvancedFirst(pods: readonly Pod[]): Pod[] {
  return pods
    .map(standingOf)
    .sort(
      (a, b) =>
        a.progress - b.progress || b.readySince - a.readySince || b.restarts - a.restarts || b.createdAt - a.createdAt,
    )
    .map(({ pod }) => pod);
}

/** Ages within a power of two (of nanoseconds) count as alike, and the uid decides, which spreads the loss. */
const ageOf = (time: number, now: number): number => (time < now ? Math.floor(Math.log2((now - time) * 1e6)) : -1);

function byExpendability(first: Candidate, second: Candidate): number {
  const a = first.standing;
  const b = second.standing;
  return (
    a.progress - b.progress ||
    a.cost - b.cost ||
    second.crowd - first.crowd ||
    (a.readySince === b.readySince ? 0 : first.readyAge - second.readyAge || compareText(a.uid, b.uid)) ||
    b.restarts - a.restarts ||
    (a.createdAt === b.createdAt ? 0 : first.age - second.age || compareText(a.uid, b.uid))
  );
}

/** A ReplicaSet's order, which also heeds the deletion cost and thins out the nodes that hold the most `related` pods. */
export function mostExpendableFirst(
  standings: readonly Standing[],
  related: readonly Place[],
  now: number,
): Standing[] {
  const crowds = new Map<string | undefined, number>();
  for (const { nodeName } of related) crowds.set(nodeName, (crowds.get(nodeName) ?? 0) + 1);
  return standings
    .map((standing) => ({
      standing,
      crowd: crowds.get(standing.nodeName) ?? 0,
      readyAge: ageOf(standing.readySince, now),
      age: ageOf(standing.createdAt, now),
    }))
    .sort(byExpendability)
    .map(({ standing }) => standing);
}
