// Places within JSON values that may hold anything. Nothing here changes its argument.
import { isObject, type JsonObject, omit, own } from '../kube/json.ts';

export type Place = readonly (string | number)[];

export const EVERY: unique symbol = Symbol('every item');
export type Pattern = readonly (string | number | typeof EVERY)[];

function childOf(value: unknown, step: string | number): unknown {
  if (Array.isArray(value)) return typeof step === 'number' || /^\d+$/.test(step) ? value[Number(step)] : undefined;
  return isObject(value) ? own(value, String(step)) : undefined;
}

function stepsInto(value: unknown): Place {
  if (Array.isArray(value)) return [...value.keys()];
  return isObject(value) ? Object.keys(value) : [];
}

export function readAt(root: unknown, place: Place): unknown {
  let value = root;
  for (let i = 0; i < place.length && value !== undefined; i++) value = childOf(value, place[i] as string | number);
  return value;
}

const isPlace = (pattern: Pattern): pattern is Place => !pattern.includes(EVERY);

/** The places that a pattern names, whether or not they hold a value. */
export function placesOf(root: unknown, pattern: Pattern, from: readonly Place[] = [[]]): readonly Place[] {
  if (isPlace(pattern)) return from.map((place) => place.concat(pattern));
  const fork = pattern.indexOf(EVERY);
  const branches: Place[] = [];
  for (const place of placesOf(root, pattern.slice(0, fork), from)) {
    for (const step of stepsInto(readAt(root, place))) branches.push([...place, step]);
  }
  return branches.length === 0 ? branches : placesOf(root, pattern.slice(fork + 1), branches);
}

/** Sets a value, making missing maps on the way, or removes it if `value` is undefined. Lists do not grow. */
export const writeAt = <T>(root: T, place: Place, value: unknown): T => writeBelow(root, place, 0, value);

function writeBelow<T>(root: T, place: Place, depth: number, value: unknown): T {
  const step = place[depth];
  if (step === undefined) return value as T;
  const before = childOf(root, step);
  if (before === undefined && value === undefined) return root;
  const after = writeBelow(before, place, depth + 1, value);
  if (after === before) return root;
  if (Array.isArray(root)) {
    if (before === undefined) return root;
    return (after === undefined ? root.toSpliced(Number(step), 1) : root.with(Number(step), after)) as T;
  }
  if (typeof step === 'number' || (root != null && !isObject(root))) return root;
  return (after === undefined ? omit(root as JsonObject, step) : { ...root, [step]: after }) as T;
}

export const removeAt = <T>(root: T, place: Place): T => writeAt(root, place, undefined);

/** Replaces each value that a pattern matches. Later places go first, so that removing an item moves no other. */
export function updateAt<T>(root: T, pattern: Pattern, change: (value: unknown) => unknown): T {
  return placesOf(root, pattern).reduceRight((result, place) => {
    const value = readAt(result, place);
    return value === undefined ? result : writeAt(result, place, change(value));
  }, root);
}

function collect(value: unknown, pattern: Pattern, depth: number, found: unknown[]): unknown[] {
  if (value == null) return found;
  const step = pattern[depth];
  if (step === undefined) found.push(value);
  else if (step !== EVERY) collect(childOf(value, step), pattern, depth + 1, found);
  else for (const each of stepsInto(value)) collect(childOf(value, each), pattern, depth + 1, found);
  return found;
}

export const valuesAt = (root: unknown, pattern: Pattern): unknown[] => collect(root, pattern, 0, []);

export const textsAt = (root: unknown, pattern: Pattern): string[] =>
  valuesAt(root, pattern).filter((value): value is string => typeof value === 'string' && value !== '');

export function patternOfPointer(pointer: string): Pattern {
  const steps = pointer.split('/').slice(1);
  return steps.map((step) => (step === '*' ? EVERY : step.replaceAll('~1', '/').replaceAll('~0', '~')));
}
