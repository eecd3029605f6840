import type { Field } from '../../../kube/field.ts';
import { parseCidr } from '../../../kube/ip.ts';
import { ServiceCIDR } from '../../../kube/types.ts';
import { ageColumn, nameColumn } from '../../columns.ts';
import { defineKind, type Strategy } from '../../strategy.ts';
import { checkStrictCidr } from '../../validation/addresses.ts';
import { checkImmutable } from '../../validation/meta.ts';

function checkCidrs(cidrs: readonly string[] = [], at: Field): void {
  if (cidrs.length === 0) return at.required('at least one CIDR required');
  if (cidrs.length > 2) return at.invalid({ CIDRs: cidrs }, 'may only hold up to 2 values');
  cidrs.forEach((cidr, i) => checkStrictCidr(cidr, at.index(i)));
  const [first, second] = cidrs.map((cidr) => parseCidr(cidr)?.family);
  if (cidrs.length === 2 && (!first || !second || first === second)) {
    at.invalid(
      { CIDRs: cidrs },
      'may specify no more than one IP for each IP family, i.e 192.168.0.0/24 and 2001:db8::/64',
    );
  }
}

export const serviceCidrs: Strategy<ServiceCIDR> = defineKind(ServiceCIDR, {
  keepsInitialStatus: true,
  keepsSentStatus: true,
  ignores: [],
  validate: ({ spec }, at) => checkCidrs(spec.cidrs, at.child('spec').child('cidrs')),
  validateUpdate({ spec: { cidrs = [] } }, { spec: { cidrs: old = [] } }, root) {
    const at = root.child('spec').child('cidrs');
    // A range of the other family may be added.
    const widens = old.length === 1 && cidrs.length === 2;
    if (cidrs.length !== old.length && !widens)
      return at.invalid(cidrs.length > 0 ? cidrs : null, 'field is immutable');
    old.forEach((cidr, i) => checkImmutable(cidrs[i], cidr, at.index(i)));
    if (widens) checkCidrs(cidrs, at);
  },
  columns: [nameColumn, { name: 'CIDRs', cell: ({ spec }) => spec.cidrs?.join(',') ?? '' }, ageColumn],
});
