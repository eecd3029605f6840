// The system namespaces, priority classes and ConfigMaps.
import { ConfigMap, Namespace, PriorityClass } from '../../kube/types.ts';
import { byServer, leaves, ownedLabels, type Seed, seed } from './seed.ts';

export const SYSTEM_PRIORITIES = [
  {
    name: 'system-node-critical',
    value: 2_000_001_000,
    description: 'Used for system critical pods that must not be moved from their current node.',
  },
  {
    name: 'system-cluster-critical',
    value: 2_000_000_000,
    description:
      'Used for system critical pods that must run in the cluster, but can be moved to another node if necessary.',
  },
] as const;

export function systemNamespaces(time: string): Seed[] {
  return ['kube-system', 'kube-public', 'kube-node-lease', 'default'].map((name) => {
    const labels = { 'kubernetes.io/metadata.name': name };
    const managedFields = byServer(Namespace, time, ownedLabels(labels));
    return seed(
      Namespace,
      { name, labels, managedFields },
      { spec: { finalizers: ['kubernetes'] }, status: { phase: 'Active' } },
    );
  });
}

export function systemPriorityClasses(time: string): Seed[] {
  const managedFields = byServer(PriorityClass, time, leaves('description', 'preemptionPolicy', 'value'));
  return SYSTEM_PRIORITIES.map(({ name, ...content }) =>
    seed(
      PriorityClass,
      { name, generation: 1, managedFields },
      { ...content, preemptionPolicy: 'PreemptLowerPriority' },
    ),
  );
}

export function systemConfigMap(name: string, key: string, value: string, time: string): Seed {
  const managedFields = byServer(ConfigMap, time, { 'f:data': leaves('.', key) });
  return seed(ConfigMap, { name, namespace: 'kube-system', managedFields }, { data: { [key]: value } });
}
