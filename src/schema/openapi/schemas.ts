// The schemas of built-in types, as kube-apiserver publishes them.
import { isEmpty, type JsonObject, own } from '../../kube/json.ts';
import { joinApiVersion } from '../../kube/kind.ts';
import type { Catalog } from '../catalog/catalog.ts';
import { type FieldRecord, type FieldType, isPrimitive, META, PRIMITIVE_TYPES } from '../catalog/records.ts';
import { DESCRIPTIONS } from './descriptions.ts';

export type Dialect = 'v2' | 'v3';

const STRING = { type: 'string' };
const DATE_TIME = { type: 'string', format: 'date-time' };
const OBJECT = { type: 'object' };

const SCALARS: Readonly<Record<string, JsonObject>> = {
  string: STRING,
  boolean: { type: 'boolean' },
  int32: { type: 'integer', format: 'int32' },
  int64: { type: 'integer', format: 'int64' },
  number: { type: 'number', format: 'double' },
  bytes: { type: 'string', format: 'byte' },
};
const ZEROS: Readonly<Record<string, unknown>> = { string: '', int32: 0, int64: 0 };

const HAND_WRITTEN: Readonly<Record<keyof typeof PRIMITIVE_TYPES, { v2: JsonObject; v3?: JsonObject }>> = {
  time: { v2: DATE_TIME },
  microTime: { v2: DATE_TIME },
  duration: { v2: STRING },
  fieldsV1: { v2: OBJECT },
  rawExtension: { v2: OBJECT },
  quantity: { v2: STRING, v3: { oneOf: [STRING, { type: 'number' }] } },
  intOrString: {
    v2: { type: 'string', format: 'int-or-string' },
    v3: { format: 'int-or-string', oneOf: [{ type: 'integer' }, STRING] },
  },
  json: { v2: {} },
  schemaOrArray: { v2: {} },
  schemaOrBool: { v2: {} },
  schemaOrStrings: { v2: {} },
};

/** The meta kinds that belong to every group version; the others belong to core alone. */
const SHARED_KINDS = new Set([`${META}.DeleteOptions`, `${META}.WatchEvent`]);

/** The `schemas` of one document. It holds each built-in type that was referred to, and all that those refer to. */
export class SchemaSet {
  readonly dialect: Dialect;
  readonly #catalog: Catalog;
  readonly #schemas = new Map<string, JsonObject>();

  constructor(catalog: Catalog, dialect: Dialect) {
    this.#catalog = catalog;
    this.dialect = dialect;
  }

  entries(): Iterable<[string, JsonObject]> {
    return this.#schemas;
  }

  /** Adds the schema of a custom kind, before anything refers to it. */
  define(name: string, schema: JsonObject): void {
    if (!this.#schemas.has(name)) this.#schemas.set(name, schema);
  }

  /** Version 3 allows nothing beside a `$ref`, so `keywords` put it inside an `allOf`. */
  refer(name: string, keywords: JsonObject = {}): JsonObject {
    if (!this.#schemas.has(name)) {
      this.#schemas.set(name, {}); // A type may contain itself.
      this.#schemas.set(name, { description: own(DESCRIPTIONS, name), ...this.#builtIn(name) });
    }
    if (this.dialect === 'v2') return { ...keywords, $ref: `#/definitions/${name}` };
    const reference = { $ref: `#/components/schemas/${name}` };
    return isEmpty(keywords) ? reference : { ...keywords, allOf: [reference] };
  }

  #builtIn(name: string): JsonObject {
    const primitive = Object.entries(PRIMITIVE_TYPES).find(([, typeName]) => typeName === name)?.[0];
    if (primitive === undefined) return this.#struct(name);
    const forms = HAND_WRITTEN[primitive as keyof typeof PRIMITIVE_TYPES];
    return forms[this.dialect] ?? forms.v2;
  }

  #struct(name: string): JsonObject {
    const { mapType, unions } = this.#catalog.record(name);
    const fields = this.#catalog.jsonFields(name);
    const required = fields.filter(([, , , traits]) => traits?.required).map(([field]) => field);
    const properties = Object.fromEntries(fields.map((field) => [field[0], this.#property(name, field)]));
    return {
      type: 'object',
      required: required.length > 0 ? required : undefined,
      properties: isEmpty(properties) ? undefined : properties,
      'x-kubernetes-group-version-kind': this.#kindsOf(name),
      'x-kubernetes-map-type': mapType,
      'x-kubernetes-unions': unions,
    };
  }

  #property(owner: string, [name, , type, traits = {}]: FieldRecord): JsonObject {
    const keywords = {
      // The source of the text describes a field that holds an object only through the object's type.
      description: own(DESCRIPTIONS, `${owner}/${name}`) ?? (isStruct(type) ? own(DESCRIPTIONS, type) : undefined),
      ...this.#v3Only({ default: traits.default ?? (isStruct(type) && !traits.pointer ? {} : undefined) }),
      'x-kubernetes-list-map-keys': traits.keys,
      'x-kubernetes-list-type': traits.listType,
      'x-kubernetes-map-type': traits.mapType,
      'x-kubernetes-patch-merge-key': traits.patchMergeKey,
      'x-kubernetes-patch-strategy': traits.patchStrategy,
    };
    return this.#value(type, keywords, traits.enum);
  }

  /** `values` enumerates the innermost scalar. */
  #value(type: FieldType, keywords: JsonObject, values: readonly string[] | undefined): JsonObject {
    const item = (itemType: FieldType): JsonObject => {
      const zero = isStruct(itemType) ? {} : typeof itemType === 'string' ? own(ZEROS, itemType) : undefined;
      return this.#value(itemType, zero === undefined ? {} : this.#v3Only({ default: zero }), values);
    };
    if (type === 'strings') return { type: 'array', items: item('string'), ...keywords };
    if (typeof type === 'object') {
      return 'list' in type
        ? { type: 'array', items: item(type.list), ...keywords }
        : { type: 'object', additionalProperties: item(type.map), ...keywords };
    }
    const scalar = own(SCALARS, type);
    if (scalar !== undefined) return { ...scalar, enum: values, ...keywords };
    return this.refer(own<string>(PRIMITIVE_TYPES, type) ?? type, keywords);
  }

  #v3Only(keywords: JsonObject): JsonObject {
    return this.dialect === 'v3' ? keywords : {};
  }

  #kindsOf(name: string): JsonObject[] | undefined {
    const kind = name.slice(name.lastIndexOf('.') + 1);
    const shared = SHARED_KINDS.has(name);
    if (!shared && !this.#catalog.record(name).typeMeta) return undefined;
    const all = this.#catalog.groups.flatMap(({ name: group, versions }) =>
      versions.map((version) => ({ group, kind, version })),
    );
    if (shared) return all;
    return [
      all.find(({ group, version }) => this.#catalog.typeName(joinApiVersion(group, version), kind) === name) ?? {},
    ];
  }
}

function isStruct(type: FieldType): type is string {
  return typeof type === 'string' && !isPrimitive(type);
}
