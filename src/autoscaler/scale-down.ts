// Finds the nodes that the cluster can do without, and says when each may go.
import { onStop } from '../client/component.ts';
import { isTerminal } from '../kube/pods.ts';
import { matches, selectorOf } from '../kube/selectors.ts';
import { minutes } from '../kube/time.ts';
import { Node, Pod, PodDisruptionBudget } from '../kube/types.ts';
import { isAutoscaled } from '../node/groups.ts';
import type { NodeInfo, PodInfo } from '../scheduler/state/node-info.ts';
import { Resources } from '../scheduler/state/resources.ts';
import type { Scenario } from '../scheduler/what-if.ts';
import type { Arrivals } from './arrivals.ts';
import { evictableFrom } from './blockers.ts';
import { Totals } from './limits.ts';
import { annotationOf, gpusIn, isDaemonPod, isExpendable, isReady, needsPlace } from './marks.ts';
import type { Removal, Remover } from './remover.ts';
import type { Scope } from './scope.ts';
import type { Settings } from './settings.ts';
import { Packer } from './sketch.ts';

/** How often a busy cluster checks that unneeded nodes' pods still fit elsewhere. It always does before a removal. */
const REVIEW_PERIOD = minutes(1);

/** A node whose requests are at or below the threshold. */
interface Candidate {
  readonly name: string;
  readonly group: string;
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

function isUnderused({ pods, allocatable }: NodeInfo, settings: Settings): boolean {
  const [used, reserved] = [new Resources(), new Resources()];
  for (const { pod, template } of pods) {
    if (isExpendable(pod, settings)) continue;
    (settings.ignoreDaemonSetsUtilization && isDaemonPod(pod) ? reserved : used).add(template.requests, 1);
  }
  const gpus = gpusIn(allocatable);
  if (gpus > 0) return gpusIn(used) <= settings.scaleDownGpuUtilizationThreshold * (gpus - gpusIn(reserved));
  return ['cpu', 'memory'].every(
    (name) => used.get(name) <= settings.scaleDownUtilizationThreshold * (allocatable.get(name) - reserved.get(name)),
  );
}

export class ScaleDown {
  readonly #scope: Scope;
  readonly #arrivals: Arrivals;
  readonly #remover: Remover;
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
    return [...this.#candidates.values()].filter((each) => each.unneededSince !== undefined).map(({ name }) => name);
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
        : scope.hasCome(this.#removableFrom(candidate, scenario));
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

  #updateCandidates({ nodes }: Scenario): void {
    const { fleet, settings } = this.#scope;
    for (const name of this.#touched) {
      const [info, member] = [nodes.get(name), fleet.member(name)];
      const isEligible =
        info &&
        member &&
        !this.#arrivals.coming.has(name) &&
        !this.#remover.leaving.has(name) &&
        annotationOf(info.node, 'scale-down-disabled') !== 'true' &&
        isUnderused(info, settings);
      const known = this.#candidates.get(name);
      if (!isEligible) this.#candidates.delete(name);
      else if (!known)
        this.#candidates.set(name, { name, group: member.group, unneededSince: undefined, setback: undefined });
      else if (![...info.pods].some(({ pod }) => needsPlace(pod, settings))) known.setback = undefined;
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

  #removableFrom({ name, unneededSince = Infinity }: Candidate, { nodes }: Scenario): number {
    const { settings } = this.#scope;
    const node = nodes.get(name)?.node;
    return Math.max(
      unneededSince + (node && isReady(node) ? settings.scaleDownUnneededTime : settings.scaleDownUnreadyTime),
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
    const movable = (name: string): PodInfo[] =>
      [...(scenario.nodes.get(name)?.pods ?? [])].filter(({ pod }) => needsPlace(pod, settings));
    const gone = new Set(this.#remover.leaving.keys());
    const packer = new Packer(scenario, scenario.nodes.values());
    for (const name of gone) for (const info of movable(name)) packer.place(info, gone);

    const ranked = candidates
      .filter((candidate) => this.#deservesTry(candidate))
      .map((candidate) => ({ candidate, own: movable(candidate.name).map(({ pod }) => pod) }))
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
      const freeFrom = Math.max(...own.map((pod) => this.#evictableFrom(pod)));
      if (left > 0 && freeFrom <= now && movable(name).every((info) => packer.place(info, gone))) {
        candidate.unneededSince = unneededSince ?? now;
        spare.set(group, left - 1);
        unneeded.push([candidate, { name, pods: own }]);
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

  #budgetsOf({ metadata: { namespace, labels } }: Pod): PodDisruptionBudget[] {
    const budgets = this.#scope.context.informers.of(PodDisruptionBudget).inNamespace(namespace);
    return budgets.filter(({ spec }) => matches(selectorOf(spec.selector), labels));
  }

  #evictableFrom(pod: Pod): number {
    const budgets = this.#budgetsOf(pod);
    const isExhausted = budgets.some(({ status }) => status.disruptionsAllowed < 1);
    return isExhausted ? Infinity : evictableFrom(pod, budgets, this.#scope.settings);
  }

  /** Keeps to the pace, the budgets and the cluster's minimum size. */
  #select({ nodes }: Scenario, due: readonly Removal[]): Removal[] {
    if (due.length === 0) return [];
    const { settings } = this.#scope;
    const { leaving } = this.#remover;
    const totals = new Totals(
      [...nodes.values()].filter(({ name }) => !leaving.has(name)),
      settings,
    );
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
    const draws = ({ pods }: Removal): PodDisruptionBudget[] => pods.flatMap((pod) => this.#budgetsOf(pod));
    const drawn = others.flatMap(draws);
    const all = [...drawn, ...draws(removal)];
    return draws(removal).some(
      (budget) =>
        drawn.includes(budget) && all.filter((each) => each === budget).length > budget.status.disruptionsAllowed,
    );
  }
}
