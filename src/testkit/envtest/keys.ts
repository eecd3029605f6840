// The certificates and keys that kube-apiserver's flags name.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readSigningKey, readVerifyingKeys } from '../../auth/jwt.ts';
import { writePrivateFile } from '../../cluster/storage/private-file.ts';
import type { ServerSettings } from '../../cluster/serving/server-settings.ts';
import { UsageError } from '../../kube/errors.ts';
import type { Logger } from '../../kube/logger.ts';
import { readTextFile } from '../../schema/files.ts';
import { createAuthority, issueServing, type KeyPair } from '../../transport/certificates.ts';
import type { Flags } from './flags.ts';

/** Reads PEM that `parse` accepts, so that a bad file fails the start and not some later request. */
async function readChecked(path: string, what: string, parse: (pem: string) => unknown): Promise<string> {
  const pem = await readTextFile(path);
  try {
    if (parse(pem)) return pem;
  } catch (error) {
    // OpenSSL's own reasons tell a user nothing more.
    throw new UsageError(`${path} does not hold ${what}`, { cause: error });
  }
  throw new UsageError(`${path} does not hold ${what}`);
}

const readCertificate = (path: string): Promise<string> =>
  readChecked(path, 'a certificate', (pem) => new X509Certificate(pem));

async function readPair(certFile: string, keyFile: string): Promise<KeyPair> {
  const cert = await readCertificate(certFile);
  const fits = (pem: string): boolean => new X509Certificate(cert).checkPrivateKey(createPrivateKey(pem));
  return { cert, key: await readChecked(keyFile, `the key of ${certFile}`, fits) };
}

/** As the real server does, it makes a pair for `names` where `--cert-dir` has none. */
export async function servingPair(flags: Flags, names: readonly string[]): Promise<KeyPair> {
  const [directory, givenCert, givenKey] = ['cert-dir', 'tls-cert-file', 'tls-private-key-file'].map((name) =>
    flags.text(name),
  );
  if (givenCert && givenKey) return readPair(givenCert, givenKey);
  if ((givenCert ?? givenKey) || !directory) {
    throw new UsageError('give --cert-dir, or both --tls-cert-file and --tls-private-key-file');
  }
  const [certFile, keyFile] = [join(directory, 'apiserver.crt'), join(directory, 'apiserver.key')];
  if (!existsSync(certFile) && !existsSync(keyFile)) {
    const authority = createAuthority('kubetwin');
    const { cert, key } = issueServing(authority, names);
    writePrivateFile(keyFile, key);
    writePrivateFile(certFile, cert + authority.cert);
  }
  return readPair(certFile, keyFile);
}

export async function clientAuthority(flags: Flags): Promise<string | undefined> {
  const file = flags.text('client-ca-file');
  return file && readCertificate(file);
}

export async function serviceAccountKeys(flags: Flags, logger: Logger): Promise<ServerSettings['serviceAccounts']> {
  const [issuer, ...others] = flags.all('service-account-issuer');
  for (const other of others) logger.warn(`--service-account-issuer: tokens from ${other} will be refused`);
  const signingFile = flags.text('service-account-signing-key-file');
  if (issuer === undefined || signingFile === undefined) {
    throw new UsageError('--service-account-issuer and --service-account-signing-key-file are required');
  }
  const audiences = flags.list('api-audiences');
  return {
    issuer,
    audiences: audiences.length > 0 ? audiences : [issuer, ...others],
    signingKey: await readChecked(signingFile, 'an RSA or ECDSA private key', readSigningKey),
    verifyKeys: await Promise.all(
      flags
        .all('service-account-key-file')
        .map((file) => readChecked(file, 'a key or certificate', (pem) => readVerifyingKeys(pem).length > 0)),
    ),
  };
}
