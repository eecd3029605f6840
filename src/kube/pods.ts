// Questions about a pod that many components ask.
import { findCondition, isConditionTrue } from './conditions.ts';
import { qualifiedNameProblems } from './names.ts';
import { equal } from './json.ts';
import { addQuantities, type Quantity, quantityOf, ZERO_QUANTITY } from './quantity.ts';
import { seconds } from './time.ts';
import type { Container, ContainerStatus, EphemeralContainer, Pod, PodSpec, ResourceRequirements } from './types.ts';

export type ResourceList = Readonly<Record<string, string>>;
export type ResourceTotals = Map<string, Quantity>;
export type QosClass = 'Guaranteed' | 'Burstable' | 'BestEffort';

export const isTerminal = ({ status }: Pod): boolean => status.phase === 'Succeeded' || status.phase === 'Failed';
export const isPodReady = ({ status }: Pod): boolean => isConditionTrue(status.conditions, 'Ready');

/** Neither finished nor on its way out. */
export const isPodActive = (pod: Pod): boolean => !isTerminal(pod) && !pod.metadata.deletionTimestamp;

/** When the pod will have been ready for `minReadySeconds`. Infinity if it is not ready. */
export function availableFrom({ status }: Pod, minReadySeconds = 0): number {
  const ready = findCondition(status.conditions, 'Ready');
  if (ready?.status !== 'True') return Infinity;
  if (minReadySeconds === 0) return 0;
  return ready.lastTransitionTime ? Date.parse(ready.lastTransitionTime) + seconds(minReadySeconds) : Infinity;
}

/** For an init container: whether it keeps running beside the others. */
export const isSidecar = (container: Container): boolean => container.restartPolicy === 'Always';

export const isHugePages = (resource: string): boolean => resource.startsWith('hugepages-');

export const isNativeResource = (name: string): boolean => !name.includes('/') || name.includes('kubernetes.io/');

/** Such as `nvidia.com/gpu`. A quota must be able to name it with `requests.` in front. */
export const isExtendedResource = (name: string): boolean =>
  !isNativeResource(name) && !name.startsWith('requests.') && qualifiedNameProblems(`requests.${name}`).length === 0;

/** Whether `spec.resources` may name the resource. */
export const isPodLevelResource = (resource: string): boolean =>
  resource === 'cpu' || resource === 'memory' || isHugePages(resource);

/** Init, regular and ephemeral containers, in that order. */
export function allContainers({
  initContainers,
  containers,
  ephemeralContainers,
}: PodSpec): readonly EphemeralContainer[] {
  if (!initContainers && !ephemeralContainers) return containers ?? [];
  return [...(initContainers ?? []), ...(containers ?? []), ...(ephemeralContainers ?? [])];
}

function add(totals: ResourceTotals, list: ResourceList | undefined): ResourceTotals {
  for (const name in list) totals.set(name, addQuantities(totals.get(name) ?? ZERO_QUANTITY, quantityOf(list[name])));
  return totals;
}

function raise(totals: ResourceTotals, floor: ResourceTotals): void {
  for (const [name, amount] of floor) {
    const total = totals.get(name);
    if (total === undefined || amount.nanos > total.nanos) totals.set(name, amount);
  }
}

/** The most that the containers need at one time: init containers run one by one, beside the sidecars before them. */
export function containerTotals(spec: PodSpec, side: 'requests' | 'limits'): ResourceTotals {
  const totals: ResourceTotals = new Map();
  for (const { resources } of spec.containers ?? []) add(totals, resources[side]);
  if (!spec.initContainers) return totals;
  const sidecars: ResourceTotals = new Map();
  const initPeak: ResourceTotals = new Map();
  for (const container of spec.initContainers) {
    const own = container.resources[side];
    if (isSidecar(container)) add(totals, own);
    raise(initPeak, add(isSidecar(container) ? sidecars : new Map(sidecars), own));
  }
  raise(totals, initPeak);
  return totals;
}

function podTotals(spec: PodSpec, side: 'requests' | 'limits'): ResourceTotals {
  const totals = containerTotals(spec, side);
  const podLevel = spec.resources?.[side];
  for (const name in podLevel) if (isPodLevelResource(name)) totals.set(name, quantityOf(podLevel[name]));
  return totals;
}

/** What the pod takes from a node or a quota, with pod-level resources and overhead. */
export function podRequests(spec: PodSpec): ResourceTotals {
  return add(podTotals(spec, 'requests'), spec.overhead);
}

/** Whether two lists of containers agree, one by one, in these fields. */
function agreeIn(
  a: readonly Container[] | null | undefined,
  b: readonly Container[] | null | undefined,
  fields: readonly (keyof Container)[],
): boolean {
  if (a === b) return true;
  if (a?.length !== b?.length) return false;
  return (a ?? []).every(
    (each, at) => each === b?.[at] || fields.every((field) => equal(each[field], b?.[at]?.[field])),
  );
}

const DEMANDING = ['resources', 'restartPolicy'] as const;

/** If so, the two have the same requests and limits. Far cheaper than adding them up. */
export function asksTheSame(a: PodSpec, b: PodSpec): boolean {
  return (
    agreeIn(a.containers, b.containers, DEMANDING) &&
    agreeIn(a.initContainers, b.initContainers, DEMANDING) &&
    equal(a.resources, b.resources) &&
    equal(a.overhead, b.overhead)
  );
}

/** Overhead counts only for the resources that have a limit. */
export function podLimits(spec: PodSpec): ResourceTotals {
  const totals = podTotals(spec, 'limits');
  return add(
    totals,
    Object.fromEntries(Object.entries(spec.overhead ?? {}).filter(([name]) => totals.get(name)?.nanos)),
  );
}

const isPositive = (amount: string | undefined): boolean =>
  amount !== undefined && amount !== '0' && !amount.startsWith('-');

const namesAny = (list: ResourceList | undefined): boolean => isPositive(list?.cpu) || isPositive(list?.memory);
const asksForAny = ({ requests, limits }: ResourceRequirements): boolean => namesAny(requests) || namesAny(limits);
const isPinned = (request: string | undefined, limit: string | undefined): boolean =>
  isPositive(limit) && (request === limit || quantityOf(request).nanos === quantityOf(limit).nanos);
const isGuaranteed = ({ requests, limits }: ResourceRequirements): boolean =>
  isPinned(requests?.cpu, limits?.cpu) && isPinned(requests?.memory, limits?.memory);

export function qosClass(spec: PodSpec): QosClass {
  const containers = spec.initContainers ? [...(spec.containers ?? []), ...spec.initContainers] : spec.containers;
  const all = spec.resources ? [spec.resources] : (containers ?? []).map(({ resources }) => resources);
  if (!all.some(asksForAny)) return 'BestEffort';
  return all.every(isGuaranteed) ? 'Guaranteed' : 'Burstable';
}

export function statusOf({ status }: Pod, containerName: string): ContainerStatus | undefined {
  const isIt = ({ name }: ContainerStatus): boolean => name === containerName;
  return (
    status.containerStatuses?.find(isIt) ??
    status.initContainerStatuses?.find(isIt) ??
    status.ephemeralContainerStatuses?.find(isIt)
  );
}
