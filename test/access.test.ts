// Every route, as a stranger and as a user with no roles; and who can read what we write down.
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createAuthority, issueClient, issueServing } from '../src/transport/certificates.ts';
import { request } from '../src/transport/request.ts';
import { buildKubetwin, runKubetwin, startKubetwin } from './support/cli.ts';
import { call, startCloud } from './support/cloud.ts';
import { type Context, temporaryFolder } from './support/commands.ts';
import { type RawClient, rawClient, tokenIn } from './support/raw-client.ts';
import { startCommand } from './support/running.ts';

const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'];
const UPGRADES = ['websocket', 'SPDY/3.1'].map((upgrade) => ({ connection: 'Upgrade', upgrade }));
const FROM_A_PAGE = { origin: 'https://pages.example' };
const OWN_PATHS = ['clock', 'faults', 'faults/1', 'requests', 'roles', 'snapshot', 'explain'].map(
  (name) => `/kubetwin/v1/${name}`,
);

/** What Kubernetes' own default roles grant. */
const FOR_STRANGERS = /^GET \/(healthz|livez|readyz|version)\/?$/;
const FOR_USERS =
  /^GET \/(api|apis|apis\/[^/]+|api\/v1|apis\/[^/]+\/[^/]+|openapi\/.*)\/?$|^POST .*\/selfsubject\w+(\/default)?$/;
const FOR_SERVICE_ACCOUNTS = /^GET \/(\.well-known\/openid-configuration|openid\/v1\/jwks)$/;

const read = async (client: RawClient, path: string) => JSON.parse((await client.send('GET', path)).text);

async function tokenWithoutRoles(admin: RawClient): Promise<string> {
  const accounts = '/api/v1/namespaces/default/serviceaccounts';
  await admin.send('POST', accounts, { metadata: { name: 'nobody' } });
  return JSON.parse((await admin.send('POST', `${accounts}/nobody/token`, { spec: {} })).text).status.token;
}

async function everyPath(admin: RawClient): Promise<string[]> {
  const listed: string[] = (await read(admin, '/')).paths;
  const paths = [
    '/',
    '/metrics',
    '/openapi/v2',
    '/openapi/v3/api/v1',
    '/debug/pprof',
    '/logs',
    ...OWN_PATHS,
    ...listed,
  ];
  for (const version of listed.filter((path) => /^\/(api|apis\/[^/]+)\/v\w+$/.test(path))) {
    for (const { name, namespaced } of (await read(admin, version)).resources) {
      const [plural, subresource] = name.split('/');
      const collection = `${version}${namespaced ? '/namespaces/default' : ''}/${plural}`;
      if (subresource) paths.push(`${collection}/default/${subresource}`);
      else
        paths.push(collection, `${collection}/default`, `${version}/${plural}?watch=1`, `${version}/watch/${plural}`);
      if (subresource === 'proxy') paths.push(`${collection}/default/proxy/healthz`);
    }
  }
  return [...new Set(paths)];
}

/** The requests that were answered with anything but `refusal`. */
async function notRefused(client: RawClient, paths: readonly string[], refusal: number): Promise<string[]> {
  const through: string[] = [];
  for (const method of METHODS) {
    const answers = await Promise.all(paths.map((path) => client.send(method, path)));
    through.push(
      ...paths
        .filter((_, index) => answers[index]?.status !== refusal)
        .map((path) => `${method} ${path.split('?')[0]}`),
    );
  }
  return through;
}

test('the API gives strangers and users without roles only what Kubernetes does', async (context) => {
  const { kubeconfig } = await startKubetwin(context);
  const admin = await rawClient(context, kubeconfig);
  const paths = await everyPath(admin);
  expect(paths).toContain('/api/v1/namespaces/default/pods/default/exec');
  expect(paths).toContain('/apis/metrics.k8s.io/v1beta1/nodes');
  const token = await tokenWithoutRoles(admin);
  const as = (bearer: string) => rawClient(context, kubeconfig, bearer);

  expect((await notRefused(await as(''), paths, 403)).filter((line) => !FOR_STRANGERS.test(line))).toEqual([]);
  expect(await notRefused(await as('made-up'), ['/version', '/api/v1/pods', ...OWN_PATHS], 401)).toEqual([]);
  const user = await as(token);
  const granted = [FOR_STRANGERS, FOR_USERS, FOR_SERVICE_ACCOUNTS];
  expect((await notRefused(user, paths, 403)).filter((line) => !granted.some((rule) => rule.test(line)))).toEqual([]);
  const posing = { 'impersonate-user': 'admin', 'impersonate-group': 'system:masters' };
  expect((await user.send('GET', '/api/v1/secrets', undefined, posing)).status).toBe(403);

  for (const path of paths.filter((each) => /\/(log|exec|attach|portforward|proxy)$/.test(each))) {
    for (const headers of [...UPGRADES, { ...UPGRADES[0], authorization: `Bearer ${token}` }]) {
      expect((await request({ url: admin.url + path, ca: admin.ca, headers })).status, path).toBe(403);
    }
  }
});

test("a joined node's kubelet API refuses both, and the recorder's export refuses web pages", async (context) => {
  const { kubeconfig } = await startKubetwin(context, ['--api-only']);
  const admin = await rawClient(context, kubeconfig);
  const recorder = startCommand(context, ['record', '--kubeconfig', kubeconfig, '--server-port', '0']);
  await startCommand(context, ['node', '--kubeconfig', kubeconfig, '--nodes', '1']).says(/joined/);
  const [{ status }] = (await read(admin, '/api/v1/nodes')).items;
  const kubelet = `https://127.0.0.1:${status.daemonEndpoints.kubeletEndpoint.Port}`;
  const ask = async (method: string, path: string, headers = {}) =>
    (await request({ method, url: `${kubelet}/${path}`, insecure: true, headers })).status;
  const user = { authorization: `Bearer ${await tokenWithoutRoles(admin)}` };
  const ofPods = ['containerLogs', 'exec', 'attach', 'portForward'].map((route) => `${route}/default/web/main`);
  for (const path of ['healthz', 'pods', 'runningpods', 'stats/summary', 'metrics/resource', 'logs', ...ofPods]) {
    const answers = [ask('GET', path), ask('POST', path, UPGRADES[1]), ask('GET', path, user), ask('POST', path, user)];
    expect(await Promise.all(answers), path).toEqual([401, 401, 403, 403]);
  }
  expect(await ask('GET', 'pods', { authorization: `Bearer ${await tokenIn(kubeconfig)}` })).toBe(200);

  const [url] = await recorder.says(/http:\/\/127\.0\.0\.1:\d+\/export/);
  const exporting = { method: 'POST', url, body: '{"start_ts":0,"end_ts":4000000000}' };
  expect((await request({ ...exporting, headers: FROM_A_PAGE })).status).toBe(403);
  expect((await request(exporting)).status).toBe(200);
});

test('the etcd API takes no caller without a certificate, and opens beyond loopback only with TLS', async (context) => {
  const authority = createAuthority('etcd');
  const { cert, key } = issueServing(authority, ['127.0.0.1']);
  const folder = temporaryFolder(context);
  const flags = Object.entries({ cafile: authority.cert, certfile: cert, keyfile: key }).flatMap(([name, pem]) => {
    writeFileSync(join(folder, name), pem);
    return [`--etcd-${name}`, join(folder, name)];
  });
  await buildKubetwin();
  const [origin] = await startCommand(context, [
    'up',
    '--api-only',
    '-v',
    '--etcd-listen',
    '127.0.0.1:0',
    ...flags,
  ]).says(/(?<=etcd.*)https:\/\/127\.0\.0\.1:\d+/);
  const ask = async (path: string, signer?: typeof authority) => {
    const clientCertificate = signer && issueClient(signer, 'someone', []);
    return (
      await request({
        method: 'POST',
        url: origin + path,
        ca: authority.cert,
        clientCertificate,
        body: '{"key":"YQ=="}',
      })
    ).status;
  };
  for (const path of [
    '/v3/kv/range',
    '/v3/kv/put',
    '/v3/kv/txn',
    '/v3/watch',
    '/v3/lease/grant',
    '/health',
    '/version',
  ]) {
    expect([await ask(path), await ask(path, createAuthority('etcd'))], path).toEqual([401, 401]);
  }
  expect(await ask('/v3/kv/range', authority)).toBe(200);
  const exposed = await runKubetwin(context, ['run', '--etcd-listen', '0.0.0.0:0', '--', process.execPath, '-v']);
  expect(exposed).toMatchObject({ code: 1, stderr: expect.stringContaining('--etcd-certfile') });
});

test("the cloud's ports refuse web pages, and its clusters refuse strangers", async (context) => {
  const cloud = await startCloud(context);
  const { url, tlsUrl } = cloud;
  const parent = `${url}/v1/projects/p/locations/us-central1/clusters`;
  for (const target of [`${url}/clusters`, parent, `${tlsUrl}/subscriptions`]) {
    for (const headers of [FROM_A_PAGE, { host: 'pages.example' }]) {
      expect((await call(cloud, 'GET', target, undefined, headers)).status, target).toBe(403);
    }
  }
  const wanted = {
    name: 'a',
    roleArn: 'arn:aws:iam::123456789012:role/a',
    resourcesVpcConfig: { subnetIds: ['subnet-1', 'subnet-2'] },
  };
  await call(cloud, 'POST', `${url}/clusters`, wanted);
  const described = async () => (await call(cloud, 'GET', `${url}/clusters/a`)).body.cluster;
  await expect.poll(async () => (await described()).status).toBe('ACTIVE');
  const { endpoint } = await described();
  for (const path of ['/version', '/api/v1/secrets', ...OWN_PATHS]) {
    for (const headers of [{}, { authorization: 'Bearer made-up' }]) {
      expect((await call(cloud, 'GET', endpoint + path, undefined, headers)).status, path).toBe(401);
    }
  }
});

function expectPrivate(context: Context, folder: string): string[] {
  if (process.platform === 'win32') context.skip('Windows has no file modes');
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  expect(paths.filter((path) => statSync(join(folder, path)).mode & 0o077)).toEqual([]);
  return paths;
}

test('what holds keys or tokens is private to its owner, and no log shows them', async (context) => {
  await buildKubetwin();
  const flags = ['--kubeconfig', 'own/config', '--data-dir', 'data', '--audit-log', 'log/audit', '-vv', '--log-bodies'];
  const cluster = startCommand(context, ['up', ...flags]);
  const cloud = startCommand(context, ['cloud', '--data-dir', 'data', '--ca-file', 'ca', '-vv']);
  await cluster.says(/is ready/);
  const kubeconfig = join(cluster.folder, 'own/config');
  const admin = await rawClient(context, kubeconfig);
  const token = await tokenWithoutRoles(admin);
  const secrets = '/api/v1/namespaces/default/secrets';
  await admin.send('POST', secrets, { metadata: { name: 'a' }, stringData: { password: 'hunter22' } });
  await admin.send('POST', secrets, '{"stringData":{"password":"hunter22"');
  await admin.send('POST', '/apis/authentication.k8s.io/v1/tokenreviews', { spec: { token } });
  await (await rawClient(context, kubeconfig, token)).send('GET', secrets);
  const saving = await runKubetwin(context, [
    'snapshot',
    'save',
    join(cluster.folder, 'saved/snapshot'),
    '--kubeconfig',
    kubeconfig,
  ]);
  expect(saving.code, saving.stderr).toBe(0);

  await cloud.says(/are ready/);
  expect(expectPrivate(context, cluster.folder)).toEqual(
    expect.arrayContaining(['log/audit', 'data', 'saved/snapshot']),
  );
  expect(expectPrivate(context, cloud.folder)).toContain('data');
  const hidden = [await tokenIn(kubeconfig), token, 'hunter22', btoa('hunter22'), 'PRIVATE KEY'];
  const logs =
    (await cluster.stop()).output + (await cloud.stop()).output + readFileSync(join(cluster.folder, 'log/audit'));
  expect(logs).toContain('tokenreviews');
  expect(hidden.filter((text) => logs.includes(text))).toEqual([]);
});
