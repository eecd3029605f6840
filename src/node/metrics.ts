// The objects of metrics.k8s.io, from what providers say of their containers.
import { formatQuantity, quantityFromMilli, quantityFromValue } from '../kube/quantity.ts';
import { timestamp } from '../kube/time.ts';
import { type KubeObject, type Node, NodeMetrics, type Pod, PodMetrics } from '../kube/types.ts';
import type { PodAccess } from './pod-access.ts';
import type { Usage } from './provider.ts';

function usageOf(parts: readonly Usage[]): Record<string, string> {
  const total = (key: keyof Usage): number => parts.reduce((sum, part) => sum + part[key], 0);
  return {
    cpu: formatQuantity(quantityFromMilli(Math.round(total('cpuCores') * 1000))),
    memory: formatQuantity(quantityFromValue(Math.round(total('memoryBytes')), 'BinarySI')),
  };
}

function sampleOf(
  { metadata: { name, namespace, labels } }: KubeObject,
  now: number,
): Pick<PodMetrics, 'metadata' | 'timestamp' | 'window'> {
  const metadata = { name, namespace, creationTimestamp: timestamp(now), labels } as PodMetrics['metadata'];
  return { metadata, timestamp: timestamp(now), window: '15s' };
}

/** Undefined for a pod in which nothing runs. */
export async function podMetrics(pod: Pod, access: PodAccess, now: number): Promise<PodMetrics | undefined> {
  const containers = (await access.usage(pod)).map((each) => ({ name: each.name, usage: usageOf([each]) }));
  const { kind, apiVersion } = PodMetrics;
  return containers.length > 0 ? { kind, apiVersion, ...sampleOf(pod, now), containers } : undefined;
}

export async function nodeMetrics(node: Node, access: PodAccess, now: number): Promise<NodeMetrics> {
  const usages = await Promise.all(access.pods().map((pod) => access.usage(pod)));
  const { kind, apiVersion } = NodeMetrics;
  return { kind, apiVersion, ...sampleOf(node, now), usage: usageOf(usages.flat()) };
}
