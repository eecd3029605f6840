// The layout of an X.509 certificate (RFC 5280).
import { createHash, type KeyObject, randomBytes, sign } from 'node:crypto';
import {
  childrenOf,
  type Element,
  element,
  expectTag,
  formatPem,
  isOid,
  oid,
  readElements,
  readPem,
  sequence,
  Tag,
  time,
} from './der.ts';

export const Oid = {
  commonName: '2.5.4.3',
  organization: '2.5.4.10',
  subjectKeyId: '2.5.29.14',
  keyUsage: '2.5.29.15',
  subjectAltName: '2.5.29.17',
  basicConstraints: '2.5.29.19',
  authorityKeyId: '2.5.29.35',
  extendedKeyUsage: '2.5.29.37',
  extensionRequest: '1.2.840.113549.1.9.14',
  ecdsaWithSha256: '1.2.840.10045.4.3.2',
  rsaWithSha256: '1.2.840.113549.1.1.11',
  ed25519: '1.3.101.112',
} as const;

export const AltNameTag = { email: 0x81, dns: 0x82, uri: 0x86, ip: 0x87 } as const;

// Usages go by their names in the certificates API.
const KEY_USAGE_BITS: ReadonlyMap<string, number> = new Map([
  ['signing', 0],
  ['digital signature', 0],
  ['content commitment', 1],
  ['key encipherment', 2],
  ['data encipherment', 3],
  ['key agreement', 4],
  ['cert sign', 5],
  ['crl sign', 6],
  ['encipher only', 7],
  ['decipher only', 8],
]);

const EXTENDED_USAGES: ReadonlyMap<string, string> = new Map([
  ['any', '2.5.29.37.0'],
  ['server auth', '1.3.6.1.5.5.7.3.1'],
  ['client auth', '1.3.6.1.5.5.7.3.2'],
  ['code signing', '1.3.6.1.5.5.7.3.3'],
  ['email protection', '1.3.6.1.5.5.7.3.4'],
  ['s/mime', '1.3.6.1.5.5.7.3.4'],
  ['ipsec end system', '1.3.6.1.5.5.7.3.5'],
  ['ipsec tunnel', '1.3.6.1.5.5.7.3.6'],
  ['ipsec user', '1.3.6.1.5.5.7.3.7'],
  ['timestamping', '1.3.6.1.5.5.7.3.8'],
  ['ocsp signing', '1.3.6.1.5.5.7.3.9'],
  ['microsoft sgc', '1.3.6.1.4.1.311.10.3.3'],
  ['netscape sgc', '2.16.840.1.113730.4.1'],
]);

export const USAGES: readonly string[] = [...KEY_USAGE_BITS.keys(), ...EXTENDED_USAGES.keys()].sort();

/** Names and keys are in DER; times are milliseconds since 1970. */
export interface Template {
  readonly subject: Buffer;
  readonly publicKey: Buffer;
  readonly altNames: readonly Buffer[];
  readonly usages: readonly string[];
  readonly notBefore: number;
  readonly notAfter: number;
  readonly isAuthority?: boolean;
}

export interface Issuer {
  readonly subject: Buffer;
  readonly keyId?: Buffer;
  readonly key: KeyObject;
}

export function encodeName(commonName: string, organizations: readonly string[] = []): Buffer {
  const attribute = (id: string, value: string): Buffer =>
    element(Tag.set, sequence(oid(id), element(Tag.utf8String, Buffer.from(value))));
  return sequence(
    ...organizations.map((organization) => attribute(Oid.organization, organization)),
    attribute(Oid.commonName, commonName),
  );
}

const TRUE = Buffer.of(Tag.boolean, 1, 0xff);

function extension(id: string, value: Buffer, { critical = false } = {}): Buffer {
  return sequence(oid(id), ...(critical ? [TRUE] : []), element(Tag.octetString, value));
}

/** The decoded value of one extension in a list of them. */
export function findExtension(extensions: readonly Element[], id: string): Element | undefined {
  const fields = extensions.map((entry) => childrenOf(entry)).find(([type]) => isOid(type, id));
  return fields && childrenOf(fields.at(-1), Tag.octetString)[0];
}

function encodeBits(bits: readonly number[]): Buffer {
  const last = Math.max(...bits);
  const bytes = Buffer.alloc(2);
  bytes.writeUInt16BE(bits.reduce((mask, bit) => mask | (0x8000 >> bit), 0));
  return element(Tag.bitString, Buffer.of(7 - (last % 8)), bytes.subarray(0, 1 + (last >> 3)));
}

function* extensionsOf({ usages, altNames, publicKey, isAuthority }: Template, issuer: Issuer): Iterable<Buffer> {
  const bits = usages.flatMap((usage) => KEY_USAGE_BITS.get(usage) ?? []);
  const purposes = [...new Set(usages.flatMap((usage) => EXTENDED_USAGES.get(usage) ?? []))];
  if (bits.length > 0) yield extension(Oid.keyUsage, encodeBits(bits), { critical: true });
  if (purposes.length > 0) yield extension(Oid.extendedKeyUsage, sequence(...purposes.map(oid)));
  yield extension(Oid.basicConstraints, isAuthority ? sequence(TRUE) : sequence(), { critical: true });
  // Strict verifiers, such as Python's since 3.13, refuse a chain without key identifiers.
  const keyId = createHash('sha256').update(publicKey).digest().subarray(0, 20);
  yield extension(Oid.subjectKeyId, element(Tag.octetString, keyId));
  if (issuer.keyId) yield extension(Oid.authorityKeyId, sequence(element(Tag.primitiveField, issuer.keyId)));
  if (altNames.length > 0) yield extension(Oid.subjectAltName, sequence(...altNames));
}

function signatureAlgorithm({ asymmetricKeyType }: KeyObject): { algorithm: Buffer; digest: string | null } {
  if (asymmetricKeyType === 'ed25519') return { algorithm: sequence(oid(Oid.ed25519)), digest: null };
  const algorithm =
    asymmetricKeyType === 'ec'
      ? sequence(oid(Oid.ecdsaWithSha256))
      : sequence(oid(Oid.rsaWithSha256), element(Tag.null));
  return { algorithm, digest: 'sha256' };
}

/** The certificate, as PEM. */
export function signCertificate(template: Template, issuer: Issuer): string {
  const { algorithm, digest } = signatureAlgorithm(issuer.key);
  const body = sequence(
    element(Tag.constructedField, element(Tag.integer, Buffer.of(2))),
    // The fixed first byte keeps the serial number positive and free of leading zeros.
    element(Tag.integer, Buffer.of(0x40), randomBytes(16)),
    algorithm,
    issuer.subject,
    sequence(time(template.notBefore), time(template.notAfter)),
    template.subject,
    template.publicKey,
    element(Tag.constructedField + 3, sequence(...extensionsOf(template, issuer))),
  );
  const signature = element(Tag.bitString, Buffer.of(0), sign(digest, body, issuer.key));
  return formatPem('CERTIFICATE', sequence(body, algorithm, signature));
}

/** The holder of a PEM certificate and its key, as an issuer of others. */
export function issuerOf(certificate: string, key: KeyObject): Issuer {
  const block = readPem(certificate).find(({ label }) => label === 'CERTIFICATE');
  if (block === undefined) throw new Error('the certificate authority holds no certificate');
  const fields = childrenOf(childrenOf(readElements(block.bytes)[0])[0]);
  const [, , , subject] = fields.filter(({ tag }) => tag === Tag.sequence);
  const extensions = fields.find(({ tag }) => tag === Tag.constructedField + 3);
  const keyId = extensions && findExtension(childrenOf(readElements(extensions.content)[0]), Oid.subjectKeyId);
  return { subject: expectTag(subject, Tag.sequence).bytes, keyId: keyId?.content, key };
}
