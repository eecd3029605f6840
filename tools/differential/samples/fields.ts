// Walks the catalog's types: which fields a kind has, and which of them an object sets.
import { Catalog } from '../../../src/schema/catalog/catalog.ts';
import { type FieldRecord, type FieldType, isPrimitive } from '../../../src/schema/catalog/records.ts';
import { type Fields, isObject } from '../../parity/json.ts';

export const catalog = new Catalog();

/** A field as one kind reaches it. Many sites share an `id`, as `Probe.exec` is found in several places. */
export interface Site {
  readonly id: string;
  readonly path: readonly string[];
}

/** The struct type that a field holds, alone or in a list or map. */
export function structOf(type: FieldType): string | undefined {
  if (typeof type === 'string') return isPrimitive(type) ? undefined : type;
  return structOf('list' in type ? type.list : type.map);
}

/** The structs in a field's value. Whatever has the wrong type is left out. */
export function structsIn(value: unknown, type: FieldType): Fields[] {
  if (typeof type === 'string') return isObject(value) && !isPrimitive(type) ? [value] : [];
  if (typeof value !== 'object' || value === null) return [];
  return Object.values(value).flatMap((item) => structsIn(item, 'list' in type ? type.list : type.map));
}

/** A type's fields, without the `kind` and `apiVersion` that its path decides. */
export function fieldsOf(type: string): readonly FieldRecord[] {
  return catalog.jsonFields(type).slice(catalog.record(type).typeMeta ? 2 : 0);
}

export function sitesOf(type: string, path: readonly string[] = [], outer: readonly string[] = []): Site[] {
  return fieldsOf(type).flatMap(([name, , fieldType]) => {
    const site = { id: `${type}.${name}`, path: [...path, name] };
    const inner = structOf(fieldType);
    // A schema holds schemas; one level of them is enough.
    const endless = inner === type && (name !== 'properties' || outer.includes(type));
    // Nearly everything in these two is refused, so samples need not go deep there.
    const pointless = type.endsWith('.EphemeralContainer') || name === 'inlineVolumeSpec';
    return inner === undefined || endless || pointless
      ? [site]
      : [site, ...sitesOf(inner, site.path, [...outer, type])];
  });
}

/** The ids of the fields that an object sets. */
export function fieldsSetIn(object: Fields, type: string): string[] {
  return fieldsOf(type).flatMap(([name, , fieldType]) => {
    if (object[name] == null) return [];
    const inner = structsIn(object[name], fieldType).flatMap((item) => fieldsSetIn(item, structOf(fieldType) ?? ''));
    return [`${type}.${name}`, ...inner];
  });
}

/** Reads a table whose keys start with `Type`, or with `package.Type` where two packages use one name. */
export function lookUp<T>(table: Readonly<Record<string, T>>, type: string, suffix = ''): T | undefined {
  const [group, , name] = type.split('.').slice(-3);
  return table[`${group}.${name}${suffix}`] ?? table[`${name}${suffix}`];
}
