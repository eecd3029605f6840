// What Services, Endpoints, EndpointSlices and NetworkPolicies ask of a port.
import type { Field } from '../../../kube/field.ts';
import { dnsLabelProblems, portNameProblems, portNumberProblems, qualifiedNameProblems } from '../../../kube/names.ts';
import { checkOneOf } from '../../validation/meta.ts';

export const TCP = { protocol: 'TCP' } as const;

/** `at` is the port, here and below. */
export function checkProtocol(protocol: string | undefined, at: Field): void {
  checkOneOf(protocol, ['SCTP', 'TCP', 'UDP'], at.child('protocol'));
}

export function checkAppProtocol(appProtocol: string | undefined, at: Field): void {
  if (appProtocol !== undefined) at.child('appProtocol').invalidIf(appProtocol, qualifiedNameProblems(appProtocol));
}

/** A port needs a name only if it has siblings. */
export function checkPortName(name: string | undefined, portCount: number, at: Field): void {
  if (name) at.child('name').invalidIf(name, dnsLabelProblems(name));
  else if (portCount > 1) at.child('name').required();
}

export function portReferenceProblems(port: number | string): readonly string[] {
  return typeof port === 'number' ? portNumberProblems(port) : portNameProblems(port);
}
