import { type Awaitable, andThen } from '../../kube/awaitable.ts';
import { keyOf } from '../../kube/kind.ts';
import type { KubeObject } from '../../kube/types.ts';
import { unclassified } from '../../schema/patch/errors.ts';
import type { CommitResult, Entry, Write } from '../../store/store.ts';
import { atRevision } from '../codec.ts';
import type { RegistryRequest } from '../request.ts';

/** An object as it was read for a write: the stored entry, and its value in the version of the request. */
export interface Current {
  readonly entry: Entry<KubeObject>;
  readonly object: KubeObject;
}

/** Another write got in first, so this one must read again and start over. */
export const START_OVER: unique symbol = Symbol('start over');
export type Attempt<T> = Promise<T | typeof START_OVER>;

export function untilCommitted<T>(attempt: () => Attempt<T>): Promise<T> {
  return attempt().then((result) => (result === START_OVER ? untilCommitted(attempt) : result));
}

export function readCurrent({ resource, call }: RegistryRequest): Awaitable<Current | undefined> {
  const entry = resource.collection.get(keyOf(call));
  if (resource.strategy.conversion === undefined) return entry && { entry, object: entry.value };
  return entry && andThen(resource.fromStored(entry.value), (object) => ({ entry, object }));
}

/** A charge that another write has overtaken is worked out again, without repeating the rest of the request. */
function commitCharged(
  request: RegistryRequest,
  writes: readonly Write<KubeObject>[],
  object: KubeObject | undefined,
  old: KubeObject | undefined,
): Awaitable<CommitResult<KubeObject>> {
  const { store } = request.services;
  const charges = object && request.admission.charges(request, object, old);
  if (!charges?.length) return store.commit(writes);
  return andThen(store.commit(writes.concat(charges)), (result) => {
    const isOvertaken = ({ collection, key, expect }: Write<KubeObject>): boolean =>
      store.collection(collection).get(key)?.modRevision !== expect;
    return !result.committed && charges.some(isOvertaken) ? commitCharged(request, writes, object, old) : result;
  });
}

/** What etcd takes in one request, unless it is set up otherwise. */
const MAX_STORED_BYTES = 1.5 * 1024 * 1024;

/** Measuring means encoding, so only the result of a large request is measured. */
function isTooLarge({ caller: { bodySize = 0 } }: RegistryRequest, stored: KubeObject): boolean {
  return bodySize > MAX_STORED_BYTES / 4 && Buffer.byteLength(JSON.stringify(stored)) > MAX_STORED_BYTES;
}

/**
 * Puts `object` in the place of a current one, or under a key that is free, and gives it back as readers will see it.
 * `stored` is its stored form, and `isFresh` is as in a `Write`. Without the two, the object is removed, and the result is its last state.
 */
export function commit(
  request: RegistryRequest,
  place: Current | string,
  object: KubeObject | undefined,
  stored: KubeObject | undefined,
  isFresh = false,
): Awaitable<Current | typeof START_OVER> {
  const { collection, strategy } = request.resource;
  const current = typeof place === 'string' ? undefined : place;
  const key = typeof place === 'string' ? place : place.entry.key;
  const subject = (object ?? current?.object) as KubeObject;
  const previous = current?.entry as Entry<KubeObject>;
  if (request.dryRun) return { entry: previous, object: subject };

  if (stored && isTooLarge(request, stored)) throw unclassified('etcdserver: request is too large');
  const write = { collection: collection.name, key, value: stored, expect: current?.entry.modRevision ?? 0, isFresh };
  const claims = strategy.claims?.(object, current?.object, request);
  return andThen(commitCharged(request, claims ? [write, ...claims] : [write], object, current?.object), (result) => {
    if (!result.committed) return START_OVER;
    const entry = result.changes[0]?.entry;
    if (entry === undefined) return { entry: previous, object: atRevision(subject, result.revision) };
    if (strategy.conversion === undefined) return { entry, object: entry.value };
    // Not through the resource's cache, which would keep a second copy of every Event that the scheduler writes.
    return andThen(strategy.conversion.fromStored([entry.value]), (objects) => ({
      entry,
      object: objects[0] as KubeObject,
    }));
  });
}
