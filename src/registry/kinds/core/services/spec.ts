// What a Service's type implies.
import type { ServiceSpec } from '../../../../kube/types.ts';

/** The cluster IP of a headless Service. */
export const NO_IP = 'None';

export const isHeadless = ({ clusterIPs }: ServiceSpec): boolean => clusterIPs?.length === 1 && clusterIPs[0] === NO_IP;

export const takesClusterIp = ({ type }: ServiceSpec): boolean => type !== 'ExternalName';

export const takesNodePorts = ({ type }: ServiceSpec): boolean => type === 'NodePort' || type === 'LoadBalancer';

/** Whether a port that names no node port is given one. */
export const drawsNodePorts = (spec: ServiceSpec): boolean =>
  spec.type === 'NodePort' || (spec.type === 'LoadBalancer' && spec.allocateLoadBalancerNodePorts !== false);

export const takesHealthCheck = (spec: ServiceSpec): boolean =>
  spec.type === 'LoadBalancer' && spec.externalTrafficPolicy === 'Local';

export const isExternallyAccessible = (spec: ServiceSpec): boolean =>
  takesNodePorts(spec) || (spec.type === 'ClusterIP' && spec.externalIPs !== undefined);

export const nodePortsOf = ({ ports = [] }: ServiceSpec): number[] => ports.flatMap(({ nodePort }) => nodePort ?? []);
