// Small checks that the parts of a pod have in common.
import type { Field } from '../../../kube/field.ts';
import { type NameCheck, rangeProblems } from '../../../kube/names.ts';
import type { EphemeralContainer, PodSpec } from '../../../kube/types.ts';
import type { Item } from './edit.ts';

/** Checks each item of a list field, at that item's place. */
export function checkEach<T, K extends keyof T & string>(
  holder: T,
  key: K,
  at: Field,
  check: (item: Item<T[K]>, at: Field) => void,
): void {
  const list = holder[key] as readonly Item<T[K]>[] | null | undefined;
  if (!list) return;
  const here = at.child(key);
  for (let i = 0; i < list.length; i++) check(list[i] as Item<T[K]>, here.index(i));
}

/** Checks a field if it is there. */
export function checkIfSet<T, K extends keyof T & string>(
  holder: T,
  key: K,
  at: Field,
  check: (value: NonNullable<T[K]>, at: Field) => void,
): void {
  const value = holder[key];
  if (value !== undefined && value !== null) check(value, at.child(key));
}

/** `at` is the spec. */
export function checkEachContainer(
  spec: PodSpec,
  at: Field,
  check: (container: EphemeralContainer, at: Field) => void,
): void {
  checkEach(spec, 'initContainers', at, check);
  checkEach(spec, 'containers', at, check);
  checkEach(spec, 'ephemeralContainers', at, check);
}

export function checkPresent<T>(holder: T, at: Field, ...keys: readonly (keyof T & string)[]): void {
  for (const key of keys) if (!holder[key]) at.child(key).required();
}

/** Forbids each of these fields that is there. */
export function checkAbsent<T>(
  holder: T | undefined,
  keys: readonly (keyof T & string)[],
  at: Field,
  reason: string,
): void {
  for (const key of keys) if (holder?.[key] !== undefined) at.child(key).forbidden(reason);
}

export function checkRequiredName(name: string | undefined, problems: NameCheck, at: Field): void {
  if (name) at.invalidIf(name, problems(name));
  else at.required();
}

export function checkRequiredChoice(value: string | undefined, supported: readonly string[], at: Field): void {
  if (!value) at.required();
  else if (!supported.includes(value)) at.notSupported(value, supported);
}

export function checkRange(value: number | undefined, low: number, high: number, at: Field): void {
  if (value !== undefined) at.invalidIf(value, rangeProblems(value, low, high));
}

/** Reports a name that `seen` already holds, and adds it. */
export function checkUnique(name: string, seen: Set<string>, at: Field): void {
  if (seen.has(name)) at.duplicate(name);
  seen.add(name);
}

export function checkNoBacksteps(path: string, at: Field): void {
  if (path.includes('..') && path.split('/').includes('..')) at.invalid(path, "must not contain '..'");
}

export function checkDescendingPath(path: string, at: Field): void {
  if (path.startsWith('/')) at.invalid(path, 'must be a relative path');
  checkNoBacksteps(path, at);
}

/** A value as the real server prints its internal structs: capitalised names, and every field, even when empty. */
export function asInternal<T extends object>(
  value: T | undefined,
  zeroValues: { readonly [K in keyof T]-?: unknown },
): object | null {
  if (value === undefined) return null;
  const names = Object.keys(zeroValues) as (keyof T & string)[];
  return Object.fromEntries(
    names.map((name) => [name.charAt(0).toUpperCase() + name.slice(1), value[name] ?? zeroValues[name]]),
  );
}
