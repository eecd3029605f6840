// Paths, merging and comparison of JSON values. A path is dotted; `*` stands for every element of a list.

export type Fields = Record<string, unknown>;

export interface Difference {
  path: string;
  expected: unknown;
  actual: unknown;
}

export const isObject = (value: unknown): value is Fields =>
  value !== null && typeof value === 'object' && !Array.isArray(value);

export const mapValues = (object: Fields, change: (value: unknown, key: string) => unknown): Fields =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

/** Sorts a list by the JSON text of its elements. */
export const sorted = <T>(list: readonly T[]): T[] =>
  list
    .map((value) => [JSON.stringify(value) ?? '', value] as const)
    .sort(([a], [b]) => (a < b ? -1 : Number(a > b)))
    .map(([, value]) => value);

export function valueAt(value: unknown, path: string): unknown {
  if (path === '' || value == null) return value;
  const [key = '', ...rest] = path.split('.');
  if (key !== '*') return valueAt((value as Fields)[key], rest.join('.'));
  return Array.isArray(value) ? value.map((item) => valueAt(item, rest.join('.')) ?? null) : undefined;
}

/** Replaces, in place, whatever lies at a path; `undefined` removes it. */
export function changeAt(value: unknown, path: string, change: (found: unknown) => unknown): void {
  if (value === null || typeof value !== 'object') return;
  const parent = value as Fields;
  const [step = '', ...rest] = path.split('.');
  for (const key of step === '*' ? Object.keys(value) : [step]) {
    if (rest.length > 0) changeAt(parent[key], rest.join('.'), change);
    else if (key in parent) parent[key] = change(parent[key]);
  }
}

/** RFC 7386: objects merge, `null` removes, anything else replaces. */
export function merged(base: unknown, patch: unknown): unknown {
  if (!isObject(patch)) return patch;
  const result: Fields = { ...(isObject(base) && base) };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else if (value !== undefined) result[key] = merged(result[key], value);
  }
  return result;
}

export function differences(expected: unknown, actual: unknown, path = ''): Difference[] {
  if (Array.isArray(expected) && Array.isArray(actual)) {
    const length = Math.max(expected.length, actual.length);
    return Array.from({ length }, (_, index) =>
      differences(expected[index], actual[index], `${path}[${index}]`),
    ).flat();
  }
  if (isObject(expected) && isObject(actual)) {
    return Object.keys({ ...expected, ...actual }).flatMap((key) =>
      differences(expected[key], actual[key], path + (/^\w+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`)),
    );
  }
  return expected === actual ? [] : [{ path, expected, actual }];
}

export const equal = (a: unknown, b: unknown): boolean => differences(a, b).length === 0;
