// Choosing which pods of lower priority make way. Decisions only: the scheduler does the evicting.
import type { Cache } from '../client/cache.ts';
import type { Random } from '../clock/random.ts';
import { findCondition } from '../kube/conditions.ts';
import { isEmpty, own } from '../kube/json.ts';
import { matches, selectorOf } from '../kube/selectors.ts';
import type { Pod, PodDisruptionBudget } from '../kube/types.ts';
import { type Attempt, summarise } from './attempt.ts';
import { occupied, type Refusal, unsuitable } from './plugin.ts';
import type { ClusterState } from './state/cluster-state.ts';
import type { NodeInfo, PodInfo } from './state/node-info.ts';
import { bump } from './state/topology.ts';

export const PREEMPTION_REASON = 'PreemptionByScheduler';

export interface Eviction {
  readonly node: NodeInfo;
  /** The most important first. */
  readonly victims: readonly PodInfo[];
  readonly brokenBudgets: number;
}

const NO_VICTIMS = occupied('No preemption victims found for incoming pod');
const NOT_HELPFUL = unsuitable('Preemption is not helpful for scheduling');

const startOf = ({ pod }: PodInfo): number =>
  pod.status.startTime ? Date.parse(pod.status.startTime) : Number.MAX_SAFE_INTEGER;
const byImportance = (a: PodInfo, b: PodInfo): number =>
  b.template.priority - a.template.priority || startOf(a) - startOf(b);

export function isPreempted({ metadata, status }: Pod): boolean {
  const condition = findCondition(status.conditions, 'DisruptionTarget');
  return Boolean(metadata.deletionTimestamp) && condition?.status === 'True' && condition.reason === PREEMPTION_REASON;
}

/** Lower is better, and each figure only breaks ties in the one before. */
function harmOf({ victims, brokenBudgets }: Eviction): number[] {
  const [chief] = victims;
  // Shifted, so that a further victim of negative priority never looks like less harm.
  const priorities = victims.reduce((sum, { template }) => sum + template.priority + 2 ** 31, 0);
  return [brokenBudgets, chief?.template.priority ?? 0, priorities, victims.length, chief ? -startOf(chief) : 0];
}

function lessHarmful(a: Eviction, b: Eviction): Eviction {
  const other = harmOf(b);
  const difference = harmOf(a)
    .map((figure, i) => figure - (other[i] ?? 0))
    .find((each) => each !== 0);
  return (difference ?? 0) <= 0 ? a : b;
}

export class Preemption {
  readonly #state: ClusterState;
  readonly #budgets: Cache<PodDisruptionBudget>;

  constructor(state: ClusterState, budgets: Cache<PodDisruptionBudget>) {
    this.#state = state;
    this.#budgets = budgets;
  }

  /** Why the pod may not preempt now, if it may not. */
  obstacle(attempt: Attempt, nominated: NodeInfo | undefined): string | undefined {
    const { pod, template } = attempt.info;
    if (pod.spec.preemptionPolicy === 'Never') return 'not eligible due to preemptionPolicy=Never.';
    if (!nominated || attempt.verdictOn(nominated)?.refusal.preemptionMayHelp === false) return undefined;
    const isLeaving = (other: PodInfo): boolean =>
      other.template.priority < template.priority && isPreempted(other.pod);
    return nominated.pods.some(isLeaving) ? 'not eligible due to a terminating pod on the nominated node.' : undefined;
  }

  /** The least harmful way to make room on one of the `crowded` nodes; or why there is none. */
  plan(attempt: Attempt, crowded: readonly NodeInfo[], random: Random): Eviction | string {
    const total = this.#state.nodes.size;
    const refusals = new Map([[NOT_HELPFUL, total - crowded.length]]);
    if (this.#state.lowestPriority >= attempt.info.template.priority) {
      return summarise(total, refusals.set(NO_VICTIMS, crowded.length));
    }
    const { minCandidateNodesPercentage = 10, minCandidateNodesAbsolute = 100 } =
      attempt.profile.settings.args.DefaultPreemption ?? {};
    const enough = Math.max(
      Math.floor((crowded.length * minCandidateNodesPercentage) / 100),
      minCandidateNodesAbsolute,
    );
    const options: Eviction[] = [];
    const offset = crowded.length > enough ? random.below(crowded.length) : 0;
    for (const node of [...crowded.slice(offset), ...crowded.slice(0, offset)]) {
      const option = this.on(attempt, node);
      if ('victims' in option) options.push(option);
      else bump(refusals, option, 1);
      if (options.length >= enough && options.some(({ brokenBudgets }) => brokenBudgets === 0)) break;
    }
    return options.length > 0 ? options.reduce(lessHarmful) : summarise(total, refusals);
  }

  /** Takes every lesser pod off the node, then puts back as many as still leave room, those under a budget first. */
  on(attempt: Attempt, node: NodeInfo): Eviction | Refusal {
    const { priority } = attempt.info.template;
    const lesser = node.pods.filter(({ template }) => template.priority < priority);
    if (lesser.length === 0) return NO_VICTIMS;
    const absent = new Set(lesser);
    for (const pod of absent) this.#state.count(pod, node, -1);
    try {
      const verdict = attempt.verdictOn(node);
      if (verdict) return verdict.refusal;
      const guarded = this.#overBudget(lesser.sort(byImportance));
      for (const pod of new Set([...guarded, ...lesser])) {
        this.#state.count(pod, node, 1);
        absent.delete(pod);
        if (attempt.verdictOn(node) === undefined) continue;
        this.#state.count(pod, node, -1);
        absent.add(pod);
      }
      if (absent.size === 0) return NO_VICTIMS;
      const brokenBudgets = guarded.filter((pod) => absent.has(pod)).length;
      return { node, victims: lesser.filter((pod) => absent.has(pod)), brokenBudgets };
    } finally {
      for (const pod of absent) this.#state.count(pod, node, 1);
    }
  }

  /** The pods that would break a budget if all were evicted in this order. */
  #overBudget(pods: readonly PodInfo[]): PodInfo[] {
    if (this.#budgets.size === 0) return [];
    const spent = new Map<PodDisruptionBudget, number>();
    return pods.filter(({ pod: { metadata } }) => {
      if (isEmpty(metadata.labels)) return false;
      const covering = this.#budgets.inNamespace(metadata.namespace).filter(({ spec, status }) => {
        const selector = selectorOf(spec.selector);
        return selector?.length && matches(selector, metadata.labels) && !own(status.disruptedPods, metadata.name);
      });
      return covering.filter((budget) => bump(spent, budget, 1) > budget.status.disruptionsAllowed).length > 0;
    });
  }
}
