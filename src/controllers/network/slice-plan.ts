// Spreads endpoints over slices, disturbing as few slices as it can.
import { compareText, equal } from '../../kube/json.ts';
import type { DiscoveryEndpointPort, Endpoint, EndpointSlice } from '../../kube/types.ts';

/** Endpoints that may share a slice. */
export interface EndpointGroup {
  readonly addressType: string;
  readonly ports: readonly DiscoveryEndpointPort[];
  /** A group with none still gets one slice, which shows that the Service has been seen. */
  readonly endpoints: Endpoint[];
}

export interface PlannedSlice extends EndpointGroup {
  /** The slice to write over. Without one, a new slice is made. */
  readonly old?: EndpointSlice;
  /** Whether it differs from `old` in its endpoints or ports. */
  changed: boolean;
}

export interface SlicePlan {
  readonly slices: readonly PlannedSlice[];
  readonly obsolete: readonly EndpointSlice[];
}

const identityOf = ({ targetRef, addresses }: Endpoint): string => `${addresses?.[0]} ${targetRef?.name}`;

function groupKey(addressType: string, ports: readonly DiscoveryEndpointPort[] | null): string {
  const texts = (ports ?? []).map(
    ({ name, port, protocol, appProtocol }) => `${name}:${port}:${protocol}:${appProtocol}`,
  );
  return `${addressType} ${texts.sort(compareText).join(' ')}`;
}

export class EndpointGroups extends Map<string, EndpointGroup> {
  of(addressType: string, ports: readonly DiscoveryEndpointPort[]): EndpointGroup {
    const key = groupKey(addressType, ports);
    const group = this.get(key) ?? { addressType, ports, endpoints: [] };
    this.set(key, group);
    return group;
  }
}

function planGroup(group: EndpointGroup, existing: readonly EndpointSlice[], capacity: number): PlannedSlice[] {
  if (group.endpoints.length === 0) {
    const [old] = existing;
    return [{ ...group, old, changed: old?.endpoints?.length !== undefined }];
  }
  const unplaced = new Map(group.endpoints.map((endpoint) => [identityOf(endpoint), endpoint]));
  const slices = existing.map((old): PlannedSlice => {
    const slice: PlannedSlice = { ...group, old, endpoints: [], changed: false };
    for (const before of old.endpoints ?? []) {
      const identity = identityOf(before);
      const now = unplaced.get(identity);
      unplaced.delete(identity);
      const same = equal(before, now);
      if (now) slice.endpoints.push(same ? before : now);
      slice.changed ||= !same;
    }
    return slice;
  });

  const rest = [...unplaced.values()];
  const fill = (slice: PlannedSlice): void => {
    slice.endpoints.push(...rest.splice(0, capacity - slice.endpoints.length));
    slice.changed = true;
  };
  const fullestFirst = slices.toSorted((a, b) => b.endpoints.length - a.endpoints.length);
  for (const slice of fullestFirst) if (slice.changed) fill(slice);
  while (rest.length > 0) {
    // One new slice is cheaper for watchers than changes to several old ones.
    const roomy = fullestFirst.find(({ endpoints }) => endpoints.length + rest.length <= capacity);
    const slice = roomy ?? { ...group, endpoints: [], changed: true };
    if (!roomy) slices.push(slice);
    fill(slice);
  }
  return slices.filter(({ endpoints }) => endpoints.length > 0);
}

export function planSlices(groups: EndpointGroups, existing: readonly EndpointSlice[], capacity: number): SlicePlan {
  const keys = existing.map(({ addressType, ports }) => groupKey(addressType, ports));
  const planned = [...groups].flatMap(([key, group]) =>
    planGroup(
      group,
      existing.filter((_, i) => keys[i] === key),
      capacity,
    ),
  );
  const used = new Set(planned.map(({ old }) => old));
  const obsolete = existing.filter((slice) => !used.has(slice));
  // One update does the work of a deletion and a creation.
  const slices = planned.map((slice) => {
    const spare = slice.old ? -1 : obsolete.findIndex(({ addressType }) => addressType === slice.addressType);
    return spare < 0 ? slice : { ...slice, old: obsolete.splice(spare, 1)[0], changed: true };
  });
  return { slices, obsolete };
}
