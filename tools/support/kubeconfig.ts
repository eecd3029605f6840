// Reads a kubeconfig through kubectl, so that the tools share no code with the server that they test.
import { execFileSync } from 'node:child_process';
import type { ConnectionOptions } from 'node:tls';
import { programPath } from './programs.ts';

export interface Target {
  readonly server: string;
  readonly tls: ConnectionOptions;
  readonly token: string | undefined;
}

type Settings = Record<string, string | undefined>;

interface Kubeconfig {
  clusters: [{ cluster: Settings & { server: string } }];
  users?: { user?: Settings }[];
}

export function readKubeconfig(file: string): Target {
  const kubectl = process.env.KUBECTL ?? programPath('kubectl');
  const args = ['--kubeconfig', file, 'config', 'view', '--raw', '--minify', '--flatten', '-o', 'json'];
  const config = JSON.parse(
    execFileSync(kubectl, args, { encoding: 'utf8', stdio: 'pipe', timeout: 30_000 }),
  ) as Kubeconfig;
  const { cluster } = config.clusters[0];
  const user = config.users?.[0]?.user ?? {};
  const decode = (text: string | undefined): Buffer | undefined => (text ? Buffer.from(text, 'base64') : undefined);
  const tls = {
    servername: cluster['tls-server-name'],
    ca: decode(cluster['certificate-authority-data']),
    cert: decode(user['client-certificate-data']),
    key: decode(user['client-key-data']),
    rejectUnauthorized: !cluster['insecure-skip-tls-verify'],
  };
  return { server: cluster.server, tls, token: user.token };
}
