import { MASTERS } from '../../../auth/users.ts';
import { equal, quote } from '../../../kube/json.ts';
import { CertificateSigningRequest } from '../../../kube/types.ts';
import type { AdmissionRequest } from '../admission.ts';
import { mayUser, onCreate, onUpdate, type Plugin, refusal } from '../plugin.ts';

const CLIENT_SIGNER = 'kubernetes.io/kube-apiserver-client';

/** The right may be held for the signer, or for all the signers of its domain. */
function requireRight(
  verb: string,
  { spec: { signerName } }: CertificateSigningRequest,
  request: AdmissionRequest,
): void {
  const signers = { group: CertificateSigningRequest.group, version: '*', plural: 'signers' };
  if ([signerName, `${signerName.split('/')[0]}/*`].some((name) => mayUser(request, verb, { ...signers, name })))
    return;
  throw refusal(request, `user not permitted to ${verb} requests with signerName ${quote(signerName)}`);
}

export const certificateApproval: Plugin = {
  name: 'CertificateApproval',
  validate: [
    onUpdate(CertificateSigningRequest, (_, request, old) => requireRight('approve', old, request), 'approval'),
  ],
};

export const certificateSigning: Plugin = {
  name: 'CertificateSigning',
  validate: [
    onUpdate(
      CertificateSigningRequest,
      ({ status }, request, old) => (equal(status, old.status) ? undefined : requireRight('sign', old, request)),
      'status',
    ),
  ],
};

export const certificateSubjectRestriction: Plugin = {
  name: 'CertificateSubjectRestriction',
  validate: [
    onCreate(CertificateSigningRequest, async ({ spec }, request) => {
      if (spec.signerName !== CLIENT_SIGNER) return;
      const { readSigningRequest } = await request.context.services.clock.load(import('../../../transport/csr.ts'));
      if (readSigningRequest(Buffer.from(spec.request ?? '', 'base64').toString()).organizations.includes(MASTERS)) {
        throw refusal(request, `use of ${CLIENT_SIGNER} signer with ${MASTERS} group is not allowed`);
      }
    }),
  ],
};
