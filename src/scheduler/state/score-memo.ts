import type { NodeInfo } from './node-info.ts';
import type { Resources } from './resources.ts';

/** Scores that depend only on a pod's requests and on the node. Between two like pods, only one node has changed. */
export class ScoreMemo {
  #requests: Resources | undefined;
  /** Grows whenever the requests differ from the last. */
  #round = 0;
  readonly #bySlot: ({ node: NodeInfo; version: number; round: number; score: number } | undefined)[] = [];

  scores(requests: Resources, nodes: readonly NodeInfo[], scoreOf: (node: NodeInfo) => number): number[] {
    if (!this.#requests?.equals(requests)) this.#round++;
    this.#requests = requests;
    const round = this.#round;
    return nodes.map((node) => {
      while (this.#bySlot.length <= node.slot) this.#bySlot.push(undefined);
      const known = (this.#bySlot[node.slot] ??= { node, version: -1, round, score: 0 });
      if (known.version !== node.version || known.round !== round || known.node !== node) {
        known.node = node;
        known.version = node.version;
        known.round = round;
        known.score = scoreOf(node);
      }
      return known.score;
    });
  }
}
