import { compareText, own, quote } from '../../kube/json.ts';
import { allContainers, type ResourceList } from '../../kube/pods.ts';
import { quantityOf } from '../../kube/quantity.ts';
import type { Pod, ResourceFieldSelector } from '../../kube/types.ts';

/** What a pod may be told about itself. The addresses are known before its status shows them. */
export interface PodFacts {
  readonly pod: Pod;
  readonly podIP: string;
  readonly hostIP: string;
  /** Stands in for a limit that is not set. */
  readonly allocatable: ResourceList | undefined;
}

const asLines = (pairs: Readonly<Record<string, string>> = {}): string =>
  Object.entries(pairs)
    .sort(([a], [b]) => compareText(a, b))
    .map(([key, value]) => `${key}=${quote(value)}`)
    .join('\n');

export function fieldValue({ pod: { metadata, spec }, podIP, hostIP }: PodFacts, fieldPath: string): string {
  const [, map, key = ''] = /^metadata\.(labels|annotations)\['(.*)'\]$/.exec(fieldPath) ?? [];
  if (map) return own(map === 'labels' ? metadata.labels : metadata.annotations, key) ?? '';
  if (fieldPath === 'metadata.labels') return asLines(metadata.labels);
  if (fieldPath === 'metadata.annotations') return asLines(metadata.annotations);
  const plain = {
    'metadata.name': metadata.name,
    'metadata.namespace': metadata.namespace,
    'metadata.uid': metadata.uid,
    'spec.nodeName': spec.nodeName,
    'spec.serviceAccountName': spec.serviceAccountName,
    'status.hostIP': hostIP,
    'status.hostIPs': hostIP,
    'status.podIP': podIP,
    'status.podIPs': podIP,
  };
  return own(plain, fieldPath) ?? '';
}

/** In whole multiples of the divisor, rounded up. */
export function resourceValue({ pod, allocatable }: PodFacts, selector: ResourceFieldSelector, asker = ''): string {
  const { resources } = allContainers(pod.spec).find(({ name }) => name === (selector.containerName || asker)) ?? {};
  const name = selector.resource.replace(/^\w+\./, '');
  const amount = selector.resource.startsWith('requests.')
    ? own(resources?.requests, name)
    : (own(resources?.limits, name) ?? own(pod.spec.resources?.limits, name) ?? own(allocatable, name));
  const divisor = quantityOf(selector.divisor).nanos || quantityOf('1').nanos;
  return String((quantityOf(amount).nanos + divisor - 1n) / divisor);
}
