// Which pods a shrinking workload gives up first.
import { findCondition } from '../../kube/conditions.ts';
import { compareText } from '../../kube/json.ts';
import type { ContainerStatus, Pod } from '../../kube/types.ts';

const DELETION_COST = 'controller.kubernetes.io/pod-deletion-cost';
const PHASE_RANKS: ReadonlyMap<string | undefined, number> = new Map([
  ['Unknown', 1],
  ['Running', 2],
]);

interface Ranked {
  readonly pod: Pod;
  /** Unscheduled, then pending, then not ready, then ready. */
  readonly progress: number;
  readonly cost: number;
  /** How many related pods its node has. */
  readonly crowd: number;
  readonly readySince: Moment;
  readonly restarts: number;
  readonly createdAt: Moment;
}

interface Moment {
  readonly time: number;
  /** Ages within a power of two (of nanoseconds) count as alike. */
  readonly magnitude: number;
}

const NEVER: Moment = { time: Number.MAX_SAFE_INTEGER, magnitude: -1 };

function mostRestarts(statuses: readonly ContainerStatus[] = []): number {
  let most = 0;
  for (const { restartCount } of statuses) most = Math.max(most, restartCount);
  return most;
}

function rank(pods: readonly Pod[], related: readonly Pod[], now: number): Ranked[] {
  const crowds = new Map<string | undefined, number>();
  for (const { spec } of related) crowds.set(spec.nodeName, (crowds.get(spec.nodeName) ?? 0) + 1);
  // Pods are made and get ready in batches, so there are few timestamps to parse.
  const moments = new Map<string, Moment>();
  const momentOf = (text: string): Moment => {
    let moment = moments.get(text);
    if (moment === undefined) {
      const time = Date.parse(text);
      moment = { time, magnitude: time < now ? Math.floor(Math.log2((now - time) * 1e6)) : -1 };
      moments.set(text, moment);
    }
    return moment;
  };
  return pods.map((pod) => {
    const { metadata, spec, status } = pod;
    const condition = findCondition(status.conditions, 'Ready');
    const ready = condition?.status === 'True';
    return {
      pod,
      progress: (spec.nodeName ? 8 : 0) + (PHASE_RANKS.get(status.phase) ?? 0) * 2 + Number(ready),
      cost: Number(metadata.annotations?.[DELETION_COST] ?? 0) || 0,
      crowd: crowds.get(spec.nodeName) ?? 0,
      readySince: ready && condition.lastTransitionTime ? momentOf(condition.lastTransitionTime) : NEVER,
      restarts: mostRestarts(status.containerStatuses),
      createdAt: momentOf(metadata.creationTimestamp),
    };
  });
}

/** A Job's order: the least advanced, then the most lately ready, the most restarted and the youngest. */
export function leastAdvancedFirst(pods: readonly Pod[]): Pod[] {
  return rank(pods, [], 0)
    .sort(
      (a, b) =>
        a.progress - b.progress ||
        b.readySince.time - a.readySince.time ||
        b.restarts - a.restarts ||
        b.createdAt.time - a.createdAt.time,
    )
    .map(({ pod }) => pod);
}

/** Between ages that count as alike the uid decides, which spreads the loss. */
function youngerFirst(a: Ranked, b: Ranked, ofA: Moment, ofB: Moment): number {
  if (ofA.time === ofB.time) return 0;
  return ofA.magnitude - ofB.magnitude || compareText(a.pod.metadata.uid, b.pod.metadata.uid);
}

function byExpendability(a: Ranked, b: Ranked): number {
  return (
    a.progress - b.progress ||
    a.cost - b.cost ||
    b.crowd - a.crowd ||
    youngerFirst(a, b, a.readySince, b.readySince) ||
    b.restarts - a.restarts ||
    youngerFirst(a, b, a.createdAt, b.createdAt)
  );
}

/** A ReplicaSet's order, which also heeds the deletion cost and thins out the nodes that hold the most `related` pods. */
export function mostExpendableFirst(pods: readonly Pod[], related: readonly Pod[], now: number): Pod[] {
  return rank(pods, related, now)
    .sort(byExpendability)
    .map(({ pod }) => pod);
}
