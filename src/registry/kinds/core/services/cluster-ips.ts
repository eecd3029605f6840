// Cluster IPs. Each is claimed by an IPAddress object of that name, written in its Service's transaction.
import { findCondition } from '../../../../kube/conditions.ts';
import { internalError } from '../../../../kube/errors.ts';
import type { Field } from '../../../../kube/field.ts';
import {
  type Cidr,
  cidrSize,
  formatIp,
  type Ip,
  type IpFamily,
  ipAt,
  parseCidr,
  parseIp,
} from '../../../../kube/ip.ts';
import { quote } from '../../../../kube/json.ts';
import type { ObjectRef } from '../../../../kube/kind.ts';
import { IPAddress, type KubeObject, type Service, ServiceCIDR, type ServiceSpec } from '../../../../kube/types.ts';
import type { Write } from '../../../../store/store.ts';
import type { RequestContext, Services } from '../../../context.ts';
import { collectionOf } from '../../../keys.ts';
import { drawFree } from './draw.ts';
import { takesClusterIp } from './spec.ts';

const ADDRESSES = collectionOf(IPAddress);
const FAMILY_LABEL = 'ipaddress.kubernetes.io/ip-family';
const MANAGER_LABEL = 'ipaddress.kubernetes.io/managed-by';
const ALLOCATOR = 'ipallocator.k8s.io';
const CLAIMED_FIELDS = {
  'f:metadata': { 'f:labels': { '.': {}, [`f:${FAMILY_LABEL}`]: {}, [`f:${MANAGER_LABEL}`]: {} } },
  'f:spec': { 'f:parentRef': { '.': {}, 'f:name': {}, 'f:namespace': {}, 'f:resource': {} } },
};

export const primaryRange = ({ settings }: Services): Cidr => parseCidr(settings.serviceCidr) as Cidr;

/** The cluster's own range first, then those that ServiceCIDR objects add. */
function rangesOf(services: Services, family: IpFamily): Cidr[] {
  const added = services.objects
    .list(ServiceCIDR)
    .filter(
      ({ metadata, status }) =>
        !metadata.deletionTimestamp && findCondition(status.conditions, 'Ready')?.status !== 'False',
    )
    .flatMap(({ spec }) => spec.cidrs ?? [])
    .filter((cidr) => cidr !== services.settings.serviceCidr);
  return [primaryRange(services), ...added.flatMap((cidr) => parseCidr(cidr) ?? [])].filter(
    (range) => range.family === family,
  );
}

/** How many addresses follow the network's own. IPv4 keeps the last for broadcast. */
const usableCount = (range: Cidr): bigint => cidrSize(range) - (range.family === 'IPv4' ? 2n : 1n);

const isUsable = (range: Cidr, { value }: Ip): boolean =>
  value > range.value && value <= range.value + usableCount(range);

function drawAddress(services: Services, family: IpFamily): string | undefined {
  const claimed = services.store.collection(ADDRESSES);
  for (const range of rangesOf(services, family)) {
    const size = Math.min(Number(usableCount(range)), 2 ** 32);
    const reserved = size < 16 ? 0 : Math.min(Math.max(16, Math.floor(Number(cidrSize(range)) / 16)), 256);
    const addressAt = (offset: number): string => formatIp(ipAt(range, offset + 1));
    const offset = drawFree(size, reserved, (each) => claimed.get(addressAt(each)) === undefined, services.random);
    if (offset !== undefined) return addressAt(offset);
  }
  return undefined;
}

function refusalOf(ip: Ip, { services, dryRun }: RequestContext): string | undefined {
  if (!rangesOf(services, ip.family).some((range) => isUsable(range, ip))) {
    return 'the provided network does not match the current range';
  }
  return !dryRun && services.store.collection(ADDRESSES).get(formatIp(ip))
    ? 'provided IP is already allocated'
    : undefined;
}

/** Gives the Service an address, or checks that the one it asks for is free. `at` is the spec. */
export function allocateClusterIp(spec: ServiceSpec, name: string, at: Field, context: RequestContext): ServiceSpec {
  if (spec.clusterIP !== undefined) {
    const ip = parseIp(spec.clusterIP);
    const refusal = ip && refusalOf(ip, context);
    if (refusal) at.child('clusterIPs').invalid(spec.clusterIPs, `failed to allocate IP ${spec.clusterIP}: ${refusal}`);
    return spec;
  }
  const range = primaryRange(context.services);
  // A dry run answers with the one address that is never given out.
  const clusterIP = context.dryRun ? formatIp(range) : drawAddress(context.services, range.family);
  if (clusterIP === undefined)
    throw internalError(`failed to allocate a serviceIP for Service ${quote(name)}: range is full`);
  return { ...spec, clusterIP, clusterIPs: [clusterIP] };
}

/** In stored form, but for its `resourceVersion`. */
export function addressClaim(ip: Ip, { name, namespace }: ObjectRef, { clock, random }: Services): KubeObject {
  const { apiVersion, kind } = IPAddress;
  const time = clock.timestamp();
  const metadata = {
    name: formatIp(ip),
    uid: random.uid(),
    resourceVersion: '',
    creationTimestamp: time,
    labels: { [FAMILY_LABEL]: ip.family, [MANAGER_LABEL]: ALLOCATOR },
    managedFields: [
      {
        manager: 'kube-apiserver',
        operation: 'Update',
        apiVersion,
        time,
        fieldsType: 'FieldsV1',
        fieldsV1: CLAIMED_FIELDS,
      },
    ],
  };
  const claim: IPAddress = {
    kind,
    apiVersion,
    metadata,
    spec: { parentRef: { resource: 'services', namespace, name } },
  };
  return claim;
}

const addressOf = (service: Service | undefined): Ip | undefined =>
  service?.spec.clusterIP && takesClusterIp(service.spec) ? parseIp(service.spec.clusterIP) : undefined;

export function clusterIpClaims(
  service: Service | undefined,
  old: Service | undefined,
  services: Services,
): Write<KubeObject>[] {
  if (service?.spec.clusterIP === old?.spec.clusterIP) return [];
  const [claimed, released] = [addressOf(service), addressOf(old)];
  const writes: Write<KubeObject>[] = [];
  if (released) writes.push({ collection: ADDRESSES, key: formatIp(released), value: undefined });
  if (service && claimed) {
    writes.push({
      collection: ADDRESSES,
      key: formatIp(claimed),
      value: addressClaim(claimed, service.metadata, services),
      expect: 0,
    });
  }
  return writes;
}
