import { X509Certificate } from 'node:crypto';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { expect, onTestFinished, test } from 'vitest';
import { start } from '../../../test/support/admission.ts';
import type { VirtualClock } from '../../clock/virtual.ts';
import { APIService, ConfigMap } from '../../kube/types.ts';
import { createAuthority, issueServing } from '../../transport/certificates.ts';

const AGGREGATED = { accept: 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList' };
const RESOURCES = [{ name: 'things', singularName: 'thing', kind: 'Thing', namespaced: false, verbs: ['list'] }];

type Started = Awaited<ReturnType<typeof start>>;

async function register({ client, clock }: Started, group: string, version: string, more = {}) {
  const name = `${version}.${group}`;
  const spec = {
    group,
    version,
    groupPriorityMinimum: 100,
    versionPriority: 1,
    service: { namespace: 'default', name: 'api' },
    ...more,
  };
  await client.create(APIService, { metadata: { name }, spec });
  await clock.settle();
  return async () => (await client.get(APIService, { name })).status.conditions?.[0];
}

/** A cluster with a route to an extension server, which answers with what it was sent. */
async function routed(healthy = true) {
  const authority = createAuthority('extension');
  const state = { healthy };
  const tls = { ...issueServing(authority, ['api.default.svc']), requestCert: true, rejectUnauthorized: false };
  const server = createServer(tls, ({ url, headers, socket }, response) => {
    const certificate = (socket as TLSSocket).getPeerX509Certificate()?.toString();
    const body = url === '/apis/example.test/v1' ? { resources: RESOURCES } : { url, headers, certificate };
    response.writeHead(state.healthy ? 200 : 500).end(JSON.stringify(body));
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  const cluster = await start({ routes: { 'default/api': `127.0.0.1:${(server.address() as AddressInfo).port}` } });
  const condition = await register(cluster, 'example.test', 'v1', {
    caBundle: Buffer.from(authority.cert).toString('base64'),
  });
  return { ...cluster, state, condition };
}

test('a routed API joins discovery', async () => {
  const { send, condition } = await routed();
  expect(await condition()).toMatchObject({ status: 'True', reason: 'Passed' });
  expect(JSON.parse((await send('GET', '/apis', undefined, AGGREGATED)).text).items.at(-1)).toMatchObject({
    metadata: { name: 'example.test' },
    versions: [{ version: 'v1', freshness: 'Current', resources: [{ resource: 'things' }] }],
  });
});

test('requests carry the user, under a certificate that the extension server can verify', async () => {
  const { client, send } = await routed();
  const as = { 'impersonate-user': 'ann', 'impersonate-group': 'system:masters', 'x-remote-extra-scope': 'all' };
  const { url, headers, certificate } = JSON.parse(
    (await send('GET', '/apis/example.test/v1/things?limit=1', undefined, as)).text,
  );

  expect(url).toBe('/apis/example.test/v1/things?limit=1');
  expect(headers).toMatchObject({ 'x-remote-user': 'ann', 'x-remote-group': 'system:masters, system:authenticated' });
  expect(Object.keys(headers).filter((name) => /authorization|impersonate|extra/.test(name))).toEqual([]);
  const { data } = await client.get(ConfigMap, {
    namespace: 'kube-system',
    name: 'extension-apiserver-authentication',
  });
  const { publicKey } = new X509Certificate(data?.['requestheader-client-ca-file'] ?? '');
  expect(new X509Certificate(certificate).verify(publicKey)).toBe(true);
});

test('RBAC comes before the extension server', async () => {
  const { send } = await routed();
  expect((await send('GET', '/apis/example.test/v1/things', undefined, { 'impersonate-user': 'ann' })).status).toBe(
    403,
  );
});

test('a server that comes up late becomes available', async () => {
  const { clock, state, condition } = await routed(false);
  expect(await condition()).toMatchObject({ status: 'False', reason: 'FailedDiscoveryCheck' });
  state.healthy = true;
  await (clock as VirtualClock).advance(60_000);
  expect(await condition()).toMatchObject({ status: 'True' });
});

test('an API that only simulated pods back is left out, with a warning', async () => {
  const cluster = await start();
  const condition = await register(cluster, 'example.test', 'v1');
  await cluster.simulate('api');

  expect(await condition()).toMatchObject({ status: 'True', reason: 'Waived' });
  expect((await cluster.send('GET', '/apis', undefined, AGGREGATED)).text).not.toContain('example.test');
  expect(await cluster.send('GET', '/apis/example.test/v1')).toMatchObject({
    status: 503,
    warning: expect.stringContaining('was skipped'),
  });
});

test('under strict it is listed as stale', async () => {
  const cluster = await start({ strict: true });
  await cluster.simulate('api');
  const condition = await register(cluster, 'example.test', 'v1');

  expect(await condition()).toMatchObject({ status: 'False', reason: 'FailedDiscoveryCheck' });
  expect((await cluster.send('GET', '/apis', undefined, AGGREGATED)).text).toContain('"freshness":"Stale"');
});

test('a simulated metrics-server does not displace the built-in metrics', async () => {
  const cluster = await start();
  await cluster.simulate('api');
  await register(cluster, 'metrics.k8s.io', 'v1beta1');
  expect((await cluster.send('GET', '/apis/metrics.k8s.io/v1beta1/nodes')).status).toBe(200);
});
