// Makes a value fit its schema: drops unknown fields and stray nulls, and fills in defaults. Copies only what changes.

import { isObject, type JsonObject, mapShared, own, setOwn } from '../../kube/json.ts';
import { childOf, isEmbedded, itemsOf, keepsUnknown, RESOURCE_FIELDS, type Schema } from './schema.ts';

export interface Coercion {
  readonly defaults: boolean;
  readonly keepsNulls?: boolean;
  /** Receives the path of each field that is dropped. */
  readonly pruned?: string[];
  /** Decodes `apiVersion`, `kind` and `metadata` of a resource, which no schema governs. */
  readonly resourceField?: (key: string, value: unknown, path: string) => unknown;
}

const childPath = (path: string, key: string): string => (path === '' ? key : `${path}.${key}`);

/** A null stands for absence, unless the schema allows it. */
const isStrayNull = (value: unknown, schema: Schema | undefined): boolean =>
  value === null && schema?.nullable !== true;

function coerceObject(
  value: JsonObject,
  schema: Schema | undefined,
  how: Coercion,
  path: string,
  open: boolean,
): JsonObject {
  let result: Record<string, unknown> | undefined;
  const set = (key: string, changed: unknown): void => {
    result ??= { ...value };
    if (changed === undefined) delete result[key];
    else setOwn(result, key, changed);
  };

  for (const [key, item] of Object.entries(value)) {
    const child = childOf(schema, key);
    let changed = item;
    if (isEmbedded(schema) && RESOURCE_FIELDS.has(key)) {
      if (how.resourceField) changed = how.resourceField(key, item, childPath(path, key));
    } else if (child && isStrayNull(item, child) && child.default === undefined && !how.keepsNulls) {
      changed = undefined;
    } else if (child || schema?.additionalProperties !== undefined) {
      changed = coerce(item, child, how, typeof item === 'object' ? childPath(path, key) : path);
    } else if (!open && item !== undefined) {
      how.pruned?.push(childPath(path, key));
      changed = undefined;
    }
    if (changed !== item) set(key, changed);
  }

  if (how.defaults) {
    for (const key in schema?.properties) {
      const child = schema.properties[key];
      if (child?.default !== undefined && own(value, key) === undefined)
        set(key, coerce(child.default, child, { defaults: true }));
    }
  }
  return result ?? value;
}

/** `open` is set below a list that keeps unknown fields, since its items then do too. */
export function coerce(value: unknown, schema: Schema | undefined, how: Coercion, path = '', open = false): unknown {
  if (how.defaults && schema?.default != null && isStrayNull(value, schema))
    return coerce(schema.default, schema, how, path);
  const keeps = open || keepsUnknown(schema);
  if (isObject(value)) return coerceObject(value, schema, how, path, keeps);
  if (!Array.isArray(value)) return value;
  return mapShared(value, (item: unknown, index) => coerce(item, itemsOf(schema), how, `${path}[${index}]`, keeps));
}
