// Certificate signing requests (PKCS #10): reading one, and answering it with a certificate.
import { createPrivateKey, createPublicKey, verify, X509Certificate } from 'node:crypto';
import { quote } from '../kube/json.ts';
import { hours, minutes } from '../kube/time.ts';
import type { KeyPair } from './certificates.ts';
import { childrenOf, type Element, expectTag, isOid, readElements, readPem, Tag } from './der.ts';
import { AltNameTag, findExtension, issuerOf, Oid, signCertificate, type Template } from './x509.ts';

export interface SigningRequest extends Pick<Template, 'subject' | 'publicKey' | 'altNames'> {
  readonly commonName: string;
  readonly organizations: readonly string[];
  /** Which sorts of alternative name it asks for. */
  readonly altNameTypes: readonly (keyof typeof AltNameTag)[];
}

const BACKDATING = minutes(5);

const DIGESTS: readonly (readonly [algorithm: string, digest: string | null])[] = [
  [Oid.ecdsaWithSha256, 'sha256'],
  ['1.2.840.10045.4.3.3', 'sha384'],
  ['1.2.840.10045.4.3.4', 'sha512'],
  ['1.2.840.113549.1.1.5', 'sha1'],
  [Oid.rsaWithSha256, 'sha256'],
  ['1.2.840.113549.1.1.12', 'sha384'],
  ['1.2.840.113549.1.1.13', 'sha512'],
  [Oid.ed25519, null],
];

/** Throws, in Go's words where it can, unless the PEM holds a request that is signed by its own key. */
export function readSigningRequest(pem: string): SigningRequest {
  const [block] = readPem(pem);
  if (block?.label !== 'CERTIFICATE REQUEST') throw new Error('PEM block type must be CERTIFICATE REQUEST');
  const [body, algorithm, signature] = childrenOf(readElements(block.bytes)[0]);
  const [, subject, keyInfo, attributes] = childrenOf(body);
  const publicKey = expectTag(keyInfo, Tag.sequence).bytes;
  checkSignature(expectTag(body, Tag.sequence).bytes, algorithm, expectTag(signature, Tag.bitString), publicKey);

  const altNames = requestedAltNames(attributes);
  const types = ['dns', 'email', 'ip', 'uri'] as const;
  return {
    subject: expectTag(subject, Tag.sequence).bytes,
    publicKey,
    altNames: altNames.map(({ bytes }) => bytes),
    altNameTypes: types.filter((type) => altNames.some(({ tag }) => tag === AltNameTag[type])),
    commonName: nameValues(subject, Oid.commonName).at(-1) ?? '',
    organizations: nameValues(subject, Oid.organization),
  };
}

function checkSignature(body: Buffer, algorithm: Element | undefined, signature: Element, publicKey: Buffer): void {
  const [id] = childrenOf(algorithm);
  const digest = DIGESTS.find(([candidate]) => isOid(id, candidate))?.[1];
  if (digest === undefined) throw new Error('x509: cannot verify signature: algorithm unimplemented');
  const key = createPublicKey({ key: publicKey, format: 'der', type: 'spki' });
  if (verify(digest, body, key, signature.content.subarray(1))) return;
  if (key.asymmetricKeyType === 'rsa') throw new Error('crypto/rsa: verification error');
  throw new Error(`x509: ${key.asymmetricKeyType === 'ec' ? 'ECDSA' : 'Ed25519'} verification failure`);
}

function nameValues(name: Element | undefined, id: string): string[] {
  return childrenOf(name)
    .flatMap((set) => childrenOf(set, Tag.set))
    .map((attribute) => childrenOf(attribute))
    .flatMap(([type, value]) => (isOid(type, id) && value ? value.content.toString() : []));
}

function requestedAltNames(attributes: Element | undefined): Element[] {
  const request = childrenOf(attributes, Tag.constructedField)
    .map((attribute) => childrenOf(attribute))
    .find(([type]) => isOid(type, Oid.extensionRequest));
  const names = request && findExtension(childrenOf(childrenOf(request[1], Tag.set)[0]), Oid.subjectAltName);
  const known: readonly number[] = Object.values(AltNameTag);
  return names ? childrenOf(names).filter(({ tag }) => known.includes(tag)) : [];
}

/** The certificate, as PEM, valid from now in wall time. It is never an authority, and never outlasts its signer. */
export function signRequest(ca: KeyPair, request: SigningRequest, usages: readonly string[], lifetime: number): string {
  const { subject, publicKey, altNames } = request;
  const now = Date.now();
  const notBefore = now - BACKDATING;
  // As in Kubernetes, the backdating comes out of a long lifetime but is added to a short one.
  const wanted = (lifetime < hours(8) ? now : notBefore) + lifetime;
  const notAfter = Math.min(wanted, Date.parse(new X509Certificate(ca.cert).validTo));
  const issuer = issuerOf(ca.cert, createPrivateKey(ca.key));
  return signCertificate({ subject, publicKey, altNames, usages, notBefore, notAfter }, issuer);
}

/** Throws unless the PEM holds certificates, and nothing else. */
export function checkCertificates(pem: string): void {
  const blocks = readPem(pem);
  if (blocks.length === 0) throw new Error('must contain at least one CERTIFICATE PEM block');
  for (const { label, bytes, hasHeaders } of blocks) {
    if (label !== 'CERTIFICATE') throw new Error(`only CERTIFICATE PEM blocks are allowed, found ${quote(label)}`);
    if (hasHeaders) throw new Error('no PEM headers are permitted');
    try {
      new X509Certificate(bytes);
    } catch (cause) {
      throw new Error('x509: malformed certificate', { cause });
    }
  }
}
