// The cluster autoscaler's taints and annotations, and what it makes of pods and nodes.
import { isConditionTrue } from '../kube/conditions.ts';
import { own } from '../kube/json.ts';
import { controllerOf } from '../kube/owners.ts';
import type { KubeObject, Node, Pod } from '../kube/types.ts';
import type { Resources } from '../scheduler/state/resources.ts';
import type { Settings } from './settings.ts';

export const CANDIDATE_TAINT = { key: 'DeletionCandidateOfClusterAutoscaler', effect: 'PreferNoSchedule' } as const;
export const DOOMED_TAINT = { key: 'ToBeDeletedByClusterAutoscaler', effect: 'NoSchedule' } as const;

export const annotationOf = ({ metadata: { annotations } }: KubeObject, name: string): string | undefined =>
  annotations && own(annotations, `cluster-autoscaler.kubernetes.io/${name}`);

export const hasTaint = ({ spec }: Node, { key }: { readonly key: string }): boolean =>
  spec.taints?.some((taint) => taint.key === key) === true;

export const isReady = (node: Node): boolean => isConditionTrue(node.status.conditions, 'Ready');

export const isDaemonPod = (pod: Pod): boolean =>
  controllerOf(pod)?.kind === 'DaemonSet' || annotationOf(pod, 'daemonset-pod') === 'true';

export const isMirrorPod = ({ metadata }: Pod): boolean =>
  own(metadata.annotations, 'kubernetes.io/config.mirror') !== undefined;

/** Such a pod gets no node of its own, and keeps none. */
export const isExpendable = ({ spec }: Pod, settings: Settings): boolean =>
  (spec.priority ?? 0) < settings.expendablePodsPriorityCutoff;

/** Whether the pod would need another place if its node went. */
export const needsPlace = (pod: Pod, settings: Settings): boolean =>
  !pod.metadata.deletionTimestamp && !isDaemonPod(pod) && !isMirrorPod(pod) && !isExpendable(pod, settings);

/** Of every vendor, such as `nvidia.com/gpu` and `amd.com/gpu`. */
export function gpusIn({ others }: Resources): number {
  if (others.size === 0) return 0;
  let total = 0;
  for (const [name, amount] of others) if (name.endsWith('/gpu')) total += amount;
  return total;
}
