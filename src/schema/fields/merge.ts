// What an apply does to the object: it merges the configuration in, and prunes what is no longer applied.
import { equal, isEmpty, mapShared, own, setOwn } from '../../kube/json.ts';
import { mapFields } from '../patch/merge.ts';
import type { ListShape, Shape } from '../shape.ts';
import { claimsAnything } from './config.ts';
import { type FieldSet, isMember } from './set.ts';
import {
  granularObject,
  isDeclared,
  isGranularList,
  itemsByStep,
  listOrEmpty,
  Repeated,
  shapeOfField,
  stepOfField,
  stepOfItem,
} from './structure.ts';

export function mergeConfig(shape: Shape, live: unknown, config: unknown): unknown {
  if (config === undefined || config === live) return live;
  if (isGranularList(shape) && listOrEmpty(live).length > 0) {
    const merged = mergeLists(shape, listOrEmpty(live), listOrEmpty(config));
    return equal(merged, live) ? live : merged;
  }
  const object = granularObject(shape, live);
  // An explicit null claims a container, but does not empty it.
  const changes = granularObject(shape, config ?? {});
  if (object === undefined || changes === undefined || isEmpty(object)) return equal(live, config) ? live : config;
  let result: Record<string, unknown> | undefined;
  for (const name in changes) {
    const current = own(object, name);
    const merged = mergeConfig(shapeOfField(shape, name), current, changes[name]);
    if (merged !== current) setOwn((result ??= { ...object }), name, merged);
  }
  return result ?? object;
}

/** Applied items come in the configuration's order; the others stay as near to their neighbours as that allows. */
function mergeLists(shape: ListShape, live: readonly unknown[], config: readonly unknown[]): unknown[] {
  const stored = itemsByStep(shape, live);
  const applied = [...itemsByStep(shape, config)];
  const positions = new Map(applied.map(([step], position) => [step, position]));
  const result: unknown[] = [];
  let taken = 0;
  const takeUpTo = (end: number): void => {
    for (const [step, item] of applied.slice(taken, end)) {
      const current = stored.get(step);
      result.push(mergeConfig(shape.items, current instanceof Repeated ? undefined : current, item));
    }
    taken = end;
  };
  const shared = applied.map(([step]) => step).filter((step) => stored.has(step));
  let nextShared = 0;
  for (const item of live) {
    const step = stepOfItem(shape, item);
    const position = positions.get(step);
    if (position === undefined) result.push(item);
    else if (step === shared[nextShared]) {
      takeUpTo(position + 1);
      nextShared++;
    }
  }
  takeUpTo(applied.length);
  return result;
}

/**
 * Removes what the manager applied last time and nobody owns now. A declared field goes whole, with any defaults in
 * it, once nothing beneath it is owned. A container that this empties becomes null, as on the real server.
 */
export function prune(
  shape: Shape,
  value: unknown,
  released: FieldSet | undefined,
  owned: FieldSet | undefined,
): unknown {
  // With both sets shared through the pool, what is applied again as it was is seen at a glance.
  if (released === undefined || released === owned || isEmpty(released)) return value;
  const pruneChild = (childShape: Shape, child: unknown, step: string, declared: boolean): unknown => {
    const [wasOwned, isOwned] = [released[step], owned?.[step]];
    if (!declared)
      return isMember(wasOwned) && !isMember(isOwned) ? undefined : prune(childShape, child, wasOwned, isOwned);
    // An empty list that merges by item has no fields to own, so it neither goes by itself nor keeps its parent.
    if (wasOwned === undefined || !claimsAnything(childShape, child)) return child;
    if (isOwned === undefined) return undefined;
    const rest = prune(childShape, child, wasOwned, isOwned);
    return rest === child || claimsAnything(childShape, rest) ? rest : undefined;
  };
  if (isGranularList(shape) && Array.isArray(value)) {
    const items = mapShared<unknown>(value, (item) => pruneChild(shape.items, item, stepOfItem(shape, item), false));
    if (items === value) return value;
    const kept = items.filter((item) => item !== undefined);
    return kept.length > 0 ? kept : null;
  }
  const object = granularObject(shape, value);
  if (object === undefined) return value;
  const kept = mapFields(object, (child, name) =>
    pruneChild(shapeOfField(shape, name), child, stepOfField(shape, name), isDeclared(shape, name)),
  );
  return kept !== object && isEmpty(kept) ? null : kept;
}
