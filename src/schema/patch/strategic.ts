// Strategic merge patch: a merge patch in which lists merge by key, steered by `$` directives.
import { badRequest } from '../../kube/errors.ts';
import { equal, isObject, type JsonObject, own, setOwn } from '../../kube/json.ts';
import type { FieldShape, Shape } from '../shape.ts';
import { goType, showPlain, unclassified, undecodable, unprocessable } from './errors.ts';
import { mapFields, withoutNulls } from './merge.ts';
import { arrange, identityOf, type List, positionsIn } from './order.ts';

const SET_ORDER = '$setElementOrder';
const DELETE_FROM = '$deleteFromPrimitiveList';

type Member = Partial<Pick<FieldShape, 'shape' | 'patchStrategy' | 'patchMergeKey'>>;

export function applyStrategicPatch(shape: Shape, object: JsonObject, patch: unknown): JsonObject {
  if (patch === null) return object;
  if (!isObject(patch)) throw undecodable(patch, 'value of type map[string]interface {}', '');
  return mergeObject(shape, object, patch);
}

function mergeObject(shape: Shape | undefined, object: JsonObject, patch: JsonObject): JsonObject {
  if (hasDirective(patch)) {
    const { $patch: directive, ...replacement } = patch;
    if (directive === 'replace') return replacement;
    if (directive === 'delete') return {};
    throw unknownDirective(patch);
  }

  const retained = retainKeys(object, patch);
  let result: Record<string, unknown> | undefined;
  const get = (key: string): unknown => own(result ?? retained, key);
  const set = (key: string, value: unknown): void => {
    if (equal(get(key), value)) return;
    result ??= { ...retained };
    if (value === undefined) delete result[key];
    else setOwn(result, key, value);
  };

  for (const key in patch) {
    const change = patch[key];
    if (change === undefined || key === '$retainKeys' || key.startsWith(DELETE_FROM)) continue;
    if (key.startsWith(SET_ORDER)) {
      const name = directiveTarget(key, SET_ORDER, 'setElementOrder list');
      set(name, mergeInOrder(memberOf(shape, name), get(name), own(patch, name), asList(change)));
    } else if (!Object.hasOwn(patch, `${SET_ORDER}/${key}`)) {
      set(key, mergeValue(memberOf(shape, key), get(key), change));
    }
  }
  for (const key in patch) {
    if (!key.startsWith(DELETE_FROM)) continue;
    const name = directiveTarget(key, DELETE_FROM, 'primitive list');
    const [list, doomed] = [get(name), patch[key]];
    if (!Array.isArray(list) || !Array.isArray(doomed)) continue;
    const unwanted = new Set<unknown>(doomed);
    set(
      name,
      list.filter((item) => !unwanted.has(item)),
    );
  }
  return result ?? retained;
}

function mergeValue(member: Member, current: unknown, change: unknown): unknown {
  if (change === null) return undefined;
  if (isObject(current) && isObject(change)) {
    return member.patchStrategy === 'replace' ? change : mergeObject(member.shape, current, change);
  }
  if (Array.isArray(current) && Array.isArray(change)) return mergeList(member, current, change);
  return withoutDirectives(withoutNulls(change));
}

function mergeList(member: Member, list: List, patch: List): List {
  if (!member.patchStrategy?.includes('merge')) return patch;
  const both = [...list, ...patch];
  if (Array.isArray(both[0])) throw unprocessable();
  if (both.some((item) => item === null || goType(item) !== goType(both[0]))) {
    throw unclassified(`list element types are not identical: ${showPlain([list, patch])}`);
  }
  const { patchMergeKey: mergeKey, shape } = member;
  if (!isObject(both[0])) return arrange([...new Set(both)], patch, list, undefined);
  if (mergeKey === undefined) throw unclassified('cannot merge lists without merge key for slice');

  const changes = (patch as JsonObject[]).filter((item) => !hasDirective(item));
  const directives = (patch as JsonObject[]).filter(hasDirective);
  const deleted = new Set<unknown>();
  for (const item of directives) {
    if (item.$patch === 'delete') deleted.add(identityOf(item, mergeKey));
    else if (item.$patch === 'merge') throw unclassified('merging lists cannot yet be specified in the patch');
    else if (item.$patch !== 'replace') throw unknownDirective(item);
  }
  if (directives.some((item) => item.$patch === 'replace')) return arrange(changes, [], changes, mergeKey);

  const kept = (list as JsonObject[]).filter((item) => !deleted.has(identityOf(item, mergeKey)));
  const positions = positionsIn(kept, mergeKey);
  const merged = [...kept];
  for (const change of changes) {
    const identity = identityOf(change, mergeKey);
    const position = positions.get(identity) ?? merged.length;
    const current = merged[position];
    positions.set(identity, position);
    merged[position] = current
      ? mergeObject(shape?.type === 'list' ? shape.items : undefined, current, change)
      : change;
  }
  return arrange(merged, changes, kept, mergeKey);
}

function mergeInOrder(member: Member, current: unknown, change: unknown, order: List): List | undefined {
  const mergeKey = member.patchMergeKey;
  if (change === undefined) {
    return current === undefined ? undefined : arrange(asList(current), order, asList(current), mergeKey);
  }
  const patch = asList(change);
  checkOrder(patch, order, mergeKey);
  if (current === undefined) return arrange(withoutDirectives(patch) as List, order, [], mergeKey);
  const list = asList(current);
  return arrange(mergeList(member, list, patch), order, storedOrder(list, patch, mergeKey), mergeKey);
}

/** The real server edits the list in place, so new items that fit in the room left by deleted ones count as stored. */
function storedOrder(list: List, patch: List, mergeKey: string | undefined): List {
  const deleted = positionsIn(
    patch.filter((item) => isObject(item) && item.$patch === 'delete'),
    mergeKey,
  );
  const kept = list.filter((item) => !deleted.has(identityOf(item, mergeKey)));
  const known = positionsIn(kept, mergeKey);
  const added = patch.filter((item) => !hasDirective(item) && !known.has(identityOf(item, mergeKey)));
  return [...kept, ...added].slice(0, list.length);
}

function checkOrder(patch: List, order: List, mergeKey: string | undefined): void {
  if (order.length === 0) return;
  const identities = order.map((item) => identityOf(item, mergeKey));
  let from = 0;
  for (const item of patch) {
    if (hasDirective(item)) continue;
    from = identities.indexOf(identityOf(item, mergeKey), from) + 1;
    if (from > 0) continue;
    throw unclassified(
      `The order in patch list:\n${showPlain(patch)}\n doesn't match ${SET_ORDER} list:\n${showPlain(order)}\n`,
    );
  }
}

function retainKeys(object: JsonObject, patch: JsonObject): JsonObject {
  const { $retainKeys: keys } = patch;
  if (keys === undefined) return object;
  const retained = new Set<unknown>(Array.isArray(keys) ? keys : []);
  const isAllowed = (key: string): boolean =>
    retained.has(key) ||
    patch[key] == null ||
    key === '$retainKeys' ||
    key.startsWith(SET_ORDER) ||
    key.startsWith(DELETE_FROM);
  if (!Array.isArray(keys) || !Object.keys(patch).every(isAllowed)) {
    throw badRequest('invalid patch format of retainKeys');
  }
  return mapFields(object, (value, key) => (retained.has(key) ? value : undefined));
}

/** With nothing to act on, an object that carries `$patch` is dropped whole. */
function withoutDirectives(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutDirectives).filter((item) => item !== undefined);
  if (!isObject(value)) return value;
  return hasDirective(value) ? undefined : mapFields(value, withoutDirectives);
}

function memberOf(shape: Shape | undefined, key: string): Member {
  if (shape?.type === 'map') return { shape: shape.values };
  return (shape?.type === 'struct' && shape.fields.get(key)) || {};
}

function directiveTarget(key: string, directive: string, format: string): string {
  if (!key.includes('/')) throw badRequest(`invalid patch format of ${format}`);
  if (key.startsWith(`${directive}/`)) return key.slice(directive.length + 1);
  throw unclassified(`fail to find prefix "${directive}" in ${key}`);
}

function asList(value: unknown): List {
  if (Array.isArray(value)) return value;
  throw unclassified(`expected a []interface {}, but received a ${goType(value)}`);
}

function hasDirective(value: unknown): boolean {
  return isObject(value) && Object.hasOwn(value, '$patch');
}

function unknownDirective(patch: JsonObject): Error {
  return unclassified(`unknown patch type: ${showPlain(patch.$patch)} in map: ${showPlain(patch)}`);
}
