// What the scheduler and the claim controller agree on about dynamic resource allocation.
import type { Pod, PodResourceClaim, ResourceClaim, ResourceClaimConsumerReference } from './types.ts';

/** Keeps a claim in being for as long as it holds devices. */
export const ALLOCATION_FINALIZER = 'resource.kubernetes.io/delete-protection';

/** Undefined while the claim is still to be made from its template, and null if none is needed. */
export function resourceClaimName(
  { status }: Pod,
  { name, resourceClaimName: stated }: PodResourceClaim,
): string | null | undefined {
  const made = status.resourceClaimStatuses?.find((each) => each.name === name);
  return stated ?? (made && (made.resourceClaimName ?? null));
}

export const isReservedFor = ({ status }: ResourceClaim, pod: Pod): boolean =>
  status.reservedFor?.some(({ uid }) => uid === pod.metadata.uid) ?? false;

/** The same claim if it is reserved for the pod already. */
export function reservedFor(claim: ResourceClaim, pod: Pod): ResourceClaim {
  if (isReservedFor(claim, pod)) return claim;
  const consumer: ResourceClaimConsumerReference = { resource: 'pods', name: pod.metadata.name, uid: pod.metadata.uid };
  return { ...claim, status: { ...claim.status, reservedFor: [...(claim.status.reservedFor ?? []), consumer] } };
}
