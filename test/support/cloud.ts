// `kubetwin cloud`, and plain requests to it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { formatKubeconfig } from '../../src/client/format-kubeconfig.ts';
import { request } from '../../src/transport/request.ts';
import { type CloudServer, launchCloud } from '../../tools/support/cloud.ts';
import { buildKubetwin } from './cli.ts';
import { type Clients, type Context, clientsOf, temporaryFolder } from './commands.ts';

export type { CloudServer };

/** Runs `kubetwin cloud` with these flags until the test ends. */
export async function startCloud(context: Context, flags: readonly string[] = []): Promise<CloudServer> {
  await buildKubetwin();
  const cloud = await launchCloud(flags);
  context.onTestFinished(() => cloud.stop());
  return cloud;
}

export async function call({ ca }: CloudServer, method: string, url: string, body?: unknown, headers = {}) {
  const text = typeof body === 'string' ? body : JSON.stringify(body);
  const answer = await request({ method, url, ca, headers, body: text, serverName: 'localhost' });
  const content = answer.body.toString();
  return { ...answer, body: answer.headers['content-type']?.includes('json') ? JSON.parse(content) : content };
}

export function clientsFromText(context: Context, kubeconfig: string): Clients {
  const path = join(temporaryFolder(context), 'kubeconfig');
  writeFileSync(path, kubeconfig, { mode: 0o600 });
  return clientsOf(context, path);
}

/** `ca` is in base64, as each cloud gives it. */
export const clientsFor = (context: Context, server: string, ca: string, token: string): Clients =>
  clientsFromText(
    context,
    formatKubeconfig({ name: 'cloud', server, ca: Buffer.from(ca, 'base64').toString(), token }),
  );

/** What `aws eks get-token` prints. */
export function eksToken({ url }: CloudServer, accessKeyId: string): string {
  const credential = encodeURIComponent(`${accessKeyId}/20250101/us-east-1/sts/aws4_request`);
  const presigned = `${url}/?Action=GetCallerIdentity&X-Amz-Credential=${credential}`;
  return `k8s-aws-v1.${Buffer.from(presigned).toString('base64url')}`;
}

const signedBy = (accessKeyId: string) => ({
  authorization: `AWS4-HMAC-SHA256 Credential=${accessKeyId}/20250101/us-east-1/eks/aws4_request, Signature=0`,
});

/** Creates an EKS cluster without an SDK. */
export async function createEksCluster(context: Context, cloud: CloudServer, name: string) {
  const { body } = await call(cloud, 'POST', `${cloud.url}/clusters`, { name, roleArn: 'role' }, signedBy('KEY'));
  const { endpoint, certificateAuthority } = body.cluster;
  return { endpoint, ...clientsFor(context, endpoint, certificateAuthority.data, eksToken(cloud, 'KEY')) };
}

export const nodesOf = async ({ kubectl }: Clients, ...flags: string[]): Promise<any[]> =>
  JSON.parse(await kubectl('get', 'nodes', '-o=json', ...flags)).items;

export async function expectRollout({ kubectl }: Clients, ...flags: string[]): Promise<void> {
  await kubectl('create', 'deployment', 'web', '--image=example.test/web', '--replicas=3', ...flags);
  expect(await kubectl('rollout', 'status', 'deployment/web', '--timeout=60s', ...flags)).toContain(
    'successfully rolled out',
  );
}
