// JSON Web Tokens, signed and checked synchronously so that authentication never leaves the request's turn.
import { createHash, createPrivateKey, createPublicKey, type KeyObject, sign, verify } from 'node:crypto';
import { messageOf, UsageError } from '../kube/errors.ts';
import { isObject, type JsonObject } from '../kube/json.ts';
import { formatPem, readPem } from '../transport/der.ts';

export interface JwtKey {
  readonly key: KeyObject;
  readonly id: string;
  readonly algorithm: string;
}

const CURVE_ALGORITHMS: ReadonlyMap<string | undefined, string> = new Map([
  ['prime256v1', 'ES256'],
  ['secp384r1', 'ES384'],
  ['secp521r1', 'ES512'],
]);

function describeKey(key: KeyObject): JwtKey {
  const algorithm =
    key.asymmetricKeyType === 'rsa' ? 'RS256' : CURVE_ALGORITHMS.get(key.asymmetricKeyDetails?.namedCurve);
  if (algorithm === undefined) throw new Error('it must be an RSA or ECDSA key');
  const der = (key.type === 'private' ? createPublicKey(key) : key).export({ type: 'spki', format: 'der' });
  return { key, algorithm, id: createHash('sha256').update(der).digest('base64url') };
}

export function readSigningKey(pem: string): JwtKey {
  try {
    return describeKey(createPrivateKey(pem));
  } catch (error) {
    throw new UsageError(`cannot use the service account signing key: ${messageOf(error)}`);
  }
}

/** The public key of each key and certificate in the PEM. */
export function readVerifyingKeys(pem: string): JwtKey[] {
  try {
    return readPem(pem)
      .filter(({ label }) => /KEY$|CERTIFICATE$/.test(label))
      .map(({ label, bytes }) => describeKey(createPublicKey(formatPem(label, bytes))));
  } catch (error) {
    throw new UsageError(`cannot use a service account key: ${messageOf(error)}`);
  }
}

const digestOf = (algorithm: string): string => `sha${algorithm.slice(2)}`;
const encodePart = (value: object): string => Buffer.from(JSON.stringify(value)).toString('base64url');

export function signJwt(claims: object, { key, id, algorithm }: JwtKey): string {
  const signed = `${encodePart({ alg: algorithm, kid: id })}.${encodePart(claims)}`;
  const signature = sign(digestOf(algorithm), Buffer.from(signed), { key, dsaEncoding: 'ieee-p1363' });
  return `${signed}.${signature.toString('base64url')}`;
}

/** What a token claims, unchecked. Undefined if it is no JWT. */
export function readClaims(token: string): JsonObject | undefined {
  const payload = /^[\w-]+\.([\w-]+)\.[\w-]*$/.exec(token)?.[1];
  if (payload === undefined) return undefined;
  try {
    const claims: unknown = JSON.parse(Buffer.from(payload, 'base64url').toString());
    return isObject(claims) ? claims : undefined;
  } catch {
    return undefined;
  }
}

/** The key decides the algorithm; what the token's header asks for is never trusted. */
export function isSignedBy(token: string, { key, algorithm }: JwtKey): boolean {
  const dot = token.lastIndexOf('.');
  const signature = Buffer.from(token.slice(dot + 1), 'base64url');
  return verify(digestOf(algorithm), Buffer.from(token.slice(0, dot)), { key, dsaEncoding: 'ieee-p1363' }, signature);
}

export function jwkOf({ key, id, algorithm }: JwtKey): JsonObject {
  const { kty, crv, n, e, x, y } = key.export({ format: 'jwk' });
  return { use: 'sig', kty, kid: id, crv, alg: algorithm, n, e, x, y };
}
