import { X509Certificate } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import { messageOf, UsageError } from '../../kube/errors.ts';
import { readTextFile } from '../../schema/files.ts';
import type { ClusterOptions } from '../options.ts';

export type EtcdTlsOptions = Pick<ClusterOptions, 'etcdCafile' | 'etcdCertfile' | 'etcdKeyfile'>;

function requireSound(what: string, parse: () => unknown): void {
  try {
    parse();
  } catch (error) {
    throw new UsageError(`${what}: ${messageOf(error)}`);
  }
}

/** Our certificate and the authority of the other side, whether we are etcd's client or stand in for it. */
export async function readEtcdTls(options: EtcdTlsOptions): Promise<{ ca?: string; cert?: string; key?: string }> {
  const { etcdCafile, etcdCertfile, etcdKeyfile } = options;
  if ((etcdCertfile === undefined) !== (etcdKeyfile === undefined)) {
    throw new UsageError('--etcd-certfile and --etcd-keyfile go together');
  }
  const [ca, cert, key] = await Promise.all(
    [etcdCafile, etcdCertfile, etcdKeyfile].map(async (path) => (path === undefined ? undefined : readTextFile(path))),
  );
  if (ca !== undefined) requireSound(`${etcdCafile} is not a certificate in PEM`, () => new X509Certificate(ca));
  if (cert !== undefined) {
    requireSound(`${etcdCertfile} and ${etcdKeyfile} are not a certificate and its key in PEM`, () => [
      new X509Certificate(cert),
      createSecureContext({ cert, key: key || ' ' }),
    ]);
  }
  return { ca, cert, key };
}
