import { isConditionTrue } from '../../kube/conditions.ts';
import { hours, seconds } from '../../kube/time.ts';
import { CertificateSigningRequest } from '../../kube/types.ts';
import { signRequest } from '../../transport/csr.ts';
import { defineController } from '../controller.ts';
import { examine } from './signers.ts';

const LONGEST_LIFETIME = hours(365 * 24);

export const signCertificates = defineController({
  name: 'certificatesigningrequest-signing-controller',
  for: CertificateSigningRequest,
  async reconcile(csr, { client, settings: { signer } }) {
    const {
      spec: { usages = [], expirationSeconds },
      status: { conditions = [], certificate },
    } = csr;
    if (!signer || certificate || !isConditionTrue(conditions, 'Approved') || isConditionTrue(conditions, 'Failed'))
      return;
    const { request, objection } = examine(csr) ?? {};
    if (request === undefined) return;

    const lifetime = Math.min(seconds(expirationSeconds ?? Number.POSITIVE_INFINITY), LONGEST_LIFETIME);
    const status = objection
      ? {
          conditions: [
            ...conditions,
            { type: 'Failed', status: 'True', reason: 'SignerValidationFailure', message: objection },
          ],
        }
      : { conditions, certificate: Buffer.from(signRequest(signer, request, usages, lifetime)).toString('base64') };
    await client.updateStatus(CertificateSigningRequest, { ...csr, status });
  },
});
