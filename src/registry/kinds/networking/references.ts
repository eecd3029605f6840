import type { Field } from '../../../kube/field.ts';
import { dnsSubdomainProblems, pathSegmentProblems } from '../../../kube/names.ts';
import { checkRequiredName } from '../pods/checks.ts';

interface TypedReference {
  readonly apiGroup?: string | null;
  readonly kind: string;
  readonly name: string;
}

/** How Ingresses and their classes point at an object of any kind. */
export function checkTypedReference({ apiGroup, kind, name }: TypedReference, at: Field): void {
  if (apiGroup != null) at.child('apiGroup').invalidIf(apiGroup, dnsSubdomainProblems(apiGroup));
  checkRequiredName(kind, pathSegmentProblems, at.child('kind'));
  checkRequiredName(name, pathSegmentProblems, at.child('name'));
}
