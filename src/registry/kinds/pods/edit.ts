// Copy-on-write edits of a pod's parts. Each gives back the same object when nothing changes.
import { mapShared, withField } from '../../../kube/json.ts';
import type { Container, PodSpec } from '../../../kube/types.ts';

export type Item<List> = List extends readonly (infer T)[] ? T : never;

/** Changes a field, if it is there. */
export function edit<T extends object, K extends keyof T & string>(
  object: T,
  key: K,
  change: (value: NonNullable<T[K]>) => T[K],
): T {
  const value = object[key];
  return value === undefined || value === null ? object : withField(object, key, change(value));
}

/** Changes each item of a list field, if it is there. */
export function editEach<T extends object, K extends keyof T & string>(
  object: T,
  key: K,
  change: (item: Item<T[K]>) => Item<T[K]>,
): T {
  const list = object[key] as readonly Item<T[K]>[] | null | undefined;
  return list ? withField(object, key, mapShared(list, change) as T[K]) : object;
}

/** Removes items from a list field, and the field with its last item. */
export function removeEach<T extends object, K extends keyof T & string>(
  object: T,
  key: K,
  isUnwanted: (item: Item<T[K]>) => boolean,
): T {
  const list = object[key] as readonly Item<T[K]>[] | null | undefined;
  if (!list?.some(isUnwanted)) return object;
  const rest = list.filter((item) => !isUnwanted(item));
  return withField(object, key, (rest.length > 0 ? rest : undefined) as T[K]);
}

/** Changes the init and regular containers, which are those that have resources and ports. */
export function editRunningContainers(spec: PodSpec, change: (container: Container) => Container): PodSpec {
  return editEach(editEach(spec, 'initContainers', change), 'containers', change);
}

export function editAllContainers(spec: PodSpec, change: (container: Container) => Container): PodSpec {
  return editEach(editRunningContainers(spec, change), 'ephemeralContainers', change);
}
