import { BoundedMap } from '../../kube/bounded-map.ts';
import { countKeys, equal, isEmpty, isObject, type JsonObject, own } from '../../kube/json.ts';
import { layoutOf, type Slot } from '../layout.ts';
import type { ListShape, Shape } from '../shape.ts';
import { UnkeyedItem } from './errors.ts';
import type { FieldSetPool } from './pool.ts';
import { type FieldSet, MEMBER, nodeOf, oneOffSteps, type Steps } from './set.ts';
import {
  granularObject,
  isGranularList,
  itemsByStep,
  listOrEmpty,
  Repeated,
  shapeOfField,
  stepOfField,
  stepOfItem,
} from './structure.ts';

export interface Comparison {
  /** The fields that were added, or given another value. */
  readonly changed: FieldSet | undefined;
  readonly removed: FieldSet | undefined;
}

const SAME: Comparison = { changed: undefined, removed: undefined };
const CHANGED: Comparison = { changed: MEMBER, removed: undefined };
const REMOVED: Comparison = { changed: undefined, removed: MEMBER };
const CACHED_STEPS = 512;
const UID_LENGTH = 36;

/** Finds the fields in which two values differ. It runs on every write, so it remembers what tends to come again. */
export class Comparer {
  // Building a step's text, and then hashing it as a key, costs more than the comparison does.
  readonly #itemSteps = new Map<ListShape, BoundedMap<string, string>>();
  /** The latest comparison at each place that holds a list: objects of one template go through the same changes. */
  readonly #latest = new Map<
    ListShape,
    { readonly before: unknown; readonly after: unknown; readonly result: Comparison }
  >();
  readonly #pool: FieldSetPool;

  constructor(pool: FieldSetPool) {
    this.#pool = pool;
  }

  /** `undefined` is a value that is absent. */
  compare(shape: Shape, before: unknown, after: unknown): Comparison {
    if (before === after) return SAME;
    if (shape.type === 'scalar' && before === undefined) return CHANGED;
    if (isGranularList(shape)) return this.#recallOrCompareLists(shape, before, after);
    const old = granularObject(shape, before);
    const next = granularObject(shape, after);
    if ((!old && !next) || (isEmpty(old) && isEmpty(next))) return compareWhole(before, after);

    let changed: Steps | undefined;
    let removed: Steps | undefined;
    let kept = 0;
    const layout = shape.type === 'struct' ? layoutOf(shape) : undefined;
    let slot: Slot | undefined;
    for (const name in next) {
      const value = next[name];
      if (value === undefined) continue;
      slot = layout?.slot(name, slot);
      const was = old === undefined ? undefined : slot?.isPlainName ? old[name] : own(old, name);
      if (was !== undefined) kept++;
      if (value === was) continue;
      const isLeaf = slot?.isScalar === true && typeof value !== 'object';
      const below = isLeaf ? CHANGED : this.compare(slot?.field.shape ?? shapeOfField(shape, name), was, value);
      if (below.changed) (changed ??= {})[slot?.step ?? `f:${name}`] = below.changed;
      if (below.removed) (removed ??= {})[slot?.step ?? `f:${name}`] = below.removed;
    }
    if (old !== undefined && kept < countKeys(old)) {
      for (const name in old) {
        if (own(next, name) !== undefined) continue;
        const below = this.compare(shapeOfField(shape, name), old[name], undefined);
        if (below.removed) (removed ??= {})[stepOfField(shape, name)] = below.removed;
      }
    }
    const retyped = after !== undefined && (isOtherType(before, old) || isOtherType(after, next));
    return comparisonOf(nodeOf(changed, before === undefined || retyped), nodeOf(removed, after === undefined));
  }

  #recallOrCompareLists(shape: ListShape, before: unknown, after: unknown): Comparison {
    if (hasOneOffItems(shape, after ?? before)) return this.#compareLists(shape, before, after, keyedStep, oneOffSteps);
    const latest = this.#latest.get(shape);
    if (latest && equal(latest.after, after) && equal(latest.before, before)) return latest.result;
    const { changed, removed } = this.#compareLists(shape, before, after, this.#itemStep, commonSteps);
    const result = comparisonOf(changed && this.#pool.share(changed), removed);
    this.#latest.set(shape, { before, after, result });
    return result;
  }

  #compareLists(
    shape: ListShape,
    before: unknown,
    after: unknown,
    stepOf: typeof stepOfItem,
    fresh: () => Steps,
  ): Comparison {
    const old = itemsByStep(shape, listOrEmpty(before), stepOf);
    const next = itemsByStep(shape, listOrEmpty(after), stepOf);
    if (old.size === 0 && next.size === 0) return compareWhole(before, after);

    let changed: Steps | undefined;
    let removed: Steps | undefined;
    for (const [step, item] of next) {
      const below = this.#compareItems(shape.items, old.get(step), item);
      if (below.changed) (changed ??= fresh())[step] = below.changed;
      if (below.removed) (removed ??= fresh())[step] = below.removed;
    }
    for (const [step, item] of old) {
      if (!next.has(step))
        (removed ??= fresh())[step] = this.#compareItems(shape.items, item, undefined).removed ?? MEMBER;
    }
    return comparisonOf(nodeOf(changed, before === undefined), nodeOf(removed, after === undefined));
  }

  #compareItems(shape: Shape, before: unknown, after: unknown): Comparison {
    const wasRepeated = before instanceof Repeated;
    const isRepeated = after instanceof Repeated;
    if (wasRepeated && isRepeated) return compareWhole(before.items, after.items);
    if (!wasRepeated && !isRepeated) return this.compare(shape, before, after);
    const single = this.compare(shape, wasRepeated ? undefined : before, isRepeated ? undefined : after);
    return wasRepeated ? { ...single, removed: MEMBER } : { ...single, changed: MEMBER };
  }

  readonly #itemStep = (shape: ListShape, item: unknown): string => {
    const key = shape.keys.length === 1 && isObject(item) ? item[shape.keys[0] as string] : undefined;
    if (typeof key !== 'string') return keyedStep(shape, item);
    let steps = this.#itemSteps.get(shape);
    if (steps === undefined) this.#itemSteps.set(shape, (steps = new BoundedMap(CACHED_STEPS)));
    return steps.get(key) ?? steps.set(key, stepOfItem(shape, item));
  };
}

function keyedStep(shape: ListShape, item: unknown): string {
  const step = stepOfItem(shape, item);
  if (step === 'k:{}') throw new UnkeyedItem();
  return step;
}

const commonSteps = (): Steps => ({});

/** A pod's addresses and a Job's uids never come again, so nothing about them is worth remembering. */
function hasOneOffItems({ listType, keys }: ListShape, list: unknown): boolean {
  if (listType !== 'set') return keys[0] === 'ip';
  const first = listOrEmpty(list)[0];
  return typeof first === 'string' && first.length === UID_LENGTH;
}

const isOtherType = (value: unknown, object: JsonObject | undefined): boolean => value != null && object === undefined;

function compareWhole(before: unknown, after: unknown): Comparison {
  if (after === undefined) return REMOVED;
  return equal(before, after) ? SAME : CHANGED;
}

function comparisonOf(changed: FieldSet | undefined, removed: FieldSet | undefined): Comparison {
  return changed === undefined && removed === undefined ? SAME : { changed, removed };
}
