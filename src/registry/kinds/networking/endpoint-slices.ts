import type { Field } from '../../../kube/field.ts';
import { equal, omit, own, withDefaults } from '../../../kube/json.ts';
import { dnsLabelProblems, dnsSubdomainProblems, labelValueProblems, type NameCheck } from '../../../kube/names.ts';
import { type DiscoveryEndpointPort, type Endpoint, EndpointSlice } from '../../../kube/types.ts';
import { ageColumn, nameColumn } from '../../columns.ts';
import { defineKind, type Strategy } from '../../strategy.ts';
import { checkLegacyIp, checkRoutable, ipWarnings } from '../../validation/addresses.ts';
import { checkImmutable, checkOneOf } from '../../validation/meta.ts';
import { abridged } from '../core/cells.ts';
import { checkAppProtocol, checkProtocol } from '../core/ports.ts';
import { editEach } from '../pods/edit.ts';

const MAX_ENDPOINTS = 1000;
const MAX_ADDRESSES = 100;
const MAX_PORTS = 20_000;
const MAX_HINTS = 8;
const PORT_DEFAULTS = { name: '', protocol: 'TCP' };
const UNSET = '<unset>';
const CONTROLLERS = ['endpointslice-controller.k8s.io', 'endpointslicemirroring-controller.k8s.io'];

function checkDomainName(text: string, at: Field): void {
  if (text === '') return at.required();
  const name = text.replace(/\.$/, '');
  const labels = name.split('.');
  const problems = dnsSubdomainProblems(name);
  const badLabel = labels.find((label) => dnsLabelProblems(label).length > 0);
  if (problems.length > 0) at.invalid(name, problems.join(','));
  else if (labels.length < 2) at.invalid(name, 'should be a domain with at least two segments separated by dots');
  else if (badLabel !== undefined) at.invalid(badLabel, dnsLabelProblems(badLabel).join(','));
}

function checkAddress(address: string, type: string, at: Field): void {
  if (type === 'FQDN') return checkDomainName(address, at);
  if (type !== 'IPv4' && type !== 'IPv6') return;
  const ip = checkLegacyIp(address, at);
  if (ip === undefined) return;
  if (ip.family !== type) at.invalid(address, `must be an ${type} address`);
  checkRoutable(address, ip, at);
}

function checkHints(hints: readonly { readonly name: string }[] = [], problemsOf: NameCheck, at: Field): void {
  if (hints.length > MAX_HINTS) return at.tooMany(hints.length, MAX_HINTS);
  hints.forEach(({ name }, i) => {
    const here = at.index(i).child('name');
    if (hints.findIndex((other) => other.name === name) < i) here.duplicate(name);
    here.invalidIf(name, problemsOf(name));
  });
}

function checkEndpoint({ addresses, nodeName, hostname, hints }: Endpoint, type: string, at: Field): void {
  const list = at.child('addresses');
  if (addresses === null) list.required('must contain at least 1 address');
  else if (addresses.length > MAX_ADDRESSES) list.tooMany(addresses.length, MAX_ADDRESSES);
  addresses?.forEach((address, i) => checkAddress(address, type, list.index(i)));
  if (nodeName !== undefined) at.child('nodeName').invalidIf(nodeName, dnsSubdomainProblems(nodeName));
  if (hostname !== undefined) at.child('hostname').invalidIf(hostname, dnsLabelProblems(hostname));
  if (hints === undefined) return;
  checkHints(hints.forZones, labelValueProblems, at.child('hints').child('forZones'));
  checkHints(hints.forNodes, dnsSubdomainProblems, at.child('hints').child('forNodes'));
}

function checkPorts(ports: readonly DiscoveryEndpointPort[], at: Field): void {
  if (ports.length > MAX_PORTS) return at.tooMany(ports.length, MAX_PORTS);
  const names = new Set<string>();
  ports.forEach(({ name = '', protocol, appProtocol }, i) => {
    const here = at.index(i);
    if (name !== '') here.child('name').invalidIf(name, dnsLabelProblems(name));
    if (names.has(name)) here.child('name').duplicate(name);
    names.add(name);
    checkProtocol(protocol, here);
    checkAppProtocol(appProtocol, here);
  });
}

function checkSlice({ addressType, endpoints, ports }: EndpointSlice, old: EndpointSlice | undefined, at: Field): void {
  if (addressType === '') at.child('addressType').required();
  else checkOneOf(addressType, ['FQDN', 'IPv4', 'IPv6'], at.child('addressType'));
  const list = at.child('endpoints');
  if (endpoints && endpoints.length > MAX_ENDPOINTS) list.tooMany(endpoints.length, MAX_ENDPOINTS);
  else {
    const passed = old?.addressType === addressType ? old.endpoints : undefined;
    endpoints?.forEach(
      (endpoint, i) => endpoint === passed?.[i] || checkEndpoint(endpoint, addressType, list.index(i)),
    );
  }
  checkPorts(ports ?? [], at.child('ports'));
}

/** Only the retired v1beta1 could write `deprecatedTopology`. */
const withoutTopology = (slice: EndpointSlice): EndpointSlice =>
  editEach(slice, 'endpoints', (endpoint) => omit(endpoint, 'deprecatedTopology'));

export const endpointSlices: Strategy<EndpointSlice> = defineKind(EndpointSlice, {
  generation: {
    changed: (slice, old) =>
      !equal(slice.endpoints, old.endpoints) ||
      !equal(slice.ports, old.ports) ||
      !equal(slice.metadata.labels, old.metadata.labels),
  },
  setDefaults: (slice) => editEach(slice, 'ports', (port) => withDefaults(port, PORT_DEFAULTS)),
  prepareForCreate: withoutTopology,
  prepareForUpdate: withoutTopology,
  validate: (slice, at) => checkSlice(slice, undefined, at),
  validateUpdate(slice, old, at) {
    checkSlice(slice, old, at);
    checkImmutable(slice.addressType, old.addressType, at.child('addressType'));
  },
  *warnings({ metadata, addressType, endpoints }, old) {
    if (addressType === 'FQDN' && old === undefined) yield 'spec.addressType: FQDN endpoints are deprecated';
    if (CONTROLLERS.includes(own(metadata.labels, 'endpointslice.kubernetes.io/managed-by') ?? '')) return;
    for (const [i, { addresses }] of (endpoints ?? []).entries()) {
      for (const [j, address] of (addresses ?? []).entries())
        yield* ipWarnings(address, `endpoints[${i}].addresses[${j}]`);
    }
  },
  columns: [
    nameColumn,
    { name: 'AddressType', cell: ({ addressType }) => addressType },
    {
      name: 'Ports',
      cell: ({ ports }) =>
        abridged(
          (ports ?? []).map(({ port, name = '*' }) => String(port ?? name)),
          UNSET,
        ),
    },
    {
      name: 'Endpoints',
      cell: ({ endpoints }) =>
        abridged(
          (endpoints ?? []).flatMap(({ addresses }) => addresses ?? []),
          UNSET,
        ),
    },
    ageColumn,
  ],
});
