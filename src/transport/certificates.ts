// The cluster's own certificates. They follow wall time, whatever the cluster's clock says.
import { createPrivateKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import { parseIp } from '../kube/ip.ts';
import { element } from './der.ts';
import { AltNameTag, encodeName, issuerOf, signCertificate, type Template } from './x509.ts';

/** Both in PEM. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

const DAY = 24 * 60 * 60 * 1000;
const AUTHORITY_DAYS = 3650;
/** Apple's verifier refuses a server certificate that lasts longer than 825 days. */
const LEAF_DAYS = 820;

type Purpose = Pick<Template, 'subject' | 'usages' | 'altNames' | 'isAuthority'>;

const newKeys = (): { publicKey: KeyObject; privateKey: KeyObject } =>
  generateKeyPairSync('ec', { namedCurve: 'P-256' });

const pemOf = (key: KeyObject): string => key.export({ type: 'pkcs8', format: 'pem' }).toString();

/** A new P-256 private key, as PEM. */
export function createSigningKey(): string {
  return pemOf(newKeys().privateKey);
}

function issue(purpose: Purpose, authority?: KeyPair): KeyPair {
  const { publicKey, privateKey } = newKeys();
  const now = Date.now();
  const template = {
    ...purpose,
    publicKey: publicKey.export({ type: 'spki', format: 'der' }),
    notBefore: now - DAY,
    notAfter: now + (purpose.isAuthority ? AUTHORITY_DAYS : LEAF_DAYS) * DAY,
  };
  const issuer = authority
    ? issuerOf(authority.cert, createPrivateKey(authority.key))
    : { subject: purpose.subject, key: privateKey };
  return { cert: signCertificate(template, issuer), key: pemOf(privateKey) };
}

export function createAuthority(commonName: string): KeyPair {
  const usages = ['digital signature', 'cert sign'];
  return issue({ subject: encodeName(commonName), usages, altNames: [], isAuthority: true });
}

/** `hosts` are DNS names and IP addresses. */
export function issueServing(ca: KeyPair, hosts: readonly string[]): KeyPair {
  const usages = ['digital signature', 'server auth'];
  return issue({ subject: encodeName('kubetwin serving'), usages, altNames: [...new Set(hosts)].map(altNameOf) }, ca);
}

export function issueClient(ca: KeyPair, commonName: string, groups: readonly string[]): KeyPair {
  const usages = ['digital signature', 'client auth'];
  return issue({ subject: encodeName(commonName, groups), usages, altNames: [] }, ca);
}

function altNameOf(host: string): Buffer {
  const ip = parseIp(host);
  if (ip === undefined) return element(AltNameTag.dns, Buffer.from(host));
  return element(AltNameTag.ip, Buffer.from(ip.value.toString(16).padStart(ip.family === 'IPv4' ? 8 : 32, '0'), 'hex'));
}
