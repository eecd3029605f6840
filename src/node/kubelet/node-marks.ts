// The labels, annotations and taints that a provider asks for on its Node.
import { equal, omit, own } from '../../kube/json.ts';
import type { Node, Taint } from '../../kube/types.ts';
import type { NodeHealth } from '../provider.ts';
import { UNREADY_TAINTS } from './node-status.ts';

/** They list what the provider set last, so that it can be taken off later and others' entries are kept. */
const OWN_LABELS = 'kubetwin.dev/provider-labels';
const OWN_TAINTS = 'kubetwin.dev/provider-taints';

const idOf = ({ key, effect }: Taint): string => `${key}:${effect}`;

function taintsOf({ metadata, spec: { taints: old = [] } }: Node, { ready, taints }: NodeHealth): readonly Taint[] {
  // Without the node lifecycle controller, nobody else would take these off.
  const standing = ready ? old.filter(({ key }) => !UNREADY_TAINTS.includes(key)) : old;
  if (taints === undefined) return standing;
  const formerly = own(metadata.annotations, OWN_TAINTS)?.split(',') ?? [];
  const wanted = new Map(taints.map((taint) => [idOf(taint), taint]));
  const kept = standing.filter((taint) =>
    wanted.has(idOf(taint)) ? wanted.get(idOf(taint))?.value === taint.value : !formerly.includes(idOf(taint)),
  );
  return [...kept, ...taints.filter((taint) => !kept.some((each) => idOf(each) === idOf(taint)))];
}

/** The same object if nothing is to change. */
export function marked(node: Node, health: NodeHealth): Node {
  const { metadata, spec } = node;
  const taints = taintsOf(node, health);
  const result = equal(taints, spec.taints ?? []) ? node : { ...node, spec: { ...spec, taints } };
  if ((health.labels ?? health.annotations ?? health.taints) === undefined) return result;

  const formerly = (health.labels && own(metadata.annotations, OWN_LABELS)?.split(',')) ?? [];
  const labels = { ...omit(metadata.labels ?? {}, ...formerly), ...health.labels };
  const annotations = {
    ...metadata.annotations,
    ...health.annotations,
    ...(health.labels && { [OWN_LABELS]: Object.keys(health.labels).join(',') }),
    ...(health.taints && { [OWN_TAINTS]: health.taints.map(idOf).join(',') }),
  };
  const isSo = equal(labels, metadata.labels ?? {}) && equal(annotations, metadata.annotations ?? {});
  return isSo ? result : { ...result, metadata: { ...metadata, labels, annotations } };
}
