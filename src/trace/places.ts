// Places within JSON values that may hold anything. Nothing here changes its argument.
import { isObject, type JsonObject, omit, own } from '../kube/json.ts';

export type Place = readonly (string | number)[];

export const EVERY: unique symbol = Symbol('every item');
export type Pattern = readonly (string | number | typeof EVERY)[];

function childOf(value: unknown, step: string | number): unknown {
  if (Array.isArray(value)) return /^\d+$/.test(String(step)) ? value[Number(step)] : undefined;
  return isObject(value) ? own(value, String(step)) : undefined;
}

export const readAt = (root: unknown, place: Place): unknown => place.reduce(childOf, root);

/** The places that a pattern names, whether or not they hold a value. */
export function placesOf(root: unknown, pattern: Pattern, from: readonly Place[] = [[]]): readonly Place[] {
  let places = from;
  for (const step of pattern) {
    places = places.flatMap((place): Place[] => {
      if (step !== EVERY) return [[...place, step]];
      const value = readAt(root, place);
      const keys = Array.isArray(value) ? [...value.keys()] : isObject(value) ? Object.keys(value) : [];
      return keys.map((key) => [...place, key]);
    });
  }
  return places;
}

/** Sets a value, making missing maps on the way, or removes it if `value` is undefined. Lists do not grow. */
export function writeAt<T>(root: T, [step, ...rest]: Place, value: unknown): T {
  if (step === undefined) return value as T;
  const before = childOf(root, step);
  const after = writeAt(before, rest, value);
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

export const valuesAt = (root: unknown, pattern: Pattern): unknown[] =>
  placesOf(root, pattern).flatMap((place) => [readAt(root, place)].filter((value) => value != null));

export const textsAt = (root: unknown, pattern: Pattern): string[] =>
  valuesAt(root, pattern).filter((value): value is string => typeof value === 'string' && value !== '');

export function patternOfPointer(pointer: string): Pattern {
  const steps = pointer.split('/').slice(1);
  return steps.map((step) => (step === '*' ? EVERY : step.replaceAll('~1', '/').replaceAll('~0', '~')));
}
