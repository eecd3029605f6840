// Finding the nodes that a pod fits on, and saying why when there are none.
import { type Attempt, summarise, type Verdict } from './attempt.ts';
import type { Plugin } from './plugin.ts';
import type { ClusterState } from './state/cluster-state.ts';
import type { NodeInfo } from './state/node-info.ts';
import { bump } from './state/topology.ts';

export interface Diagnosis {
  readonly message: string;
  readonly refusers: ReadonlySet<Plugin>;
  /** The nodes on which preemption might help. */
  readonly crowded: readonly NodeInfo[];
}

const SMALLEST_SAMPLE = 100;

/** How many fitting nodes are enough to choose from. */
function sampleSize(nodes: number, percentage: number): number {
  const share = percentage || Math.max(50 - Math.floor(nodes / 125), 5);
  return Math.max(Math.floor((nodes * share) / 100), SMALLEST_SAMPLE);
}

/** Each search goes on from where the last one stopped, so that every node gets its turn. */
export class NodeSearch {
  readonly #state: ClusterState;
  #position = 0;

  constructor(state: ClusterState) {
    this.#state = state;
  }

  fitting(attempt: Attempt): NodeInfo[] {
    if (attempt.veto) return [];
    if (attempt.shortlist) return attempt.shortlist.nodes.filter((node) => attempt.fits(node));
    const nodes = this.#state.rotation;
    const { scorers, settings } = attempt.profile;
    const enough = scorers.length === 0 ? 1 : sampleSize(nodes.length, settings.percentageOfNodesToScore);
    const found: NodeInfo[] = [];
    for (let left = nodes.length; left > 0 && found.length < enough; left--) {
      if (this.#position >= nodes.length) this.#position = 0;
      const node = nodes[this.#position++];
      if (node && attempt.fits(node)) found.push(node);
    }
    return found;
  }
}

export function diagnose(attempt: Attempt, state: ClusterState): Diagnosis {
  const { veto, shortlist } = attempt;
  const total = state.nodes.size;
  if (veto) {
    const message = `0/${total} nodes are available: ${veto.refusal.reasons.join(', ')}.`;
    return { message, refusers: new Set([veto.plugin]), crowded: [] };
  }
  const verdicts = new Map<Verdict, number>(shortlist && [[shortlist, total - shortlist.nodes.length]]);
  const crowded: NodeInfo[] = [];
  for (const node of shortlist?.nodes ?? state.rotation) {
    const verdict = attempt.verdictOn(node);
    if (verdict) bump(verdicts, verdict, 1);
    if (verdict?.refusal.preemptionMayHelp) crowded.push(node);
  }
  return {
    message: summarise(
      total,
      [...verdicts].map(([{ refusal }, count]) => [refusal, count]),
    ),
    refusers: new Set([...verdicts.keys()].map(({ plugin }) => plugin)),
    crowded,
  };
}
