// A cluster with the scheduler and no kubelet, whose nodes the test makes.
import type { ClusterOptions } from '../../src/cluster/options.ts';
import { findCondition } from '../../src/kube/conditions.ts';
import type { Draft } from '../../src/kube/kind.ts';
import { Node, Pod, type PodSpec } from '../../src/kube/types.ts';
import { Stage } from './workloads.ts';

export const HOST = 'kubernetes.io/hostname';
export const ZONE = 'topology.kubernetes.io/zone';

export const startScheduling = (options: ClusterOptions = {}) => Stage.start({ scheduler: true, ...options });

export const needing = (cpu: string) => ({
  containers: [{ name: 'app', image: 'example.test/app:1', resources: { requests: { cpu } } }],
});

export const aNode = (name: string, zone = 'east') => ({
  metadata: { name, labels: { [HOST]: name, [ZONE]: zone } },
  status: { allocatable: { cpu: '4', memory: '8Gi', pods: '110' } },
});

export async function addNode({ cluster }: Pick<Stage, 'cluster'>, name: string, zone?: string): Promise<void> {
  await cluster.client.create(Node, aNode(name, zone));
  await cluster.client.patch(Node, { name }, 'merge', { spec: { taints: null } });
  await cluster.settle();
}

export const addPod = (stage: Stage, name: string, spec: Draft<PodSpec> = {}, app = name) =>
  stage.create(Pod, name, { ...needing('100m'), ...spec }, { labels: { app } });

export async function removePod({ cluster }: Stage, name: string): Promise<void> {
  await cluster.client.delete(Pod, { name }, { gracePeriodSeconds: 0 });
  await cluster.settle();
}

export const nodeOf = async (stage: Stage, name: string) => (await stage.get(Pod, name)).spec.nodeName;

export const whyPending = async (stage: Stage, name: string) =>
  findCondition((await stage.get(Pod, name)).status.conditions, 'PodScheduled')?.message;

/** How many pods each node has; `pending` counts the rest. */
export async function podCounts(stage: Stage): Promise<Record<string, number>> {
  const counts: Record<string, number> = {};
  for (const {
    spec: { nodeName = 'pending' },
  } of await stage.list(Pod))
    counts[nodeName] = (counts[nodeName] ?? 0) + 1;
  return counts;
}
