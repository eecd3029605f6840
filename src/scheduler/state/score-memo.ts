import type { NodeInfo } from './node-info.ts';
import type { Resources } from './resources.ts';

/** For one amount of requests. Slot `n` has a node's version at `2n`, and its score then at `2n + 1`. */
interface Sheet {
  readonly requests: Resources;
  readonly cells: number[];
}

const MOST_SHEETS = 16;

/** Scores that depend only on a pod's requests and on the node. Between two like pods, few nodes have changed. */
export class ScoreMemo {
  /** Newest first. */
  readonly #sheets: Sheet[] = [];

  scores(requests: Resources, nodes: readonly NodeInfo[], scoreOf: (node: NodeInfo) => number): number[] {
    const { cells } = this.#sheetFor(requests);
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
    const known = this.#sheets.find((sheet) => sheet.requests.equals(requests));
    if (known) return known;
    const sheet = { requests, cells: [] };
    if (this.#sheets.unshift(sheet) > MOST_SHEETS) this.#sheets.pop();
    return sheet;
  }
}
