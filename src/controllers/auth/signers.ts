// The built-in signers, and what each refuses to sign.
import { equal } from '../../kube/json.ts';
import type { CertificateSigningRequest } from '../../kube/types.ts';
import { readSigningRequest, type SigningRequest } from '../../transport/csr.ts';

/** Why the request cannot be signed; undefined if it can. */
type Objection = (request: SigningRequest, usages: readonly string[]) => string | undefined;

export const KUBELET_CLIENT_SIGNER = 'kubernetes.io/kube-apiserver-client-kubelet';

const ALT_NAME_LABELS = { dns: 'DNS', email: 'email', ip: 'IP', uri: 'URI' };
const SIGNATURE = 'digital signature';
/** Optional for kubelets, because only RSA keys have a use for it. */
const ENCIPHERMENT = 'key encipherment';

function kubeletObjection(purpose: string, allowedNames: SigningRequest['altNameTypes']): Objection {
  return ({ organizations, commonName, altNameTypes }, usages) => {
    if (!equal(organizations, ['system:nodes'])) return 'subject organization is not system:nodes';
    if (allowedNames.length > 0 && !altNameTypes.some((type) => allowedNames.includes(type))) {
      return 'DNS or IP subjectAltName is required';
    }
    const unwanted = altNameTypes.find((type) => !allowedNames.includes(type));
    if (unwanted) return `${ALT_NAME_LABELS[unwanted]} subjectAltNames are not allowed`;
    if (!commonName.startsWith('system:node:')) return 'subject common name does not begin with system:node:';
    if (equal(usages.filter((usage) => usage !== ENCIPHERMENT).sort(), [SIGNATURE, purpose].sort())) return undefined;
    return `usages did not match [${[SIGNATURE, ENCIPHERMENT, purpose].sort().join(' ')}]`;
  };
}

const clientObjection: Objection = (_request, usages) => {
  const unwanted = usages.find((usage) => ![SIGNATURE, ENCIPHERMENT, 'client auth'].includes(usage));
  if (unwanted) return `invalid usage for client certificate: ${unwanted}`;
  return usages.includes('client auth') ? undefined : 'missing required usage for client certificate: client auth';
};

const SIGNERS: ReadonlyMap<string, Objection> = new Map([
  ['kubernetes.io/kube-apiserver-client', clientObjection],
  [KUBELET_CLIENT_SIGNER, kubeletObjection('client auth', [])],
  ['kubernetes.io/kubelet-serving', kubeletObjection('server auth', ['dns', 'ip'])],
]);

/** What the request's signer makes of it. Undefined if that signer is not built in. */
export function examine({
  spec,
}: CertificateSigningRequest): { request: SigningRequest; objection?: string } | undefined {
  const objectionTo = SIGNERS.get(spec.signerName);
  if (objectionTo === undefined) return undefined;
  const request = readSigningRequest(Buffer.from(spec.request ?? '', 'base64').toString());
  return { request, objection: objectionTo(request, spec.usages ?? []) };
}
