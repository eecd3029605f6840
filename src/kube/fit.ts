// Whether a pod may run on a node, going by labels and taints. Room is the scheduler's and the kubelet's concern.
import { matches, selectorOf, selectorOfLabels } from './selectors.ts';
import type { Node, NodeSelector, NodeSelectorTerm, PodSpec, Taint, Toleration } from './types.ts';

/** Made once for a pod, and asked of many nodes. */
export type NodeTest = (node: Node) => boolean;

/** A term with no requirement matches no node. */
export function nodeTermTest({ matchExpressions, matchFields }: NodeSelectorTerm): NodeTest {
  if (!matchExpressions?.length && !matchFields?.length) return () => false;
  const labels = selectorOf({ matchExpressions });
  const fields = selectorOf({ matchExpressions: matchFields });
  return ({ metadata }) =>
    matches(labels, metadata.labels) && (fields.length === 0 || matches(fields, { 'metadata.name': metadata.name }));
}

export function nodeSelectorTest({ nodeSelectorTerms }: NodeSelector): NodeTest {
  const terms = (nodeSelectorTerms ?? []).map(nodeTermTest);
  return (node) => terms.some((test) => test(node));
}

/** The pod's `nodeSelector` together with its required node affinity. */
export function nodeAffinityTest({ nodeSelector, affinity }: PodSpec): NodeTest {
  const labels = selectorOfLabels(nodeSelector);
  const required = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  const hasAffinity = required ? nodeSelectorTest(required) : () => true;
  return (node) => matches(labels, node.metadata.labels) && hasAffinity(node);
}

export function tolerates({ key, operator, value = '', effect }: Toleration, taint: Taint): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  return operator === 'Exists' || ((!operator || operator === 'Equal') && value === (taint.value ?? ''));
}

const REPELLING_EFFECTS = ['NoSchedule', 'NoExecute'];

/** The first taint with one of these effects that nothing tolerates. By default, those that keep new pods off. */
export function untoleratedTaint(
  taints: readonly Taint[] | undefined,
  tolerations: readonly Toleration[] | undefined,
  effects: readonly string[] = REPELLING_EFFECTS,
): Taint | undefined {
  return taints?.find(
    (taint) => effects.includes(taint.effect) && !tolerations?.some((each) => tolerates(each, taint)),
  );
}
