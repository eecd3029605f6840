// Certificates and tokens. Files are read for each use, since they are replaced while we run.
import { createHash, X509Certificate } from 'node:crypto';
import { createSecureContext, rootCertificates } from 'node:tls';
import type { ComponentContext } from '../../../client/component.ts';
import { messageOf, UsageError } from '../../../kube/errors.ts';
import { own } from '../../../kube/json.ts';
import { keyOf } from '../../../kube/kind.ts';
import { seconds } from '../../../kube/time.ts';
import { Secret } from '../../../kube/types.ts';
import { readBinaryFile, readTextFile } from '../../../schema/files.ts';
import type { KeyPair } from '../../../transport/certificates.ts';
import { request, type TlsSettings } from '../../../transport/request.ts';
import { PeerAgent } from './agent.ts';
import { jsonOf, textOf } from './answers.ts';
import type { KeyFiles, OAuthConfig, SiteConfig } from './config.ts';
import { fieldOf } from './section.ts';

export interface TokenSource {
  current(): Promise<string | undefined>;
  /** The site has refused the token. */
  refused?(): void;
}

const PEM_START = '-----BEGIN';
const DEFAULT_TOKEN_SECONDS = 1000;
/** However many calls fail, the identity provider is asked no more often. */
const REFRESH_PAUSE = seconds(5);

export async function readKeyPair(files: KeyFiles): Promise<KeyPair> {
  const pair = { cert: await readTextFile(files.cert), key: await readTextFile(files.key) };
  try {
    createSecureContext(pair);
  } catch (error) {
    throw new UsageError(`${files.cert} and ${files.key} are not a certificate and its key: ${messageOf(error)}`);
  }
  return pair;
}

/** From PEM text, or from a file in PEM or DER. */
async function readAuthority(given: string): Promise<string> {
  const isText = given.includes(PEM_START);
  const bytes = isText ? Buffer.from(given) : await readBinaryFile(given);
  try {
    const first = new X509Certificate(bytes);
    return bytes.includes(PEM_START) ? bytes.toString() : first.toString();
  } catch {
    throw new UsageError(`${isText ? 'HTTP.CaCert' : given}: it holds no certificate`);
  }
}

export async function readTls({ clientFiles, caFile, extraCa, insecure }: SiteConfig): Promise<TlsSettings> {
  const named = await Promise.all([caFile, extraCa].filter((each) => each !== undefined).map(readAuthority));
  return {
    ca: named.length > 0 ? [...named, ...(caFile ? [] : rootCertificates)].join('\n') : undefined,
    clientCertificate: clientFiles && (await readKeyPair(clientFiles)),
    insecure,
  };
}

/** Access tokens from an identity provider. They keep wall time, like all credentials. */
class OAuthTokens implements TokenSource {
  readonly #context: ComponentContext;
  readonly #config: OAuthConfig;
  readonly #site: SiteConfig;
  #token: { readonly value: string; readonly expires: number } | undefined;
  #refreshAt = 0;
  #attempt: Promise<void> | undefined;
  #attemptEnded = 0;
  /** The latest refresh token, and a digest of the one from the user that it descends from. */
  #rotated: { readonly token: string; readonly from: string } | undefined;

  constructor(context: ComponentContext, config: OAuthConfig, site: SiteConfig) {
    this.#context = context;
    this.#config = config;
    this.#site = site;
  }

  async current(): Promise<string | undefined> {
    if (Date.now() < this.#refreshAt) return this.#token?.value;
    const failure = await this.#refreshOnce().then(() => undefined, messageOf);
    if (failure === undefined || Date.now() < (this.#token?.expires ?? 0)) return this.#token?.value;
    throw new Error(`no token from ${this.#config.tokenUrl}: ${failure}`);
  }

  refused(): void {
    this.#refreshAt = 0;
  }

  #refreshOnce(): Promise<void> {
    const isPausing = Date.now() < this.#attemptEnded + REFRESH_PAUSE;
    if (this.#attempt && isPausing) return this.#attempt;
    this.#attemptEnded = Infinity;
    return (this.#attempt = this.#refresh().finally(() => (this.#attemptEnded = Date.now())));
  }

  async #refresh(): Promise<void> {
    const { secret: ref, grant, audience } = this.#config;
    const secret = this.#context.informers.of(Secret).get(ref);
    if (secret === undefined) throw new Error(`there is no Secret ${keyOf(ref)}`);
    const stored = (key: string): string =>
      Buffer.from(own(secret.data, key) ?? '', 'base64')
        .toString()
        .trim();
    const from = createHash('sha256').update(stored('refreshToken')).digest('hex');
    const saved = { token: stored('rotatedRefreshToken'), from: stored('rotatedFrom') };
    const refreshToken = [this.#rotated, saved].find((each) => each?.from === from)?.token ?? stored('refreshToken');

    const answer = await this.#ask(stored('clientSecret'), {
      grant_type: grant,
      ...(grant === 'refresh_token' && { refresh_token: refreshToken }),
      ...(audience && { audience }),
    });
    const value = answer('access_token');
    if (value === undefined) throw new Error(answer('error_description') ?? answer('error') ?? 'the answer has none');
    const lifetime = seconds(Number(answer('expires_in')) || DEFAULT_TOKEN_SECONDS);
    this.#token = { value, expires: Date.now() + lifetime };
    this.#refreshAt = Date.now() + lifetime / 2;

    const next = answer('refresh_token');
    if (grant === 'refresh_token' && next !== undefined && next !== refreshToken) await this.#keep(next, from);
  }

  async #ask(clientSecret: string, form: Record<string, string>): Promise<(field: string) => string | undefined> {
    const { tokenUrl, clientId } = this.#config;
    const { signal } = this.#context;
    const url = new URL(tokenUrl);
    const login = [clientId, clientSecret].map(encodeURIComponent).join(':');
    // The site's own authority, certificate and `Insecure` say nothing about its identity provider.
    const tls = (): Promise<TlsSettings> => readTls({ direct: false, url, extraCa: this.#site.extraCa });
    const { status, body } = await request({
      ...new PeerAgent({ url, tls, signal }).to(url),
      method: 'POST',
      headers: {
        host: url.host,
        accept: 'application/json',
        'content-type': 'application/x-www-form-urlencoded',
        ...(clientSecret && { authorization: `Basic ${Buffer.from(login).toString('base64')}` }),
      },
      body: new URLSearchParams({ ...form, ...(!clientSecret && { client_id: clientId }) }).toString(),
      signal,
    });
    // GitHub answers with a form.
    const fields = jsonOf(body.toString()) ?? Object.fromEntries(new URLSearchParams(body.toString()));
    return (field) => textOf(fieldOf(fields, field)) ?? (field === 'error' ? `it answered ${status}` : undefined);
  }

  /** The old refresh token may be void now. The user's own key is left alone, so that an upgrade cannot undo this. */
  async #keep(token: string, from: string): Promise<void> {
    const { client, logger } = this.#context;
    const { secret } = this.#config;
    this.#rotated = { token, from };
    await client
      .patch(Secret, secret, 'merge', { stringData: { rotatedRefreshToken: token, rotatedFrom: from } })
      .catch((error: unknown) =>
        logger.warn(`cannot keep the new refresh token in ${keyOf(secret)}: ${messageOf(error)}`),
      );
  }
}

export function tokenSourceOf(context: ComponentContext, site: SiteConfig): TokenSource {
  const { oauth, tokenFile } = site;
  if (oauth) return new OAuthTokens(context, oauth, site);
  return { current: async () => (tokenFile && (await readTextFile(tokenFile)).trim()) || undefined };
}
