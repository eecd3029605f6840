// The format of catalog.json, which `scripts/catalog` writes.
import type { Scalar } from '../shape.ts';

export interface CatalogRecord {
  readonly groups: readonly ApiGroup[];
  readonly resources: readonly ApiResource[];
  /** The prefix of the type names of each `apiVersion`. */
  readonly packages: Readonly<Record<string, string>>;
  /** By OpenAPI name. */
  readonly types: Readonly<Record<string, TypeRecord>>;
}

export interface ApiGroup {
  /** Empty for the core group. */
  readonly name: string;
  /** The preferred version comes first. */
  readonly versions: readonly string[];
}

export interface ApiResource {
  readonly group: string;
  readonly version: string;
  readonly plural: string;
  readonly singular: string;
  readonly kind: string;
  readonly namespaced: boolean;
  readonly verbs: readonly string[];
  readonly shortNames: readonly string[];
  readonly categories: readonly string[];
  readonly storageVersionHash?: string;
  readonly subresources: readonly ApiSubresource[];
}

export interface ApiSubresource {
  readonly name: string;
  readonly kind: string;
  /** Set when the kind belongs to another group version than the resource. */
  readonly group?: string;
  readonly version?: string;
  readonly verbs: readonly string[];
}

export interface TypeRecord {
  /** Has `kind` and `apiVersion`, which `fields` leaves out because protobuf carries them in the envelope. */
  readonly typeMeta?: true;
  readonly mapType?: string;
  readonly unions?: unknown;
  readonly fields: readonly FieldRecord[];
}

/**
 * The name is empty for an embedded struct, which is flat in JSON and nested in protobuf.
 * The number is 0 in types that have no protobuf form.
 */
export type FieldRecord = readonly [name: string, number: number, type: FieldType, traits?: FieldTraits];

/** A `Primitive` or a type's name, or a list or a string-keyed map of them. */
export type FieldType = string | { readonly list: FieldType } | { readonly map: FieldType };

/** The types that Go encodes by hand, beside the plain scalars. */
export type Primitive =
  Scalar | 'strings' | 'rawExtension' | 'fieldsV1' | 'json' | 'schemaOrArray' | 'schemaOrBool' | 'schemaOrStrings';

export interface FieldTraits {
  readonly pointer?: true;
  /** Which values JSON leaves out: by default the empty ones (`omitempty`); `zero` also covers structs and times. */
  readonly omit?: 'never' | 'zero';
  readonly required?: true;
  readonly default?: unknown;
  /** The values of the field, or of its items. */
  readonly enum?: readonly string[];
  readonly listType?: 'atomic' | 'set' | 'map';
  readonly keys?: readonly string[];
  readonly mapType?: string;
  readonly patchStrategy?: string;
  readonly patchMergeKey?: string;
}

export const META = 'io.k8s.apimachinery.pkg.apis.meta.v1';
export const APIEXTENSIONS = 'io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1';

/** The Go types that stand behind primitives, by the names that OpenAPI gives them. */
export const PRIMITIVE_TYPES = {
  time: `${META}.Time`,
  microTime: `${META}.MicroTime`,
  duration: `${META}.Duration`,
  fieldsV1: `${META}.FieldsV1`,
  quantity: 'io.k8s.apimachinery.pkg.api.resource.Quantity',
  intOrString: 'io.k8s.apimachinery.pkg.util.intstr.IntOrString',
  rawExtension: 'io.k8s.apimachinery.pkg.runtime.RawExtension',
  json: `${APIEXTENSIONS}.JSON`,
  schemaOrArray: `${APIEXTENSIONS}.JSONSchemaPropsOrArray`,
  schemaOrBool: `${APIEXTENSIONS}.JSONSchemaPropsOrBool`,
  schemaOrStrings: `${APIEXTENSIONS}.JSONSchemaPropsOrStringArray`,
} as const satisfies Partial<Record<Primitive, string>>;

export function isPrimitive(type: FieldType): type is Primitive {
  return typeof type === 'string' && !type.includes('.');
}

const TYPE_META: readonly FieldRecord[] = [
  ['kind', 0, 'string'],
  ['apiVersion', 0, 'string'],
];

/** A type's fields as JSON has them: `kind` and `apiVersion` first, and embedded structs flattened. */
export function jsonFields(type: TypeRecord, lookUp: (name: string) => TypeRecord): FieldRecord[] {
  const fields = type.fields.flatMap((field) =>
    field[0] === '' ? jsonFields(lookUp(field[2] as string), lookUp) : [field],
  );
  return type.typeMeta ? [...TYPE_META, ...fields] : fields;
}
