// Keeps a replay's pods off the real nodes of a shared cluster.
import { UsageError } from '../../kube/errors.ts';
import { nodeAffinityTest, untoleratedTaint } from '../../kube/fit.ts';
import type { Node, PodSpec, Toleration } from '../../kube/types.ts';
import { GROUP_LABEL, GUEST_TAINT } from '../../node/groups.ts';
import { Catalog } from '../../schema/catalog/catalog.ts';
import { DecodeError, normalise } from '../../schema/normalise.ts';
import type { Shape } from '../../schema/shape.ts';
import { EVERY, valuesAt, writeAt } from '../places.ts';
import type { PodDraft } from '../play/venue.ts';
import { templatesOf } from '../templates.ts';
import { appliedObjects, idOf, type Trace } from '../trace.ts';

/** Confines a pod to virtual nodes. */
export type Confinement = (pod: PodDraft) => PodDraft;

const TOLERATIONS: readonly Toleration[] = ['kwok-provider', GUEST_TAINT.key].map((key) => ({
  key,
  operator: 'Exists',
  effect: 'NoSchedule',
}));
const SIMKUBE_SELECTOR = { type: 'virtual' };
const TERMS = [
  'spec',
  'affinity',
  'nodeAffinity',
  'requiredDuringSchedulingIgnoredDuringExecution',
  'nodeSelectorTerms',
];

const appended = <T>(root: T, place: readonly string[], ...items: readonly unknown[]): T =>
  writeAt(root, place, [...valuesAt(root, [...place, EVERY]), ...items]);

const tolerating = (pod: PodDraft): PodDraft => appended(pod, ['spec', 'tolerations'], ...TOLERATIONS);

export const toLabelledNodes =
  (labels: Readonly<Record<string, string>>): Confinement =>
  (pod) =>
    Object.entries(labels).reduce(
      (result, [key, value]) => writeAt(result, ['spec', 'nodeSelector', key], value),
      tolerating(pod),
    );

/** Our nodes share a label but not its value, which a `nodeSelector` cannot express. */
const toOurNodes: Confinement = (pod) => {
  const terms = valuesAt(pod, [...TERMS, EVERY]);
  const ours = { key: GROUP_LABEL, operator: 'Exists' };
  return writeAt(
    tolerating(pod),
    TERMS,
    (terms.length > 0 ? terms : [{}]).map((term) => appended(term, ['matchExpressions'], ours)),
  );
};

function decoded(spec: unknown, shape: Shape): PodSpec | undefined {
  try {
    return normalise<PodSpec>(shape, spec);
  } catch (error) {
    if (error instanceof DecodeError) return undefined;
    throw error;
  }
}

/** Undefined if the pod could run on one of the nodes, room apart. */
function obstacleTo(spec: PodSpec | undefined, nodes: readonly Node[]): string | undefined {
  if (spec === undefined) return 'its pod spec is malformed';
  const matching = nodes.filter(nodeAffinityTest(spec));
  const obstacles = matching.map(({ metadata: { name }, spec: { taints, unschedulable } }) => {
    const taint = untoleratedTaint(taints, spec.tolerations);
    if (unschedulable) return `${name} is cordoned`;
    // Taints for a node's condition come and go, above all while it joins.
    return taint && !taint.key.startsWith('node.kubernetes.io/')
      ? `${name} has the taint ${taint.key}:${taint.effect}`
      : undefined;
  });
  if (obstacles.includes(undefined)) return undefined;
  return obstacles[0] ?? 'no virtual node has the labels that it selects';
}

/** SimKube's `type=virtual` nodes if there are any, or else those of `kubetwin node`. Throws if no pod could run there. */
export function confinementFor(trace: Trace, nodes: readonly Node[]): Confinement {
  const hasLabelled = nodes.some(({ metadata }) => metadata.labels?.type === SIMKUBE_SELECTOR.type);
  if (!hasLabelled && !nodes.some(({ metadata }) => metadata.labels?.[GROUP_LABEL] !== undefined)) {
    throw new UsageError(
      `no node can match: none of the cluster's ${nodes.length} nodes is virtual. Join some with "kubetwin node", or label virtual ones type=virtual`,
    );
  }
  const confine = hasLabelled ? toLabelledNodes(SIMKUBE_SELECTOR) : toOurNodes;
  const shape = new Catalog().shape('io.k8s.api.core.v1.PodSpec');
  let complaint: string | undefined;
  for (const object of appliedObjects(trace)) {
    for (const template of templatesOf(object, trace.config)) {
      const obstacle = obstacleTo(decoded(confine({ spec: template.spec }).spec, shape), nodes);
      if (obstacle === undefined) return confine;
      complaint ??= `no node can match any pod of the trace; for ${idOf(object)}, ${obstacle}`;
    }
  }
  if (complaint !== undefined) throw new UsageError(complaint);
  return confine;
}
