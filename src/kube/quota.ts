// What an object takes from a ResourceQuota. Admission and the controller must agree on it.
import {
  isExtendedResource,
  isHugePages,
  isTerminal,
  podLimits,
  podRequests,
  qosClass,
  type ResourceTotals,
} from './pods.ts';
import { quantityFromValue, quantityOf } from './quantity.ts';
import { matches, selectorOf } from './selectors.ts';
import { heldSpec } from './resize.ts';
import { seconds } from './time.ts';
import { storageClassOf } from './storage.ts';
import type {
  KubeObject,
  PersistentVolumeClaim,
  Pod,
  ResourceClaim,
  ResourceQuotaSpec,
  ScopedResourceSelectorRequirement,
  Service,
} from './types.ts';

const COMPUTE = ['cpu', 'memory', 'ephemeral-storage'];
const BY_STORAGE_CLASS = '.storageclass.storage.k8s.io/';
const BY_DEVICE_CLASS = '.deviceclass.resource.k8s.io/devices';
/** The most devices that one claim can be given. */
const ALL_DEVICES = 32;
const ONE = quantityFromValue(1);

/** The kinds that a quota can count under their bare plural. */
const COUNTED = [
  'configmaps',
  'persistentvolumeclaims',
  'pods',
  'replicationcontrollers',
  'resourcequotas',
  'secrets',
  'services',
];

/** The resource, such as `deployments.apps`, whose objects use up an entry of `hard`. Undefined if none does. */
export function consumerOf(name: string): string | undefined {
  if (name === 'count/events' || name === 'count/events.events.k8s.io') return undefined;
  if (name.startsWith('count/')) return name.slice('count/'.length);
  if (COUNTED.includes(name)) return name;
  if (name === 'services.nodeports' || name === 'services.loadbalancers') return 'services';
  if (name.endsWith(BY_DEVICE_CLASS)) return 'resourceclaims.resource.k8s.io';
  if (/^(.*\.storageclass\.storage\.k8s\.io\/)?(requests\.storage|persistentvolumeclaims)$/.test(name)) {
    return 'persistentvolumeclaims';
  }
  const [, side, bare = ''] = /^(?:(requests|limits)\.)?(.*)$/.exec(name) ?? [];
  const requested = (side !== 'limits' && isHugePages(bare)) || (side === 'requests' && isExtendedResource(bare));
  return requested || COMPUTE.includes(bare) ? 'pods' : undefined;
}

/** When a pod that is stuck in deletion stops counting. */
export function chargedUntil({ metadata: { deletionTimestamp, deletionGracePeriodSeconds = 0 } }: KubeObject): number {
  return deletionTimestamp ? Date.parse(deletionTimestamp) + seconds(deletionGracePeriodSeconds) : Infinity;
}

function addPodUsage(usage: ResourceTotals, pod: Pod, now: number): void {
  if (isTerminal(pod) || now > chargedUntil(pod)) return void usage.delete('pods');
  const spec = heldSpec(pod);
  for (const [name, amount] of podRequests(spec)) {
    usage.set(`requests.${name}`, amount);
    if (!isExtendedResource(name)) usage.set(name, amount);
  }
  for (const [name, amount] of podLimits(spec)) usage.set(`limits.${name}`, amount);
}

function addServiceUsage(usage: ResourceTotals, { spec }: Service): void {
  const { type, ports = [], allocateLoadBalancerNodePorts } = spec;
  if (type === 'LoadBalancer') usage.set('services.loadbalancers', ONE);
  else if (type !== 'NodePort') return;
  const opened = allocateLoadBalancerNodePorts === false ? ports.filter(({ nodePort }) => nodePort) : ports;
  usage.set('services.nodeports', quantityFromValue(opened.length));
}

function addClaimUsage(usage: ResourceTotals, claim: PersistentVolumeClaim): void {
  const requested = quantityOf(claim.spec.resources.requests?.storage);
  const allocated = quantityOf(claim.status.allocatedResources?.storage);
  const size = allocated.nanos > requested.nanos ? allocated : requested;
  usage.set('requests.storage', size);
  const storageClass = storageClassOf(claim);
  if (!storageClass) return;
  usage.set(`${storageClass}${BY_STORAGE_CLASS}requests.storage`, size);
  usage.set(`${storageClass}${BY_STORAGE_CLASS}persistentvolumeclaims`, ONE);
}

function addDeviceUsage(usage: ResourceTotals, { spec }: ResourceClaim): void {
  const totals = new Map<string, number>();
  for (const { exactly, firstAvailable = [] } of spec.devices.requests ?? []) {
    // Of several alternatives, each class is charged for the dearest.
    const most = new Map<string, number>();
    for (const { deviceClassName, allocationMode, count = 0 } of exactly ? [exactly] : firstAvailable) {
      most.set(
        deviceClassName,
        Math.max(most.get(deviceClassName) ?? 0, allocationMode === 'All' ? ALL_DEVICES : count),
      );
    }
    for (const [name, count] of most) totals.set(name, (totals.get(name) ?? 0) + count);
  }
  for (const [name, count] of totals) usage.set(name + BY_DEVICE_CLASS, quantityFromValue(count));
}

/** `resource` is as `consumerOf` gives it. */
export function usageOf(resource: string, object: KubeObject, now: number): ResourceTotals {
  const usage: ResourceTotals = new Map([[`count/${resource}`, ONE]]);
  if (COUNTED.includes(resource)) usage.set(resource, ONE);
  if (resource === 'pods') addPodUsage(usage, object as Pod, now);
  else if (resource === 'services') addServiceUsage(usage, object as Service);
  else if (resource === 'persistentvolumeclaims') addClaimUsage(usage, object as PersistentVolumeClaim);
  else if (resource === 'resourceclaims.resource.k8s.io') addDeviceUsage(usage, object as ResourceClaim);
  return usage;
}

/** Whether one of the classes, or the lack of any, meets the requirement. */
function selects(
  { operator, values }: ScopedResourceSelectorRequirement,
  classes: readonly (string | undefined)[],
): boolean {
  const selector = selectorOf({ matchExpressions: [{ key: 'class', operator, values }] });
  const named = classes.flatMap((name) => (name ? [{ class: name }] : []));
  return named.length === 0 ? matches(selector, {}) : named.some((labels) => matches(selector, labels));
}

function reachesOtherNamespaces({ spec: { affinity } }: Pod): boolean {
  return [affinity?.podAffinity, affinity?.podAntiAffinity]
    .flatMap((rules) => [
      ...(rules?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
      ...(rules?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(({ podAffinityTerm }) => podAffinityTerm),
    ])
    .some(({ namespaces, namespaceSelector }) => namespaces ?? namespaceSelector);
}

function podIsIn(scope: ScopedResourceSelectorRequirement, pod: Pod): boolean {
  const { scopeName } = scope;
  if (scopeName === 'PriorityClass') return selects(scope, [pod.spec.priorityClassName]);
  if (scopeName === 'CrossNamespacePodAffinity') return reachesOtherNamespaces(pod);
  const wanted = !scopeName.startsWith('Not');
  if (scopeName.endsWith('Terminating')) return (pod.spec.activeDeadlineSeconds !== undefined) === wanted;
  return scopeName.endsWith('BestEffort') && (qosClass(pod.spec) === 'BestEffort') === wanted;
}

function claimIsIn(scope: ScopedResourceSelectorRequirement, { spec, status }: PersistentVolumeClaim): boolean {
  const classes = [
    spec.volumeAttributesClassName,
    status.currentVolumeAttributesClassName,
    status.modifyVolumeStatus?.targetVolumeAttributesClassName,
  ];
  return scope.scopeName === 'VolumeAttributesClass' && selects(scope, classes);
}

export function isInScope(
  { scopes = [], scopeSelector }: ResourceQuotaSpec,
  resource: string,
  object: KubeObject,
): boolean {
  return [
    ...scopes.map((scopeName) => ({ scopeName, operator: 'Exists' })),
    ...(scopeSelector?.matchExpressions ?? []),
  ].every((scope) =>
    resource === 'pods'
      ? podIsIn(scope, object as Pod)
      : resource === 'persistentvolumeclaims' && claimIsIn(scope, object as PersistentVolumeClaim),
  );
}
