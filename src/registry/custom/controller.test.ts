import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { createCluster } from '../../cluster/library/cluster.ts';
import { kindOf } from '../../kube/kind.ts';
import { APIService, CustomResourceDefinition } from '../../kube/types.ts';
import { createAuthority, issueServing } from '../../transport/certificates.ts';

const V1 = kindOf<any>('example.test/v1', 'Widget', 'widgets', false);
const V2 = kindOf<any>('example.test/v2', 'Widget', 'widgets', false);
const DEFINITION = { name: 'widgets.example.test' };
const ONE = { name: 'one' };

const version = (name: string, field: string, served = true) => ({
  name,
  served,
  storage: name === 'v1',
  schema: { openAPIV3Schema: { type: 'object', properties: { [field]: { type: 'integer' } } } },
});

async function withWidgets(spec: object = {}) {
  const cluster = await createCluster({ apiOnly: true, bare: true, clock: 'virtual' });
  onTestFinished(() => cluster.stop());
  const define = async (plural: string, more: object) => {
    const names = { kind: 'Widget', plural };
    const versions = [version('v1', 'size'), version('v2', 'width')];
    const metadata = { name: `${plural}.example.test` };
    await cluster.client.create(CustomResourceDefinition, {
      metadata,
      spec: { group: 'example.test', scope: 'Cluster', names, versions, ...more },
    });
    await cluster.settle();
  };
  await define('widgets', spec);
  return { cluster, client: cluster.client, define };
}

/** A conversion webhook that renames `size` and `width`, and then lets `tamper` change its answer. */
async function converter(tamper: (response: any) => object = (response) => response) {
  const authority = createAuthority('test');
  const server = createServer(issueServing(authority, ['127.0.0.1']), async (request, answer) => {
    const { request: asked, ...type } = (await json(request)) as any;
    const convertedObjects = asked.objects.map(({ size, width, ...rest }: any) => ({
      ...rest,
      apiVersion: asked.desiredAPIVersion,
      metadata: { ...rest.metadata, labels: { converted: 'yes' }, finalizers: ['example.test/ignored'] },
      size: width,
      width: size,
    }));
    answer.setHeader('content-type', 'application/json');
    answer.end(
      JSON.stringify({
        ...type,
        response: tamper({ uid: asked.uid, result: { status: 'Success' }, convertedObjects }),
      }),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const clientConfig = { url, caBundle: Buffer.from(authority.cert).toString('base64') };
  return { conversion: { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig } } };
}

test('a webhook converts both ways, and may change labels but no other metadata', async () => {
  const { client } = await withWidgets(await converter());
  await client.create(V2, { metadata: ONE, width: 3 });

  const stored = await client.get(V1, ONE);
  expect(stored).toMatchObject({ size: 3, metadata: { labels: { converted: 'yes' } } });
  expect(stored.metadata.finalizers).toBeUndefined();
  expect((await client.list(V2)).items).toMatchObject([{ apiVersion: V2.apiVersion, width: 3 }]);
});

test.each([
  [(response: any) => ({ ...response, result: { status: 'Failure', message: 'no' } }), 'Kind=Widget failed: no'],
  [(response: any) => ({ ...response, uid: 'other' }), 'expected response.uid'],
  [(response: any) => ({ ...response, convertedObjects: [] }), 'returned 0 objects, expected 1'],
  [(response: any) => ({ ...response, convertedObjects: [7] }), 'returned invalid object at index 0'],
])('a bad answer from the webhook fails only the requests that need it (%#)', async (tamper, problem) => {
  const { client } = await withWidgets(await converter(tamper));
  await client.create(V1, { metadata: ONE, size: 3 });

  await expect(client.get(V2, ONE)).rejects.toThrow(problem);
  expect(await client.get(V1, ONE)).toMatchObject({ size: 3 });
});

test('a definition whose kind is taken is established once the other is deleted', async () => {
  const { cluster, client, define } = await withWidgets();
  const reasons = async () =>
    (await client.get(CustomResourceDefinition, { name: 'others.example.test' })).status.conditions?.map(
      ({ reason }) => reason,
    );
  await define('others', {});
  expect(await reasons()).toEqual(['ListKindConflict', 'NotAccepted']);

  await client.delete(CustomResourceDefinition, DEFINITION);
  await cluster.settle();
  expect(await reasons()).toEqual(['NoConflicts', 'InitialNamesAccepted']);
});

test('each served version has an APIService for as long as it is served', async () => {
  const { cluster, client } = await withWidgets();
  const versions = async () =>
    (await client.list(APIService)).items
      .filter(({ spec }) => spec.group === 'example.test')
      .map(({ spec }) => spec.version);
  expect(await versions()).toEqual(['v1', 'v2']);

  await client.patch(CustomResourceDefinition, DEFINITION, 'json', [
    { op: 'replace', path: '/spec/versions/1/served', value: false },
  ]);
  await cluster.settle();
  expect(await versions()).toEqual(['v1']);
});

test('objects go with their definition even when no version is served', async () => {
  const { cluster, client, define } = await withWidgets();
  await client.create(V1, { metadata: ONE });
  await client.patch(CustomResourceDefinition, DEFINITION, 'merge', {
    spec: { versions: [version('v1', 'size', false)] },
  });
  await client.delete(CustomResourceDefinition, DEFINITION);
  await cluster.settle();

  await define('widgets', {});
  expect((await client.list(V1)).items).toEqual([]);
});
