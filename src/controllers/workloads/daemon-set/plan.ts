// A DaemonSet's next step, and its status.
import { scaledValue } from '../../../kube/int-or-percent.ts';
import { availableFrom, isPodActive, isTerminal } from '../../../kube/pods.ts';
import type { DaemonSet, DaemonSetStatus, Pod } from '../../../kube/types.ts';
import { isStaying } from '../ownership.ts';
import { omitZero, readinessOf } from '../status.ts';
import { isUpToDate, type Placement } from './placement.ts';

export interface Fleet {
  readonly set: DaemonSet;
  /** Of the latest revision. */
  readonly hash: string;
  readonly placements: readonly Placement[];
  readonly now: number;
}

export interface Plan {
  /** Names of nodes. */
  readonly create: string[];
  readonly remove: Pod[];
}

const mayKeepPods = ({ fit }: Placement): boolean => fit === 'wanted' || fit === 'tolerated';
const isWanted = ({ fit }: Placement): boolean => fit === 'wanted';
const isAvailable = ({ set, now }: Fleet, pod: Pod): boolean => availableFrom(pod, set.spec.minReadySeconds) <= now;
const surges = ({ spec }: DaemonSet): boolean =>
  spec.updateStrategy.type === 'RollingUpdate' && scaledValue(spec.updateStrategy.rollingUpdate?.maxSurge, 1, 'up') > 0;

/** The first running pod of the latest revision, and the first of any other. */
function generationsOn({ set, hash }: Fleet, { pods }: Placement): { fresh?: Pod; stale?: Pod } {
  return {
    fresh: pods.find((pod) => isPodActive(pod) && isUpToDate(set, hash, pod)),
    stale: pods.find((pod) => isPodActive(pod) && !isUpToDate(set, hash, pod)),
  };
}

/** Pods that have exited, and must make way for new ones. */
export function endedPods({ placements }: Fleet): Pod[] {
  return placements.filter(mayKeepPods).flatMap(({ pods }) => pods.filter(isTerminal));
}

/** One pod on each node that wants one and none elsewhere; once that holds, the next step of a rolling update. */
export function planDaemonSet(fleet: Fleet): Plan {
  const plan: Plan = { create: [], remove: [] };
  const surging = surges(fleet.set);
  for (const placement of fleet.placements) {
    const { node, fit, pods } = placement;
    // Pods that are bound to a node that is gone are left to the pod garbage collector.
    if (!mayKeepPods(placement))
      plan.remove.push(...pods.filter((pod) => isStaying(pod) && (fit === 'unwanted' || !pod.spec.nodeName)));
    else if (!(surging ? pods.some(isPodActive) : pods.length > 0))
      plan.create.push(...(fit === 'wanted' ? [node] : []));
    else if (pods.length > 1) plan.remove.push(...duplicatesOn(fleet, placement, surging));
  }
  if (plan.create.length + plan.remove.length > 0 || fleet.set.spec.updateStrategy.type === 'OnDelete') return plan;
  return surging ? planSurge(fleet) : planReplacement(fleet);
}

function duplicatesOn(fleet: Fleet, placement: Placement, surging: boolean): Pod[] {
  const running = placement.pods.filter(isPodActive);
  if (!surging) return running.slice(1);
  const { fresh, stale } = generationsOn(fleet, placement);
  const isSuperseded = fresh && stale && (isAvailable(fleet, fresh) || availableFrom(stale) === Infinity);
  return running.filter((pod) => pod !== fresh && (pod !== stale || isSuperseded));
}

function budget({ set, placements }: Fleet, limit: 'maxSurge' | 'maxUnavailable'): number {
  return Math.max(
    scaledValue(set.spec.updateStrategy.rollingUpdate?.[limit], placements.filter(isWanted).length, 'up'),
    1,
  );
}

/** Deletes old pods within `maxUnavailable`. Those that are unavailable anyway go at once. */
function planReplacement(fleet: Fleet): Plan {
  let spare = budget(fleet, 'maxUnavailable');
  const broken: Pod[] = [];
  const working: Pod[] = [];
  for (const placement of fleet.placements) {
    if (!isWanted(placement) && (placement.fit === 'absent' || placement.pods.length === 0)) continue;
    const { fresh, stale } = generationsOn(fleet, placement);
    const pod = fresh ?? stale;
    if (pod === undefined || !isAvailable(fleet, pod)) spare--;
    if (stale) (isAvailable(fleet, stale) ? working : broken).push(stale);
  }
  return { create: [], remove: [...broken, ...working.slice(0, Math.max(spare, 0))] };
}

/** Starts new pods beside old ones within `maxSurge`. */
function planSurge(fleet: Fleet): Plan {
  let spare = budget(fleet, 'maxSurge');
  const broken: string[] = [];
  const working: string[] = [];
  const remove: Pod[] = [];
  for (const placement of fleet.placements.filter(mayKeepPods)) {
    const { fresh, stale } = generationsOn(fleet, placement);
    if (stale === undefined) continue;
    if (fresh) spare--;
    else if (isWanted(placement)) (isAvailable(fleet, stale) ? working : broken).push(placement.node);
    else remove.push(stale);
  }
  return { create: [...broken, ...working.slice(0, Math.max(spare, 0))], remove };
}

export function daemonSetStatus({ set, hash, placements, now }: Fleet): DaemonSetStatus {
  const wanted = placements.filter(isWanted);
  const pods = wanted.flatMap((placement) => placement.pods[0] ?? []);
  const { ready, available } = readinessOf(pods, set.spec.minReadySeconds, now);
  return {
    currentNumberScheduled: pods.length,
    numberMisscheduled: placements.filter((each) => !isWanted(each) && each.fit !== 'absent' && each.pods.length > 0)
      .length,
    desiredNumberScheduled: wanted.length,
    numberReady: ready,
    observedGeneration: set.metadata.generation,
    updatedNumberScheduled: omitZero(pods.filter((pod) => isUpToDate(set, hash, pod)).length),
    numberAvailable: omitZero(available),
    numberUnavailable: omitZero(wanted.length - available),
  };
}
