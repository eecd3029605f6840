import { expect, test } from 'vitest';
import { valueAt } from '../kube/json.ts';
import type { CustomResourceDefinition, JSONSchemaProps } from '../kube/types.ts';
import { Catalog } from '../schema/catalog/catalog.ts';
import { Reader } from '../schema/protobuf/wire.ts';
import { type OpenApiAnswer, type OpenApiRequest, OpenApiRoutes } from './openapi.ts';

const catalog = new Catalog();
const WIDGET = 'com.example.v1.Widget';

function widgets(properties: Record<string, JSONSchemaProps>, established = 'True'): CustomResourceDefinition {
  const schema = { openAPIV3Schema: { type: 'object', required: Object.keys(properties), properties } };
  const names = { plural: 'widgets', kind: 'Widget' };
  const versions = [
    { name: 'v1', served: true, storage: true, schema, subresources: { status: {} } },
    { name: 'v2', served: false, storage: false, schema },
  ];
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'widgets.example.com', uid: '1', resourceVersion: '1', creationTimestamp: '' },
    spec: { group: 'example.com', scope: 'Namespaced', names, versions },
    status: { conditions: [{ type: 'Established', status: established }], acceptedNames: names, storedVersions: [] },
  };
}

class Site {
  definitions: CustomResourceDefinition[];
  readonly #routes = new OpenApiRoutes({ catalog, version: 'v1.34.3', definitions: () => this.definitions });

  constructor(...definitions: CustomResourceDefinition[]) {
    this.definitions = definitions;
  }

  get(url: string, headers: Partial<OpenApiRequest> = {}): Promise<OpenApiAnswer | undefined> {
    const [path = '', query] = url.split('?');
    return this.#routes.answer({ path, query: new URLSearchParams(query), ...headers });
  }

  async read(url: string, ...path: string[]): Promise<unknown> {
    return valueAt(JSON.parse(String((await this.get(url))?.body)), path);
  }

  link(section: string): Promise<string> {
    return this.read('/openapi/v3', 'paths', section, 'serverRelativeURL') as Promise<string>;
  }
}

/** The first delimited field with each of these numbers, one inside the other. */
function fieldAt(bytes: Buffer, [number, ...rest]: readonly number[]): Buffer {
  if (number === undefined) return bytes;
  const reader = new Reader(bytes);
  for (let tag = reader.varint(); tag >> 3 !== number; tag = reader.varint()) reader.skip(tag & 7);
  return fieldAt(reader.bytes(), rest);
}

test('every document is complete: each reference leads to a schema in it', async () => {
  const site = new Site(widgets({}));
  const sections = Object.keys((await site.read('/openapi/v3', 'paths')) as object);
  expect(sections).toEqual(expect.arrayContaining(['api/v1', 'apis/apps/v1', 'apis/example.com/v1', 'version']));
  for (const url of ['/openapi/v2', ...(await Promise.all(sections.map((section) => site.link(section))))]) {
    const text = String((await site.get(url))?.body);
    const document: unknown = JSON.parse(text);
    const targets = new Set([...text.matchAll(/"\$ref":"#\/([^"]+)"/g)].map(([, target = '']) => target));
    expect([...targets].filter((target) => valueAt(document, target.split('/')) === undefined)).toEqual([]);
  }
});

test('a PATCH tells kubectl its kind, its patch types, and that the server validates fields', async () => {
  const site = new Site(widgets({}));
  const patchOf = (apiVersion: string, plural: string): Promise<unknown> =>
    site.read(
      `/openapi/v3/apis/${apiVersion}`,
      'paths',
      `/apis/${apiVersion}/namespaces/{namespace}/${plural}/{name}`,
      'patch',
    );
  const strategic = ['requestBody', 'content', 'application/strategic-merge-patch+json'];
  const parameters = expect.arrayContaining([expect.objectContaining({ name: 'fieldValidation', in: 'query' })]);

  const builtIn = await patchOf('apps/v1', 'deployments');
  expect(builtIn).toMatchObject({ parameters, 'x-kubernetes-group-version-kind': { kind: 'Deployment' } });
  expect(builtIn).toHaveProperty(strategic);
  const custom = await patchOf('example.com/v1', 'widgets');
  expect(custom).toMatchObject({ parameters, operationId: 'patchExampleComV1NamespacedWidget' });
  expect(custom).not.toHaveProperty(strategic);
});

test('built-in schemas carry their merge rules', async () => {
  const path = ['components', 'schemas', 'io.k8s.api.core.v1.Container', 'properties', 'ports'];
  expect(await new Site().read('/openapi/v3/api/v1', ...path)).toMatchObject({
    'x-kubernetes-list-type': 'map',
    'x-kubernetes-list-map-keys': ['containerPort', 'protocol'],
    'x-kubernetes-patch-strategy': 'merge',
    'x-kubernetes-patch-merge-key': 'containerPort',
  });
});

test('version 2 loosens a custom schema wherever kubectl would refuse what the server accepts', async () => {
  const properties = {
    size: { type: 'integer', default: 1 },
    note: { type: 'string', nullable: true },
    extra: { type: 'object', properties: { a: { type: 'string' } }, 'x-kubernetes-preserve-unknown-fields': true },
  };
  const site = new Site(widgets(properties));
  expect(await site.read('/openapi/v3/apis/example.com/v1', 'components', 'schemas', WIDGET)).toMatchObject({
    properties,
  });
  expect(await site.read('/openapi/v2', 'definitions', WIDGET, 'required')).toEqual(['size', 'extra']);
  expect(await site.read('/openapi/v2', 'definitions', WIDGET, 'properties')).toEqual(
    expect.objectContaining({
      size: { type: 'integer' },
      note: {},
      extra: { 'x-kubernetes-preserve-unknown-fields': true },
    }),
  );
});

test('only served versions of established definitions are published', async () => {
  expect(await new Site(widgets({})).get('/openapi/v3/apis/example.com/v2')).toMatchObject({ status: 404 });
  expect(await new Site(widgets({}, 'False')).get('/openapi/v3/apis/example.com/v1')).toMatchObject({ status: 404 });
});

test('a changed definition moves its own document and no other', async () => {
  const site = new Site(widgets({}));
  const [custom, core] = [await site.link('apis/example.com/v1'), await site.link('api/v1')];
  const coreBody = (await site.get(core))?.body;
  await site.get(custom);

  site.definitions = [widgets({ size: { type: 'integer' } })];
  const moved = await site.link('apis/example.com/v1');
  expect(await site.get(custom)).toMatchObject({ status: 301, headers: { location: moved } });
  expect(await site.read(moved, 'components', 'schemas', WIDGET, 'required')).toEqual(['size']);
  expect((await site.get(core))?.body).toBe(coreBody);
});

test.for(['/openapi/v2', '/openapi/v3', '/openapi/v3/apis/apps/v1'])('%s can be revalidated', async (url) => {
  const site = new Site();
  const ifNoneMatch = (await site.get(url))?.headers.etag;
  expect(await site.get(url, { ifNoneMatch })).toMatchObject({ status: 304 });
  expect(await site.get(url, { ifNoneMatch: '"other"' })).toMatchObject({ status: 200 });
});

test('version 2 comes as protobuf when kubectl asks for that', async () => {
  const accept = 'application/json;q=0.5, application/com.github.proto-openapi.spec.v2@v1.0+protobuf';
  const { headers, body } = (await new Site(widgets({})).get('/openapi/v2', { accept })) as OpenApiAnswer;
  expect(headers['content-type']).toBe('application/com.github.proto-openapi.spec.v2.v1.0+protobuf');
  expect(String(fieldAt(body, [2, 2]))).toBe('1.34');
  const definition = fieldAt(body, [9, 1]);
  expect(String(fieldAt(definition, [1]))).toBe(WIDGET);
  expect(String(fieldAt(definition, [2, 22, 1]))).toBe('object');
});

test('other media types are refused, and other paths left to the server', async () => {
  expect(await new Site().get('/openapi/v2', { accept: 'text/html' })).toMatchObject({ status: 406 });
  expect(await new Site().get('/openapi/v4')).toBeUndefined();
});
