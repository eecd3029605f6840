// Where a DaemonSet's pods belong, and how each is tied to its node.
import { nodeAffinityTest, untoleratedTaint } from '../../../kube/fit.ts';
import { omit, equal } from '../../../kube/json.ts';
import { isTerminal } from '../../../kube/pods.ts';
import type { DaemonSet, Node, Pod, PodSpec, Toleration } from '../../../kube/types.ts';
import { REVISION_LABEL } from '../history.ts';
import { oldestFirst } from '../ownership.ts';
import { type NewPod, podFromTemplate } from '../pod-control.ts';

const GENERATION_ANNOTATION = 'deprecated.daemonset.template.generation';
const GENERATION_LABEL = 'pod-template-generation';

export interface Placement {
  readonly node: string;
  /** `tolerated`: a pod that is there may stay, but no new one is made. `absent`: there is no such node. */
  readonly fit: 'wanted' | 'tolerated' | 'unwanted' | 'absent';
  /** Scheduled before unscheduled, then oldest first. */
  readonly pods: readonly Pod[];
}

const tolerating = (effect: string, ...names: readonly string[]): Toleration[] =>
  names.map((name) => ({ key: `node.kubernetes.io/${name}`, operator: 'Exists', effect }));

function daemonTolerations({ tolerations = [], hostNetwork }: PodSpec): Toleration[] {
  const all = [...tolerations];
  for (const added of [
    ...tolerating('NoExecute', 'not-ready', 'unreachable'),
    ...tolerating('NoSchedule', 'disk-pressure', 'memory-pressure', 'pid-pressure', 'unschedulable'),
    ...(hostNetwork ? tolerating('NoSchedule', 'network-unavailable') : []),
  ]) {
    const position = all.findIndex((each) => equal(omit(each, 'tolerationSeconds'), added));
    all[position < 0 ? all.length : position] = added;
  }
  return all;
}

function targetNodeOf({ spec }: Pod): string | undefined {
  if (spec.nodeName) return spec.nodeName;
  const terms = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  const fields = terms?.flatMap(({ matchFields = [] }) => matchFields);
  return fields?.find(({ key, operator }) => key === 'metadata.name' && operator === 'In')?.values?.[0];
}

export function placementsOf(set: DaemonSet, nodes: readonly Node[], pods: readonly Pod[]): Placement[] {
  const { spec } = set.spec.template;
  const hasAffinity = nodeAffinityTest(spec);
  const tolerations = daemonTolerations(spec);
  const fitOf = (node: Node): Placement['fit'] => {
    if ((spec.nodeName && spec.nodeName !== node.metadata.name) || !hasAffinity(node)) return 'unwanted';
    if (!untoleratedTaint(node.spec.taints, tolerations)) return 'wanted';
    return untoleratedTaint(node.spec.taints, tolerations, ['NoExecute']) ? 'unwanted' : 'tolerated';
  };
  const placements = new Map<string, Placement & { readonly pods: Pod[] }>();
  for (const node of nodes)
    placements.set(node.metadata.name, { node: node.metadata.name, fit: fitOf(node), pods: [] });
  for (const pod of pods) {
    const node = targetNodeOf(pod);
    if (node === undefined || (isTerminal(pod) && pod.metadata.deletionTimestamp)) continue;
    const placement = placements.get(node);
    if (placement) placement.pods.push(pod);
    else placements.set(node, { node, fit: 'absent', pods: [pod] });
  }
  for (const placement of placements.values()) {
    placement.pods.sort((a, b) => Number(!a.spec.nodeName) - Number(!b.spec.nodeName) || oldestFirst(a, b));
  }
  return [...placements.values()];
}

export function isUpToDate(set: DaemonSet, hash: string, { metadata: { labels } }: Pod): boolean {
  const generation = set.metadata.annotations?.[GENERATION_ANNOTATION];
  return labels?.[REVISION_LABEL] === hash || (generation !== undefined && labels?.[GENERATION_LABEL] === generation);
}

/** The scheduler places them, held to their nodes by an affinity that replaces the template's own. */
export function daemonPods(set: DaemonSet, hash: string, nodes: readonly string[]): NewPod[] {
  const pod = podFromTemplate(set, set.spec.template);
  const generation = set.metadata.annotations?.[GENERATION_ANNOTATION];
  const labels = {
    ...pod.metadata.labels,
    [REVISION_LABEL]: hash,
    ...(generation && { [GENERATION_LABEL]: generation }),
  };
  const metadata = { ...pod.metadata, labels };
  const tolerations = daemonTolerations(pod.spec);
  return nodes.map((node) => {
    const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] }];
    const nodeAffinity = {
      ...pod.spec.affinity?.nodeAffinity,
      requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms },
    };
    return { ...pod, metadata, spec: { ...pod.spec, tolerations, affinity: { ...pod.spec.affinity, nodeAffinity } } };
  });
}
