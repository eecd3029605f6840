// Server-side apply, and the record of who owns which field that every write keeps for it.
import { badRequest } from '../../kube/errors.ts';
import { equal, type JsonObject, valueAt } from '../../kube/json.ts';
import { splitApiVersion } from '../../kube/kind.ts';
import { LatestByFamily } from '../../kube/latest.ts';
import type { Shape } from '../shape.ts';
import { Comparer, type Comparison } from './compare.ts';
import { claimedFields, describeMisfits } from './config.ts';
import {
  capUpdaters,
  type Entry,
  entriesOf,
  entriesSent,
  isSameOwner,
  makeEntry,
  mapSets,
  type Owner,
  withEntries,
  withEntry,
} from './entries.ts';
import { applyConflict, misfitting, UnkeyedItem, wrongType } from './errors.ts';
import { fieldsLastApplied, withLastApplied } from './last-applied.ts';
import { Likeness } from './likeness.ts';
import { mergeConfig, prune } from './merge.ts';
import { FieldSetPool } from './pool.ts';
import { difference, type FieldSet, intersection, setOfPaths, union, withoutSubtrees } from './set.ts';

export { withoutTimestampOnlyChanges } from './entries.ts';

const SERVER_METADATA = [
  'name',
  'namespace',
  'uid',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'selfLink',
  'managedFields',
];
const NEVER_OWNED = setOfPaths([
  ['apiVersion'],
  ['kind'],
  ['metadata'],
  ...SERVER_METADATA.map((name) => ['metadata', name]),
]);

interface FieldManagerOptions {
  readonly shape: Shape;
  readonly apiVersion: string;
  readonly kind: string;
  /** Empty for the object itself. */
  readonly subresource: string;
  /** The paths that this endpoint resets, which a write through it therefore never owns. */
  readonly ignores: readonly (readonly string[])[];
  /** What `{}` decodes to, before any defaulting. A creator owns all that differs from it, defaults included. */
  readonly empty: object;
  /** The object in another version, if that has other paths. */
  readonly formIn?: (apiVersion: string, object: object) => object | undefined;
}

/** The fields that a write takes from an entry, by the paths of that entry's version. */
type Taken = (entry: Entry) => FieldSet | undefined;

interface Creation {
  readonly likeness: Likeness;
  readonly manager: string;
  entries: readonly Entry[];
}

const REMEMBERED_CREATIONS = 8;

/** Manages the fields of one kind at one endpoint. */
export class FieldManager {
  readonly #options: FieldManagerOptions;
  readonly #ignored: FieldSet | undefined;
  readonly #pool = new FieldSetPool();
  readonly #comparer = new Comparer(this.#pool);
  /** The latest creations, newest first. Objects tend to come in runs of a few sorts. */
  readonly #creations = new LatestByFamily<readonly Creation[]>();

  constructor(options: FieldManagerOptions) {
    this.#options = options;
    this.#ignored = setOfPaths(options.ignores);
  }

  /** `next` with its `managedFields`, after any write but an apply. `live` is undefined for a create. */
  update<T extends object>(live: T | undefined, next: T, manager: string, now: string): T {
    const stored = entriesOf(live ?? {});
    const entries = this.#options.subresource === '' ? entriesSent(next, stored) : stored;
    // An object that has no record gets one only when it is first applied.
    if (live !== undefined && entries.length === 0) return withEntries(next, entries);
    try {
      if (live === undefined && entries.length === 0)
        return withEntries(next, this.#recordCreation(next, manager, now));
      return withEntries(next, this.#recordUpdate(this.#inThisGroup(entries), live, next, manager, now));
    } catch (error) {
      if (error instanceof UnkeyedItem) return withEntries(next, []);
      throw error;
    }
  }

  /** The object that results from applying `config`. It is yet to be normalised and defaulted. */
  apply(live: JsonObject | undefined, config: JsonObject, manager: string, force: boolean, now: string): JsonObject {
    this.#checkConfig(config);
    const { shape, apiVersion, kind, empty } = this.#options;
    const base = live ?? { ...empty, apiVersion, kind };
    const stored = entriesOf(base);
    const entries =
      stored.length > 0 || !live
        ? this.#inThisGroup(stored)
        : this.#recordUpdate([], undefined, live, 'before-first-apply', now);
    const owner = this.#owner(manager, 'Apply');
    const previous = entries.find((entry) => isSameOwner(entry, owner));
    const others = entries.filter((entry) => entry !== previous);

    const stated = withoutSubtrees(claimedFields(shape, config), this.#ignored);
    const claimed = stated && this.#pool.share(stated);
    const owned = others.reduce((set, { fieldsV1 }) => union(set, fieldsV1), claimed);
    const merged = (prune(shape, mergeConfig(shape, base, config), previous?.fieldsV1, owned) ?? {}) as JsonObject;
    const comparisonFor = this.#inEachVersion(base, merged, this.#compare(base, merged));
    if (!force)
      this.#refuseConflicts(others, (entry) => comparisonFor(entry).changed, manager === 'kubectl' ? base : undefined);

    let result = this.#release(others, (entry) => union(comparisonFor(entry).changed, comparisonFor(entry).removed));
    const fields = difference(claimed, NEVER_OWNED);
    // The time is that of the manager's last change to the object, so sharing a field that is already set leaves none.
    const time = equal(base, merged) ? previous?.time : now;
    if (fields !== undefined) result = withEntry(result, makeEntry(owner, this.#pool.share(fields), time));
    const object = withEntries(merged, equal(result, stored) ? stored : result);
    return manager === 'kubectl' ? withLastApplied(object, config) : object;
  }

  /** Entries written through another group, or copied from an object in one, have paths that mean nothing here. */
  #inThisGroup(entries: readonly Entry[]): readonly Entry[] {
    const ours = this.#options.apiVersion;
    if (entries.every(({ apiVersion }) => apiVersion === ours)) return entries;
    return mapSets(entries, ({ apiVersion, fieldsV1 }) =>
      splitApiVersion(apiVersion).group === splitApiVersion(ours).group ? fieldsV1 : undefined,
    );
  }

  #recordCreation(object: object, manager: string, now: string): readonly Entry[] {
    const { shape, empty } = this.#options;
    const earlier = this.#creations.get(object) ?? [];
    for (const like of earlier) {
      if (like.manager !== manager || !like.likeness.hasSameFields(object)) continue;
      const entry = like.entries[0];
      if (entry && entry.time !== now) like.entries = [makeEntry(entry, entry.fieldsV1, now)];
      return like.entries;
    }
    const entries = this.#recordUpdate([], undefined, object, manager, now);
    const creation = { likeness: new Likeness(shape, object, empty), manager, entries };
    this.#creations.set(object, [creation, ...earlier.slice(0, REMEMBERED_CREATIONS - 1)]);
    return entries;
  }

  #recordUpdate(
    entries: readonly Entry[],
    live: object | undefined,
    next: object,
    manager: string,
    now: string,
  ): readonly Entry[] {
    const comparison = this.#compare(live, next);
    const comparisonFor = this.#inEachVersion(live, next, comparison);
    const { changed } = comparison;
    const removesNothing = comparison.removed === undefined && this.#options.formIn === undefined;
    const remaining = removesNothing ? entries : this.#release(entries, (entry) => comparisonFor(entry).removed);
    if (changed === undefined) return capUpdaters(remaining);

    const owner = this.#owner(manager, 'Update');
    const previous = remaining.find((entry) => isSameOwner(entry, owner));
    const others = this.#release(remaining, (entry) => (entry === previous ? undefined : comparisonFor(entry).changed));
    const fields = union(previous?.fieldsV1, changed) ?? changed;
    const isKnown = fields === previous?.fieldsV1;
    if (isKnown && previous.time === now) return capUpdaters(others);
    return capUpdaters(withEntry(others, makeEntry(owner, isKnown ? fields : this.#pool.share(fields), now)));
  }

  #compare(live: object | undefined, next: object): Comparison {
    const { shape, empty } = this.#options;
    const { changed, removed } = this.#comparer.compare(shape, live ?? empty, next);
    return {
      changed: difference(withoutSubtrees(changed, this.#ignored), NEVER_OWNED),
      removed: withoutSubtrees(removed, this.#ignored),
    };
  }

  #inEachVersion(live: object | undefined, next: object, comparison: Comparison): (entry: Entry) => Comparison {
    const { formIn, apiVersion: ownVersion } = this.#options;
    if (formIn === undefined || live === undefined) return () => comparison;
    return ({ apiVersion }) => {
      const [before, after] = apiVersion === ownVersion ? [] : [formIn(apiVersion, live), formIn(apiVersion, next)];
      return before && after ? this.#compare(before, after) : comparison;
    };
  }

  #release(entries: readonly Entry[], taken: Taken): readonly Entry[] {
    return mapSets(entries, (entry) => {
      const rest = difference(entry.fieldsV1, taken(entry));
      return rest === entry.fieldsV1 || rest === undefined ? rest : this.#pool.share(rest);
    });
  }

  #refuseConflicts(others: readonly Entry[], taken: Taken, upgrading: JsonObject | undefined): void {
    const contested = mapSets(others, (entry) => intersection(taken(entry), entry.fieldsV1));
    const excused = contested.length > 0 && upgrading ? fieldsLastApplied(this.#options.shape, upgrading) : undefined;
    const conflicts = mapSets(contested, ({ fieldsV1 }) => difference(fieldsV1, excused));
    if (conflicts.length > 0) throw applyConflict(conflicts);
  }

  #checkConfig(config: JsonObject): void {
    const { shape, apiVersion, kind } = this.#options;
    if (config.apiVersion !== apiVersion || config.kind !== kind) throw wrongType(config);
    if (Array.isArray(valueAt(config, ['metadata', 'managedFields']))) {
      throw badRequest('metadata.managedFields must be nil');
    }
    const misfits = describeMisfits(shape, config);
    if (misfits !== undefined) throw misfitting(config, misfits);
  }

  #owner(manager: string, operation: Owner['operation']): Owner {
    const { apiVersion, subresource } = this.#options;
    return { manager, operation, apiVersion, subresource };
  }
}
