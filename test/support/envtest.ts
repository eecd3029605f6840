// Launches etcd and kube-apiserver in the way that controller-runtime's envtest does.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createAuthority, issueClient, issueServing, type KeyPair } from '../../src/transport/certificates.ts';
import { freePorts } from '../../src/transport/free-ports.ts';
import { request } from '../../src/transport/request.ts';
import { type Context, runCommand, temporaryFolder } from './commands.ts';

export interface EnvtestOptions {
  /** The directory with the two programs. */
  readonly assets: string;
  /** Further flags for kube-apiserver. They replace envtest's own of the same name. */
  readonly flags?: Readonly<Record<string, string>>;
  /** All of the programs' environment, so they have no PATH. */
  readonly env?: NodeJS.ProcessEnv;
}

interface Sending {
  /** A client certificate, a bearer token, or null for no credentials. By default, the administrator. */
  readonly as?: KeyPair | string | null;
  readonly body?: object;
}

/** envtest gives all of its authorities this one name. */
export const newAuthority = (): KeyPair => createAuthority('envtest-environment');

async function supports(program: string, flag: string): Promise<boolean> {
  const { code, stdout, stderr } = await runCommand(program, ['--help']);
  if (code !== 0 && program.endsWith('kube-apiserver')) throw new Error(`${program} --help exited with ${code}`);
  return new RegExp(`^\\s*--${flag}\\b`, 'm').test(stdout + stderr);
}

async function launch(
  context: Context,
  program: string,
  flags: Record<string, string>,
  { env, ...health }: { url: string; ca?: string; env: NodeJS.ProcessEnv },
) {
  const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
  const child = spawn(program, args, { env, stdio: ['ignore', 'ignore', 'pipe'] });
  const closed = once(child, 'close');
  let stderr = '';
  child.stderr.on('data', (text) => (stderr += text));
  context.onTestFinished(async () => {
    child.kill('SIGKILL');
    await closed;
  });
  while ((await request(health).catch(() => undefined))?.status !== 200) {
    if (child.exitCode !== null || child.signalCode !== null) {
      await closed;
      throw new Error(`exited with ${child.exitCode}: ${stderr}`);
    }
    await sleep(100);
  }
  return {
    /** Gives what the program has logged. */
    async stop() {
      child.kill('SIGTERM');
      await closed;
      return { code: child.exitCode, stderr };
    },
  };
}

export async function startEtcd(context: Context, assets: string, dataDir = temporaryFolder(context)) {
  const program = join(assets, 'etcd');
  const [url, peerUrl] = (await freePorts(2)).map((port) => `http://127.0.0.1:${port}`);
  const flags = {
    'listen-client-urls': url,
    'advertise-client-urls': url,
    'listen-peer-urls': peerUrl,
    'data-dir': dataDir,
    ...((await supports(program, 'unsafe-no-fsync')) && { 'unsafe-no-fsync': 'true' }),
  };
  return { url, ...(await launch(context, program, flags, { url: `${url}/health`, env: {} })) };
}

export async function startEnvtest(context: Context, { assets, flags, env = {} }: EnvtestOptions) {
  const etcd = await startEtcd(context, assets);
  const certDir = join(temporaryFolder(context), 'certs');
  const [servingCa, clientCa, signer] = [newAuthority(), newAuthority(), newAuthority()];
  const serving = issueServing(servingCa, ['localhost', '127.0.0.1']);
  const files = {
    'apiserver.crt': serving.cert,
    'apiserver.key': serving.key,
    'client-cert-auth-ca.crt': clientCa.cert,
    'sa-signer.crt': signer.cert,
    'sa-signer.key': signer.key,
  };
  mkdirSync(certDir);
  for (const [name, pem] of Object.entries(files)) writeFileSync(join(certDir, name), pem);

  const program = join(assets, 'kube-apiserver');
  const [port] = await freePorts(1);
  const url = `https://127.0.0.1:${port}`;
  const ca = servingCa.cert;
  const allFlags = {
    'bind-address': '127.0.0.1',
    'secure-port': String(port),
    'cert-dir': certDir,
    'client-ca-file': join(certDir, 'client-cert-auth-ca.crt'),
    'etcd-servers': etcd.url,
    'authorization-mode': 'RBAC',
    'allow-privileged': 'true',
    'service-cluster-ip-range': '10.0.0.0/24',
    'disable-admission-plugins': 'ServiceAccount',
    'service-account-issuer': `${url}/`,
    'service-account-key-file': join(certDir, 'sa-signer.crt'),
    'service-account-signing-key-file': join(certDir, 'sa-signer.key'),
    ...((await supports(program, 'insecure-port')) && { 'insecure-port': '0' }),
    ...flags,
  };
  const admin = issueClient(clientCa, 'admin', ['system:masters']);
  // Where anonymous requests are refused, envtest itself would wait in vain.
  const probe = flags?.['authorization-mode'] === 'AlwaysAllow' ? { clientCertificate: admin } : {};
  const server = await launch(context, program, allFlags, { url: `${url}/healthz`, ca, env, ...probe });

  return {
    url,
    signer,
    addUser: (name: string, groups: string[]) => issueClient(clientCa, name, groups),
    send: async (method: string, path: string, { as = admin, body }: Sending = {}) => {
      const answer = await request({
        url: url + path,
        method,
        ca,
        clientCertificate: typeof as === 'object' ? (as ?? undefined) : undefined,
        headers: {
          'content-type': 'application/json',
          ...(typeof as === 'string' && { authorization: `Bearer ${as}` }),
        },
        body: body && JSON.stringify(body),
      });
      const text = answer.body.toString();
      return { status: answer.status, body: text.startsWith('{') ? JSON.parse(text) : text };
    },
    /** Gives how kube-apiserver ended. */
    stop: async () => {
      const outcome = await server.stop();
      await etcd.stop();
      return outcome;
    },
  };
}

export type Envtest = Awaited<ReturnType<typeof startEnvtest>>;
