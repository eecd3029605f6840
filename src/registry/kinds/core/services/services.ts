import { invalid } from '../../../../kube/errors.ts';
import { Field } from '../../../../kube/field.ts';
import { omit, own, withField } from '../../../../kube/json.ts';
import { Service, type ServiceSpec } from '../../../../kube/types.ts';
import { ageColumn, NONE, nameColumn } from '../../../columns.ts';
import type { RequestContext } from '../../../context.ts';
import { defineKind, type Strategy } from '../../../strategy.ts';
import { cidrWarnings, ipWarnings } from '../../../validation/addresses.ts';
import { dns1035Name } from '../../../validation/meta.ts';
import { ingressPoints, labelsCell } from '../cells.ts';
import { allocateClusterIp, clusterIpClaims, primaryRange } from './cluster-ips.ts';
import { alignClusterIps, defaultService, dropUnusedFields, keepAllocations } from './defaults.ts';
import { chooseFamilies } from './families.ts';
import { allocateNodePorts, nodePortClaims } from './node-ports.ts';
import { isHeadless, takesClusterIp } from './spec.ts';
import { checkService, checkServiceChange, checkServiceStatus, TOPOLOGY_HINTS, TOPOLOGY_MODE } from './validation.ts';

/** Allocation comes before validation, and each of its stages fails by itself. */
function allocate(service: Service, old: ServiceSpec | undefined, context: RequestContext): Service {
  const { name } = service.metadata;
  const at = Field.root().child('spec');
  const accepted = (result: ServiceSpec): ServiceSpec => {
    if (at.errors.length > 0) throw invalid(Service, name, at.errors);
    return result;
  };
  let spec = alignClusterIps(old ? keepAllocations(service.spec, old) : service.spec, old);
  if (takesClusterIp(spec)) {
    spec = accepted(chooseFamilies(spec, old, primaryRange(context.services).family, at));
    if (old === undefined || !takesClusterIp(old)) spec = accepted(allocateClusterIp(spec, name, at, context));
  } else if (spec.internalTrafficPolicy === 'Cluster' || spec.internalTrafficPolicy === 'Local') {
    spec = omit(spec, 'internalTrafficPolicy');
  }
  return withField(service, 'spec', accepted(allocateNodePorts(spec, old, at, context)));
}

function* warnings({ metadata, spec }: Service): Iterable<string> {
  if (own(metadata.annotations, TOPOLOGY_HINTS) !== undefined) {
    yield `annotation ${TOPOLOGY_HINTS} is deprecated, please use ${TOPOLOGY_MODE} instead`;
  }
  for (const [i, ip] of (spec.clusterIPs ?? []).entries()) yield* ipWarnings(ip, `spec.clusterIPs[${i}]`);
  if (isHeadless(spec)) {
    if (spec.loadBalancerIP) yield 'spec.loadBalancerIP is ignored for headless services';
    if (spec.externalIPs) yield 'spec.externalIPs is ignored for headless services';
    if (spec.sessionAffinity !== 'None') yield 'spec.SessionAffinity is ignored for headless services';
  }
  for (const [i, ip] of (spec.externalIPs ?? []).entries()) yield* ipWarnings(ip, `spec.externalIPs[${i}]`);
  if (spec.loadBalancerIP) yield* ipWarnings(spec.loadBalancerIP, 'spec.loadBalancerIP');
  for (const [i, range] of (spec.loadBalancerSourceRanges ?? []).entries()) {
    yield* cidrWarnings(range, `spec.loadBalancerSourceRanges[${i}]`);
  }
  if (takesClusterIp(spec)) {
    if (spec.externalName) yield 'spec.externalName is ignored when spec.type is not "ExternalName"';
  } else if (spec.externalIPs) yield 'spec.externalIPs is ignored when spec.type is "ExternalName"';
}

function externalIpCell({ spec, status }: Service): string {
  const { type, externalIPs = [], externalName = '' } = spec;
  if (type === 'ExternalName') return externalName;
  if (type !== 'LoadBalancer') return externalIPs.join(',') || NONE;
  return [...ingressPoints(status.loadBalancer.ingress), ...externalIPs].join(',') || '<pending>';
}

function portsCell({ spec: { ports = [] } }: Service): string {
  return (
    ports.map(({ port, nodePort, protocol }) => `${port}${nodePort ? `:${nodePort}` : ''}/${protocol}`).join(',') ||
    NONE
  );
}

export const services: Strategy<Service> = defineKind(Service, {
  nameRule: dns1035Name,
  createOnUpdate: true,
  returnsDeleted: true,
  setDefaults: defaultService,
  prepareForCreate: (service, context) => allocate(service, undefined, context),
  prepareForUpdate: (service, old, context) => dropUnusedFields(allocate(service, old.spec, context), old),
  validate: checkService,
  validateUpdate(service, old, at) {
    checkServiceChange(service, old, at);
    checkService(service, at);
  },
  warnings,
  claims: (service, old, context) => [
    ...clusterIpClaims(service, old, context.services),
    ...nodePortClaims(service, old),
  ],
  endpoints: {
    status: {
      validate: (service, _, at) => checkServiceStatus(service, at),
      warnings: ({ status }) =>
        (status.loadBalancer.ingress ?? []).flatMap(({ ip = '' }, i) =>
          ipWarnings(ip, `status.loadBalancer.ingress[${i}]`),
        ),
    },
  },
  fields: { 'spec.clusterIP': ({ spec }) => spec.clusterIP ?? '', 'spec.type': ({ spec }) => spec.type ?? '' },
  columns: [
    nameColumn,
    { name: 'Type', cell: ({ spec }) => spec.type },
    { name: 'Cluster-IP', cell: ({ spec }) => spec.clusterIP ?? NONE },
    { name: 'External-IP', cell: externalIpCell },
    { name: 'Port(s)', cell: portsCell },
    ageColumn,
    { name: 'Selector', priority: 1, cell: ({ spec }) => labelsCell(spec.selector) },
  ],
});
