// For one pod: which filter refuses each node, and how the others score.
import { compareText } from '../kube/json.ts';
import type { Pod } from '../kube/types.ts';
import type { Scenario } from './what-if.ts';

export interface Explanation {
  /** The best first. `scores` are weighted, and leave out the plugins that have no opinion. */
  readonly fitting: readonly {
    readonly node: string;
    readonly total: number;
    readonly scores: Readonly<Record<string, number>>;
  }[];
  readonly refused: readonly { readonly node: string; readonly plugin: string; readonly reasons: readonly string[] }[];
  /** The plugin that keeps the pod out of the queue, if one does. */
  readonly heldBackBy?: string;
}

/** A pod that is already bound is weighed as if it were new. Every node is looked at, however large the cluster. */
export function explain(scenario: Scenario, pod: Pod): Explanation {
  scenario.removePod(pod);
  const attempt = scenario.attempt(pod);
  const nodes = [...scenario.nodes.values()].sort((a, b) => compareText(a.name, b.name));
  const verdicts = nodes.map((node) => attempt.verdictOn(node));
  const open = nodes.filter((_, i) => verdicts[i] === undefined);
  const opinions = open.length > 0 ? attempt.scores(open) : [];
  const fitting = open.map((node, i) => {
    const weighted = opinions.map(({ name, weight, scores }) => [name, weight * (scores[i] ?? 0)] as const);
    const total = weighted.reduce((sum, [, score]) => sum + score, 0);
    return { node: node.name, total, scores: Object.fromEntries(weighted) };
  });
  return {
    fitting: fitting.sort((a, b) => b.total - a.total),
    refused: nodes.flatMap(({ name }, i) => {
      const verdict = verdicts[i];
      return verdict ? [{ node: name, plugin: verdict.plugin.name, reasons: verdict.refusal.reasons }] : [];
    }),
    heldBackBy: attempt.profile.gates.find((plugin) => plugin.holdsBack?.(attempt.info))?.name,
  };
}
