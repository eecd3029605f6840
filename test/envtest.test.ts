import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { isSignedBy, readClaims, readVerifyingKeys } from '../src/auth/jwt.ts';
import { issueClient, issueServing } from '../src/transport/certificates.ts';
import { listen } from '../src/transport/listen.ts';
import { runKubetwin } from './support/cli.ts';
import { type Context, outputOf, runCommand, temporaryFolder } from './support/commands.ts';
import { type Envtest, newAuthority, startEnvtest, startEtcd } from './support/envtest.ts';
import { needProgram } from './support/programs.ts';

const CORE = '/api/v1/namespaces/default';
const WIDGETS = '/apis/example.com/v1/namespaces/default/widgets';
const base64 = (text: string) => Buffer.from(text).toString('base64');
const pod = (name: string) => ({
  metadata: { name },
  spec: { containers: [{ name: 'main', image: 'example.test/a' }] },
});
const widget = (name: string, size: number) => ({
  apiVersion: 'example.com/v1',
  kind: 'Widget',
  metadata: { name },
  spec: { size },
});

async function ourAssets(context: Context): Promise<string> {
  const assets = join(temporaryFolder(context), "it's $HOME");
  expect(await runKubetwin(context, ['envtest', assets])).toMatchObject({ code: 0, stderr: '' });
  return assets;
}

/** Serves a mutating, a validating and a conversion webhook. As under envtest, `caBundle` is the leaf certificate. */
async function serveWebhooks(context: Context) {
  const tls = issueServing(newAuthority(), ['127.0.0.1']);
  const calls = new Set<string>();
  const answers = {
    '/mutate': () => ({
      allowed: true,
      patchType: 'JSONPatch',
      patch: base64('[{"op":"add","path":"/spec/colour","value":"red"}]'),
    }),
    '/validate': ({ object }) => ({ allowed: object.spec.size < 10, status: { code: 403, message: 'too large' } }),
    '/convert': ({ objects, desiredAPIVersion }) => ({
      result: { status: 'Success' },
      convertedObjects: objects.map((object) => ({ ...object, apiVersion: desiredAPIVersion })),
    }),
  };
  const listener = await listen({
    host: '127.0.0.1',
    port: 0,
    tls,
    onRequest: async (exchange) => {
      calls.add(exchange.url);
      const { request, ...review } = JSON.parse((await exchange.readBody(2 ** 20)).toString());
      const response = { uid: request.uid, ...answers[exchange.url.split('?')[0]](request) };
      exchange.respond(200, { 'content-type': 'application/json' }, JSON.stringify({ ...review, response }));
    },
  });
  context.onTestFinished(() => listener.close());
  const clientConfig = (path: string) => ({
    url: `https://127.0.0.1:${listener.port}/${path}`,
    caBundle: base64(tls.cert),
  });
  return { calls, clientConfig };
}

async function tryWidgets(context: Context, { send }: Envtest) {
  const { calls, clientConfig } = await serveWebhooks(context);
  const definitions = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const absent = await send('GET', `${definitions}/widgets.example.com`);
  const spec = {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: ['v1', 'v2'].map((name) => ({ name, served: true, storage: name === 'v1', schema })),
    conversion: {
      strategy: 'Webhook',
      webhook: { conversionReviewVersions: ['v1'], clientConfig: clientConfig('convert') },
    },
  };
  await send('POST', definitions, { body: { metadata: { name: 'widgets.example.com' }, spec } });
  for (const version of ['v1', 'v2']) {
    const plurals = async () =>
      (await send('GET', `/apis/example.com/${version}`)).body.resources?.map(({ name }) => name);
    await expect.poll(plurals).toEqual(['widgets']);
  }
  for (const [kind, path] of Object.entries({ mutating: '/mutate', validating: '/validate' })) {
    const webhook = {
      name: `${kind}.example.com`,
      clientConfig: clientConfig(path),
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      rules: [{ apiGroups: ['example.com'], apiVersions: ['v1'], resources: ['widgets'], operations: ['CREATE'] }],
    };
    const body = { metadata: { name: kind }, webhooks: [webhook] };
    await send('POST', `/apis/admissionregistration.k8s.io/v1/${kind}webhookconfigurations`, { body });
  }
  // The real server takes a moment to heed a new webhook.
  const attempt = (size: number) => send('POST', `${WIDGETS}?dryRun=All`, { body: widget('trial', size) });
  await expect.poll(async () => (await attempt(1)).body.spec?.colour).toBe('red');
  await expect.poll(async () => (await attempt(10)).status).toBe(403);

  const created = await send('POST', WIDGETS, { body: widget('small', 1) });
  const converted = await send('GET', `${WIDGETS.replace('v1', 'v2')}/small`);
  return {
    absent,
    created: created.body.spec,
    refused: await send('POST', WIDGETS, { body: widget('large', 10) }),
    converted: [converted.body.apiVersion, converted.body.spec],
    calls: [...calls].sort(),
  };
}

async function tryUsers({ send, addUser, url, signer }: Envtest) {
  const whoIs = async (as) => {
    const review = await send('POST', '/apis/authentication.k8s.io/v1/selfsubjectreviews', { as, body: {} });
    const { username, groups } = review.body.status.userInfo;
    return { username, groups };
  };
  const alice = addUser('alice', ['dev', 'ops']);
  await send('POST', `${CORE}/serviceaccounts`, { body: { metadata: { name: 'robot' } } });
  const { token } = (await send('POST', `${CORE}/serviceaccounts/robot/token`, { body: { spec: {} } })).body.status;
  expect(readClaims(token)).toMatchObject({ iss: `${url}/`, aud: [`${url}/`] });
  expect(isSignedBy(token, readVerifyingKeys(signer.cert)[0])).toBe(true);
  return {
    alice: await whoIs(alice),
    robot: await whoIs(token),
    withoutRole: await send('GET', `${CORE}/pods`, { as: alice }),
    anonymous: await send('GET', '/api', { as: null }),
    stranger: await send('GET', '/api', { as: issueClient(newAuthority(), 'admin', ['system:masters']) }),
  };
}

/** What is left of an owner's dependent and of a deleted namespace, and what has become of a pod. */
async function leaveWorkForControllers({ send }: Envtest) {
  const owner = (await send('POST', `${CORE}/configmaps`, { body: { metadata: { name: 'owner' } } })).body.metadata;
  const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'owner', uid: owner.uid }];
  await send('POST', `${CORE}/configmaps`, { body: { metadata: { name: 'dependent', ownerReferences } } });
  await send('DELETE', `${CORE}/configmaps/owner`);
  await send('POST', '/api/v1/namespaces', { body: { metadata: { name: 'doomed' } } });
  await send('DELETE', '/api/v1/namespaces/doomed');
  await send('POST', `${CORE}/pods`, { body: pod('lonely') });
  return async () => ({
    dependent: (await send('GET', `${CORE}/configmaps/dependent`)).status,
    namespace: (await send('GET', '/api/v1/namespaces/doomed')).status,
    pod: (await send('GET', `${CORE}/pods/lonely`)).body.status.phase,
  });
}

async function tryEverything(context: Context, assets: string) {
  const flags = {
    'runtime-config': 'autoscaling/v2=false,batch/v1/cronjobs=false,node.k8s.io/v1=false',
    'enable-admission-plugins': 'AlwaysPullImages,OwnerReferencesPermissionEnforcement',
  };
  const envtest = await startEnvtest(context, { assets, flags });
  const get = async (path: string) => (await envtest.send('GET', path)).body;
  const names = async (path: string) => (await get(path)).items.map(({ metadata }) => metadata.name);
  await expect.poll(async () => (await get(CORE)).status).toEqual({ phase: 'Active' });
  const leftovers = await leaveWorkForControllers(envtest);
  const results = {
    widgets: await tryWidgets(context, envtest),
    users: await tryUsers(envtest),
    pod: (await get(`${CORE}/pods/lonely`)).spec,
    serviceRange: (await get('/apis/networking.k8s.io/v1/servicecidrs/kubernetes')).spec,
    groups: (await get('/apis')).groups,
    batch: await get('/apis/batch/v1'),
    switchedOff: [
      await get('/apis/batch/v1/cronjobs'),
      await get('/apis/autoscaling/v2'),
      await get('/apis/node.k8s.io'),
    ],
    apiServices: await names('/apis/apiregistration.k8s.io/v1/apiservices'),
    inBeing: [await names('/api/v1/nodes'), await names('/api/v1/serviceaccounts'), await names(`${CORE}/configmaps`)],
    leftovers: await leftovers(),
  };
  const { code, stderr } = await envtest.stop();
  return { results: { ...results, code }, stderr };
}

test('the real programs and ours give the same results under envtest', async (context) => {
  const real = await tryEverything(context, dirname(needProgram(context, 'kube-apiserver')));
  const ours = await tryEverything(context, await ourAssets(context));

  expect(ours.results).toEqual(real.results);
  expect(ours.results.widgets.calls).toEqual(['/convert?timeout=30s', '/mutate?timeout=10s', '/validate?timeout=10s']);
  expect(ours.results.leftovers).toEqual({ dependent: 200, namespace: 200, pod: 'Pending' });
  expect(ours.stderr).toBe('');
});

test.for([
  ['garbagecollector,namespace', 'Pending'],
  ['all', 'Running'],
])('KUBETWIN_CONTROLLERS=%s collects garbage, and leaves a pod %s', async ([controllers, phase], context) => {
  const env = { KUBETWIN_CONTROLLERS: controllers };
  const leftovers = await leaveWorkForControllers(
    await startEnvtest(context, { assets: await ourAssets(context), env }),
  );
  await expect.poll(leftovers).toEqual({ dependent: 404, namespace: 404, pod: phase });
});

describe('flags', () => {
  test('each one that is not honoured is named in a warning', async (context) => {
    const auditLog = join(temporaryFolder(context), 'audit.log');
    const flags = {
      'feature-gates': 'ImageVolume=true,WatchList=false',
      'runtime-config': 'resource.k8s.io/v1beta2=true,apps/v1=true',
      'enable-admission-plugins': 'PodNodeSelector',
      'authorization-mode': 'Node,RBAC',
      'max-requests-inflight': '1',
      'audit-policy-file': 'policy.yaml',
      'audit-log-path': auditLog,
    };
    const { send, stop } = await startEnvtest(context, { assets: await ourAssets(context), flags });
    await send('GET', `${CORE}/pods`);

    expect((await stop()).stderr.trim().split('\n')).toEqual(
      [
        'PodNodeSelector',
        '--audit-policy-file',
        'Node',
        'ImageVolume',
        'WatchList',
        'v1beta2',
        '--max-requests-inflight',
      ].map((name) => expect.stringMatching(`^warning: .*${name}`)),
    );
    expect(readFileSync(auditLog, 'utf8')).toContain(`"requestURI":"${CORE}/pods"`);
  });

  test('AlwaysAllow lets in anyone who has credentials', async (context) => {
    const flags = { 'authorization-mode': 'AlwaysAllow' };
    const { send, addUser } = await startEnvtest(context, { assets: await ourAssets(context), flags });
    expect((await send('GET', `${CORE}/secrets`, { as: addUser('alice', []) })).status).toBe(200);
    expect((await send('GET', `${CORE}/secrets`, { as: null })).status).toBe(401);
  });

  test('pods and Services work with all other groups but RBAC switched off', async (context) => {
    const flags = { 'runtime-config': 'api/all=false,api/v1=true,rbac.authorization.k8s.io/v1' };
    const { send, stop } = await startEnvtest(context, { assets: await ourAssets(context), flags });
    const service = { metadata: { name: 'web' }, spec: { ports: [{ port: 80 }] } };

    expect((await send('GET', '/apis')).body.groups).toMatchObject([{ name: 'rbac.authorization.k8s.io' }]);
    expect((await send('POST', `${CORE}/pods`, { body: pod('web') })).status).toBe(201);
    expect((await send('POST', `${CORE}/services`, { body: service })).body.spec.clusterIP).toMatch(/^10\.0\.0\./);
    expect(await stop()).toEqual({ code: 0, stderr: '' });
  });

  test.for([
    ['client-ca-file', '/dev/null', 'does not hold a certificate'],
    ['enable-admission-plugins', 'Nonsense', '"Nonsense" is not one of'],
    ['runtime-config', 'apps/v1=maybe', '"maybe" is not true or false'],
    ['runtime-config', 'api/all=false', 'RBAC needs'],
  ])('--%s=%s stops the start with one line', async ([name, value, cause], context) => {
    const starting = startEnvtest(context, { assets: await ourAssets(context), flags: { [name]: value } });
    await expect(starting).rejects.toThrow(new RegExp(`^exited with 1: kubetwin: .*${cause}.*\n$`));
  });

  test('etcd says that a data directory does not bring its data back', async (context) => {
    const [assets, dataDir] = [await ourAssets(context), temporaryFolder(context)];
    expect((await (await startEtcd(context, assets, dataDir)).stop()).stderr).toBe('');
    expect((await (await startEtcd(context, assets, dataDir)).stop()).stderr).toContain('keeps no data');
  });
});

describe('kubetwin envtest', () => {
  test('prints exports that a shell reads back, and can be run again', async (context) => {
    const assets = await ourAssets(context);
    const { stdout } = await runKubetwin(context, ['envtest', assets]);
    const script = `${stdout} echo "$TEST_ASSET_ETCD"; "$TEST_ASSET_KUBE_APISERVER" --version`;
    expect(await outputOf('sh', ['-c', script])).toMatch(`${assets}/etcd\nKubernetes v1.34`);
    needProgram(context, 'kubectl');
    expect((await runCommand(join(assets, 'kubectl'), ['version', '--client'])).code).toBe(0);
  });

  test("leaves someone else's programs alone", async (context) => {
    const assets = temporaryFolder(context);
    writeFileSync(join(assets, 'kube-apiserver'), 'the real one');
    const outcome = await runKubetwin(context, ['envtest', assets]);
    expect(outcome).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining('some other kube-apiserver'),
    });
    expect(readFileSync(join(assets, 'kube-apiserver'), 'utf8')).toBe('the real one');
  });
});
