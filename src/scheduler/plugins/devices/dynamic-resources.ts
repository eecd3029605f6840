// Dynamic resource allocation: gives a pod's ResourceClaims devices from the ResourceSlices that its node can reach.
import { nodeSelectorTest } from '../../../kube/fit.ts';
import { keyOf } from '../../../kube/kind.ts';
import { isControlledBy } from '../../../kube/owners.ts';
import { messageOf } from '../../../kube/errors.ts';
import { ALLOCATION_FINALIZER, isReservedFor, reservedFor, resourceClaimName } from '../../../kube/resource-claims.ts';
import {
  type AllocationResult,
  DeviceClass,
  type Node,
  type Pod,
  ResourceClaim,
  ResourceSlice,
} from '../../../kube/types.ts';
import type { DeviceMatcher } from '../../../schema/cel/devices.ts';
import { type Plugin, type PluginContext, type Refusal, unsuitable } from '../../plugin.ts';
import { allocate, allocationOf, type DeviceRules, type Grant, type Wish } from './allocator.ts';
import { deviceId, inventoryOf } from './inventory.ts';

const NAME = 'DynamicResources';
const STATUS = { subresource: 'status' };
const NO_DEVICES = unsuitable('cannot allocate all claims');
const OUT_OF_REACH = unsuitable('resourceclaim not available on the node');

const devicesIn = (allocation: AllocationResult | undefined): string[] =>
  (allocation?.devices.results ?? []).flatMap(({ driver, pool, device, adminAccess }) =>
    adminAccess ? [] : deviceId(driver, pool, device),
  );
const byDevice = ({ status }: ResourceClaim): string[] => devicesIn(status.allocation);

export function dynamicResources({ informers, client, clock, state }: PluginContext): Plugin {
  const claims = informers.of(ResourceClaim);
  const classes = informers.of(DeviceClass);
  /** By claim uid: allocations that are made but not yet written. */
  const promised = new Map<string, AllocationResult>();
  const promisedDevices = new Set<string>();
  let matcher: DeviceMatcher | undefined;

  const rules: DeviceRules = {
    isTaken: (id) => promisedDevices.has(id) || claims.count(byDevice, id) > 0,
    satisfies: ({ device, slice }, expression) => matcher?.matches(slice.driver, device, expression) ?? false,
  };
  const heldBy = (claim: ResourceClaim): AllocationResult | undefined =>
    claim.status.allocation ?? promised.get(claim.metadata.uid);

  /** The pod's claims, or why it cannot use them yet. */
  function claimsOf(pod: Pod): ResourceClaim[] | Refusal {
    const found = new Set<ResourceClaim>();
    for (const entry of pod.spec.resourceClaims ?? []) {
      const name = resourceClaimName(pod, entry);
      if (name === null) continue;
      if (name === undefined) return unsuitable(`pod "${keyOf(pod.metadata)}": ResourceClaim not created yet`);
      const key = keyOf({ namespace: pod.metadata.namespace, name });
      const claim = claims.getByKey(key);
      if (claim === undefined) return unsuitable(`could not find ResourceClaim "${key}"`);
      if (claim.metadata.deletionTimestamp) return unsuitable(`resourceclaim "${name}" is being deleted`);
      if (entry.resourceClaimTemplateName && !isControlledBy(claim, pod)) {
        return unsuitable(`ResourceClaim ${key} was not created for pod ${keyOf(pod.metadata)} (pod is not owner)`);
      }
      found.add(claim);
    }
    return [...found];
  }

  function wishesOf(unallocated: readonly ResourceClaim[]): Wish[][] | Refusal {
    const requests: Wish[][] = [];
    for (const claim of unallocated) {
      for (const { name, exactly, firstAvailable = [] } of claim.spec.devices.requests ?? []) {
        const ways = exactly
          ? [{ ...exactly, name }]
          : firstAvailable.map((each) => ({ ...each, name: `${name}/${each.name}` }));
        const wishes: Wish[] = [];
        for (const way of ways) {
          const deviceClass = classes.getByKey(way.deviceClassName);
          if (!deviceClass)
            return unsuitable(`request ${way.name}: device class ${way.deviceClassName} does not exist`);
          wishes.push({ ...way, claim, deviceClass });
        }
        requests.push(wishes);
      }
    }
    return requests;
  }

  function allocateOn(node: Node, requests: readonly Wish[][]): Grant[] | undefined {
    try {
      return allocate(requests, inventoryOf(node, informers.of(ResourceSlice)), rules);
    } catch (error) {
      throw new Error(`running "${NAME}" filter plugin: ${messageOf(error)}`, { cause: error });
    }
  }

  async function write(claim: ResourceClaim, allocation: AllocationResult | undefined, pod: Pod): Promise<void> {
    if (allocation) {
      await client.modify(ResourceClaim, claim.metadata, (latest) => {
        const { finalizers = [] } = latest.metadata;
        if (finalizers.includes(ALLOCATION_FINALIZER)) return latest;
        return { ...latest, metadata: { ...latest.metadata, finalizers: [...finalizers, ALLOCATION_FINALIZER] } };
      });
    }
    const reserve = (latest: ResourceClaim): ResourceClaim => {
      if (latest.status.allocation) return reservedFor(latest, pod);
      if (allocation) return reservedFor({ ...latest, status: { allocation } }, pod);
      throw new Error(`claim ${keyOf(claim.metadata)} got deallocated in the meantime`);
    };
    await client.modify(ResourceClaim, claim.metadata, reserve, STATUS);
  }

  /** A claim that ties the pod to nodes it cannot use, and that nobody else needs. */
  const isInTheWay = (claim: ResourceClaim, pod: Pod): boolean => {
    const { allocation, reservedFor: users = [] } = claim.status;
    const reaches = allocation?.nodeSelector && nodeSelectorTest(allocation.nodeSelector);
    if (!reaches || users.some(({ uid }) => uid !== pod.metadata.uid)) return false;
    return [...state.nodes.values()].some(({ node }) => !reaches(node));
  };

  return {
    name: NAME,
    reads: [ResourceClaim, ResourceSlice, DeviceClass],
    load() {
      if (matcher || classes.size === 0) return undefined;
      return clock.load(import('../../../schema/cel/devices.ts')).then((cel) => {
        matcher ??= new cel.DeviceMatcher();
      });
    },
    holdsBack: ({ pod }) => pod.spec.resourceClaims !== undefined && !Array.isArray(claimsOf(pod)),
    mayHelp(change, { pod }) {
      if (change.type !== 'object') return false;
      if (change.kind !== ResourceClaim) return true;
      const [claim, previous] = [change.object, change.previous] as (ResourceClaim | undefined)[];
      if (previous?.status.allocation && !claim?.status.allocation) return true;
      return pod.spec.resourceClaims?.some((entry) => resourceClaimName(pod, entry) === claim?.metadata.name) ?? false;
    },
    filter({ pod }) {
      if (pod.spec.resourceClaims === undefined) return undefined;
      const all = claimsOf(pod);
      if (!Array.isArray(all)) return all;
      const requests = wishesOf(all.filter((claim) => !heldBy(claim)));
      if (!Array.isArray(requests)) return requests;
      const reaches = all.flatMap((claim) => heldBy(claim)?.nodeSelector ?? []).map(nodeSelectorTest);
      return ({ node }) => {
        if (!reaches.every((test) => test(node))) return OUT_OF_REACH;
        return allocateOn(node, requests) ? undefined : NO_DEVICES;
      };
    },
    remedy({ pod }, vetoedBy) {
      // The real plugin fails on its own missing state when an earlier one has refused the pod outright.
      if (vetoedBy && vetoedBy.name !== NAME) return { note: 'not found', final: true };
      const all = vetoedBy ? [] : claimsOf(pod);
      if (!Array.isArray(all) || all.length === 0) return { note: 'no new claims to deallocate' };
      const stuck = all.find((claim) => isInTheWay(claim, pod));
      if (stuck === undefined) return { note: 'still not schedulable' };
      const apply = async (): Promise<void> => {
        await client.updateStatus(ResourceClaim, { ...stuck, status: {} });
      };
      return { note: 'deallocation of ResourceClaim completed', apply };
    },
    reserve({ pod }, { node }) {
      const all = pod.spec.resourceClaims && claimsOf(pod);
      if (!Array.isArray(all)) return undefined;
      const fresh = all.filter((claim) => !heldBy(claim));
      const requests = wishesOf(fresh);
      const grants = (Array.isArray(requests) ? allocateOn(node, requests) : undefined) ?? [];
      for (const claim of fresh) promised.set(claim.metadata.uid, allocationOf(claim, grants));
      const devices = fresh.flatMap((claim) => devicesIn(heldBy(claim)));
      for (const id of devices) promisedDevices.add(id);
      const writes = all
        .filter((claim) => !isReservedFor(claim, pod))
        .map((claim) => ({ claim, allocation: promised.get(claim.metadata.uid) }));
      const unreserve = { status: { reservedFor: [{ $patch: 'delete', uid: pod.metadata.uid }] } };
      return {
        async commit() {
          for (const { claim, allocation } of writes) await write(claim, allocation, pod);
        },
        async release(bound) {
          for (const claim of fresh) promised.delete(claim.metadata.uid);
          for (const id of devices) promisedDevices.delete(id);
          if (!bound)
            await Promise.all(
              all.map(({ metadata }) => client.patch(ResourceClaim, metadata, 'strategic', unreserve, STATUS)),
            );
        },
      };
    },
  };
}
