// Who is asking.
import { unauthorized } from '../kube/errors.ts';
import { aggregate } from '../kube/field.ts';
import type { User } from '../kube/request.ts';
import type { TokenReviewStatus } from '../kube/types.ts';
import type { Peer } from '../transport/exchange.ts';
import { type ServiceAccountTokens, TokenError, type TokenIdentity } from './service-account-tokens.ts';
import { ANONYMOUS, CREDENTIAL_ID, withImplicitGroup } from './users.ts';

export interface Credentials {
  /** The `Authorization` header. */
  readonly authorization?: string;
  readonly peer?: Peer;
}

/** Recognises tokens of some other issuer. */
export type TokenSource = (token: string) => User | undefined;

interface AuthenticatorOptions {
  readonly tokens: ServiceAccountTokens;
  readonly staticTokens: ReadonlyMap<string, User>;
  readonly refusesAnonymous?: boolean;
}

const INVALID_TOKEN = 'invalid bearer token';

export class Authenticator {
  readonly #tokens: ServiceAccountTokens;
  readonly #sources: TokenSource[];
  readonly #refusesAnonymous: boolean;

  constructor({ tokens, staticTokens, refusesAnonymous = false }: AuthenticatorOptions) {
    this.#refusesAnonymous = refusesAnonymous;
    this.#tokens = tokens;
    this.#sources = [(token) => staticTokens.get(token)];
  }

  addTokenSource(source: TokenSource): void {
    this.#sources.push(source);
  }

  /** One good credential is enough, and a certificate comes first. Only bad ones: 401. None at all: anonymous. */
  authenticate({ authorization, peer }: Credentials): User {
    if (typeof peer === 'object' && peer.commonName !== '') {
      const extra = { [CREDENTIAL_ID]: [`X509SHA256=${peer.fingerprint}`] };
      return withImplicitGroup({ username: peer.commonName, groups: peer.organizations, extra });
    }
    const token = authorization && /^\s*bearer (\S+)/i.exec(authorization)?.[1];
    if (!token && peer !== 'invalid' && !this.#refusesAnonymous) return ANONYMOUS;
    const identity = token ? this.#identify(token, this.#tokens.audiences) : INVALID_TOKEN;
    if (typeof identity === 'string') throw unauthorized();
    return withImplicitGroup(identity.user);
  }

  /** The answer to a TokenReview. Without audiences, the token must be meant for the API server. */
  reviewToken(token: string, audiences?: readonly string[]): TokenReviewStatus {
    const identity = this.#identify(token, audiences?.length ? audiences : this.#tokens.audiences);
    if (typeof identity === 'string') return { user: {}, error: identity };
    return { authenticated: true, user: withImplicitGroup(identity.user), audiences: identity.audiences };
  }

  /** The token's holder, or why there is none. */
  #identify(token: string, wanted: readonly string[]): TokenIdentity | string {
    const audiences = this.#tokens.audiences.filter((audience) => wanted.includes(audience));
    for (const source of audiences.length > 0 ? this.#sources : []) {
      const user = source(token);
      if (user !== undefined) return { user, audiences };
    }
    try {
      return this.#tokens.verify(token, wanted) ?? INVALID_TOKEN;
    } catch (error) {
      if (error instanceof TokenError) return aggregate([INVALID_TOKEN, error.message]);
      throw error;
    }
  }
}
