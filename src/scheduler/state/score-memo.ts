import type { NodeInfo } from './node-info.ts';
import type { Resources } from './resources.ts';

export type NodeScorer = (node: NodeInfo) => number;

/** For one amount of requests. Slot `n` has a node's version at `2n`, and its score then at `2n + 1`. */
interface Sheet {
  readonly requests: Resources;
  readonly scoreOf: NodeScorer | undefined;
  readonly cells: number[];
}

const MOST_SHEETS = 16;

/** Scores that depend only on a pod's requests and on the node. Between two like pods, few nodes have changed. */
export class ScoreMemo {
  /** Newest first. */
  readonly #sheets: Sheet[] = [];
  readonly #scorerFor: (requests: Resources) => NodeScorer | undefined;

  /** `scorerFor` gives undefined if it would not tell nodes apart. */
  constructor(scorerFor: (requests: Resources) => NodeScorer | undefined) {
    this.#scorerFor = scorerFor;
  }

  scores(requests: Resources, nodes: readonly NodeInfo[]): number[] | undefined {
    const { scoreOf, cells } = this.#sheetFor(requests);
    if (scoreOf === undefined) return undefined;
    const scores = Array<number>(nodes.length);
    for (let i = 0; i < nodes.length; i++) {
      const node = nodes[i] as NodeInfo;
      const at = 2 * node.slot;
      while (cells.length <= at) cells.push(-1, 0);
      if (cells[at] !== node.version) {
        cells[at] = node.version;
        cells[at + 1] = scoreOf(node);
      }
      scores[i] = cells[at + 1] as number;
    }
    return scores;
  }

  #sheetFor(requests: Resources): Sheet {
    for (const sheet of this.#sheets) if (sheet.requests.equals(requests)) return sheet;
    const sheet = { requests, scoreOf: this.#scorerFor(requests), cells: [] };
    if (this.#sheets.unshift(sheet) > MOST_SHEETS) this.#sheets.pop();
    return sheet;
  }
}
