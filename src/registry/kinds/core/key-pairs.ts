// Why Go's TLS library would refuse a certificate and its key, which the real server reports as a warning.
import { createPrivateKey, type KeyObject, X509Certificate } from 'node:crypto';

const blockTypes = (pem: string): string[] =>
  Array.from(pem.matchAll(/^-----BEGIN ([^\n-]*)-----\s*$[^-]*^-----END \1-----/gm), ([, type = '']) => type);

const isKey = (type: string): boolean => type === 'PRIVATE KEY' || type.endsWith(' PRIVATE KEY');

function missingBlockProblem(certificate: string, key: string): string | undefined {
  const inCertificate = blockTypes(certificate);
  if (inCertificate.length === 0) return 'failed to find any PEM data in certificate input';
  if (!inCertificate.includes('CERTIFICATE')) {
    return inCertificate.length === 1 && inCertificate.some(isKey)
      ? 'failed to find certificate PEM data in certificate input, but did find a private key; PEM inputs may have been switched'
      : `failed to find "CERTIFICATE" PEM block in certificate input after skipping PEM blocks of the following types: [${inCertificate.join(' ')}]`;
  }
  const inKey = blockTypes(key);
  if (inKey.length === 0) return 'failed to find any PEM data in key input';
  if (inKey.some(isKey)) return undefined;
  return inKey.join() === 'CERTIFICATE'
    ? 'found a certificate rather than a key in the PEM for the private key'
    : `failed to find PEM block with type ending in "PRIVATE KEY" in key input after skipping PEM blocks of the following types: [${inKey.join(' ')}]`;
}

function attempt<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch {
    return undefined;
  }
}

export function keyPairProblem(certificatePem: string, keyPem: string): string | undefined {
  const missing = missingBlockProblem(certificatePem, keyPem);
  if (missing !== undefined) return `tls: ${missing}`;
  const certificate = attempt(() => new X509Certificate(certificatePem));
  const publicKey = attempt(() => certificate?.publicKey);
  if (certificate === undefined || publicKey === undefined) return 'x509: malformed certificate';
  // The empty passphrase keeps OpenSSL from asking for one at the terminal.
  const key = attempt((): KeyObject => createPrivateKey({ key: keyPem, passphrase: '' }));
  if (key === undefined) return 'tls: failed to parse private key';
  if (key.asymmetricKeyType !== publicKey.asymmetricKeyType)
    return 'tls: private key type does not match public key type';
  return certificate.checkPrivateKey(key) ? undefined : 'tls: private key does not match public key';
}
