// A Scale shows who owns its parent's replica count, and a write to it changes that.
import { type Entry, entriesOf, isSameManager, makeEntry, mapSets, withEntry } from './entries.ts';
import { difference, type FieldSet, intersection, MEMBER, setOfPaths } from './set.ts';

const IN_SCALE: FieldSet = { 'f:spec': { 'f:replicas': MEMBER } };

const ownersOf = (object: object, field: FieldSet | undefined): Entry[] =>
  entriesOf(object).filter(({ fieldsV1 }) => intersection(field, fieldsV1) !== undefined);

/** The `managedFields` of the parent's Scale, before a write to it. */
export function managedFieldsForScale(parent: object, replicasPath: readonly string[]): readonly Entry[] | undefined {
  const owners = ownersOf(parent, setOfPaths([replicasPath]));
  if (owners.length === 0) return undefined;
  return owners.map((entry) => ({ ...entry, apiVersion: 'autoscaling/v1', fieldsV1: IN_SCALE }));
}

/** The `managedFields` of the parent, after a write to its Scale. As on the real server, a new owner gets no time. */
export function managedFieldsFromScale(
  parent: { readonly apiVersion?: unknown },
  scale: object,
  replicasPath: readonly string[],
): readonly Entry[] | undefined {
  const replicas = setOfPaths([replicasPath]) ?? MEMBER;
  const before = ownersOf(parent, replicas);
  const after = ownersOf(scale, IN_SCALE);
  const kept = mapSets(entriesOf(parent), (entry) =>
    after.some((owner) => isSameManager(owner, entry)) ? entry.fieldsV1 : difference(entry.fieldsV1, replicas),
  );
  const entries = after
    .filter((owner) => !before.some((entry) => isSameManager(owner, entry)))
    .map((owner) => makeEntry({ ...owner, apiVersion: String(parent.apiVersion) }, replicas, undefined))
    .reduce(withEntry, kept);
  return entries.length > 0 ? entries : undefined;
}
