// The identity and order of items in a list that a strategic merge patch merges.
import { isObject, own } from '../../kube/json.ts';
import { showPlain, unclassified } from './errors.ts';

export type List = readonly unknown[];

/** An object is known by the value of its merge key; anything else, by itself. */
export function identityOf(item: unknown, mergeKey: string | undefined): unknown {
  if (mergeKey === undefined || !isObject(item)) return item;
  const identity = own(item, mergeKey);
  if (identity !== undefined) return identity;
  throw unclassified(`map: ${showPlain(item)} does not contain declared merge key: ${mergeKey}`);
}

/** Where each identity first appears. */
export function positionsIn(list: List, mergeKey: string | undefined): Map<unknown, number> {
  const positions = new Map<unknown, number>();
  for (const [index, item] of list.entries()) {
    const identity = identityOf(item, mergeKey);
    if (!positions.has(identity)) positions.set(identity, index);
  }
  return positions;
}

/**
 * Items that the patch names come in its order. The others keep their stored order, and each goes before a named
 * item only if it was stored before it. So new items come first.
 */
export function arrange(items: List, patchOrder: List, storedOrder: List, mergeKey: string | undefined): List {
  const inPatch = positionsIn(patchOrder, mergeKey);
  const inStore = positionsIn(storedOrder, mergeKey);
  const ranked = items.map((item) => {
    const identity = identityOf(item, mergeKey);
    return { item, named: inPatch.get(identity) ?? -1, stored: inStore.get(identity) ?? -1 };
  });
  const named = ranked.filter((entry) => entry.named >= 0).sort((a, b) => a.named - b.named);
  const others = ranked.filter((entry) => entry.named < 0).sort((a, b) => a.stored - b.stored);

  const result: unknown[] = [];
  let taken = 0;
  for (const { item, stored } of named) {
    for (let other = others[taken]; other && other.stored >= 0 && other.stored < stored; other = others[++taken]) {
      result.push(other.item);
    }
    result.push(item);
  }
  return result.concat(others.slice(taken).map(({ item }) => item));
}
