import { X509Certificate } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hours } from '../kube/time.ts';
import { aSigningRequest } from '../../test/support/signing-request.ts';
import { createAuthority, issueServing } from './certificates.ts';
import { checkCertificates, readSigningRequest, signRequest } from './csr.ts';
import { element, formatPem, readElements, readPem } from './der.ts';

const ca = createAuthority('test-ca');

test('a serving certificate carries its names and addresses, and a serial of its own', () => {
  const [first, second] = [1, 2].map(
    () => new X509Certificate(issueServing(ca, ['localhost', '10.0.0.1', '::1']).cert),
  );
  expect(first.subjectAltName).toBe('DNS:localhost, IP Address:10.0.0.1, IP Address:0:0:0:0:0:0:0:1');
  expect(first.serialNumber).not.toBe(second.serialNumber);
});

test('a request is answered with a certificate for its subject, names and usages', () => {
  const request = readSigningRequest(aSigningRequest('ann', ['dev'], ['ann.test']));
  expect(request).toMatchObject({ commonName: 'ann', organizations: ['dev'], altNameTypes: ['dns'] });

  const pem = signRequest(ca, request, ['digital signature', 'client auth'], hours(24));
  const certificate = new X509Certificate(pem);
  expect(certificate).toMatchObject({
    subject: 'O=dev\nCN=ann',
    subjectAltName: 'DNS:ann.test',
    keyUsage: ['1.3.6.1.5.5.7.3.2'],
    ca: false,
  });
  expect(certificate.verify(new X509Certificate(ca.cert).publicKey)).toBe(true);
  expect(Date.parse(certificate.validTo) - Date.parse(certificate.validFrom)).toBe(hours(24));
  expect(() => checkCertificates(pem + ca.key)).toThrow('found "PRIVATE KEY"');
});

test('a request with any byte changed is refused, or still says the same', () => {
  const pem = aSigningRequest('ann', ['dev'], ['ann.test']);
  const { bytes } = readPem(pem)[0];
  const damage = fc.property(fc.nat(bytes.length - 1), fc.integer({ min: 1, max: 255 }), (position, flip) => {
    const damaged = Buffer.from(bytes);
    damaged[position] ^= flip;
    let request: unknown;
    try {
      request = readSigningRequest(formatPem('CERTIFICATE REQUEST', damaged));
    } catch (error) {
      expect(error).not.toBeInstanceOf(TypeError);
      return;
    }
    expect(request).toEqual(readSigningRequest(pem));
  });
  fc.assert(damage, { seed: 1, numRuns: 300 });
});

test('DER elements of any length are read back', () => {
  const roundTrip = fc.property(
    fc.nat(70_000),
    (length) => readElements(element(4, Buffer.alloc(length)))[0].content.length === length,
  );
  fc.assert(roundTrip, { seed: 1, examples: [[0], [127], [128], [256], [65_536]] });
});
