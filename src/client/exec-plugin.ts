// Credential plugins (client.authentication.k8s.io): programs that print a token or a certificate.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { basename } from 'node:path';
import { messageOf, UsageError } from '../kube/errors.ts';
import { quote, valueAt } from '../kube/json.ts';
import { decodeText } from '../schema/text.ts';
import { readAll } from '../transport/request.ts';
import type { Credentials } from './credentials.ts';
import { type ExecPlugin, pathIn, type UserEntry } from './kubeconfig.ts';

const MAX_OUTPUT_BYTES = 1024 * 1024;

export async function runExecPlugin(
  plugin: ExecPlugin,
  user: UserEntry,
  cluster: object,
  env: NodeJS.ProcessEnv,
): Promise<Credentials> {
  const { apiVersion, command, args, interactiveMode, provideClusterInfo, installHint } = plugin;
  const interactive = interactiveMode !== 'Never' && process.stdin.isTTY === true;
  const spec = { interactive, cluster: provideClusterInfo ? cluster : undefined };
  try {
    if (interactiveMode === 'Always' && !interactive) throw new Error('it needs a terminal');
    const child = spawn(basename(command) === command ? command : pathIn(user, command), args, {
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
      env: {
        ...env,
        ...Object.fromEntries(plugin.env.map(({ name, value }) => [name, value])),
        KUBERNETES_EXEC_INFO: JSON.stringify({ kind: 'ExecCredential', apiVersion, spec }),
      },
    });
    const [output] = await Promise.all([readAll(child.stdout, MAX_OUTPUT_BYTES), once(child, 'close')]);
    if (child.exitCode !== 0) throw new Error(`it ended with ${child.signalCode ?? `exit code ${child.exitCode}`}`);
    return credentialsIn(decodeText(output), apiVersion);
  } catch (error) {
    const missing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    const reason = missing ? `it is not installed${installHint ? `. ${installHint}` : ''}` : messageOf(error);
    throw new UsageError(`${user.file}: cannot get credentials from ${quote(command)}: ${reason}`, { cause: error });
  }
}

function credentialsIn(output: string, apiVersion: string): Credentials {
  let answer: unknown;
  try {
    answer = JSON.parse(output);
  } catch {
    // The parser's own message would quote the output, which may hold a token.
    throw new Error('its output is not JSON');
  }
  if (valueAt(answer, ['apiVersion']) !== apiVersion)
    throw new Error(`its output is not an ExecCredential of ${apiVersion}`);
  const [token, cert, key, expiry] = ['token', 'clientCertificateData', 'clientKeyData', 'expirationTimestamp']
    .map((field) => valueAt(answer, ['status', field]))
    .map((value) => (typeof value === 'string' ? value : ''));
  const clientCertificate = cert && key ? { cert, key } : undefined;
  if (!token && !clientCertificate) throw new Error('it gave neither a token nor a certificate with its key');
  return {
    authorization: token ? `Bearer ${token}` : undefined,
    clientCertificate,
    expiresAt: expiry ? Date.parse(expiry) : undefined,
  };
}
