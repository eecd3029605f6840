import { findCondition } from '../../../kube/conditions.ts';
import { withField } from '../../../kube/json.ts';
import { humanDuration, seconds } from '../../../kube/time.ts';
import {
  CertificateSigningRequest,
  type CertificateSigningRequestCondition as Condition,
  type CertificateSigningRequestStatus as Status,
} from '../../../kube/types.ts';
import { ageColumn, NONE, nameColumn } from '../../columns.ts';
import type { RequestContext } from '../../context.ts';
import { defineKind } from '../../strategy.ts';
import { checkSpec, checkStatusUpdate, conditionsOf, VERDICTS } from './signing-request-validation.ts';

/** The conditions, with the times that the client left out. */
function dated(
  conditions: readonly Condition[] | undefined,
  old: Status,
  { services }: RequestContext,
): Condition[] | undefined {
  const now = services.clock.timestamp();
  return conditions?.map((condition) => {
    const before = conditionsOf(old, condition.type).find(({ status }) => status === condition.status);
    return {
      ...condition,
      lastUpdateTime: condition.lastUpdateTime ?? now,
      lastTransitionTime: condition.lastTransitionTime ?? before?.lastTransitionTime ?? now,
    };
  });
}

function summaryOf({ conditions, certificate }: Status): string {
  const has = (type: string): boolean => findCondition(conditions, type) !== undefined;
  const verdict = ['Denied', 'Approved'].find(has) ?? 'Pending';
  return `${verdict}${has('Failed') ? ',Failed' : ''}${certificate ? ',Issued' : ''}`;
}

export const signingRequests = defineKind(CertificateSigningRequest, {
  nameRule: () => [],
  ignores: [['spec'], ['status']],
  prepareForCreate(request, { user: { username, uid, groups, extra } }) {
    return { ...request, spec: { ...request.spec, username, uid, groups, extra } };
  },
  prepareForUpdate: (request, old) => withField(request, 'spec', old.spec),
  validate: ({ spec }, at) => checkSpec(spec, at.child('spec')),
  // An update can change only metadata, so the signature need not be verified again.
  validateUpdate() {},
  fields: { 'spec.signerName': ({ spec }) => spec.signerName },
  endpoints: {
    status: {
      ignores: [['spec'], ['status', 'conditions']],
      prepare(request, old, context) {
        const kept = request.status.conditions?.map(
          (condition) =>
            (VERDICTS.includes(condition.type) && findCondition(old.status.conditions, condition.type)) || condition,
        );
        return { ...request, status: withField(request.status, 'conditions', dated(kept, old.status, context)) };
      },
      validate: (request, old, at) => checkStatusUpdate(request, old, at.child('status'), { mayDecide: false }),
    },
    approval: {
      ignores: [['spec'], ['status', 'certificate']],
      prepare(request, old, context) {
        const conditions = dated(request.status.conditions, old.status, context);
        return { ...request, spec: old.spec, status: withField(old.status, 'conditions', conditions) };
      },
      validate: (request, old, at) => checkStatusUpdate(request, old, at.child('status'), { mayDecide: true }),
    },
  },
  columns: [
    nameColumn,
    ageColumn,
    { name: 'SignerName', cell: ({ spec }) => spec.signerName || NONE },
    { name: 'Requestor', cell: ({ spec }) => spec.username ?? '' },
    {
      name: 'RequestedDuration',
      cell: ({ spec: { expirationSeconds } }) => (expirationSeconds ? humanDuration(seconds(expirationSeconds)) : NONE),
    },
    { name: 'Condition', cell: ({ status }) => summaryOf(status) },
  ],
});
