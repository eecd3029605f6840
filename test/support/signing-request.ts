import { generateKeyPairSync, sign } from 'node:crypto';
import { element, formatPem, oid, sequence, Tag } from '../../src/transport/der.ts';
import { AltNameTag, encodeName, Oid } from '../../src/transport/x509.ts';

/** A certificate signing request, as PEM, for a new key. */
export function aSigningRequest(commonName: string, organizations: string[] = [], dnsNames: string[] = []): string {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const names = sequence(...dnsNames.map((name) => element(AltNameTag.dns, Buffer.from(name))));
  const extensions = sequence(sequence(oid(Oid.subjectAltName), element(Tag.octetString, names)));
  const body = sequence(
    element(Tag.integer, Buffer.of(0)),
    encodeName(commonName, organizations),
    publicKey.export({ type: 'spki', format: 'der' }),
    element(Tag.constructedField, sequence(oid(Oid.extensionRequest), element(Tag.set, extensions))),
  );
  const signature = element(Tag.bitString, Buffer.of(0), sign('sha256', body, privateKey));
  return formatPem('CERTIFICATE REQUEST', sequence(body, sequence(oid(Oid.ecdsaWithSha256)), signature));
}
