import type { Field } from '../../../kube/field.ts';
import { parseIp } from '../../../kube/ip.ts';
import { own, withDefaults } from '../../../kube/json.ts';
import { dnsLabelProblems, dnsSubdomainProblems, portNumberProblems } from '../../../kube/names.ts';
import { type EndpointAddress, type EndpointSubset, Endpoints } from '../../../kube/types.ts';
import { ageColumn, NONE, nameColumn } from '../../columns.ts';
import { defineKind, type Strategy } from '../../strategy.ts';
import { checkEndpointIp, ipWarnings } from '../../validation/addresses.ts';
import { editEach } from '../pods/edit.ts';
import { abridged } from './cells.ts';
import { checkAppProtocol, checkPortName, checkProtocol, TCP } from './ports.ts';

const ADDRESS_LISTS = ['addresses', 'notReadyAddresses'] as const;

function checkAddress({ ip, hostname, nodeName }: EndpointAddress, at: Field): void {
  checkEndpointIp(ip, at.child('ip'));
  if (hostname) at.child('hostname').invalidIf(hostname, dnsLabelProblems(hostname));
  if (nodeName !== undefined) at.child('nodeName').invalidIf(nodeName, dnsSubdomainProblems(nodeName));
  if (parseIp(ip) === undefined) at.child('ip').invalid(ip, 'must be a valid IP address');
}

function checkSubset(subset: EndpointSubset, at: Field): void {
  if (!subset.addresses && !subset.notReadyAddresses) at.required('must specify `addresses` or `notReadyAddresses`');
  for (const list of ADDRESS_LISTS)
    subset[list]?.forEach((address, i) => checkAddress(address, at.child(list).index(i)));
  subset.ports?.forEach(({ name, port, protocol, appProtocol }, i, { length }) => {
    const here = at.child('ports').index(i);
    checkPortName(name, length, here);
    here.child('port').invalidIf(port, portNumberProblems(port));
    checkProtocol(protocol, here);
    checkAppProtocol(appProtocol, here);
  });
}

function targetsOf({ addresses = [], ports }: EndpointSubset): string[] {
  if (ports === undefined) return addresses.map(({ ip }) => ip);
  return ports.flatMap(({ port }) =>
    addresses.map(({ ip }) => (ip.includes(':') ? `[${ip}]:${port}` : `${ip}:${port}`)),
  );
}

export const endpoints: Strategy<Endpoints> = defineKind(Endpoints, {
  createOnUpdate: true,
  deprecation: 'v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice',
  setDefaults: (object) =>
    editEach(object, 'subsets', (subset) => editEach(subset, 'ports', (port) => withDefaults(port, TCP))),
  validate({ subsets }, at) {
    subsets?.forEach((subset, i) => checkSubset(subset, at.child('subsets').index(i)));
  },
  *warnings({ metadata, subsets = [] }) {
    if (own(metadata.labels, 'endpoints.kubernetes.io/managed-by') === 'endpoint-controller') return;
    for (const [i, subset] of subsets.entries()) {
      for (const list of ADDRESS_LISTS) {
        for (const [j, { ip }] of (subset[list] ?? []).entries())
          yield* ipWarnings(ip, `subsets[${i}].${list}[${j}].ip`);
      }
    }
  },
  columns: [
    nameColumn,
    { name: 'Endpoints', cell: ({ subsets }) => (subsets ? abridged(subsets.flatMap(targetsOf), '') : NONE) },
    ageColumn,
  ],
});
