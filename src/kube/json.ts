// Helpers for the read-only JSON values that every layer shares. None of them changes its argument.

export type JsonObject = Readonly<Record<string, unknown>>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Reads a key that a user chose, so that `constructor` or `__proto__` is never found on the prototype. */
export function own<V>(record: Readonly<Record<string, V>> | null | undefined, key: string): V | undefined {
  return record != null && Object.hasOwn(record, key) ? record[key] : undefined;
}

/** Writes a key that a user chose into an object under construction; plain assignment would lose `__proto__`. */
export function setOwn<V>(record: Record<string, V>, key: string, value: V): void {
  if (key !== '__proto__') record[key] = value;
  else Object.defineProperty(record, key, { value, enumerable: true, writable: true, configurable: true });
}

/** Deep equality. Shared subtrees compare at once, and a key that holds `undefined` counts as absent. */
export function equal(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return false;
  if (Array.isArray(a)) {
    if (!Array.isArray(b) || a.length !== b.length) return false;
    for (let i = 0; i < a.length; i++) if (a[i] !== b[i] && !equal(a[i], b[i])) return false;
    return true;
  }
  if (Array.isArray(b)) return false;
  const left = a as JsonObject;
  const right = b as JsonObject;
  let unmatched = 0;
  for (const key in left) {
    const value = left[key];
    if (value === undefined) continue;
    const other = key === '__proto__' ? own(right, key) : right[key];
    if (value !== other && !equal(value, other)) return false;
    unmatched++;
  }
  for (const key in right) if (right[key] !== undefined) unmatched--;
  return unmatched === 0;
}

/** The object without these keys; the same object if it has none of them. */
export function omit<T extends object, K extends keyof T & string>(object: T, ...keys: readonly K[]): Omit<T, K> {
  let hasAny = false;
  for (let i = 0; i < keys.length; i++) hasAny ||= (keys[i] as K) in object;
  if (!hasAny) return object;
  const result: Record<string, unknown> = {};
  for (const key in object) if (!keys.includes(key as string as K)) setOwn(result, key, object[key]);
  return result as Omit<T, K>;
}

/** The object with one field set, or removed if `value` is undefined; the same object if nothing changes. */
export function withField<T extends object, K extends keyof T & string>(object: T, key: K, value: T[K]): T {
  if (object[key] === value) return object;
  if (value === undefined) return omit(object, key) as T;
  // A computed key in the literal would take V8's slow path.
  const copy = { ...object };
  setOwn(copy as Record<string, unknown>, key, value);
  return copy;
}

/** Like `{ ...object, name: value }`, which calls into V8's runtime for each name once it has met objects of two shapes. */
export function copyWith<T extends object>(object: T, changes: NoInfer<Partial<T>>): T {
  return Object.assign({ ...object }, changes);
}

/** The object with each absent field taken from `defaults`; the same object if none is absent. */
export function withDefaults<T extends object>(object: T, defaults: NoInfer<Partial<T>>): T {
  let result: T | undefined;
  for (const key in defaults) {
    const value = defaults[key];
    if (value === undefined || (object[key] !== undefined && object[key] !== null)) continue;
    result ??= { ...object };
    result[key] = value as T[typeof key];
  }
  return result ?? object;
}

/** Like `list.map`, but gives back the same list if every item maps to itself. */
export function mapShared<T>(list: readonly T[], change: (item: T, index: number) => T): readonly T[] {
  let result: T[] | undefined;
  for (let i = 0; i < list.length; i++) {
    const changed = change(list[i] as T, i);
    if (changed !== list[i]) (result ??= list.slice())[i] = changed;
  }
  return result ?? list;
}

export function countKeys(object: object): number {
  let count = 0;
  for (const _ in object) count++;
  return count;
}

export function isEmpty(record: object | null | undefined): boolean {
  for (const _ in record) return false;
  return true;
}

export function valueAt(value: unknown, path: readonly string[]): unknown {
  let current = value;
  for (const key of path) current = isObject(current) ? own(current, key) : undefined;
  return current;
}

/** The object with the value at `path` replaced (or removed), making any missing parents. */
export function withValueAt<T extends object>(object: T, [key, ...rest]: readonly string[], value: unknown): T {
  if (key === undefined) return value as T;
  const child = own(object as JsonObject, key);
  if (rest.length > 0 && value === undefined && !isObject(child)) return object;
  const changed = rest.length > 0 ? withValueAt(isObject(child) ? child : {}, rest, value) : value;
  return withField(object as JsonObject, key, changed) as T;
}

/** Orders strings by code unit, as Go does; `localeCompare` would depend on the machine. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** JSON with sorted keys, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_, item: unknown) => (isObject(item) ? withSortedKeys(item) : item));
}

/** JSON text as Go's encoder writes it, with the characters that matter in HTML escaped. */
export function goEscaped(json: string): string {
  return json.replace(/[<>&]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`);
}

/** The map in the order in which Go prints it. */
export function withSortedKeys<V>(record: Readonly<Record<string, V>>): Record<string, V> {
  return Object.fromEntries(Object.entries(record).sort(([a], [b]) => compareText(a, b)));
}

export function deepFreeze<T>(value: T): T {
  if (typeof value !== 'object' || value === null || Object.isFrozen(value) || ArrayBuffer.isView(value)) return value;
  for (const item of Object.values(value)) deepFreeze(item);
  return Object.freeze(value);
}

/** Go's `%q`, which the real server's messages use throughout. */
export function quote(text: string): string {
  // oxlint-disable-next-line no-control-regex
  return `"${text.replace(/["\\\u0000-\u001f\u007f]/g, escapeCharacter)}"`;
}

function escapeCharacter(character: string): string {
  const named = '"\\\u0007\b\f\n\r\t\v'.indexOf(character);
  return named >= 0 ? `\\${'"\\abfnrtv'[named]}` : `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`;
}

/** Go's `%q` of a list: `["a" "b"]`. */
export function quoteList(texts: readonly string[]): string {
  return `[${texts.map(quote).join(' ')}]`;
}
