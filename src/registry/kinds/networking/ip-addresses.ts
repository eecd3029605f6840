import type { Field } from '../../../kube/field.ts';
import { equal } from '../../../kube/json.ts';
import { qualified } from '../../../kube/kind.ts';
import { dnsSubdomainProblems, pathSegmentProblems } from '../../../kube/names.ts';
import { IPAddress, type ParentReference } from '../../../kube/types.ts';
import { ageColumn, NONE, nameColumn } from '../../columns.ts';
import { defineKind, type Strategy } from '../../strategy.ts';
import { strictIpProblems } from '../../validation/addresses.ts';
import { asInternal, checkRequiredName } from '../pods/checks.ts';

function checkParent(parent: ParentReference | undefined, at: Field): void {
  if (parent === undefined) return at.required();
  const { group, resource, name, namespace } = parent;
  if (group) at.child('group').invalidIf(group, dnsSubdomainProblems(group));
  checkRequiredName(resource, pathSegmentProblems, at.child('resource'));
  checkRequiredName(name, pathSegmentProblems, at.child('name'));
  if (namespace) at.child('namespace').invalidIf(namespace, pathSegmentProblems(namespace));
}

function parentCell({ spec: { parentRef } }: IPAddress): string {
  if (parentRef === undefined) return NONE;
  const { group = '', resource = '', namespace, name } = parentRef;
  return [qualified(resource, group).toLowerCase(), namespace, name].filter(Boolean).join('/');
}

export const ipAddresses: Strategy<IPAddress> = defineKind(IPAddress, {
  revalidates: true,
  nameRule: strictIpProblems,
  validate: ({ spec }, at) => checkParent(spec.parentRef, at.child('spec').child('parentRef')),
  validateUpdate({ spec: { parentRef } }, old, root) {
    const at = root.child('spec').child('parentRef');
    if (!equal(parentRef, old.spec.parentRef))
      at.invalid(asInternal(parentRef, { group: '', resource: '', namespace: '', name: '' }), 'field is immutable');
  },
  columns: [nameColumn, { name: 'ParentRef', cell: parentCell }, { ...ageColumn, headless: true }],
});
