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

export async function untilCommitted<T>(attempt: () => Attempt<T>): Promise<T> {
  for (;;) {
    const result = await attempt();
    if (result !== START_OVER) return result;
  }
}

export async function readCurrent({ resource, call }: RegistryRequest): Promise<Current | undefined> {
  const entry = resource.collection.get(keyOf(call));
  if (entry === undefined) return undefined;
  return { entry, object: resource.strategy.conversion ? await resource.fromStored(entry.value) : entry.value };
}

/** A charge that another write has overtaken is worked out again, without repeating the rest of the request. */
async function commitCharged(
  request: RegistryRequest,
  writes: readonly Write<KubeObject>[],
  object: KubeObject | undefined,
  old: KubeObject | undefined,
): Promise<CommitResult<KubeObject>> {
  const { store } = request.services;
  for (;;) {
    const charges = object ? request.admission.charges(request, object, old) : [];
    const result = await store.commit(writes.concat(charges));
    if (result.committed) return result;
    if (charges.every(({ collection, key, expect }) => store.collection(collection).get(key)?.modRevision === expect))
      return result;
  }
}

/** What etcd takes in one request, unless it is set up otherwise. */
const MAX_STORED_BYTES = 1.5 * 1024 * 1024;

/** Measuring means encoding, so only the result of a large request is measured. */
function isTooLarge({ caller: { bodySize = 0 } }: RegistryRequest, stored: KubeObject): boolean {
  return bodySize > MAX_STORED_BYTES / 4 && Buffer.byteLength(JSON.stringify(stored)) > MAX_STORED_BYTES;
}

/**
 * Puts `object` in the place of `current`, with the kind's claims, and gives it back as readers will see it.
 * `stored` is its stored form. Without the two, the object is removed, and the result is its last state.
 */
export async function commit(
  request: RegistryRequest,
  current: Current | undefined,
  object: KubeObject | undefined,
  stored: KubeObject | undefined,
): Attempt<Current> {
  const { resource } = request;
  const subject = (object ?? current?.object) as KubeObject;
  const key = current?.entry.key ?? keyOf(subject.metadata);
  const write = { collection: resource.collection.name, key, value: stored, expect: current?.entry.modRevision ?? 0 };
  if (request.dryRun) return { entry: current?.entry as Entry<KubeObject>, object: subject };

  if (stored && isTooLarge(request, stored)) throw unclassified('etcdserver: request is too large');
  const claims = resource.strategy.claims?.(object, current?.object, request) ?? [];
  const result = await commitCharged(request, [write, ...claims], object, current?.object);
  if (!result.committed) return START_OVER;
  const entry = result.changes[0]?.entry;
  if (entry === undefined)
    return { entry: current?.entry as Entry<KubeObject>, object: atRevision(subject, result.revision) };
  // Not through the resource's cache, which would keep a second copy of every Event that the scheduler writes.
  const [converted = entry.value] = resource.strategy.conversion
    ? await resource.strategy.conversion.fromStored([entry.value])
    : [];
  return { entry, object: converted };
}
