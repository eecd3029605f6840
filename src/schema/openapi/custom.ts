// How one served version of a CustomResourceDefinition is published.
import { isObject, type JsonObject, omit, own } from '../../kube/json.ts';
import type { CustomResourceDefinition, CustomResourceDefinitionVersion, JSONSchemaProps } from '../../kube/types.ts';
import type { ApiResource } from '../catalog/catalog.ts';
import { META } from '../catalog/records.ts';
import { DESCRIPTIONS } from './descriptions.ts';
import type { SchemaSet } from './schemas.ts';

export interface CustomVersion {
  readonly spec: CustomResourceDefinition['spec'];
  readonly version: CustomResourceDefinitionVersion;
}

const VERBS = ['get', 'list', 'create', 'update', 'patch', 'delete', 'deletecollection'];
const SUBRESOURCE_VERBS = ['get', 'update', 'patch'];
const INT_OR_STRING = [{ type: 'integer' }, { type: 'string' }];

/** `com.example.v1.Widget` for a Widget of `example.com/v1`. */
export function customTypeName(group: string, version: string, kind: string): string {
  return [...group.split('.').reverse(), version, kind].join('.');
}

export function customResource({ spec: { group, names, scope }, version }: CustomVersion): ApiResource {
  const subresources = (['status', 'scale'] as const).filter((name) => version.subresources?.[name] !== undefined);
  return {
    group,
    version: version.name,
    plural: names.plural,
    singular: names.singular ?? '',
    kind: names.kind,
    namespaced: scope === 'Namespaced',
    verbs: VERBS,
    shortNames: [],
    categories: [],
    subresources: subresources.map((name) => ({ name, kind: names.kind, verbs: SUBRESOURCE_VERBS })),
  };
}

export function listKindOf({ spec: { names } }: CustomVersion): string {
  return names.listKind ?? `${names.kind}List`;
}

/** Adds the schemas of the kind and of its list. */
export function defineCustomSchemas(custom: CustomVersion, schemas: SchemaSet): void {
  const { group, names } = custom.spec;
  const { name: version, schema, selectableFields } = custom.version;
  const define = (kind: string, body: JsonObject): void =>
    schemas.define(customTypeName(group, version, kind), {
      ...body,
      'x-kubernetes-group-version-kind': [{ group, kind, version }],
      'x-kubernetes-selectable-fields': selectableFields?.map(({ jsonPath }) => ({ fieldPath: jsonPath.slice(1) })),
    });

  define(names.kind, rootSchema(schema?.openAPIV3Schema ?? { type: 'object' }, schemas));
  const items = { type: 'array', items: schemas.refer(customTypeName(group, version, names.kind)) };
  define(listKindOf(custom), {
    description: `${listKindOf(custom)} is a list of ${names.kind}`,
    type: 'object',
    required: ['items'],
    properties: { ...metaProperties('ListMeta', schemas), items },
  });
}

function rootSchema(schema: JSONSchemaProps, schemas: SchemaSet): JsonObject {
  // kubectl would refuse the unknown fields of an object that lists any properties.
  if (schemas.dialect === 'v2' && schema['x-kubernetes-preserve-unknown-fields']) return { type: 'object' };
  const published = publish(schema, schemas);
  return { ...published, properties: { ...published.properties, ...metaProperties('ObjectMeta', schemas) } };
}

function metaProperties(metadata: 'ObjectMeta' | 'ListMeta', schemas: SchemaSet): Record<string, JSONSchemaProps> {
  // Every kind describes these two fields in the same words.
  const text = (field: string): JSONSchemaProps => ({
    description: own(DESCRIPTIONS, `${META}.Status/${field}`),
    type: 'string',
  });
  const description = `Standard ${metadata === 'ListMeta' ? 'list' : "object's"} metadata.`;
  return {
    apiVersion: text('apiVersion'),
    kind: text('kind'),
    metadata: schemas.refer(`${META}.${metadata}`, { description }),
  };
}

function publish(declared: JSONSchemaProps, schemas: SchemaSet): JSONSchemaProps {
  const structural = omit(declared, 'example', 'externalDocs');
  const schema = schemas.dialect === 'v2' ? loosenedForV2(structural) : withIntOrStringSpelledOut(structural);
  const child = <T>(value: T): T => (isObject(value) ? (publish(value, schemas) as T) : value);
  const properties =
    schema.properties &&
    Object.fromEntries(Object.entries(schema.properties).map(([key, value]) => [key, child(value)]));
  const published = {
    ...schema,
    properties,
    items: child(schema.items),
    additionalProperties: child(schema.additionalProperties),
  };

  const opaque = schemas.dialect === 'v2' && schema['x-kubernetes-preserve-unknown-fields'];
  if (!schema['x-kubernetes-embedded-resource'] || opaque) return published;
  return {
    ...published,
    required: [...new Set([...(schema.required ?? []), 'kind', 'apiVersion'])],
    properties: { ...properties, ...metaProperties('ObjectMeta', schemas) },
  };
}

function withIntOrStringSpelledOut(schema: JSONSchemaProps): JSONSchemaProps {
  const saysSo = (part?: JSONSchemaProps): boolean => part?.anyOf?.map(({ type }) => type).join() === 'integer,string';
  if (!schema['x-kubernetes-int-or-string'] || saysSo(schema) || saysSo(schema.allOf?.[0])) return schema;
  if (schema.anyOf === undefined) return { ...schema, anyOf: INT_OR_STRING };
  return { ...schema, allOf: [{ anyOf: INT_OR_STRING }, ...(schema.allOf ?? [])] };
}

/** Drops what version 2 cannot say, and whatever would make kubectl refuse a value that the server accepts. */
function loosenedForV2(schema: JSONSchemaProps): JSONSchemaProps {
  const { nullable, type, properties, additionalProperties } = schema;
  const open = schema['x-kubernetes-preserve-unknown-fields'] === true;
  const plain = omit(schema, 'allOf', 'oneOf', 'anyOf', 'not', 'default', 'nullable', 'required');
  const shallow = nullable || open ? omit(plain, 'items', 'properties') : plain;
  const loose = nullable || (open && (type === 'object' || type === 'array')) ? omit(shallow, 'type') : shallow;

  if (isObject(additionalProperties) && additionalProperties.nullable) return loose;
  const required = schema.required?.filter((name) => nullable || open || !own(properties, name)?.nullable);
  return required?.length ? { ...loose, required } : loose;
}
