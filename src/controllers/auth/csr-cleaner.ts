import { ignoreNotFound } from '../../kube/errors.ts';
import { hours } from '../../kube/time.ts';
import { CertificateSigningRequest } from '../../kube/types.ts';
import { defineController, revisitIn, settled } from '../controller.ts';

/** An hour after a request is issued, denied or failed; a day if it is still waiting. */
function expiryOf({ metadata, status: { conditions = [], certificate } }: CertificateSigningRequest): number {
  if (conditions.length === 0) return Date.parse(metadata.creationTimestamp) + hours(24);
  const expiries = conditions
    .filter(({ type }) => type === 'Approved' || type === 'Denied' || type === 'Failed')
    .map(({ type, lastUpdateTime }) => {
      const waiting = type === 'Approved' && !certificate;
      return Date.parse(lastUpdateTime ?? metadata.creationTimestamp) + hours(waiting ? 24 : 1);
    });
  return Math.min(...expiries);
}

export const cleanSigningRequests = defineController({
  name: 'certificatesigningrequest-cleaner-controller',
  for: CertificateSigningRequest,
  async reconcile(csr, { client, clock }) {
    const remaining = expiryOf(csr) - clock.now();
    if (remaining > 0) return Number.isFinite(remaining) ? revisitIn(remaining) : settled;
    const preconditions = { uid: csr.metadata.uid };
    await client.delete(CertificateSigningRequest, csr.metadata, { preconditions }).catch(ignoreNotFound);
    return settled;
  },
});
