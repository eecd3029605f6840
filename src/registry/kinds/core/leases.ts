import { omit, withField } from '../../../kube/json.ts';
import { Lease } from '../../../kube/types.ts';
import { ageColumn, nameColumn } from '../../columns.ts';
import { defineKind, type Strategy } from '../../strategy.ts';
import { checkNonNegative } from '../../validation/meta.ts';

/** Coordinated leader election is off by default. */
const withoutCoordination = (lease: Lease): Lease =>
  withField(lease, 'spec', omit(lease.spec, 'strategy', 'preferredHolder'));

export const leases: Strategy<Lease> = defineKind(Lease, {
  createOnUpdate: true,
  versionRequired: true,
  prepareForCreate: withoutCoordination,
  prepareForUpdate: withoutCoordination,
  validate({ spec: { leaseDurationSeconds, leaseTransitions } }, root) {
    const at = root.child('spec');
    if (leaseDurationSeconds !== undefined && leaseDurationSeconds <= 0) {
      at.child('leaseDurationSeconds').invalid(leaseDurationSeconds, 'must be greater than 0');
    }
    checkNonNegative(leaseTransitions, at.child('leaseTransitions'));
  },
  columns: [nameColumn, { name: 'Holder', cell: ({ spec }) => spec.holderIdentity ?? '' }, ageColumn],
});
