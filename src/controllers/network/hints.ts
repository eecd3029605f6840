// Hints that tell a proxy which endpoints to prefer.
import { isConditionTrue } from '../../kube/conditions.ts';
import { compareText, own } from '../../kube/json.ts';
import { milliValue } from '../../kube/quantity.ts';
import type { Endpoint, EndpointHints, Node, Service } from '../../kube/types.ts';

const MODE_ANNOTATIONS = ['service.kubernetes.io/topology-aware-hints', 'service.kubernetes.io/topology-mode'];
const CONTROL_PLANE_LABELS = ['node-role.kubernetes.io/control-plane', 'node-role.kubernetes.io/master'];
/** How far beyond its fair share of traffic an endpoint may be loaded. */
const OVERLOAD = 1.2;

export const zoneOf = (node: Node | undefined): string | undefined =>
  node?.metadata.labels?.['topology.kubernetes.io/zone'];

/** Whether the Service asks for endpoints to be shared out among zones by their CPUs. */
export function isTopologyAware({ metadata }: Service): boolean {
  const mode = MODE_ANNOTATIONS.map((key) => own(metadata.annotations, key)).find((value) => value !== undefined);
  return mode === 'Auto' || mode === 'auto';
}

export function takesTraffic({ metadata, status }: Node): boolean {
  return (
    isConditionTrue(status.conditions, 'Ready') &&
    CONTROL_PLANE_LABELS.every((key) => own(metadata.labels, key) === undefined)
  );
}

/** The hints that `spec.trafficDistribution` asks for. */
export function distributionHints(
  { spec }: Service,
  zone: string | undefined,
  node: string | undefined,
): EndpointHints | undefined {
  const { trafficDistribution } = spec;
  if (trafficDistribution === undefined) return undefined;
  const forZones = zone ? [{ name: zone }] : undefined;
  const forNodes = node && trafficDistribution === 'PreferSameNode' ? [{ name: node }] : undefined;
  return forZones || forNodes ? { forZones, forNodes } : undefined;
}

/** How many endpoints each zone should get. Undefined where hints would overload some. */
function zoneShares(nodes: readonly Node[], endpoints: number): Map<string, number> | undefined {
  const cpus = new Map<string, number>();
  for (const node of nodes.filter(takesTraffic)) {
    const zone = zoneOf(node);
    const cpu = milliValue(node.status.allocatable?.cpu);
    if (!zone || cpu === 0) return undefined;
    cpus.set(zone, (cpus.get(zone) ?? 0) + cpu);
  }
  const total = [...cpus.values()].reduce((sum, cpu) => sum + cpu, 0);
  const shares = [...cpus]
    .map(([zone, cpu]) => [zone, (endpoints * cpu) / total] as const)
    .sort(([a], [b]) => compareText(a, b));
  const least = shares.reduce((sum, [, share]) => sum + Math.ceil(share / OVERLOAD), 0);
  return shares.length < 2 || least > endpoints ? undefined : new Map(shares);
}

/** The zone that each ready endpoint should serve: its own, unless another zone is short of endpoints. */
export function zoneAssignments(endpoints: readonly Endpoint[], nodes: readonly Node[]): Map<Endpoint, string> {
  const ready = endpoints.filter(({ conditions }) => conditions.ready);
  const shortfalls = ready.every(({ zone }) => zone) ? zoneShares(nodes, ready.length) : undefined;
  if (shortfalls === undefined) return new Map();
  const shift = (zone: string, by: number): unknown => shortfalls.set(zone, (shortfalls.get(zone) ?? 0) + by);
  for (const { zone = '' } of ready) shift(zone, -1);
  return new Map(
    ready.map((endpoint) => {
      const { zone = '' } = endpoint;
      const [neediest, need] = [...shortfalls].reduce((most, each) => (each[1] > most[1] ? each : most));
      if (need - (shortfalls.get(zone) ?? 0) <= 1) return [endpoint, zone];
      shift(zone, 1);
      shift(neediest, -1);
      return [endpoint, neediest];
    }),
  );
}
