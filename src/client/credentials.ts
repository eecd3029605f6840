// What a kubeconfig's user presents, and when it must be fetched again.
import { UsageError } from '../kube/errors.ts';
import { minutes } from '../kube/time.ts';
import { readTextFile } from '../schema/files.ts';
import { decodeText } from '../schema/text.ts';
import type { KeyPair } from '../transport/certificates.ts';
import { runExecPlugin } from './exec-plugin.ts';
import { type ClusterEntry, pathIn, type UserEntry } from './kubeconfig.ts';

export interface Credentials {
  /** The `Authorization` header. */
  readonly authorization?: string;
  readonly clientCertificate?: KeyPair;
  /** Wall time. */
  readonly expiresAt?: number;
}

/** The kubelet and cloud agents replace token and certificate files in place. */
const REREAD_PERIOD = minutes(1);

/** Keeps credentials until they expire or the server refuses them. Concurrent requests share one renewal. */
export class CredentialCache {
  readonly #load: () => Promise<Credentials>;
  #held: Credentials | undefined;
  #loading: Promise<Credentials> | undefined;

  constructor(load: () => Promise<Credentials>) {
    this.#load = load;
  }

  async current(): Promise<Credentials> {
    if (this.#held && Date.now() < (this.#held.expiresAt ?? Number.POSITIVE_INFINITY)) return this.#held;
    return (this.#loading ??= this.#load()
      .then((credentials) => (this.#held = credentials))
      .finally(() => (this.#loading = undefined)));
  }

  discard(refused: Credentials): void {
    if (this.#held === refused) this.#held = undefined;
  }
}

type PemSetting = 'certificate-authority' | 'client-certificate' | 'client-key';

/** PEM that an entry holds in base64, or names a file for. */
export async function readPemSetting(entry: ClusterEntry & UserEntry, key: PemSetting): Promise<string | undefined> {
  const data = entry[`${key}-data`];
  const path = entry[key];
  if (!data && !path) return undefined;
  const pem = data ? decodeText(Buffer.from(data, 'base64')) : await readTextFile(pathIn(entry, path ?? ''));
  if (!pem.includes('-----BEGIN ')) throw new UsageError(`${entry.file}: ${data ? `${key}-data` : key} holds no PEM`);
  return pem;
}

async function clientCertificateOf(user: UserEntry): Promise<KeyPair | undefined> {
  const cert = await readPemSetting(user, 'client-certificate');
  if (cert === undefined) return undefined;
  const key = await readPemSetting(user, 'client-key');
  if (key === undefined) throw new UsageError(`${user.file}: a client certificate needs client-key or client-key-data`);
  return { cert, key };
}

async function authorizationOf(user: UserEntry): Promise<string | undefined> {
  const token = user.tokenFile ? await readTextFile(pathIn(user, user.tokenFile)) : user.token;
  if (token) return `Bearer ${token.trim()}`;
  return user.username
    ? `Basic ${Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64')}`
    : undefined;
}

/** As in kubectl, a plugin runs only if the user has no other credentials. `cluster` is what it may be told. */
export async function loadCredentials(user: UserEntry, cluster: object, env: NodeJS.ProcessEnv): Promise<Credentials> {
  const authorization = await authorizationOf(user);
  const clientCertificate = await clientCertificateOf(user);
  if (authorization || clientCertificate)
    return { authorization, clientCertificate, expiresAt: Date.now() + REREAD_PERIOD };
  if (user['auth-provider'])
    throw new UsageError(`${user.file}: auth-provider is not supported; use an exec credential plugin`);
  return user.exec ? runExecPlugin(user.exec, user, cluster, env) : {};
}
