// Plugins that a library user writes. They see API objects only, so that the scheduler's insides stay free to change.
import { BoundedMap } from '../kube/bounded-map.ts';
import { messageOf } from '../kube/errors.ts';
import type { Node, Pod } from '../kube/types.ts';
import { MAX_SCORE, occupied, type Plugin, type Refusal } from './plugin.ts';
import type { NodeInfo } from './state/node-info.ts';

/** A node that the scheduler is considering. Its objects are the cluster's own: do not change them. */
export interface CandidateNode {
  readonly node: Node;
  /** Those that are bound to it, or about to be. */
  readonly pods: readonly Pod[];
}

/** Runs after the built-in plugins, in every profile. Its answers should depend on its arguments alone. */
export interface SchedulerPlugin {
  readonly name: string;
  /** Why the pod must not go on the node, such as `node(s) had no licence`; undefined if it may. */
  filter?(pod: Pod, candidate: CandidateNode): string | undefined;
  /** From 0 to 100. The node with the highest weighted sum over all plugins wins. */
  score?(pod: Pod, candidate: CandidateNode): number;
  /** What its score is multiplied by: 1 by default. The built-in plugins have from 1 to 3. */
  readonly weight?: number;
}

const REMEMBERED_REASONS = 64;

const candidateOf = (info: NodeInfo): CandidateNode => ({
  node: info.node,
  get pods() {
    return info.pods.map(({ pod }) => pod);
  },
});

export function adaptPlugin(custom: SchedulerPlugin): Plugin {
  const refusals = new BoundedMap<string, Refusal>(REMEMBERED_REASONS);
  const guarded = <T>(point: string, call: () => T): T => {
    try {
      return call();
    } catch (error) {
      throw new Error(`running "${custom.name}" ${point} plugin: ${messageOf(error)}`, { cause: error });
    }
  };
  const filter = (pod: Pod, node: NodeInfo): Refusal | undefined => {
    const reason: unknown = custom.filter?.(pod, candidateOf(node));
    if (reason === undefined) return undefined;
    if (typeof reason !== 'string') throw new Error('it must return a reason or undefined');
    return refusals.get(reason) ?? refusals.set(reason, occupied(reason));
  };
  const score = (pod: Pod, node: NodeInfo): number => {
    const points = custom.score?.(pod, candidateOf(node)) ?? Number.NaN;
    if (points >= 0 && points <= MAX_SCORE) return points;
    throw new Error(`${points} is not a score from 0 to ${MAX_SCORE}`);
  };
  return {
    name: custom.name,
    filter: ({ pod }) => custom.filter && ((node) => guarded('filter', () => filter(pod, node))),
    score: ({ pod }, nodes) => custom.score && guarded('score', () => nodes.map((node) => score(pod, node))),
  };
}
