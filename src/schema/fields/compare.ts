import { equal, isEmpty, type JsonObject, own } from '../../kube/json.ts';
import type { ListShape, Shape } from '../shape.ts';
import { type FieldSet, MEMBER, nodeOf, type Steps } from './set.ts';
import { granularObject, isGranularList, itemsByStep, listOrEmpty, Repeated, shapeOfField } from './structure.ts';

export interface Comparison {
  /** The fields that were added, or given another value. */
  readonly changed: FieldSet | undefined;
  readonly removed: FieldSet | undefined;
}

const SAME: Comparison = { changed: undefined, removed: undefined };
const CHANGED: Comparison = { changed: MEMBER, removed: undefined };
const REMOVED: Comparison = { changed: undefined, removed: MEMBER };

/** What adding a whole list comes to, by the list's identity. Objects made from one template share their lists. */
export type ListMemo = WeakMap<object, { readonly shape: Shape; readonly added: Comparison }>;

/** The fields in which two values differ. `undefined` is a value that is absent. */
export function compare(shape: Shape, before: unknown, after: unknown, memo?: ListMemo): Comparison {
  if (before === after) return SAME;
  if (isGranularList(shape)) {
    if (memo === undefined || before !== undefined || !Array.isArray(after)) return compareLists(shape, before, after);
    return addList(shape, after, memo);
  }
  const old = granularObject(shape, before);
  const next = granularObject(shape, after);
  if (isEmpty(old) && isEmpty(next)) return compareWhole(before, after);

  let changed: Steps | undefined;
  let removed: Steps | undefined;
  for (const name in next) {
    const value = next[name];
    const previous = own(old, name);
    if (value === previous || value === undefined) continue;
    const below = compare(shapeOfField(shape, name), previous, value, memo);
    if (below.changed) (changed ??= {})[`f:${name}`] = below.changed;
    if (below.removed) (removed ??= {})[`f:${name}`] = below.removed;
  }
  for (const name in old) {
    if (own(next, name) !== undefined) continue;
    const below = compare(shapeOfField(shape, name), old[name], undefined);
    if (below.removed) (removed ??= {})[`f:${name}`] = below.removed;
  }
  const replaced = isOtherType(before, old) || isOtherType(after, next);
  return comparisonOf(
    nodeOf(changed, before === undefined || (replaced && after !== undefined)),
    nodeOf(removed, after === undefined),
  );
}

const isOtherType = (value: unknown, object: JsonObject | undefined): boolean => value != null && object === undefined;

function addList(shape: ListShape, list: readonly unknown[], memo: ListMemo): Comparison {
  const known = memo.get(list);
  if (known?.shape === shape) return known.added;
  const added = compareLists(shape, undefined, list);
  memo.set(list, { shape, added });
  return added;
}

function compareLists(shape: ListShape, before: unknown, after: unknown): Comparison {
  const old = itemsByStep(shape, listOrEmpty(before));
  const next = itemsByStep(shape, listOrEmpty(after));
  if (old.size === 0 && next.size === 0) return compareWhole(before, after);

  let changed: Steps | undefined;
  let removed: Steps | undefined;
  for (const [step, item] of next) {
    const below = compareItems(shape.items, old.get(step), item);
    if (below.changed) (changed ??= {})[step] = below.changed;
    if (below.removed) (removed ??= {})[step] = below.removed;
    old.delete(step);
  }
  for (const [step, item] of old) (removed ??= {})[step] = compareItems(shape.items, item, undefined).removed ?? MEMBER;
  return comparisonOf(nodeOf(changed, before === undefined), nodeOf(removed, after === undefined));
}

function compareItems(shape: Shape, before: unknown, after: unknown): Comparison {
  const wasRepeated = before instanceof Repeated;
  const isRepeated = after instanceof Repeated;
  if (wasRepeated && isRepeated) return compareWhole(before.items, after.items);
  if (!wasRepeated && !isRepeated) return compare(shape, before, after);
  const single = compare(shape, wasRepeated ? undefined : before, isRepeated ? undefined : after);
  return wasRepeated ? { ...single, removed: MEMBER } : { ...single, changed: MEMBER };
}

function compareWhole(before: unknown, after: unknown): Comparison {
  if (after === undefined) return REMOVED;
  return equal(before, after) ? SAME : CHANGED;
}

function comparisonOf(changed: FieldSet | undefined, removed: FieldSet | undefined): Comparison {
  return changed === undefined && removed === undefined ? SAME : { changed, removed };
}
