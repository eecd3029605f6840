// What keeps a pod, and so its node, where it is.
import { controllerOf } from '../kube/owners.ts';
import { hours } from '../kube/time.ts';
import type { Pod, PodDisruptionBudget } from '../kube/types.ts';
import { annotationOf } from './marks.ts';
import type { Settings } from './settings.ts';

const REPLICATING_KINDS = ['ReplicaSet', 'ReplicationController', 'Job', 'StatefulSet'];
const SYSTEM_POD_PROTECTION = hours(1);

function hasLocalData(pod: Pod): boolean {
  const waived = annotationOf(pod, 'safe-to-evict-local-volumes')?.split(',') ?? [];
  return (pod.spec.volumes ?? []).some(
    ({ name, hostPath, emptyDir }) =>
      (hostPath || (emptyDir && emptyDir.medium !== 'Memory')) && !waived.includes(name),
  );
}

/** From when the pod may be evicted, its budgets apart. Infinity if never. */
export function evictableFrom(pod: Pod, budgets: readonly PodDisruptionBudget[], settings: Settings): number {
  const wish = annotationOf(pod, 'safe-to-evict');
  if (wish === 'true') return -Infinity;
  const kind = controllerOf(pod)?.kind;
  const comesBack =
    kind !== undefined && (REPLICATING_KINDS.includes(kind) || !settings.skipNodesWithCustomControllerPods);
  if (wish === 'false' || !comesBack || (settings.skipNodesWithLocalStorage && hasLocalData(pod))) return Infinity;
  const { namespace, creationTimestamp } = pod.metadata;
  const isProtected = settings.skipNodesWithSystemPods && namespace === 'kube-system' && budgets.length === 0;
  return isProtected ? Date.parse(creationTimestamp) + SYSTEM_POD_PROTECTION : -Infinity;
}
