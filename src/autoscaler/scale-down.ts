// Finds the nodes that the cluster can do without, and says when each may go.
import { onStop } from '../client/component.ts';
import { isTerminal } from '../kube/pods.ts';
import { minutes } from '../kube/time.ts';
import { Node, Pod, PodDisruptionBudget } from '../kube/types.ts';
import { isAutoscaled } from '../node/groups.ts';
import type { NodeInfo, PodInfo } from '../scheduler/state/node-info.ts';
import { Resources } from '../scheduler/state/resources.ts';
import type { Scenario } from '../scheduler/what-if.ts';
import type { Arrivals } from './arrivals.ts';
import { Totals } from './limits.ts';
import { annotationOf, gpusIn, isDaemonPod, isExpendable, isReady } from './marks.ts';
import type { Removal, Remover } from './remover.ts';
import type { Scope } from './scope.ts';
import type { Settings } from './settings.ts';
import { Packer } from './sketch.ts';
import { Tenants } from './tenants.ts';

/** How often a busy cluster checks that unneeded nodes' pods still fit elsewhere. It always does before a removal. */
const REVIEW_PERIOD = minutes(1);

/** A node whose requests are at or below the threshold. */
interface Candidate {
  readonly name: string;
  readonly group: string;
  isReady: boolean;
  unneededSince: number | undefined;
  /** Set when its pods could not be moved. */
  setback: Setback | undefined;
}

interface Setback {
  /** Of the cluster, as it was then. */
  readonly version: number;
  readonly recheckAt: number;
  /** When time alone will have lifted what blocks it. Infinity if it takes a change. */
  readonly liftedAt: number;
}

/** What a node's pods take of it, and what they take off its size instead. */
function usageOf(
  { pods, requested }: NodeInfo,
  { lowestPriority }: Scenario,
  settings: Settings,
): { used: Resources; reserved: Resources } {
  const reserved = new Resources();
  const allCount = !settings.ignoreDaemonSetsUtilization && lowestPriority >= settings.expendablePodsPriorityCutoff;
  if (allCount) return { used: requested, reserved };
  const used = new Resources();
  for (const { pod, template } of pods) {
    if (isExpendable(pod, settings)) continue;
    (settings.ignoreDaemonSetsUtilization && isDaemonPod(pod) ? reserved : used).add(template.requests, 1);
  }
  return { used, reserved };
}

function isUnderused(node: NodeInfo, scenario: Scenario, settings: Settings): boolean {
  const { allocatable } = node;
  const { used, reserved } = usageOf(node, scenario, settings);
  const gpus = gpusIn(allocatable);
  if (gpus > 0) return gpusIn(used) <= settings.scaleDownGpuUtilizationThreshold * (gpus - gpusIn(reserved));
  const threshold = settings.scaleDownUtilizationThreshold;
  return (
    used.cpu <= threshold * (allocatable.cpu - reserved.cpu) &&
    used.memory <= threshold * (allocatable.memory - reserved.memory)
  );
}

export class ScaleDown {
  readonly #scope: Scope;
  readonly #arrivals: Arrivals;
  readonly #remover: Remover;
  readonly #tenants: Tenants;
  readonly #candidates = new Map<string, Candidate>();
  /** The nodes that have changed, or gained or lost a pod, since the last scan. */
  readonly #touched = new Set<string>();
  /** Counts the changes that could alter a verdict. */
  #version = 0;
  #reviewed = { version: 0, at: -Infinity };
  #grownAt = -Infinity;

  constructor(scope: Scope, arrivals: Arrivals, remover: Remover) {
    this.#scope = scope;
    this.#arrivals = arrivals;
    this.#remover = remover;
    this.#tenants = new Tenants(scope);
    const { context, fleet } = scope;
    const { informers } = context;
    const touch = (nodeName: string | undefined): void => {
      if (nodeName) this.#touched.add(nodeName);
      this.#version++;
      scope.wake();
    };
    const onPod = (pod: Pod | undefined, previous: Pod | undefined): void => {
      const isSame = pod && previous?.spec === pod.spec && previous.metadata.annotations === pod.metadata.annotations;
      if (!isSame || isTerminal(pod)) touch((pod ?? previous)?.spec.nodeName);
    };
    const onGroup = ({ name }: { readonly name: string }): void => {
      for (const member of fleet.members(name)) touch(member.name);
    };
    onStop(context, informers.of(Pod).onChange(onPod));
    onStop(
      context,
      informers.of(Node).onChange((_node, _previous, name) => touch(name)),
    );
    onStop(
      context,
      informers.of(PodDisruptionBudget).onChange(() => touch(undefined)),
    );
    onStop(context, fleet.onGroupSet(onGroup));
  }

  get unneeded(): string[] {
    const names: string[] = [];
    for (const { name, unneededSince } of this.#candidates.values()) if (unneededSince !== undefined) names.push(name);
    return names;
  }

  noteGrowth(): void {
    this.#grownAt = this.#scope.context.clock.now();
  }

  plan(scenario: Scenario): Removal[] {
    const scope = this.#scope;
    this.#updateCandidates(scenario);
    const spare = this.#spareNodes();
    const candidates = [...this.#candidates.values()].filter((candidate) => {
      if ((spare.get(candidate.group) ?? 0) > 0) return true;
      candidate.unneededSince = undefined;
      return false;
    });
    if (candidates.length === 0) return [];
    const isDue = (candidate: Candidate): boolean =>
      candidate.unneededSince === undefined
        ? this.#deservesTry(candidate)
        : scope.hasCome(this.#removableFrom(candidate));
    const isStale =
      this.#reviewed.version !== this.#version && candidates.some((each) => each.unneededSince !== undefined);
    if (!candidates.some(isDue) && !(isStale && scope.hasCome(this.#reviewed.at + REVIEW_PERIOD))) return [];
    const unneeded = this.#review(scenario, candidates, spare);
    return this.#select(
      scenario,
      unneeded.filter(([candidate]) => isDue(candidate)).map(([, removal]) => removal),
    );
  }

  #deservesTry({ setback }: Candidate): boolean {
    if (setback === undefined) return true;
    const { version, recheckAt, liftedAt } = setback;
    return this.#scope.hasCome(version === this.#version ? Math.max(recheckAt, liftedAt) : recheckAt);
  }

  #updateCandidates(scenario: Scenario): void {
    if (this.#touched.size === 0) return;
    const { fleet, settings } = this.#scope;
    for (const name of this.#touched) {
      const info = scenario.nodes.get(name);
      const member = info && isUnderused(info, scenario, settings) ? fleet.member(name) : undefined;
      const isEligible =
        info &&
        member &&
        !this.#arrivals.coming.has(name) &&
        !this.#remover.leaving.has(name) &&
        annotationOf(info.node, 'scale-down-disabled') !== 'true';
      const known = this.#candidates.get(name);
      if (!isEligible) this.#candidates.delete(name);
      else if (known) {
        known.isReady = isReady(info.node);
        if (known.setback && this.#tenants.of(info).length === 0) known.setback = undefined;
      } else {
        const { group } = member;
        this.#candidates.set(name, {
          name,
          group,
          isReady: isReady(info.node),
          unneededSince: undefined,
          setback: undefined,
        });
      }
    }
    this.#touched.clear();
  }

  /** By group: how many nodes it has above its minimum. */
  #spareNodes(): Map<string, number> {
    const { fleet } = this.#scope;
    const groups = fleet.groups().filter(isAutoscaled);
    const spare = new Map(groups.map(({ name, min = 0 }) => [name, fleet.sizeOf(name) - min]));
    for (const name of [...this.#remover.leaving.keys(), ...this.#arrivals.coming.keys()]) {
      const group = fleet.member(name)?.group ?? '';
      spare.set(group, (spare.get(group) ?? 0) - 1);
    }
    return spare;
  }

  #removableFrom(candidate: Candidate): number {
    const { settings } = this.#scope;
    const { unneededSince = Infinity } = candidate;
    return Math.max(
      unneededSince + (candidate.isReady ? settings.scaleDownUnneededTime : settings.scaleDownUnreadyTime),
      this.#grownAt + settings.scaleDownDelayAfterAdd,
      this.#remover.pausedUntil,
    );
  }

  /**
   * Moves the candidates' pods to other nodes, one node after another, so that all that are unneeded could go together.
   * Empty nodes come first, then those that have been unneeded for longest.
   */
  #review(scenario: Scenario, candidates: readonly Candidate[], spare: Map<string, number>): [Candidate, Removal][] {
    const { context, settings } = this.#scope;
    const now = context.clock.now();
    this.#reviewed = { version: this.#version, at: now };
    const movable = (name: string): PodInfo[] => this.#tenants.of(scenario.nodes.get(name));
    const gone = new Set(this.#remover.leaving.keys());
    const packer = new Packer(scenario, scenario.slots);
    for (const name of gone) for (const info of movable(name)) packer.place(info, gone);

    const ranked = candidates
      .filter((candidate) => this.#deservesTry(candidate))
      .map((candidate) => ({ candidate, own: movable(candidate.name) }))
      .sort(
        (a, b) =>
          Math.sign(a.own.length) - Math.sign(b.own.length) ||
          (a.candidate.unneededSince ?? now) - (b.candidate.unneededSince ?? now) ||
          a.own.length - b.own.length,
      );
    const unneeded: [Candidate, Removal][] = [];
    for (const { candidate, own } of ranked) {
      const { name, group, unneededSince } = candidate;
      candidate.unneededSince = undefined;
      candidate.setback = undefined;
      const undo = scenario.checkpoint();
      const left = spare.get(group) ?? 0;
      gone.add(name);
      const freeFrom = this.#tenants.evictableFrom(own);
      if (left > 0 && freeFrom <= now && movable(name).every((info) => packer.place(info, gone))) {
        candidate.unneededSince = unneededSince ?? now;
        spare.set(group, left - 1);
        unneeded.push([candidate, { name, pods: own.map(({ pod }) => pod) }]);
      } else {
        undo();
        gone.delete(name);
        const recheckAt = now + settings.unremovableNodeRecheckTimeout;
        candidate.setback = { version: this.#version, recheckAt, liftedAt: freeFrom > now ? freeFrom : Infinity };
        this.#scope.wakeAt(Math.max(recheckAt, candidate.setback.liftedAt));
      }
    }
    return unneeded;
  }

  /** Keeps to the pace, the budgets and the cluster's minimum size. */
  #select({ nodes }: Scenario, due: readonly Removal[]): Removal[] {
    if (due.length === 0) return [];
    const { settings } = this.#scope;
    const { leaving } = this.#remover;
    const totals = new Totals(nodes, settings, [...leaving.keys()]);
    const all = [...leaving.values()];
    for (const removal of due) {
      const info = nodes.get(removal.name);
      const drains = [...all, removal].filter(({ pods }) => pods.length > 0).length;
      if (!info || all.length >= settings.maxScaleDownParallelism || drains > settings.maxDrainParallelism) continue;
      if (this.#overdraws(removal, all) || !totals.release(info)) continue;
      this.#candidates.delete(removal.name);
      all.push(removal);
    }
    return all.slice(leaving.size);
  }

  /** A node on its own may ask for more than a budget has, since its evictions wait for the budget to recover. */
  #overdraws(removal: Removal, others: readonly Removal[]): boolean {
    const draws = ({ pods }: Removal): PodDisruptionBudget[] => pods.flatMap((pod) => this.#tenants.budgetsOf(pod));
    const drawn = others.flatMap(draws);
    const all = [...drawn, ...draws(removal)];
    return draws(removal).some(
      (budget) =>
        drawn.includes(budget) && all.filter((each) => each === budget).length > budget.status.disruptionsAllowed,
    );
  }
}
