// Joins Go's type records (names, numbers, pointers, omitempty) with OpenAPI (required fields, enums, merge rules).
import { compareText, isObject } from '../../src/kube/json.ts';
import { joinApiVersion } from '../../src/kube/kind.ts';
import {
  type CatalogRecord,
  type FieldRecord,
  type FieldTraits,
  type FieldType,
  META,
  PRIMITIVE_TYPES,
  type TypeRecord,
} from '../../src/schema/catalog/records.ts';
import type { GoStruct, GoType } from './go-types.ts';
import { pathOf, type Reference, type Schema } from './reference.ts';

/** Group versions that travel on the wire although the reference does not list them in discovery. */
const UNSERVED_PACKAGES = {
  'meta.k8s.io/v1': META,
  'admission.k8s.io/v1': 'io.k8s.api.admission.v1',
  'apidiscovery.k8s.io/v2': 'io.k8s.api.apidiscovery.v2',
  'metrics.k8s.io/v1beta1': 'io.k8s.metrics.pkg.apis.metrics.v1beta1',
};
const SCALARS = { bool: 'boolean', string: 'string', int32: 'int32', int64: 'int64', float64: 'number' } as const;
const PRIMITIVES = new Map<string, string>(Object.entries(PRIMITIVE_TYPES).map(([type, name]) => [name, type]));
const TYPE_META = `${META}.TypeMeta`;

export function extractCatalog(reference: Reference, structs: readonly GoStruct[]): CatalogRecord {
  const groups = reference.groups();
  const apiVersions = groups.flatMap(({ name, versions }) => versions.map((version) => joinApiVersion(name, version)));
  const schemas = new Map(
    [...apiVersions.map(pathOf), '/api', '/apis', '/version'].flatMap((path) => reference.schemas(path)),
  );
  const packages = { ...servedPackages(schemas), ...UNSERVED_PACKAGES };

  const prefixes = new Set(Object.values(packages));
  const isKind = (struct: GoStruct): boolean => prefixes.has(packageOf(struct.name)) && hasTypeMeta(struct);
  const collector = new TypeCollector(schemas);
  for (const struct of structs) if (schemas.has(struct.name) || isKind(struct)) collector.add(struct);

  const lost = [...schemas.keys()].filter((name) => !collector.types.has(name) && !PRIMITIVES.has(name));
  if (lost.length > 0) throw new Error(`no Go type was found for ${lost.join(', ')}`);
  const resources = apiVersions.flatMap((apiVersion) => reference.resources(apiVersion));
  return { groups, resources, packages, types: sortedRecord(collector.types) };
}

export function packageOf(name: string): string {
  return name.slice(0, name.lastIndexOf('.'));
}

function servedPackages(schemas: ReadonlyMap<string, Schema>): Record<string, string> {
  const packages = new Map<string, string>();
  for (const [name, schema] of schemas) {
    if (packageOf(name) === META) continue;
    for (const { group, version } of schema['x-kubernetes-group-version-kind'] ?? []) {
      packages.set(joinApiVersion(group, version), packageOf(name));
    }
  }
  return sortedRecord(packages);
}

function sortedRecord<T>(map: ReadonlyMap<string, T>): Record<string, T> {
  return Object.fromEntries([...map].sort(([a], [b]) => compareText(a, b)));
}

function hasTypeMeta(struct: GoStruct): boolean {
  return struct.fields().some(({ type }) => type.kind === 'struct' && type.name === TYPE_META);
}

class TypeCollector {
  readonly types = new Map<string, TypeRecord>();
  readonly #schemas: ReadonlyMap<string, Schema>;

  constructor(schemas: ReadonlyMap<string, Schema>) {
    this.#schemas = schemas;
  }

  /** OpenAPI describes the fields of a struct that is only ever embedded as those of its `host`. */
  add(struct: GoStruct, host?: Schema): void {
    if (this.types.has(struct.name) || PRIMITIVES.has(struct.name)) return;
    const own = this.#schemas.get(struct.name);
    const schema = own ?? host;
    const fields: FieldRecord[] = [];
    this.types.set(struct.name, {
      typeMeta: hasTypeMeta(struct) || undefined,
      mapType: own?.['x-kubernetes-map-type'],
      unions: own?.['x-kubernetes-unions'],
      fields,
    });
    for (const { name: goName, tags, type } of struct.fields()) {
      const [name = '', ...options] = tags.get('json')?.split(',') ?? [goName];
      const number = Number(tags.get('protobuf')?.split(',')[1] ?? 0);
      if (name === '-' || (type.kind === 'struct' && type.name === TYPE_META)) continue;
      if (name === '' && type.kind === 'struct') {
        this.add(type, schema);
        fields.push(['', number, type.name]);
      } else {
        const traits = traitsOf(name, type, options, schema);
        const field = [name, number, this.#fieldType(type)] as const;
        fields.push(Object.values(traits).some((trait) => trait !== undefined) ? [...field, traits] : field);
      }
    }
  }

  #fieldType(type: GoType): FieldType {
    switch (type.kind) {
      case 'pointer':
        return this.#fieldType(type.element);
      case 'map':
        return { map: this.#fieldType(type.element) };
      case 'slice':
        if (type.element.kind === 'uint8') return 'bytes';
        // A named list of strings, such as ExtraValue, is a message of its own in protobuf.
        if (type.name !== undefined && type.element.kind === 'string') return 'strings';
        return { list: this.#fieldType(type.element) };
      case 'struct':
        this.add(type);
        return PRIMITIVES.get(type.name) ?? type.name;
      case 'int':
        return 'int32';
      case 'other':
      case 'uint8':
        return 'json';
      default:
        return SCALARS[type.kind];
    }
  }
}

function traitsOf(name: string, type: GoType, options: readonly string[], parent: Schema | undefined): FieldTraits {
  const schema = parent?.properties?.[name] ?? {};
  return {
    pointer: type.kind === 'pointer' || undefined,
    omit: options.includes('omitzero') ? 'zero' : options.includes('omitempty') ? undefined : 'never',
    required: parent?.required?.includes(name) || undefined,
    // Every struct that is not a pointer has the default `{}`, so that one goes without saying.
    default: isObject(schema.default) ? undefined : schema.default,
    enum: (schema.items ?? schema.additionalProperties ?? schema).enum,
    listType: schema['x-kubernetes-list-type'],
    keys: schema['x-kubernetes-list-map-keys'],
    mapType: schema['x-kubernetes-map-type'],
    patchStrategy: schema['x-kubernetes-patch-strategy'],
    patchMergeKey: schema['x-kubernetes-patch-merge-key'],
  };
}
