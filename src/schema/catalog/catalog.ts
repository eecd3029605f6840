import { own } from '../../kube/json.ts';
import type { FieldShape, ListShape, Shape, StructShape } from '../shape.ts';
import data from './catalog.json' with { type: 'json' };
import {
  type ApiGroup,
  type ApiResource,
  type CatalogRecord,
  type FieldRecord,
  type FieldTraits,
  type FieldType,
  isPrimitive,
  jsonFields,
  META,
  type Primitive,
  type TypeRecord,
} from './records.ts';

export type { ApiGroup, ApiResource, ApiSubresource } from './records.ts';

const { groups, resources, packages, types } = data as unknown as CatalogRecord;

/** The built-in API of Kubernetes: its groups, resources and types. */
export class Catalog {
  /** In the order of discovery, with the core group first. */
  readonly groups: readonly ApiGroup[] = groups;
  readonly resources: readonly ApiResource[] = resources;
  readonly #shapes = new Map<string, StructShape>();

  /** With `serves`, it lists only those resources, and the groups and versions that they are in. */
  constructor(serves?: (resource: ApiResource) => boolean) {
    if (serves === undefined) return;
    this.resources = resources.filter(serves);
    const isServed = (group: string, version: string): boolean =>
      this.resources.some((each) => each.group === group && each.version === version);
    this.groups = groups
      .map((group) => ({ ...group, versions: group.versions.filter((version) => isServed(group.name, version)) }))
      .filter(({ versions }) => versions.length > 0);
  }

  /** The shape of a type, by its OpenAPI name. */
  shape(name: string): StructShape {
    return this.#shapes.get(name) ?? this.#buildStruct(name);
  }

  kindShape(apiVersion: string, kind: string): StructShape | undefined {
    const name = this.typeName(apiVersion, kind);
    return name === undefined ? undefined : this.shape(name);
  }

  /** The OpenAPI name of a kind. As in Go's scheme, every group version also has the meta kinds, such as Status. */
  typeName(apiVersion: string, kind: string): string | undefined {
    const prefix = own(packages, apiVersion);
    if (prefix === undefined) return undefined;
    return [`${prefix}.${kind}`, `${META}.${kind}`].find((name) => own(types, name)?.typeMeta);
  }

  /** Everything that is known about a type, for the codecs and documents that need more than its shape. */
  record(name: string): TypeRecord {
    const record = own(types, name);
    if (record === undefined) throw new Error(`the catalog has no type ${name}`);
    return record;
  }

  jsonFields(name: string): readonly FieldRecord[] {
    return jsonFields(this.record(name), (embedded) => this.record(embedded));
  }

  #buildStruct(name: string): StructShape {
    const fields = new Map<string, FieldShape>();
    const atomic = this.record(name).mapType === 'atomic';
    const shape: StructShape = { type: 'struct', name, fields, atomic, layout: undefined };
    // Cached before it is filled, because JSONSchemaProps contains itself.
    this.#shapes.set(name, shape);
    for (const field of this.jsonFields(name)) fields.set(field[0], this.#buildField(field));
    return shape;
  }

  #buildField([name, , type, traits = {}]: FieldRecord): FieldShape {
    return {
      name,
      shape: this.#buildValue(type, traits),
      // In JSON, `omitzero` acts like a nil pointer: the field is simply absent.
      pointer: traits.pointer === true || traits.omit === 'zero',
      omitEmpty: traits.omit !== 'never',
      default: traits.default,
      patchStrategy: traits.patchStrategy,
      patchMergeKey: traits.patchMergeKey,
    };
  }

  #buildValue(type: FieldType, traits: FieldTraits): Shape {
    const atomic = traits.mapType === 'atomic';
    if (isPrimitive(type)) return primitiveShape(type, traits);
    if (typeof type === 'string') {
      const struct = this.shape(type);
      return traits.mapType === undefined || struct.atomic === atomic ? struct : { ...struct, atomic };
    }
    if ('map' in type) return { type: 'map', values: this.#buildValue(type.map, {}), atomic };
    return listShape(this.#buildValue(type.list, {}), traits);
  }
}

function primitiveShape(type: Primitive, traits: FieldTraits): Shape {
  switch (type) {
    case 'strings':
      return listShape({ type: 'scalar', scalar: 'string' }, traits);
    case 'rawExtension':
      return { type: 'any', atomic: true };
    case 'fieldsV1':
    case 'json':
    case 'schemaOrArray':
    case 'schemaOrBool':
    case 'schemaOrStrings':
      return { type: 'any', atomic: false };
    default:
      return { type: 'scalar', scalar: type };
  }
}

/** Without a declared list type, server-side apply follows the patch strategy. */
function listShape(items: Shape, { listType, keys = [], patchStrategy, patchMergeKey }: FieldTraits): ListShape {
  if (listType !== undefined) return { type: 'list', items, listType, keys };
  if (!patchStrategy?.includes('merge')) return { type: 'list', items, listType: 'atomic', keys };
  if (patchMergeKey === undefined) return { type: 'list', items, listType: 'set', keys };
  return { type: 'list', items, listType: 'map', keys: [patchMergeKey] };
}
