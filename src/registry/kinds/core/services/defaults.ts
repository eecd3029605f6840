// The fields of a Service that the server fills in, carries over from the old one, or clears when the type changes.
import { equal, omit, withDefaults, withField } from '../../../../kube/json.ts';
import type { Service, ServicePort, ServiceSpec } from '../../../../kube/types.ts';
import { edit, editEach } from '../../pods/edit.ts';
import { TCP } from '../ports.ts';
import {
  drawsNodePorts,
  isExternallyAccessible,
  nodePortsOf,
  takesClusterIp,
  takesHealthCheck,
  takesNodePorts,
} from './spec.ts';

const DEFAULT_AFFINITY = { clientIP: { timeoutSeconds: 10_800 } };

function defaultPort(port: ServicePort): ServicePort {
  return withField(withDefaults(port, TCP), 'targetPort', port.targetPort || port.port);
}

function defaultSpec(given: ServiceSpec): ServiceSpec {
  let spec = editEach(withDefaults(given, { type: 'ClusterIP', sessionAffinity: 'None' }), 'ports', defaultPort);
  if (spec.sessionAffinity === 'None') spec = omit(spec, 'sessionAffinityConfig');
  if (spec.sessionAffinity === 'ClientIP' && spec.sessionAffinityConfig?.clientIP?.timeoutSeconds === undefined) {
    spec = { ...spec, sessionAffinityConfig: DEFAULT_AFFINITY };
  }
  return withDefaults(spec, {
    externalTrafficPolicy: isExternallyAccessible(spec) ? 'Cluster' : undefined,
    internalTrafficPolicy: spec.type === 'ClusterIP' || takesNodePorts(spec) ? 'Cluster' : undefined,
    allocateLoadBalancerNodePorts: spec.type === 'LoadBalancer' ? true : undefined,
  });
}

export function defaultService(given: Service): Service {
  const service = edit(given, 'spec', defaultSpec);
  if (service.spec.type !== 'LoadBalancer') return service;
  return edit(service, 'status', (status) =>
    edit(status, 'loadBalancer', (balancer) =>
      editEach(balancer, 'ingress', (point) => (point.ip ? withDefaults(point, { ipMode: 'VIP' }) : point)),
    ),
  );
}

/** A client may leave out what the server allocated, and keeps it. Ports are matched by name. */
export function keepAllocations(given: ServiceSpec, old: ServiceSpec): ServiceSpec {
  let spec = given;
  if (takesClusterIp(old) && takesClusterIp(spec)) {
    spec = withDefaults(spec, { clusterIP: old.clusterIP, clusterIPs: old.clusterIPs });
  }
  if (drawsNodePorts(old) && drawsNodePorts(spec)) {
    const taken = nodePortsOf(spec);
    spec = editEach(spec, 'ports', (port) => {
      const nodePort = old.ports?.findLast(({ name }) => name === port.name)?.nodePort;
      return nodePort === undefined || taken.includes(nodePort) ? port : withDefaults(port, { nodePort });
    });
  }
  const keepsHealthCheck = takesHealthCheck(old) && takesHealthCheck(spec);
  return keepsHealthCheck ? withDefaults(spec, { healthCheckNodePort: old.healthCheckNodePort }) : spec;
}

/** Older clients know only `clusterIP`, so `clusterIPs` follows it unless it was changed too. */
export function alignClusterIps(spec: ServiceSpec, old: ServiceSpec | undefined): ServiceSpec {
  const following = spec.clusterIP === undefined ? undefined : [spec.clusterIP];
  if (old === undefined) return withDefaults(spec, { clusterIPs: following });
  if (spec.clusterIP === old.clusterIP) return withDefaults(spec, { clusterIPs: old.clusterIPs });
  return equal(spec.clusterIPs, old.clusterIPs) ? withField(spec, 'clusterIPs', following) : spec;
}

const isBalanced = ({ type }: ServiceSpec): boolean => type === 'LoadBalancer';

/** Groups of fields, each with the test of whether a Service has a use for it. */
const DEPENDENT_FIELDS: readonly [(spec: ServiceSpec) => boolean, ...(keyof ServiceSpec)[]][] = [
  [takesClusterIp, 'clusterIP', 'clusterIPs'],
  [takesClusterIp, 'ipFamilies'],
  [takesClusterIp, 'ipFamilyPolicy'],
  [takesClusterIp, 'internalTrafficPolicy'],
  [takesHealthCheck, 'healthCheckNodePort'],
  [isBalanced, 'allocateLoadBalancerNodePorts'],
  [isBalanced, 'loadBalancerClass'],
  [isExternallyAccessible, 'externalTrafficPolicy'],
];

/** Clears what only the old type had a use for, unless the client changed it: then validation objects. */
export function dropUnusedFields(service: Service, { spec: old }: Service): Service {
  let { spec } = service;
  for (const [isUsed, ...keys] of DEPENDENT_FIELDS) {
    if (isUsed(old) && !isUsed(spec) && keys.every((key) => equal(spec[key], old[key]))) spec = omit(spec, ...keys);
  }
  if (
    takesNodePorts(old) &&
    !takesNodePorts(spec) &&
    nodePortsOf(spec).every((port) => nodePortsOf(old).includes(port))
  ) {
    spec = editEach(spec, 'ports', (port) => omit(port, 'nodePort'));
  }
  const result = withField(service, 'spec', spec);
  if (isBalanced(spec) || service.status.loadBalancer.ingress === undefined) return result;
  return { ...result, status: { ...service.status, loadBalancer: {} } };
}
