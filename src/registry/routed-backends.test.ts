import { describe, expect, onTestFinished, test } from 'vitest';
import { start } from '../../test/support/admission.ts';
import { type Script, scriptPath, startWebhook } from '../../tools/parity/webhook.ts';
import { ConfigMap, CustomResourceDefinition, Secret, Service, ValidatingWebhookConfiguration } from '../kube/types.ts';

const service = { namespace: 'default', name: 'hook' };
const guarding = (clientConfig: object) => ({
  metadata: { name: 'guard' },
  webhooks: [
    {
      name: 'guard.example.test',
      clientConfig,
      rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['secrets'] }],
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      timeoutSeconds: 30,
    },
  ],
});

async function guarded(options: Parameters<typeof start>[0], clientConfig: object = { service }) {
  const cluster = await start(options);
  await cluster.simulate('hook');
  await cluster.client.create(ValidatingWebhookConfiguration, guarding(clientConfig));
  return {
    ...cluster,
    write: () => cluster.send('POST', '/api/v1/namespaces/default/secrets', { metadata: { name: 'a' } }),
  };
}

async function byUrl(script: Script) {
  const webhook = await startWebhook();
  onTestFinished(() => webhook.close());
  return {
    webhook,
    ...(await guarded({}, { url: `https://${webhook.host}${scriptPath(script)}`, caBundle: webhook.caBundle })),
  };
}

describe('a webhook that only simulated pods back', () => {
  test.each([{}, { strict: true, allow: ['default/hook'] }, { strict: true, allow: ['guard.example.test'] }])(
    'is skipped with a warning under %j',
    async (options) => {
      const { write, waivers } = await guarded(options);
      expect(await write()).toMatchObject({ status: 201, warning: expect.stringContaining('was skipped') });
      expect(waivers.list()).toEqual([
        'webhook "guard.example.test" was skipped: only simulated pods back Service default/hook',
      ]);
    },
  );

  test.each([{ strict: true }, { bare: true }])('fails the request under %j', async (options) => {
    const { write } = await guarded(options);
    expect(await write()).toMatchObject({ status: 500, text: expect.stringContaining('no endpoints available') });
  });

  test('fails once its Service selects no pod', async () => {
    const { client, write } = await guarded({});
    await client.patch(Service, service, 'merge', { spec: { selector: { app: 'misspelt' } } });
    expect((await write()).status).toBe(500);
  });
});

test('a route sends the calls to a real process', async () => {
  const webhook = await startWebhook('hook.default.svc');
  onTestFinished(() => webhook.close());
  const { write, waivers } = await guarded(
    { routes: { 'default/hook': webhook.host } },
    { service, caBundle: webhook.caBundle },
  );
  expect(await write()).toMatchObject({ status: 201, warning: undefined });
  webhook.close();
  expect((await write()).status).toBe(500);
  expect(waivers.list()).toEqual([]);
});

test('a certificate from another authority is refused', async () => {
  const [{ client, write, webhook }, other] = [await byUrl({}), await startWebhook()];
  other.close();
  const clientConfig = { url: `https://${webhook.host}`, caBundle: other.caBundle };
  await client.patch(ValidatingWebhookConfiguration, { name: 'guard' }, 'merge', guarding(clientConfig));
  expect((await write()).text).toContain('certificate signed by unknown authority');
});

test('a webhook that hangs holds up no other write, nor the end of the cluster', async () => {
  const { client, lifetime } = await byUrl({ hang: true });
  const waiting = client.create(Secret, { metadata: { name: 'a' } }).catch((error: unknown) => error);
  await expect(client.create(ConfigMap, { metadata: { name: 'a' } })).resolves.toBeDefined();
  await lifetime.end();
  expect(await waiting).toMatchObject({ code: 500 });
});

test('a conversion is waived only where no field would be lost', async () => {
  const { client, clock, send, simulate } = await start();
  await simulate('hook');
  const version = (name: string, properties: object) => ({
    name,
    served: true,
    storage: name === 'v2',
    schema: { openAPIV3Schema: { type: 'object', properties: { kept: { type: 'string' }, ...properties } } },
  });
  await client.create(CustomResourceDefinition, {
    metadata: { name: 'widgets.example.test' },
    spec: {
      group: 'example.test',
      scope: 'Cluster',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [version('v1', { renamed: { type: 'string' } }), version('v2', {})],
      conversion: { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig: { service } } },
    },
  });
  await clock.settle();
  const create = (name: string) =>
    send('POST', '/apis/example.test/v1/widgets', {
      apiVersion: 'example.test/v1',
      kind: 'Widget',
      metadata: { name },
      [name]: 'x',
    });

  expect((await create('kept')).status).toBe(201);
  expect((await create('renamed')).text).toContain('conversion webhook for example.test/v1, Kind=Widget failed');
});
