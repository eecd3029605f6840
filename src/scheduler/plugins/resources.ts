// Whether a node has room, and how good a use of it the pod would make.
import { MAX_SCORE, type Plugin, type Refusal } from '../plugin.ts';
import type { Resources } from '../state/resources.ts';
import { type NodeScorer, ScoreMemo } from '../state/score-memo.ts';

export interface ResourceWeight {
  readonly name: string;
  readonly weight: number;
}

export interface ShapePoint {
  readonly utilization: number;
  /** From 0 to 10. */
  readonly score: number;
}

export interface ScoringStrategy {
  readonly type?: 'LeastAllocated' | 'MostAllocated' | 'RequestedToCapacityRatio';
  readonly resources?: readonly ResourceWeight[];
  readonly requestedToCapacityRatio?: { readonly shape: readonly ShapePoint[] };
}

export interface FitArgs {
  readonly ignoredResources?: readonly string[];
  readonly ignoredResourceGroups?: readonly string[];
  readonly scoringStrategy?: ScoringStrategy;
}

const CPU_AND_MEMORY: readonly ResourceWeight[] = [
  { name: 'cpu', weight: 1 },
  { name: 'memory', weight: 1 },
];
const ALWAYS_SCORED = ['cpu', 'memory', 'ephemeral-storage'];

/** A resource such as a GPU has no say in the score of a pod that does not ask for it. */
const scoredFor = (requests: Resources, resources: readonly ResourceWeight[]): ResourceWeight[] =>
  resources.filter(({ name }) => ALWAYS_SCORED.includes(name) || requests.get(name) > 0);

/** Refusals form a tree, one branch for each further shortage, so that a full node costs no allocation. */
class Shortage implements Refusal {
  readonly reasons: readonly string[];
  readonly preemptionMayHelp: boolean;
  readonly #curable = new Map<string, Shortage>();
  readonly #incurable = new Map<string, Shortage>();

  constructor(reasons: readonly string[], preemptionMayHelp: boolean) {
    this.reasons = reasons;
    this.preemptionMayHelp = preemptionMayHelp;
  }

  and(resource: string, curable: boolean): Shortage {
    const branches = curable ? this.#curable : this.#incurable;
    let next = branches.get(resource);
    if (next === undefined) {
      const reason = resource === 'pods' ? 'Too many pods' : `Insufficient ${resource}`;
      next = new Shortage([...this.reasons, reason], this.preemptionMayHelp && curable);
      branches.set(resource, next);
    }
    return next;
  }
}

function alongShape(shape: readonly ShapePoint[], utilization: number): number {
  const after = shape.findIndex((point) => utilization <= point.utilization);
  const [from, to] = [shape[after - 1], shape.at(after)];
  if (!from || !to) return 10 * (to?.score ?? 0);
  const rise = 10 * (to.score - from.score) * (utilization - from.utilization);
  return 10 * from.score + Math.trunc(rise / (to.utilization - from.utilization));
}

function raterFor({ type, requestedToCapacityRatio }: ScoringStrategy): (used: number, capacity: number) => number {
  const percent = (part: number, whole: number): number => Math.floor((Math.min(part, whole) * MAX_SCORE) / whole);
  if (type === 'MostAllocated') return percent;
  if (type !== 'RequestedToCapacityRatio') return (used, capacity) => percent(Math.max(capacity - used, 0), capacity);
  return (used, capacity) => alongShape(requestedToCapacityRatio?.shape ?? [], percent(used, capacity));
}

function fitScorer(strategy: ScoringStrategy, nominalRequests: Resources): NodeScorer {
  const rate = raterFor(strategy);
  const followsShape = strategy.type === 'RequestedToCapacityRatio';
  const resources = scoredFor(nominalRequests, strategy.resources ?? CPU_AND_MEMORY);
  return ({ allocatable, nominallyRequested }) => {
    let sum = 0;
    let weights = 0;
    for (const { name, weight } of resources) {
      const capacity = allocatable.get(name);
      if (capacity === 0) continue;
      const score = rate(nominallyRequested.get(name) + nominalRequests.get(name), capacity);
      if (followsShape && score === 0) continue;
      sum += score * weight;
      weights += weight;
    }
    if (weights === 0) return 0;
    return followsShape ? Math.round(sum / weights) : Math.floor(sum / weights);
  };
}

export function nodeResourcesFit({
  ignoredResources,
  ignoredResourceGroups,
  scoringStrategy = {},
}: FitArgs = {}): Plugin {
  const none = new Shortage([], true);
  const memo = new ScoreMemo((requests) => fitScorer(scoringStrategy, requests));
  const isIgnored = (name: string): boolean =>
    name.includes('/') &&
    Boolean(ignoredResources?.includes(name) || ignoredResourceGroups?.some((group) => name.startsWith(`${group}/`)));
  return {
    name: 'NodeResourcesFit',
    local: true,
    needsRoom: true,
    filter({ template: { requests } }) {
      const { cpu, memory } = requests;
      const others = [...requests.others].filter(([name]) => !isIgnored(name));
      return (node) => {
        const { allocatable, requested } = node;
        let shortage = node.freePods > 0 ? none : none.and('pods', true);
        if (cpu > 0 && cpu > node.freeCpu) shortage = shortage.and('cpu', cpu <= allocatable.cpu);
        if (memory > 0 && memory > node.freeMemory) shortage = shortage.and('memory', memory <= allocatable.memory);
        for (const [name, amount] of others) {
          const capacity = allocatable.get(name);
          if (amount > capacity - requested.get(name)) shortage = shortage.and(name, amount <= capacity);
        }
        return shortage === none ? undefined : shortage;
      };
    },
    score: ({ template }, nodes) => memo.scores(template.nominalRequests, nodes),
  };
}

function balanceScorer(balanced: readonly ResourceWeight[], requests: Resources): NodeScorer | undefined {
  const resources = scoredFor(requests, balanced);
  if (resources.every(({ name }) => requests.get(name) === 0)) return undefined;
  const shares = new Float64Array(resources.length);
  return ({ allocatable, requested }) => {
    let count = 0;
    for (const { name } of resources) {
      const capacity = allocatable.get(name);
      if (capacity > 0) shares[count++] = Math.min((requested.get(name) + requests.get(name)) / capacity, 1);
    }
    return Math.floor((1 - deviation(shares, count)) * MAX_SCORE);
  };
}

/** Favours the nodes on which every resource would be used to the same degree. */
export function balancedAllocation(balanced: readonly ResourceWeight[] = CPU_AND_MEMORY): Plugin {
  const memo = new ScoreMemo((requests) => balanceScorer(balanced, requests));
  return {
    name: 'NodeResourcesBalancedAllocation',
    score: ({ template }, nodes) => memo.scores(template.requests, nodes),
  };
}

/** The standard deviation of the first `count` values. */
function deviation(values: Float64Array, count: number): number {
  if (count < 2) return 0;
  if (count === 2) return Math.abs((values[0] ?? 0) - (values[1] ?? 0)) / 2;
  const used = values.subarray(0, count);
  const mean = used.reduce((sum, value) => sum + value, 0) / count;
  return Math.sqrt(used.reduce((sum, value) => sum + (value - mean) ** 2, 0) / count);
}
