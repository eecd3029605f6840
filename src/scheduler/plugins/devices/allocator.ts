// Finds devices for a pod's claims on one node, by trying combinations in order.
import { equal, own } from '../../../kube/json.ts';
import { keyOf } from '../../../kube/kind.ts';
import type {
  AllocationResult,
  DeviceAllocationConfiguration,
  DeviceAttribute,
  DeviceClass,
  DeviceSelector,
  ExactDeviceRequest,
  NodeSelector,
  ResourceClaim,
} from '../../../kube/types.ts';
import type { Inventory, OfferedDevice } from './inventory.ts';

/** One way to satisfy a request: the request itself, or one of its alternatives. */
export interface Wish extends ExactDeviceRequest {
  /** `request`, or `request/alternative`. */
  readonly name: string;
  readonly claim: ResourceClaim;
  readonly deviceClass: DeviceClass;
}

export interface Grant {
  readonly wish: Wish;
  readonly offered: OfferedDevice;
}

export interface DeviceRules {
  isTaken(id: string): boolean;
  /** Throws if the expression fails. */
  satisfies(offered: OfferedDevice, expression: string): boolean;
}

const MOST_DEVICES_PER_CLAIM = 32;
/** Stands in for the real scheduler's time limit: hopeless claims can have more combinations than could ever be tried. */
const MOST_STEPS = 100_000;

const covers = (requests: readonly string[] | undefined, { name }: Wish): boolean =>
  !requests?.length || requests.some((each) => each === name || name.startsWith(`${each}/`));

function attributeOf({ device, slice }: OfferedDevice, name: string): DeviceAttribute | undefined {
  const prefix = `${slice.driver}/`;
  return (
    own(device.attributes, name) ??
    (name.startsWith(prefix) ? own(device.attributes, name.slice(prefix.length)) : undefined)
  );
}

function isSelected(offered: OfferedDevice, wish: Wish, rules: DeviceRules): boolean {
  const passes = (selectors: readonly DeviceSelector[] | undefined, owner: string): boolean =>
    (selectors ?? []).every(({ cel }, i) => {
      try {
        return cel === undefined || rules.satisfies(offered, cel.expression);
      } catch (error) {
        throw new Error(`${owner}: selector #${i}: CEL runtime error: ${(error as Error).message}`, { cause: error });
      }
    });
  const { deviceClass, claim } = wish;
  return (
    passes(deviceClass.spec.selectors, `class ${deviceClass.metadata.name}`) &&
    passes(wish.selectors, `claim ${keyOf(claim.metadata)}`)
  );
}

/** Each of `requests` lists its alternatives, the most wanted first. Undefined if they cannot all be met. */
export function allocate(
  requests: readonly (readonly Wish[])[],
  inventory: Inventory,
  rules: DeviceRules,
): Grant[] | undefined {
  const grants: Grant[] = [];
  let steps = 0;

  function mayGrant(wish: Wish, offered: OfferedDevice): boolean {
    const sameClaim = grants.filter((grant) => grant.wish.claim === wish.claim);
    const rivals = wish.adminAccess
      ? sameClaim
      : grants.filter((grant) => !grant.wish.adminAccess || sameClaim.includes(grant));
    if (sameClaim.length >= MOST_DEVICES_PER_CLAIM || rivals.some((grant) => grant.offered === offered)) return false;
    return (wish.claim.spec.devices.constraints ?? []).every(({ requests: bound, matchAttribute }) => {
      if (matchAttribute === undefined || !covers(bound, wish)) return true;
      const value = attributeOf(offered, matchAttribute);
      const peer = sameClaim.find((grant) => covers(bound, grant.wish));
      return value !== undefined && (peer === undefined || equal(value, attributeOf(peer.offered, matchAttribute)));
    });
  }

  function take(wish: Wish, count: number, choices: readonly OfferedDevice[], thenRest: () => boolean): boolean {
    if (count === 0) return thenRest();
    for (const [i, offered] of choices.entries()) {
      if (choices.length - i < count || ++steps > MOST_STEPS) return false;
      if (!mayGrant(wish, offered)) continue;
      grants.push({ wish, offered });
      if (take(wish, count - 1, choices.slice(i + 1), thenRest)) return true;
      grants.pop();
    }
    return false;
  }

  function meet(position: number): boolean {
    return (
      requests[position]?.some((wish) => {
        const isFree = ({ id }: OfferedDevice): boolean => wish.adminAccess === true || !rules.isTaken(id);
        const wantsAll = wish.allocationMode === 'All';
        const selected = inventory.devices.filter(
          (each) => (wantsAll || isFree(each)) && isSelected(each, wish, rules),
        );
        if (wantsAll && (selected.length === 0 || !inventory.complete)) return false;
        return take(wish, wantsAll ? selected.length : (wish.count ?? 1), selected.filter(isFree), () =>
          meet(position + 1),
        );
      }) ?? true
    );
  }

  return meet(0) ? grants : undefined;
}

function nodeSelectorFor(grants: readonly Grant[]): NodeSelector | undefined {
  const slices = grants.map(({ offered }) => offered.slice);
  const nodeName = slices.find((slice) => slice.nodeName)?.nodeName;
  if (nodeName)
    return { nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [nodeName] }] }] };
  const terms = slices.flatMap(({ nodeSelector }) => nodeSelector?.nodeSelectorTerms ?? []);
  const distinct = <T>(all: readonly T[]): T[] =>
    all.filter((each, i) => all.findIndex((other) => equal(each, other)) === i);
  const matchExpressions = distinct(terms.flatMap((term) => term.matchExpressions ?? []));
  const matchFields = distinct(terms.flatMap((term) => term.matchFields ?? []));
  return terms.length > 0 ? { nodeSelectorTerms: [{ matchExpressions, matchFields }] } : undefined;
}

/** What the claim's status says once it has its share of the grants. */
export function allocationOf(claim: ResourceClaim, all: readonly Grant[]): AllocationResult {
  const grants = all.filter(({ wish }) => wish.claim === claim);
  const wishes = [...new Set(grants.map(({ wish }) => wish))];
  const config: DeviceAllocationConfiguration[] = [
    ...wishes.flatMap(({ name, deviceClass }) =>
      (deviceClass.spec.config ?? []).map(({ opaque }) => ({ source: 'FromClass', requests: [name], opaque })),
    ),
    ...(claim.spec.devices.config ?? [])
      .filter(({ requests }) => !requests?.length || wishes.some((wish) => covers(requests, wish)))
      .map((each) => ({ source: 'FromClaim', ...each })),
  ];
  const results = grants.map(({ wish: { name, adminAccess }, offered: { slice, device } }) => ({
    request: name,
    driver: slice.driver,
    pool: slice.pool.name,
    device: device.name,
    adminAccess: adminAccess || undefined,
  }));
  return { devices: { results, config }, nodeSelector: nodeSelectorFor(grants) };
}
