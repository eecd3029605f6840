// Finding the nodes that a pod fits on, and saying why when there are none.
import { type Attempt, summarise } from './attempt.ts';
import type { Plugin, Refusal } from './plugin.ts';
import type { ClusterState } from './state/cluster-state.ts';
import type { NodeInfo } from './state/node-info.ts';
import { bump } from './state/topology.ts';
import { VerdictMemo } from './verdict-memo.ts';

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
  readonly #verdicts: VerdictMemo;
  #position = 0;

  constructor(state: ClusterState) {
    this.#state = state;
    this.#verdicts = new VerdictMemo(state.table);
  }

  fitting(attempt: Attempt): NodeInfo[] {
    if (attempt.veto) return [];
    if (attempt.shortlist) return attempt.shortlist.nodes.filter((node) => attempt.fits(node));
    const slots = this.#state.table.rotation;
    const { scorers, settings } = attempt.profile;
    const enough = scorers.length === 0 ? 1 : sampleSize(slots.length, settings.percentageOfNodesToScore);
    const found: NodeInfo[] = [];
    this.#position = attempt.search(slots, this.#position, (node) => found.push(node) >= enough);
    return found;
  }

  diagnose(attempt: Attempt): Diagnosis {
    const { veto, shortlist } = attempt;
    const { nodes, table } = this.#state;
    const total = nodes.size;
    if (veto) {
      const message = `0/${total} nodes are available: ${veto.refusal.reasons.join(', ')}.`;
      return { message, refusers: new Set([veto.plugin]), crowded: [] };
    }
    const refusals = new Map<Refusal, number>(shortlist && [[shortlist.refusal, total - shortlist.nodes.length]]);
    const refusers = new Set<Plugin>(shortlist && [shortlist.plugin]);
    const crowded: NodeInfo[] = [];
    const verdictAt = this.#verdicts.judgeFor(attempt);
    // Neighbours are mostly refused for one reason, and are counted in together.
    let latest: Refusal | undefined;
    let run = 0;
    for (const slot of shortlist?.nodes.map(({ slot }) => slot) ?? table.rotation) {
      const verdict = verdictAt(slot);
      if (verdict === undefined) continue;
      const { plugin, refusal } = verdict;
      if (refusal !== latest) {
        if (latest) bump(refusals, latest, run);
        refusers.add(plugin);
        latest = refusal;
        run = 0;
      }
      run++;
      if (refusal.preemptionMayHelp) crowded.push(table.nodeAt(slot));
    }
    if (latest) bump(refusals, latest, run);
    return { message: summarise(total, refusals), refusers, crowded };
  }
}
