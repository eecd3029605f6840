// Starts the built `kubetwin cloud` as an outside process.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { KUBETWIN, type KubetwinServer, launchUntilWritten } from './servers.ts';

export interface CloudServer extends Omit<KubetwinServer, 'kubeconfig'> {
  readonly url: string;
  readonly tlsUrl: string;
  /** PEM. */
  readonly ca: string;
  /** What `kubetwin cloud env` prints. */
  readonly variables: Readonly<Record<string, string>>;
}

export async function launchCloud(flags: readonly string[] = []): Promise<CloudServer> {
  const { readyFile, ...server } = await launchUntilWritten('cloud', 'ca-file', flags);
  try {
    const env = { ...process.env, KUBETWIN_HOME: server.folder };
    const { stdout } = await promisify(execFile)(process.execPath, [KUBETWIN, 'cloud', 'env', '--json'], { env });
    const variables = JSON.parse(stdout) as Record<string, string>;
    const { KUBETWIN_CLOUD_URL: url = '', KUBETWIN_CLOUD_TLS_URL: tlsUrl = '' } = variables;
    return { ...server, url, tlsUrl, ca: readFileSync(readyFile, 'utf8'), variables };
  } catch (error) {
    await server.stop();
    throw error;
  }
}
