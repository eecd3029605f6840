import { expect, test } from 'vitest';
import { joinApiVersion } from '../../kube/kind.ts';
import { Catalog } from './catalog.ts';

const catalog = new Catalog();

test('every resource and subresource has a shape', () => {
  const kinds = catalog.resources.flatMap((resource) => [
    resource,
    ...resource.subresources.map((subresource) => ({ ...resource, ...subresource })),
  ]);
  expect(kinds.length).toBeGreaterThan(100);
  const shapeless = kinds.filter(
    ({ group, version, kind }) => !catalog.kindShape(joinApiVersion(group, version), kind),
  );
  expect(shapeless).toEqual([]);
});

test('the meta kinds belong to every group version, and nested types to none', () => {
  expect(catalog.kindShape('apps/v1', 'DeleteOptions')).toBe(catalog.kindShape('meta.k8s.io/v1', 'DeleteOptions'));
  expect(catalog.kindShape('apps/v1', 'DeleteOptions')?.fields.has('propagationPolicy')).toBe(true);
  expect(catalog.kindShape('v1', 'Container')).toBeUndefined();
  expect(catalog.kindShape('__proto__', 'Pod')).toBeUndefined();
});

test('embedded structs are flattened in place', () => {
  const fields = [...catalog.shape('io.k8s.api.core.v1.Probe').fields.keys()];
  expect(fields.slice(0, 5)).toEqual(['exec', 'httpGet', 'tcpSocket', 'grpc', 'initialDelaySeconds']);
});

test('a keyed list knows its keys, and the default of a key that may be left out', () => {
  expect(catalog.shape('io.k8s.api.core.v1.ServiceSpec').fields.get('ports')).toMatchObject({
    shape: { type: 'list', listType: 'map', keys: ['port', 'protocol'] },
    patchMergeKey: 'port',
  });
  expect(catalog.shape('io.k8s.api.core.v1.ServicePort').fields.get('protocol')?.default).toBe('TCP');
});

test('a type may contain itself', () => {
  const schema = catalog.shape('io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaProps');
  expect(schema.fields.get('not')?.shape).toBe(schema);
});
