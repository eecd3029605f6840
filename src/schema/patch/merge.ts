// JSON merge patch (RFC 7386).
import { badRequest } from '../../kube/errors.ts';
import { equal, isObject, type JsonObject, mapShared, own, setOwn } from '../../kube/json.ts';
import { undecodable } from './errors.ts';

export function applyMergePatch(object: JsonObject, patch: unknown): JsonObject {
  if (patch === null) throw badRequest('Invalid JSON Patch');
  if (!isObject(patch)) throw undecodable(patch, 'value of type map[string]interface {}');
  return mergeObject(object, patch);
}

function mergeObject(object: JsonObject, patch: JsonObject): JsonObject {
  let result: Record<string, unknown> | undefined;
  for (const key in patch) {
    const change = patch[key];
    if (change === undefined) continue;
    const current = own(object, key);
    const merged = change === null ? undefined : mergeValue(current, change);
    if (merged === current) continue;
    result ??= { ...object };
    if (merged === undefined) delete result[key];
    else setOwn(result, key, merged);
  }
  return result ?? object;
}

function mergeValue(current: unknown, change: unknown): unknown {
  if (isObject(current) && isObject(change)) return mergeObject(current, change);
  const replacement = withoutNulls(change);
  return equal(current, replacement) ? current : replacement;
}

/** Unlike the RFC, the real server also drops null fields from objects that are inside lists. */
export function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return mapShared<unknown>(value, withoutNulls);
  return isObject(value) ? mapFields(value, (item) => (item === null ? undefined : withoutNulls(item))) : value;
}

/** The object with each value changed, or dropped where `change` gives undefined; the same object if none differs. */
export function mapFields(object: JsonObject, change: (value: unknown, key: string) => unknown): JsonObject {
  let result: Record<string, unknown> | undefined;
  for (const key in object) {
    const changed = change(object[key], key);
    if (changed === object[key]) continue;
    result ??= { ...object };
    if (changed === undefined) delete result[key];
    else setOwn(result, key, changed);
  }
  return result ?? object;
}
