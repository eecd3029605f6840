// The list in `metadata.managedFields`: reading it, keeping it in order, and keeping it short.
import { compareText, equal, isEmpty, isObject, type JsonObject, withField } from '../../kube/json.ts';
import { type FieldSet, parseFieldSet, union } from './set.ts';

export interface Owner {
  readonly manager?: string;
  readonly operation: 'Apply' | 'Update';
  readonly apiVersion: string;
  readonly subresource?: string;
}

export interface Entry extends Owner {
  readonly time?: string;
  readonly fieldsType: 'FieldsV1';
  readonly fieldsV1: FieldSet;
}

const MAX_UPDATERS = 10;
const NO_ENTRIES: readonly Entry[] = [];

function metadataOf(object: object): JsonObject {
  const { metadata } = object as JsonObject;
  return isObject(metadata) ? metadata : {};
}

/** The entries of a stored object, which are known to be well formed. */
export function entriesOf(object: object): readonly Entry[] {
  return (metadataOf(object).managedFields as readonly Entry[] | null | undefined) ?? NO_ENTRIES;
}

export function withEntries<T extends object>(object: T, entries: readonly Entry[]): T {
  const metadata = metadataOf(object);
  const changed = withField(metadata, 'managedFields', entries.length > 0 ? entries : undefined);
  return changed === metadata ? object : (withField(object as JsonObject, 'metadata', changed) as T);
}

export function makeEntry(
  { manager, operation, apiVersion, subresource }: Owner,
  fieldsV1: FieldSet,
  time: string | undefined,
): Entry {
  if (manager && time && !subresource)
    return { manager, operation, apiVersion, time, fieldsType: 'FieldsV1', fieldsV1 };
  const entry = { manager, operation, apiVersion, time, fieldsType: 'FieldsV1', fieldsV1, subresource } as const;
  if (manager && time) return entry;
  return Object.fromEntries(Object.entries(entry).filter(([, value]) => value)) as unknown as Entry;
}

/** An applier is the same manager in every API version; an updater is not. */
export function isSameOwner(a: Owner, b: Owner): boolean {
  return isSameManager(a, b) && (a.operation === 'Apply' || a.apiVersion === b.apiVersion);
}

export function isSameManager(a: Owner, b: Owner): boolean {
  return (
    (a.manager ?? '') === (b.manager ?? '') &&
    a.operation === b.operation &&
    (a.subresource ?? '') === (b.subresource ?? '')
  );
}

/** The entries with their sets changed, less those left owning nothing; the same list if no set differs. */
export function mapSets(entries: readonly Entry[], change: (entry: Entry) => FieldSet | undefined): readonly Entry[] {
  let result: Entry[] | undefined;
  for (let i = 0; i < entries.length; i++) {
    const entry = entries[i] as Entry;
    const fieldsV1 = change(entry);
    if (fieldsV1 !== entry.fieldsV1) result ??= entries.slice(0, i);
    if (fieldsV1 !== undefined)
      result?.push(fieldsV1 === entry.fieldsV1 ? entry : makeEntry(entry, fieldsV1, entry.time));
  }
  return result ?? entries;
}

/** The list with this entry in its place, instead of any earlier one of the same owner. */
export function withEntry(entries: readonly Entry[], entry: Entry): readonly Entry[] {
  const result: Entry[] = [];
  let isPlaced = false;
  for (const other of entries) {
    if (isSameOwner(other, entry)) continue;
    if (!isPlaced && inStoredOrder(entry, other) < 0) {
      result.push(entry);
      isPlaced = true;
    }
    result.push(other);
  }
  if (!isPlaced) result.push(entry);
  // A list that has been pushed to keeps room for sixteen more.
  return result.slice();
}

function inStoredOrder(a: Entry, b: Entry): number {
  return compareText(a.operation, b.operation) || compareText(a.time ?? '', b.time ?? '') || byOwner(a, b);
}

export function byOwner(a: Owner, b: Owner): number {
  return (
    compareText(a.manager ?? '', b.manager ?? '') ||
    compareText(a.operation, b.operation) ||
    compareText(a.apiVersion, b.apiVersion) ||
    compareText(a.subresource ?? '', b.subresource ?? '')
  );
}

/** Beyond ten updaters, the oldest are merged into one entry for each API version. */
export function capUpdaters(entries: readonly Entry[]): readonly Entry[] {
  if (entries.length <= MAX_UPDATERS) return entries;
  const isUpdater = ({ operation }: Entry): boolean => operation === 'Update';
  const oldest = new Map<string, Entry>();
  let result = entries;
  for (const entry of entries.filter(isUpdater)) {
    if (result.filter(isUpdater).length <= MAX_UPDATERS) break;
    const { apiVersion } = entry;
    const bucket: Owner = { manager: 'ancient-changes', operation: 'Update', apiVersion };
    const earlier = result.find((other) => isSameOwner(other, bucket)) ?? oldest.get(apiVersion);
    if (!oldest.has(apiVersion)) oldest.set(apiVersion, entry);
    else if (earlier !== undefined && !isSameOwner(entry, bucket)) {
      const rest = result.filter((other) => other !== entry && other !== earlier);
      result = withEntry(rest, makeEntry(bucket, union(earlier.fieldsV1, entry.fieldsV1) ?? {}, entry.time));
    }
  }
  return result;
}

/** The entries that an update starts from: the client's own if it sent well-formed ones, none if it sent `[]` or `[{}]`. */
export function entriesSent(next: object, stored: readonly Entry[]): readonly Entry[] {
  const sent = metadataOf(next).managedFields;
  if (sent === stored || !Array.isArray(sent)) return stored;
  if (sent.length <= 1 && sent.every((entry) => equal(entry ?? {}, {}))) return NO_ENTRIES;
  if (equal(sent, stored)) return stored;
  try {
    const byIdentity = new Map(sent.map(parseEntry).map((entry) => [identityOf(entry), entry]));
    return [...byIdentity.values()].filter(({ fieldsV1 }) => !isEmpty(fieldsV1)).sort(inStoredOrder);
  } catch (error) {
    if (error instanceof SyntaxError) return stored;
    throw error;
  }
}

function identityOf({ manager, operation, apiVersion, subresource }: Owner): string {
  return JSON.stringify([manager, operation, operation === 'Update' && apiVersion, subresource]);
}

function parseEntry(value: unknown): Entry {
  const entry = (isObject(value) ? value : {}) as Partial<Entry>;
  const { operation, apiVersion, fieldsType, fieldsV1, time } = entry;
  if ((operation !== 'Apply' && operation !== 'Update') || !apiVersion || fieldsType !== 'FieldsV1') {
    throw new SyntaxError('malformed managedFields entry');
  }
  return makeEntry({ ...entry, operation, apiVersion }, parseFieldSet(fieldsV1), time);
}

/**
 * `next` with the entries of `live`, if they differ in nothing but their times and the rest of the object is the same.
 * So a write that defaulting or admission turns into no change makes no revision.
 */
export function withoutTimestampOnlyChanges<T extends object>(live: T, next: T): T {
  const before = entriesOf(live);
  const after = entriesOf(next);
  if (before === after || before.length !== after.length) return next;
  for (const entry of after) if (!before.includes(entry) && !hasLike(before, entry)) return next;
  const restored = withEntries(next, before);
  return equal(restored, live) ? restored : next;
}

function hasLike(entries: readonly Entry[], entry: Entry): boolean {
  for (const old of entries) {
    if (isSameManager(old, entry) && old.apiVersion === entry.apiVersion && equal(old.fieldsV1, entry.fieldsV1))
      return true;
  }
  return false;
}
