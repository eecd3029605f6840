// Finding one's way in the OpenAPI schema of a custom kind.

import { canonicalJson, isObject, own } from '../../kube/json.ts';
import type { JSONSchemaProps } from '../../kube/types.ts';

export type Schema = JSONSchemaProps;

/** What every resource has, whatever its schema says. */
export const RESOURCE_FIELDS: ReadonlySet<string> = new Set(['apiVersion', 'kind', 'metadata']);

export const itemsOf = (schema: Schema | undefined): Schema | undefined =>
  isObject(schema?.items) ? (schema.items as Schema) : undefined;

/** The schema of a map's values. */
export const valuesOf = (schema: Schema | undefined): Schema | undefined =>
  typeof schema?.additionalProperties === 'object' ? schema.additionalProperties : undefined;

export const childOf = (schema: Schema | undefined, key: string): Schema | undefined =>
  own(schema?.properties, key) ?? valuesOf(schema);

export const isEmbedded = (schema: Schema | undefined): boolean => schema?.['x-kubernetes-embedded-resource'] === true;
export const isIntOrString = (schema: Schema): boolean => schema['x-kubernetes-int-or-string'] === true;
export const keepsUnknown = (schema: Schema | undefined): boolean =>
  schema?.['x-kubernetes-preserve-unknown-fields'] === true;
export const hasRules = (schema: Schema): boolean => schema['x-kubernetes-validations'] !== undefined;

/** The root of a custom resource has the same fields of its own as an embedded one. */
export const asResource = (schema: Schema): Schema => ({ ...schema, 'x-kubernetes-embedded-resource': true });

export function subschemasOf(schema: Schema): Schema[] {
  const { properties = {}, allOf = [], anyOf = [], oneOf = [], not } = schema;
  const all = [...Object.values(properties), itemsOf(schema), valuesOf(schema), ...allOf, ...anyOf, ...oneOf, not];
  return all.filter((child) => child !== undefined);
}

export function someSchema(schema: Schema, test: (schema: Schema) => boolean): boolean {
  return test(schema) || subschemasOf(schema).some((child) => someSchema(child, test));
}

/** The nodes that pass the test, and all that lie above them: the only ones that a walk in search of them must enter. */
export function pathsTo(root: Schema, test: (schema: Schema) => boolean): ReadonlySet<Schema> {
  const found = new Set<Schema>();
  const visit = (schema: Schema): boolean => {
    if (subschemasOf(schema).filter(visit).length > 0 || test(schema)) found.add(schema);
    return found.has(schema);
  };
  visit(root);
  return found;
}

/** The fields that identify an item of a map list. */
export function listKeyOf(schema: Schema, item: unknown): Record<string, unknown> {
  const keys = schema['x-kubernetes-list-map-keys'] ?? [];
  return Object.fromEntries(keys.map((key) => [key, isObject(item) ? own(item, key) : undefined]));
}

/** Finds the earlier version of a list's item. Only in a map list can an item be said to have one. */
export function correlate(schema: Schema, old: unknown): (item: unknown) => unknown {
  if (schema['x-kubernetes-list-type'] !== 'map' || !Array.isArray(old)) return () => undefined;
  const identify = (item: unknown): string => canonicalJson(listKeyOf(schema, item));
  const items = new Map(old.toReversed().map((item: unknown) => [identify(item), item]));
  return (item) => items.get(identify(item));
}

export const fieldOf = (value: unknown, key: string): unknown => (isObject(value) ? own(value, key) : undefined);
