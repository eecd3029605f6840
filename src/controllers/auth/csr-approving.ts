// Approves kubelets' requests for client certificates, where RBAC lets the requester have one.
import { findCondition } from '../../kube/conditions.ts';
import { CertificateSigningRequest, SubjectAccessReview } from '../../kube/types.ts';
import { defineController } from '../controller.ts';
import { examine, KUBELET_CLIENT_SIGNER } from './signers.ts';

const RENEWAL = { subresource: 'selfnodeclient', certificate: 'self kubelet client certificate' };
const FIRST_ISSUE = { subresource: 'nodeclient', certificate: 'kubelet client certificate' };

export const approveSigningRequests = defineController({
  name: 'certificatesigningrequest-approving-controller',
  for: CertificateSigningRequest,
  async reconcile(csr, { client }) {
    const { spec, status } = csr;
    const decided = ['Approved', 'Denied'].some((type) => findCondition(status.conditions, type));
    if (spec.signerName !== KUBELET_CLIENT_SIGNER || status.certificate || decided) return;
    const { request, objection } = examine(csr) ?? {};
    if (objection !== undefined) return;

    const { username: user, uid, groups, extra } = spec;
    const { group, plural: resource } = CertificateSigningRequest;
    for (const { subresource, certificate } of user === request?.commonName ? [RENEWAL, FIRST_ISSUE] : [FIRST_ISSUE]) {
      const resourceAttributes = { verb: 'create', group, version: '*', resource, subresource };
      const review = await client.create(SubjectAccessReview, {
        spec: { user, uid, groups, extra, resourceAttributes },
      });
      if (!review.status.allowed) continue;
      const message = `Auto approving ${certificate} after SubjectAccessReview.`;
      const conditions = [
        ...(status.conditions ?? []),
        { type: 'Approved', status: 'True', reason: 'AutoApproved', message },
      ];
      await client.update(CertificateSigningRequest, { ...csr, status: { conditions } }, { subresource: 'approval' });
      return;
    }
  },
});
