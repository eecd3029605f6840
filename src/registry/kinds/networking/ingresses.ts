import type { Field } from '../../../kube/field.ts';
import { parseIp } from '../../../kube/ip.ts';
import { own, quote } from '../../../kube/json.ts';
import {
  dns1035LabelProblems,
  dnsSubdomainProblems,
  portNameProblems,
  portNumberProblems,
  wildcardSubdomainProblems,
} from '../../../kube/names.ts';
import {
  type HTTPIngressPath,
  Ingress,
  type IngressBackend,
  type IngressRule,
  type IngressServiceBackend,
  type IngressSpec,
} from '../../../kube/types.ts';
import { ageColumn, NONE, nameColumn } from '../../columns.ts';
import { defineKind, type Strategy } from '../../strategy.ts';
import { checkLegacyIp, ipWarnings } from '../../validation/addresses.ts';
import { abridged, ingressPoints } from '../core/cells.ts';
import { checkBalancerHostname } from '../core/services/validation.ts';
import { checkEach, checkRequiredName } from '../pods/checks.ts';
import { checkTypedReference } from './references.ts';

const CLASS_ANNOTATION = 'kubernetes.io/ingress.class';

const hostProblems = (host: string): readonly string[] =>
  host.includes('*') ? wildcardSubdomainProblems(host) : dnsSubdomainProblems(host);

/** `at` is the backend. */
function checkServiceBackend({ name, port }: IngressServiceBackend, at: Field): void {
  const here = at.child('service');
  checkRequiredName(name, dns1035LabelProblems, here.child('name'));
  if (port.name && port.number) at.invalid('', 'cannot set both port name & port number');
  else if (port.name) here.child('port').child('name').invalidIf(port.name, portNameProblems(port.name));
  else if (port.number) here.child('port').child('number').invalidIf(port.number, portNumberProblems(port.number));
  else at.required('port name or number is required');
}

function checkBackend({ resource, service }: IngressBackend, at: Field): void {
  if (resource && service) at.invalid('', 'cannot set both resource and service backends');
  else if (resource) checkTypedReference(resource, at.child('resource'));
  else if (service) checkServiceBackend(service, at);
  else at.invalid('', 'resource or service backend is required');
}

function checkPath({ path = '', pathType, backend }: HTTPIngressPath, at: Field): void {
  if (pathType === null) return at.child('pathType').required('pathType must be specified');
  const here = at.child('path');
  if (pathType === 'Exact' || pathType === 'Prefix') {
    if (!path.startsWith('/')) here.invalid(path, 'must be an absolute path');
    for (const part of ['//', '/./', '/../', '%2f', '%2F'])
      if (path.includes(part)) here.invalid(path, `must not contain '${part}'`);
    for (const end of ['/..', '/.']) if (path.endsWith(end)) here.invalid(path, `cannot end with '${end}'`);
  } else if (pathType !== 'ImplementationSpecific')
    at.child('pathType').notSupported(pathType, ['Exact', 'ImplementationSpecific', 'Prefix']);
  else if (path !== '' && !path.startsWith('/')) here.invalid(path, 'must be an absolute path');
  checkBackend(backend, at.child('backend'));
}

function checkRule({ host, http }: IngressRule, at: Field): void {
  if (host && parseIp(host)) at.child('host').invalid(host, 'must be a DNS name, not an IP address');
  if (host) at.child('host').invalidIf(host, hostProblems(host));
  if (http === undefined) return;
  if (http.paths === null) at.child('http').child('paths').required();
  checkEach(http, 'paths', at.child('http'), checkPath);
}

function checkSpec(spec: IngressSpec, at: Field): void {
  const { defaultBackend, rules, ingressClassName } = spec;
  if (!rules && !defaultBackend) at.invalid(null, 'either `defaultBackend` or `rules` must be specified');
  if (defaultBackend) checkBackend(defaultBackend, at.child('defaultBackend'));
  checkEach(spec, 'rules', at, checkRule);
  checkEach(spec, 'tls', at, (entry, here) => {
    checkEach(entry, 'hosts', here, (host, atHost) => atHost.invalidIf(host, hostProblems(host)));
    if (entry.secretName) here.child('secretName').invalidIf(entry.secretName, dnsSubdomainProblems(entry.secretName));
  });
  if (ingressClassName !== undefined)
    at.child('ingressClassName').invalidIf(ingressClassName, dnsSubdomainProblems(ingressClassName));
}

export const ingresses: Strategy<Ingress> = defineKind(Ingress, {
  generation: true,
  validate({ metadata, spec }, at) {
    checkSpec(spec, at.child('spec'));
    const annotation = own(metadata.annotations, CLASS_ANNOTATION);
    if (annotation !== undefined && spec.ingressClassName !== undefined && annotation !== spec.ingressClassName) {
      at.child('annotations')
        .child(CLASS_ANNOTATION)
        .invalid(annotation, 'must match `ingressClassName` when both are specified');
    }
  },
  validateUpdate: ({ spec }, _, at) => checkSpec(spec, at.child('spec')),
  *warnings({ metadata, spec }, old) {
    if (
      old === undefined &&
      own(metadata.annotations, CLASS_ANNOTATION) !== undefined &&
      spec.ingressClassName === undefined
    ) {
      yield `annotation ${quote(CLASS_ANNOTATION)} is deprecated, please use 'spec.ingressClassName' instead`;
    }
  },
  endpoints: {
    status: {
      validate({ status }, _, root) {
        checkEach(
          status.loadBalancer,
          'ingress',
          root.child('status').child('loadBalancer'),
          ({ ip, hostname }, at) => {
            if (ip) checkLegacyIp(ip, at.child('ip'));
            checkBalancerHostname(hostname, at.child('hostname'));
          },
        );
      },
      warnings: ({ status }) =>
        (status.loadBalancer.ingress ?? []).flatMap(({ ip = '' }, i) =>
          ipWarnings(ip, `status.loadBalancer.ingress[${i}]`),
        ),
    },
  },
  columns: [
    nameColumn,
    { name: 'Class', cell: ({ spec }) => spec.ingressClassName ?? NONE },
    { name: 'Hosts', cell: ({ spec }) => abridged(spec.rules?.flatMap(({ host }) => host ?? []) ?? [], '*') },
    { name: 'Address', cell: ({ status }) => ingressPoints(status.loadBalancer.ingress).join(',') },
    { name: 'Ports', cell: ({ spec }) => (spec.tls ? '80, 443' : '80') },
    ageColumn,
  ],
});
