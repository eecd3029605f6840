import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import { type Cluster, Deployment, kindOf, Pod, ServiceAccount, type TokenRequest } from 'kubetwin';
import { withCluster } from 'kubetwin/vitest';
import { afterAll, expect, onTestFinished } from 'vitest';
import { startOperator, type Website as WebsiteObject } from './operator.ts';
import { createWebhook } from './webhook.ts';

const Website = kindOf<WebsiteObject>('example.com/v1', 'Website', 'websites', true);
const OPERATOR = 'system:serviceaccount:default:website-operator';
const shop = { metadata: { name: 'shop' }, spec: { image: 'example.test/shop:1', replicas: 2 } };

function selfSigned() {
  const cwd = mkdtempSync(join(tmpdir(), 'webhook-'));
  const command = 'req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout key -out cert';
  const names = '-subj /CN=webhook -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', `${command} ${names}`.split(' '), { cwd, stdio: 'pipe' });
  const [cert, key] = ['cert', 'key'].map((name) => readFileSync(join(cwd, name), 'utf8'));
  rmSync(cwd, { recursive: true });
  return { cert, key };
}

const tls = selfSigned();
const webhook = createWebhook(tls).listen(0, '127.0.0.1');
await once(webhook, 'listening');
afterAll(() => void webhook.close());

const webhookConfiguration = {
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'ValidatingWebhookConfiguration',
  metadata: { name: 'websites' },
  webhooks: [
    {
      name: 'websites.example.com',
      clientConfig: { url: `https://127.0.0.1:${(webhook.address() as AddressInfo).port}`, caBundle: btoa(tls.cert) },
      rules: [
        { apiGroups: ['example.com'], apiVersions: ['v1'], resources: ['websites'], operations: ['CREATE', 'UPDATE'] },
      ],
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
    },
  ],
};

const test = withCluster({
  clock: 'virtual',
  prepare: (cluster) => cluster.apply([join(import.meta.dirname, 'config'), webhookConfiguration]),
});

/** Runs the operator under its own ServiceAccount, so that a gap in its role fails the test. */
async function runOperator({ client, kubeconfig }: Cluster) {
  const account = { name: 'website-operator' };
  const { status } = await client.subresource<TokenRequest>('create', ServiceAccount, account, 'token', { spec: {} });
  const config = new KubeConfig();
  config.loadFromString(kubeconfig);
  config.users = config.users.map(({ name }) => ({ name, token: status.token }));
  onTestFinished(await startOperator(config));
}

const untilReady = (cluster: Cluster, replicas: number) =>
  cluster.waitFor(Website, 'shop', ({ status }) => status?.readyReplicas === replicas, { timeout: '60s' });

test('a Website gets pods, which go when it does', async ({ cluster }) => {
  await runOperator(cluster);
  await cluster.client.create(Website, shop);
  await untilReady(cluster, 2);
  expect((await cluster.client.list(Pod, { namespace: 'default' })).items).toHaveLength(2);

  await cluster.client.delete(Website, shop.metadata);
  await cluster.waitFor(Deployment, 'shop', 'delete');
  expect(cluster.requests({ user: OPERATOR }).filter(({ code }) => code === 403)).toEqual([]);
});

test('the webhook refuses the latest tag', async ({ cluster }) => {
  const floating = { ...shop, spec: { image: 'example.test/shop:latest' } };
  await expect(cluster.client.create(Website, floating)).rejects.toThrow('needs a tag other than latest');
});

test('the operator gets past conflicts, server errors and a lost answer', async ({ cluster }) => {
  const faults = [
    await cluster.inject({ user: OPERATOR, verb: 'patch', resource: 'deployments', error: 500, times: 2 }),
    await cluster.inject({ user: OPERATOR, verb: 'patch', resource: 'deployments', drop: true, times: 1 }),
    await cluster.inject({ user: OPERATOR, verb: 'update', resource: 'websites/status', error: 409, times: 3 }),
  ];
  await runOperator(cluster);
  await cluster.client.create(Website, shop);

  await untilReady(cluster, 2);
  expect(faults.map(({ hits }) => hits)).toEqual([2, 1, 3]);
});

test('the operator carries on after its watches expire', async ({ cluster }) => {
  await runOperator(cluster);
  await cluster.client.create(Website, shop);
  await untilReady(cluster, 2);

  await cluster.inject({ user: OPERATOR, watches: 'expire' });
  await cluster.client.patch(Website, shop.metadata, 'merge', { spec: { replicas: 3 } });

  await untilReady(cluster, 3);
  expect(cluster.requests({ user: OPERATOR, verb: 'list', resource: 'websites' }).length).toBeGreaterThan(1);
});

test('the status follows the pods when their nodes fail', async ({ cluster }) => {
  await runOperator(cluster);
  await cluster.client.create(Website, shop);
  await untilReady(cluster, 2);
  const { items } = await cluster.client.list(Pod, { namespace: 'default' });

  for (const node of new Set(items.map(({ spec }) => spec.nodeName))) await cluster.inject({ node });
  await cluster.advance('2m');
  await untilReady(cluster, 0);

  await cluster.advance('10m');
  expect((await untilReady(cluster, 2)).status).toEqual({ readyReplicas: 2 });
});
