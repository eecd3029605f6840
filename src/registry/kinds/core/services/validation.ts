import type { Field } from '../../../../kube/field.ts';
import { parseIp } from '../../../../kube/ip.ts';
import { own } from '../../../../kube/json.ts';
import { dnsSubdomainProblems, portNumberProblems, qualifiedNameProblems } from '../../../../kube/names.ts';
import type { Service, ServicePort, ServiceSpec } from '../../../../kube/types.ts';
import { checkEndpointIp, checkLegacyCidr, checkLegacyIp } from '../../../validation/addresses.ts';
import { checkLabels, checkOneOf } from '../../../validation/meta.ts';
import { checkAppProtocol, checkPortName, checkProtocol, portReferenceProblems } from '../ports.ts';
import { checkAddressing } from './families.ts';
import { isExternallyAccessible, isHeadless, takesClusterIp, takesHealthCheck, takesNodePorts } from './spec.ts';

export const TOPOLOGY_HINTS = 'service.kubernetes.io/topology-aware-hints';
export const TOPOLOGY_MODE = 'service.kubernetes.io/topology-mode';
const SOURCE_RANGES = 'service.beta.kubernetes.io/load-balancer-source-ranges';
const ONLY_BALANCED = "may only be used when `type` is 'LoadBalancer'";
const FIXED = 'may not change once set';
const TRAFFIC_POLICIES = ['Cluster', 'Local'];
const MAX_AFFINITY_SECONDS = 86_400;

function checkExternalName(spec: ServiceSpec, at: Field): void {
  for (const key of ['clusterIPs', 'ipFamilies', 'ipFamilyPolicy'] as const) {
    if (spec[key] !== undefined) at.child(key).forbidden('may not be set for ExternalName services');
  }
  const name = spec.externalName?.replace(/\.$/, '');
  if (name) at.child('externalName').invalidIf(name, dnsSubdomainProblems(name));
  else at.child('externalName').required();
}

function checkPorts(ports: readonly ServicePort[], at: Field): void {
  const names = new Set<string>();
  ports.forEach(({ name, port, protocol, targetPort = 0, appProtocol }, i) => {
    const here = at.index(i);
    checkPortName(name, ports.length, here);
    if (name && names.has(name)) here.child('name').duplicate(name);
    if (name) names.add(name);
    here.child('port').invalidIf(port, portNumberProblems(port));
    checkProtocol(protocol, here);
    here.child('targetPort').invalidIf(targetPort, portReferenceProblems(targetPort));
    checkAppProtocol(appProtocol, here);
  });
}

function checkPortClashes({ type, ports = [] }: ServiceSpec, at: Field): void {
  const seen = new Set<string>();
  const isRepeat = (key: string): boolean => seen.size === seen.add(key).size;
  ports.forEach(({ nodePort }, i) => {
    if (nodePort && type === 'ClusterIP')
      at.index(i).child('nodePort').forbidden("may not be used when `type` is 'ClusterIP'");
  });
  ports.forEach(({ protocol, nodePort }, i) => {
    if (nodePort && isRepeat(`node ${protocol} ${nodePort}`)) at.index(i).child('nodePort').duplicate(nodePort);
  });
  ports.forEach(({ protocol, port }, i) => {
    if (!isRepeat(`service ${protocol} ${port}`)) return;
    at.index(i).duplicate({ Name: '', Protocol: protocol, AppProtocol: null, Port: port, TargetPort: 0, NodePort: 0 });
  });
}

function checkAffinity({ sessionAffinity, sessionAffinityConfig }: ServiceSpec, at: Field): void {
  checkOneOf(sessionAffinity, ['ClientIP', 'None'], at.child('sessionAffinity'));
  const timeout = sessionAffinityConfig?.clientIP?.timeoutSeconds ?? 0;
  if (sessionAffinity !== 'ClientIP' || (timeout > 0 && timeout <= MAX_AFFINITY_SECONDS)) return;
  at.child('sessionAffinityConfig.clientIP.timeoutSeconds').invalid(
    timeout,
    `must be greater than 0 and less than ${MAX_AFFINITY_SECONDS}`,
  );
}

function checkSourceRanges({ metadata, spec }: Service, root: Field): void {
  const annotation = own(metadata.annotations, SOURCE_RANGES);
  if (spec.loadBalancerSourceRanges !== undefined) {
    const at = root.child('spec').child('LoadBalancerSourceRanges');
    if (spec.type !== 'LoadBalancer') at.forbidden(ONLY_BALANCED);
    spec.loadBalancerSourceRanges.forEach((range, i) => checkLegacyCidr(range.trim(), at.index(i)));
  } else if (annotation !== undefined) {
    const at = root.child('metadata').child('annotations').index(SOURCE_RANGES);
    if (spec.type !== 'LoadBalancer') at.forbidden(ONLY_BALANCED);
    if (annotation.trim() !== '') for (const range of annotation.split(',')) checkLegacyCidr(range.trim(), at);
  }
}

function checkBalancing(spec: ServiceSpec, at: Field): void {
  const { type, allocateLoadBalancerNodePorts } = spec;
  if (allocateLoadBalancerNodePorts !== undefined && type !== 'LoadBalancer') {
    at.child('allocateLoadBalancerNodePorts').forbidden(ONLY_BALANCED);
  }
  checkBalancerClass(spec, at);
}

function checkBalancerClass({ type, loadBalancerClass }: ServiceSpec, at: Field): void {
  if (loadBalancerClass === undefined) return;
  if (type !== 'LoadBalancer') at.child('loadBalancerClass').forbidden(ONLY_BALANCED);
  else at.child('loadBalancerClass').invalidIf(loadBalancerClass, qualifiedNameProblems(loadBalancerClass));
}

function checkTraffic(spec: ServiceSpec, at: Field): void {
  const { externalTrafficPolicy, healthCheckNodePort } = spec;
  const external = at.child('externalTrafficPolicy');
  if (isExternallyAccessible(spec)) checkOneOf(externalTrafficPolicy, TRAFFIC_POLICIES, external);
  else if (externalTrafficPolicy)
    external.invalid(externalTrafficPolicy, 'may only be set for externally-accessible services');

  const healthCheck = at.child('healthCheckNodePort');
  if (healthCheckNodePort === undefined) {
    if (takesHealthCheck(spec)) healthCheck.required();
  } else if (takesHealthCheck(spec))
    healthCheck.invalidIf(healthCheckNodePort, portNumberProblems(healthCheckNodePort));
  else
    healthCheck.invalid(
      healthCheckNodePort,
      "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'",
    );

  checkOneOf(spec.internalTrafficPolicy, TRAFFIC_POLICIES, at.child('internalTrafficPolicy'));
  checkOneOf(
    spec.trafficDistribution,
    ['PreferClose', 'PreferSameZone', 'PreferSameNode'],
    at.child('trafficDistribution'),
  );
}

export function checkService(service: Service, root: Field): void {
  const { metadata, spec } = service;
  const [hints, mode] = [own(metadata.annotations, TOPOLOGY_HINTS), own(metadata.annotations, TOPOLOGY_MODE)];
  if (hints !== undefined && mode !== undefined && hints !== mode) {
    const rule = `must match annotations[${TOPOLOGY_HINTS}] when both are specified`;
    root.child('metadata').child('annotations').index(TOPOLOGY_MODE).invalid(mode, rule);
  }
  const at = root.child('spec');
  if (spec.ports === undefined && !isHeadless(spec) && takesClusterIp(spec)) at.child('ports').required();
  if (takesNodePorts(spec) && isHeadless(spec)) {
    at.child('clusterIPs').index(0).invalid('None', `may not be set to 'None' for ${spec.type} services`);
  }
  if (!takesClusterIp(spec)) checkExternalName(spec, at);
  checkPorts(spec.ports ?? [], at.child('ports'));
  checkLabels(spec.selector, at.child('selector'));
  checkAffinity(spec, at);
  if (takesClusterIp(spec)) checkAddressing(spec, at);
  spec.externalIPs?.forEach((ip, i) => checkEndpointIp(ip, at.child('externalIPs').index(i)));
  checkOneOf(spec.type, ['ClusterIP', 'ExternalName', 'LoadBalancer', 'NodePort'], at.child('type'));
  checkPortClashes(spec, at.child('ports'));
  checkSourceRanges(service, root);
  checkBalancing(spec, at);
  checkTraffic(spec, at);
}

/** A secondary address or family may come and go, but no position may change its value. */
function checkKept(spec: ServiceSpec, old: ServiceSpec, key: 'clusterIPs' | 'ipFamilies', at: Field): void {
  const [list = [], before = []] = [spec[key], old[key]];
  if (list.length === 0 && before.length > 0) {
    at.child(key)
      .index(0)
      .invalid(null, `primary ${key === 'clusterIPs' ? 'clusterIP' : 'ipFamily'} can not be unset`);
  }
  const changed = before.findIndex((value, i) => i < list.length && value !== list[i]);
  if (changed >= 0) at.child(key).index(changed).invalid(list, FIXED);
}

export function checkServiceChange({ spec }: Service, { spec: old }: Service, root: Field): void {
  const at = root.child('spec');
  if (takesClusterIp(spec) && takesClusterIp(old)) {
    if (!isHeadless(spec) || !isHeadless(old)) checkKept(spec, old, 'clusterIPs', at);
    if (!isHeadless(spec) && !isHeadless(old)) checkKept(spec, old, 'ipFamilies', at);
  }
  if (spec.type === 'LoadBalancer' && old.type === 'LoadBalancer' && spec.loadBalancerClass !== old.loadBalancerClass) {
    at.child('loadBalancerClass').invalid(spec.loadBalancerClass, FIXED);
  }
  checkBalancerClass(spec, at);
  if (takesHealthCheck(spec) && takesHealthCheck(old) && spec.healthCheckNodePort !== old.healthCheckNodePort) {
    at.child('healthCheckNodePort').forbidden('field is immutable');
  }
}

export function checkBalancerHostname(hostname: string | undefined, at: Field): void {
  if (hostname === undefined) return;
  at.invalidIf(hostname, dnsSubdomainProblems(hostname));
  if (parseIp(hostname)) at.invalid(hostname, 'must be a DNS name, not an IP address');
}

export function checkServiceStatus({ spec, status }: Service, root: Field): void {
  const { ingress } = status.loadBalancer;
  const at = root.child('status').child('loadBalancer').child('ingress');
  if (ingress && spec.type !== 'LoadBalancer')
    return at.forbidden("may only be used when `spec.type` is 'LoadBalancer'");
  ingress?.forEach(({ ip, ipMode, hostname }, i) => {
    const here = at.index(i);
    if (ip !== undefined) {
      checkLegacyIp(ip, here.child('ip'));
      if (ipMode === undefined) here.child('ipMode').required('must be specified when `ip` is set');
      checkOneOf(ipMode, ['Proxy', 'VIP'], here.child('ipMode'));
    } else if (ipMode !== undefined) here.child('ipMode').forbidden('may not be specified when `ip` is not set');
    checkBalancerHostname(hostname, here.child('hostname'));
  });
}
