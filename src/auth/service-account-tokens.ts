// ServiceAccount tokens: the bound ones of TokenRequest, and the legacy ones kept in Secrets. They follow wall time.
import { randomUUID } from 'node:crypto';
import { BoundedMap } from '../kube/bounded-map.ts';
import { notFound } from '../kube/errors.ts';
import { type JsonObject, quoteList } from '../kube/json.ts';
import type { Kind } from '../kube/kind.ts';
import type { User } from '../kube/request.ts';
import { minutes, seconds } from '../kube/time.ts';
import { type KubeObject, Node, Pod, Secret, ServiceAccount } from '../kube/types.ts';
import { isSignedBy, type JwtKey, jwkOf, readClaims, readSigningKey, readVerifyingKeys, signJwt } from './jwt.ts';
import type { ObjectReader } from './objects.ts';
import { CREDENTIAL_ID, serviceAccountGroups, serviceAccountUsername } from './users.ts';

export interface TokenOptions {
  readonly issuer: string;
  /** PEM: an RSA or ECDSA private key. */
  readonly signingKey: string;
  /** PEM: further keys or certificates whose tokens are accepted. */
  readonly verifyKeys?: readonly string[];
  /** The audiences that the API server answers to; by default, the issuer. */
  readonly audiences?: readonly string[];
  readonly objects: ObjectReader;
}

export interface Reference {
  readonly name: string;
  readonly uid?: string;
}

/** The objects without which a token is void. Beside a pod, the node is only for information. */
export interface Bindings {
  readonly node?: Reference;
  readonly pod?: Reference;
  readonly secret?: Reference;
}

export interface TokenGrant extends Bindings {
  readonly account: ServiceAccount;
  readonly audiences?: readonly string[];
  readonly expirationSeconds: number;
}

export interface TokenIdentity {
  readonly user: User;
  /** Those of the wanted audiences that the token is meant for. */
  readonly audiences: readonly string[];
}

/** A token of ours that is no longer good, or not for this purpose. */
export class TokenError extends Error {
  override readonly name = 'TokenError';
}

const LEGACY_ISSUER = 'kubernetes/serviceaccount';
const LEGACY = 'kubernetes.io/serviceaccount/';
const LEEWAY = minutes(1);
const CACHED_TOKENS = 4096;

type Claims = {
  readonly iss: string;
  readonly aud?: string | readonly string[];
  readonly exp?: number;
  readonly nbf?: number;
  readonly jti?: string;
  readonly 'kubernetes.io'?: Bindings & { readonly namespace: string; readonly serviceaccount?: Reference };
} & { readonly [name: `${typeof LEGACY}${string}`]: string | undefined };

export class ServiceAccountTokens {
  readonly audiences: readonly string[];
  readonly #options: TokenOptions;
  /** Tokens whose signature has been checked. Expiry and bindings are checked at every use. */
  readonly #verified = new BoundedMap<string, Claims>(CACHED_TOKENS);
  #signingKey: JwtKey | undefined;
  #verifyingKeys: readonly JwtKey[] | undefined;

  constructor(options: TokenOptions) {
    this.audiences = options.audiences ?? [options.issuer];
    this.#options = options;
  }

  issue({ account, audiences, expirationSeconds, node, pod, secret }: TokenGrant): {
    token: string;
    expiresAt: number;
  } {
    const { namespace = '', name, uid } = account.metadata;
    const now = Math.floor(Date.now() / 1000);
    const token = this.#sign({
      aud: audiences ?? this.audiences,
      exp: now + expirationSeconds,
      iat: now,
      iss: this.#options.issuer,
      jti: randomUUID(),
      'kubernetes.io': { namespace, node, pod, secret, serviceaccount: { name, uid } },
      nbf: now,
      sub: serviceAccountUsername(namespace, name),
    });
    return { token, expiresAt: seconds(now + expirationSeconds) };
  }

  /** A token that lasts as long as the Secret holds it. */
  issueLegacy({ namespace, name, uid }: { namespace: string; name: string; uid: string }, secretName: string): string {
    return this.#sign({
      iss: LEGACY_ISSUER,
      [`${LEGACY}namespace`]: namespace,
      [`${LEGACY}secret.name`]: secretName,
      [`${LEGACY}service-account.name`]: name,
      [`${LEGACY}service-account.uid`]: uid,
      sub: serviceAccountUsername(namespace, name),
    });
  }

  /** Undefined for a token that does not claim to be ours; a `TokenError` for one that does, and fails. */
  verify(token: string, wanted: readonly string[] = this.audiences): TokenIdentity | undefined {
    const claims = this.#verified.get(token) ?? this.#checkSignature(token);
    if (claims === undefined) return undefined;
    const meantFor = claims.aud?.length ? [claims.aud].flat() : this.audiences;
    const audiences = meantFor.filter((audience) => wanted.includes(audience));
    if (audiences.length === 0) {
      throw new TokenError(
        `token audiences ${quoteList(meantFor)} is invalid for the target audiences ${quoteList(wanted)}`,
      );
    }
    return {
      user: claims.iss === LEGACY_ISSUER ? this.#legacyUser(token, claims) : this.#boundUser(claims),
      audiences,
    };
  }

  /** `/.well-known/openid-configuration`, for a server at this URL. */
  discoveryDocument(serverUrl: string): JsonObject {
    return {
      issuer: this.#options.issuer,
      jwks_uri: `${serverUrl}/openid/v1/jwks`,
      response_types_supported: ['id_token'],
      subject_types_supported: ['public'],
      id_token_signing_alg_values_supported: [...new Set(this.#keys.map(({ algorithm }) => algorithm))].sort(),
    };
  }

  /** `/openid/v1/jwks`. */
  jwks(): JsonObject {
    return { keys: this.#keys.map(jwkOf) };
  }

  #sign(claims: object): string {
    return signJwt(claims, (this.#signingKey ??= readSigningKey(this.#options.signingKey)));
  }

  get #keys(): readonly JwtKey[] {
    const { signingKey, verifyKeys = [] } = this.#options;
    return (this.#verifyingKeys ??= [signingKey, ...verifyKeys]
      .flatMap(readVerifyingKeys)
      .filter(({ id }, index, keys) => keys.findIndex((key) => key.id === id) === index));
  }

  #checkSignature(token: string): Claims | undefined {
    const claims = readClaims(token) as Claims | undefined;
    if (claims?.iss !== this.#options.issuer && claims?.iss !== LEGACY_ISSUER) return undefined;
    if (!this.#keys.some((key) => isSignedBy(token, key))) throw new TokenError('invalid signature, no keys found');
    return this.#verified.set(token, claims);
  }

  #boundUser({ exp, nbf, jti, 'kubernetes.io': bindings }: Claims): User {
    const now = Date.now();
    if (exp !== undefined && now - LEEWAY > seconds(exp)) throw new TokenError('service account token has expired');
    if (nbf !== undefined && now + LEEWAY < seconds(nbf))
      throw new TokenError('service account token is not valid yet');
    const { namespace = '', serviceaccount = { name: '' }, secret, pod, node } = bindings ?? {};
    const user = this.#accountUser(namespace, serviceaccount, 'service account');
    if (secret) this.#checkBinding(Secret, secret, namespace);
    if (pod) this.#checkBinding(Pod, pod, namespace);
    else if (node) this.#checkBinding(Node, node);

    const extra = Object.entries({
      [CREDENTIAL_ID]: jti && `JTI=${jti}`,
      'authentication.kubernetes.io/node-name': node?.name,
      'authentication.kubernetes.io/node-uid': node?.uid,
      'authentication.kubernetes.io/pod-name': pod?.name,
      'authentication.kubernetes.io/pod-uid': pod?.uid,
    }).flatMap(([key, value]) => (value ? [[key, [value]] as const] : []));
    return extra.length > 0 ? { ...user, extra: Object.fromEntries(extra) } : user;
  }

  #legacyUser(token: string, claims: Claims): User {
    const claim = (name: string): string => claims[`${LEGACY}${name}`] ?? '';
    const secret = this.#options.objects.get(Secret, claim('secret.name'), claim('namespace'));
    if (secret === undefined || secret.metadata.deletionTimestamp) throw new TokenError('Token has been invalidated');
    if (secret.data?.token !== Buffer.from(token).toString('base64'))
      throw new TokenError("Token does not match server's copy");
    const account = { name: claim('service-account.name'), uid: claim('service-account.uid') };
    return this.#accountUser(claim('namespace'), account, 'ServiceAccount');
  }

  #accountUser(namespace: string, { name, uid }: Reference, noun: string): User {
    const { metadata } = this.#options.objects.get(ServiceAccount, name, namespace) ?? {};
    if (metadata === undefined) throw new TokenError(notFound(ServiceAccount, name).message);
    if (metadata.uid !== uid) throw new TokenError(`${noun} UID (${metadata.uid}) does not match claim (${uid})`);
    if (isLongDeleted(metadata)) throw new TokenError(`${noun} ${namespace}/${name} has been deleted`);
    return { username: serviceAccountUsername(namespace, name), uid, groups: serviceAccountGroups(namespace) };
  }

  #checkBinding(kind: Kind<KubeObject>, { name, uid }: Reference, namespace?: string): void {
    const { metadata } = this.#options.objects.get(kind, name, namespace) ?? {};
    if (metadata === undefined || isLongDeleted(metadata))
      throw new TokenError('service account token has been invalidated');
    if (metadata.uid === uid) return;
    const noun = kind.kind.toLowerCase();
    throw new TokenError(`${noun} UID (${metadata.uid}) does not match service account ${noun} ref claim (${uid})`);
  }
}

function isLongDeleted({ deletionTimestamp }: KubeObject['metadata']): boolean {
  return deletionTimestamp !== undefined && Date.parse(deletionTimestamp) < Date.now() - LEEWAY;
}
