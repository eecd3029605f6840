// What a pod holds of a node or a quota while it is being resized.
import { findCondition } from './conditions.ts';
import { equal, own } from './json.ts';
import { isSidecar, type ResourceList, statusOf } from './pods.ts';
import { quantityOf } from './quantity.ts';
import type { Container, Pod, PodSpec } from './types.ts';

function largest(...lists: (ResourceList | undefined)[]): ResourceList {
  const result: Record<string, string> = {};
  for (const [name, amount] of lists.flatMap((list) => Object.entries(list ?? {}))) {
    const known = own(result, name);
    if (known === undefined || quantityOf(amount).nanos > quantityOf(known).nanos) result[name] = amount;
  }
  return result;
}

function lagsBehind(pod: Pod, container: Container): boolean {
  const { resources, allocatedResources = resources?.requests } = statusOf(pod, container.name) ?? {};
  if (!resources) return false;
  return !equal(resources, container.resources) || !equal(allocatedResources, resources.requests);
}

export function isResizing(pod: Pod): boolean {
  const { containers, initContainers } = pod.spec;
  return (
    containers?.some((each) => lagsBehind(pod, each)) === true ||
    initContainers?.some((each) => isSidecar(each) && lagsBehind(pod, each)) === true
  );
}

/** The spec with the larger of what each container has and what it asks for, unless the node can never grant that. */
export function heldSpec(pod: Pod): PodSpec {
  const { spec, status } = pod;
  if (!isResizing(pod)) return spec;
  const isInfeasible = findCondition(status.conditions, 'PodResizePending')?.reason === 'Infeasible';
  const held = (container: Container): Container => {
    const { resources, allocatedResources } = statusOf(pod, container.name) ?? {};
    if (!resources) return container;
    const wanted = isInfeasible ? undefined : container.resources;
    const requests = largest(wanted?.requests, resources.requests, allocatedResources);
    return { ...container, resources: { requests, limits: largest(wanted?.limits, resources.limits) } };
  };
  return {
    ...spec,
    containers: spec.containers?.map(held) ?? [],
    initContainers: spec.initContainers?.map((each) => (isSidecar(each) ? held(each) : each)),
  };
}
