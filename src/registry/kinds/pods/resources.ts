// Checks on requests, limits and resource claims.
import type { Field } from '../../../kube/field.ts';
import { equal, own } from '../../../kube/json.ts';
import { dnsLabelProblems, qualifiedNameProblems } from '../../../kube/names.ts';
import {
  containerTotals,
  isExtendedResource,
  isHugePages,
  isNativeResource,
  isPodLevelResource,
  type ResourceList,
} from '../../../kube/pods.ts';
import { compareQuantities, formatQuantity, milliValue, quantityOf, quantityValue } from '../../../kube/quantity.ts';
import type { PodSpec, ResourceRequirements } from '../../../kube/types.ts';
import { dnsSubdomainName } from '../../validation/meta.ts';
import { checkEach, checkUnique } from './checks.ts';

const CONTAINER_RESOURCES = ['cpu', 'memory', 'ephemeral-storage'];
const COUNTED_RESOURCES = [
  'pods',
  'resourcequotas',
  'services',
  'replicationcontrollers',
  'secrets',
  'configmaps',
  'persistentvolumeclaims',
  'services.nodeports',
  'services.loadbalancers',
];
export const STANDARD_RESOURCES: ReadonlySet<string> = new Set([
  ...CONTAINER_RESOURCES.flatMap((name) => [name, `requests.${name}`, `limits.${name}`]),
  ...COUNTED_RESOURCES,
  'storage',
  'requests.storage',
]);

export const mayOvercommit = (name: string): boolean => isNativeResource(name) && !isHugePages(name);

/** Only its sign is exact. Big integers are needed only where rounding may hide a difference. */
function difference(a: string, b: string): number {
  return a === b ? 0 : milliValue(a) - milliValue(b) || compareQuantities(quantityOf(a), quantityOf(b));
}

/** Whether two containers ask for the same, however the amounts are written (`1Gi` or `1073741824`). */
export function sameResources(a: ResourceRequirements, b: ResourceRequirements): boolean {
  const sameAmounts = (left: ResourceList = {}, right: ResourceList = {}): boolean =>
    Object.keys(left).length === Object.keys(right).length &&
    Object.entries(left).every(
      ([name, amount]) => Object.hasOwn(right, name) && difference(amount, right[name] ?? '') === 0,
    );
  return sameAmounts(a.limits, b.limits) && sameAmounts(a.requests, b.requests) && equal(a.claims, b.claims);
}

/** Returns whether the name passed. */
export function checkResourceName(name: string, at: Field): boolean {
  if (STANDARD_RESOURCES.has(name)) return true;
  const problems = qualifiedNameProblems(name);
  at.invalidIf(name, problems);
  if (problems.length > 0) return false;
  if (name.includes('/') || /^(?:requests\.)?hugepages-/.test(name)) return true;
  at.invalid(name, 'must be a standard resource type or fully qualified');
  return false;
}

export function checkContainerResourceName(name: string, at: Field): void {
  checkResourceName(name, at);
  if (!name.includes('/')) {
    if (!CONTAINER_RESOURCES.includes(name) && !isHugePages(name))
      at.invalid(name, 'must be a standard resource for containers');
  } else if (!isNativeResource(name) && !isExtendedResource(name))
    at.invalid(name, "doesn't follow extended resource name standard");
}

function checkPodResourceName(name: string, at: Field): void {
  if (checkResourceName(name, at) && !isPodLevelResource(name)) at.notSupported(name, ['cpu', 'hugepages-', 'memory']);
}

export function checkResourceAmount(name: string, amount: string, at: Field): void {
  if (amount.startsWith('-')) at.invalid(amount, 'must be greater than or equal to 0');
  if ((COUNTED_RESOURCES.includes(name) || isExtendedResource(name)) && milliValue(amount) % 1000 !== 0) {
    at.invalid(amount, 'must be an integer');
  }
}

function checkWholePages(name: string, amount: string, at: Field): void {
  if (!isHugePages(name)) return;
  const pageSize = milliValue(name.slice('hugepages-'.length)) / 1000;
  if (pageSize > 0 && Number.isInteger(pageSize) && quantityValue(amount) % pageSize === 0) return;
  at.invalid(amount, `${amount} is not positive integer multiple of ${name}`);
}

function checkAgainstLimit(name: string, request: string, limit: string | undefined, at: Field): void {
  if (limit === undefined) {
    if (!mayOvercommit(name)) at.child('limits').required('Limit must be set for non overcommitable resources');
    return;
  }
  const excess = difference(request, limit);
  if (excess !== 0 && !mayOvercommit(name))
    at.child('requests').invalid(request, `must be equal to ${name} limit of ${limit}`);
  else if (excess > 0) at.child('requests').invalid(request, `must be less than or equal to ${name} limit of ${limit}`);
}

function checkAmounts(
  { limits = {}, requests = {} }: ResourceRequirements,
  checkName: (name: string, at: Field) => void,
  at: Field,
): void {
  for (const [name, amount] of Object.entries(limits)) {
    const here = at.child('limits').index(name);
    checkName(name, here);
    checkResourceAmount(name, amount, here);
    checkWholePages(name, amount, here);
  }
  for (const [name, amount] of Object.entries(requests)) {
    const here = at.child('requests').index(name);
    checkName(name, here);
    checkResourceAmount(name, amount, here);
    checkAgainstLimit(name, amount, own(limits, name), at);
    checkWholePages(name, amount, here);
  }
  if (limits.cpu ?? limits.memory ?? requests.cpu ?? requests.memory) return;
  if (Object.keys({ ...limits, ...requests }).some(isHugePages)) at.forbidden('HugePages require cpu or memory');
}

function checkClaimUses(resources: ResourceRequirements, spec: PodSpec, at: Field): void {
  if (!resources.claims) return;
  const declared = [...new Set(spec.resourceClaims?.map(({ name }) => name))].filter(Boolean).sort();
  const seen = new Set<string>();
  checkEach(resources, 'claims', at, ({ name, request }, here) => {
    if (name === '') return here.required();
    // Using a whole claim overlaps with using one of its requests.
    if (seen.has(name)) here.duplicate(name);
    else {
      const key = request ? `${name}/${request}` : name;
      if (request) here.child('request').invalidIf(request, dnsLabelProblems(request));
      if (seen.has(key) || (!request && [...seen].some((other) => other.startsWith(`${name}/`)))) here.duplicate(key);
      seen.add(key);
    }
    if (declared.includes(name)) return;
    const known = declared.length === 0 ? ' which is empty' : `: ${declared.join(', ')}`;
    here.report('FieldValueNotFound', name, `must be one of the names in pod.spec.resourceClaims${known}`);
  });
}

export function checkContainerResources(resources: ResourceRequirements, spec: PodSpec, at: Field): void {
  checkAmounts(resources, checkContainerResourceName, at);
  checkClaimUses(resources, spec, at);
}

export function checkOverhead(overhead: ResourceList, at: Field): void {
  checkAmounts({ limits: overhead }, checkContainerResourceName, at);
}

function checkCoversContainers(spec: PodSpec, side: 'requests' | 'limits', at: Field): void {
  for (const [name, total] of containerTotals(spec, side)) {
    const amount = own(spec.resources?.[side], name);
    if (amount === undefined || (side === 'limits' && !isHugePages(name)) || total.nanos <= quantityOf(amount).nanos)
      continue;
    const rule = `must be greater than or equal to aggregate container ${side} of ${formatQuantity(total)}`;
    at.child(side).index(name).invalid(amount, rule);
  }
}

export function checkPodLevelResources(resources: ResourceRequirements, spec: PodSpec, at: Field): void {
  if (spec.os?.name === 'windows') return at.forbidden('may not be set for a windows pod');
  if (resources.claims) at.child('claims').forbidden('claims may not be set for Resources at pod-level');
  checkAmounts(resources, checkPodResourceName, at);
  checkClaimUses(resources, spec, at);
  checkCoversContainers(spec, 'requests', at);
  checkCoversContainers(spec, 'limits', at);
  checkEach(spec, 'containers', at, (container, here) => {
    for (const [name, limit] of Object.entries(container.resources.limits ?? {})) {
      const podLimit = own(resources.limits, name);
      if (podLimit === undefined || difference(limit, podLimit) <= 0) continue;
      here.index(name).child('limits').invalid(limit, `must be less than or equal to pod limits of ${podLimit}`);
    }
  });
}

/** Warns of amounts such as `100m` of memory, where `100M` was probably meant. */
export function fractionalByteWarnings(
  list: ResourceList | undefined,
  names: readonly string[],
  path: string,
): string[] {
  return names
    .filter((name) => milliValue(list?.[name]) % 1000 !== 0)
    .map((name) => `${path}[${name}]: fractional byte value "${list?.[name]}" is invalid, must be an integer`);
}

/** `at` is the spec. */
export function checkResourceClaims(spec: PodSpec, at: Field): void {
  const seen = new Set<string>();
  checkEach(spec, 'resourceClaims', at, (claim, here) => {
    const { name, resourceClaimName, resourceClaimTemplateName } = claim;
    if (name === '') here.child('name').required();
    else if (dnsLabelProblems(name).length > 0) here.child('name').invalidIf(name, dnsLabelProblems(name));
    else checkUnique(name, seen, here.child('name'));
    const shown = {
      Name: name,
      ResourceClaimName: resourceClaimName ?? null,
      ResourceClaimTemplateName: resourceClaimTemplateName ?? null,
    };
    const sources = (['resourceClaimName', 'resourceClaimTemplateName'] as const).filter(
      (key) => claim[key] !== undefined,
    );
    if (sources.length === 2)
      here.invalid(shown, 'at most one of `resourceClaimName` or `resourceClaimTemplateName` may be specified');
    if (sources.length === 0)
      here.invalid(shown, 'must specify one of: `resourceClaimName`, `resourceClaimTemplateName`');
    for (const key of sources) here.child(key).invalidIf(claim[key], dnsSubdomainName(claim[key] ?? '', false));
  });
}
