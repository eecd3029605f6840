import type { Client } from '../client/client.ts';
import { isConflict, isNotFound } from '../kube/errors.ts';
import type { Kind } from '../kube/kind.ts';
import type { KubeObject, StoredMeta } from '../kube/types.ts';

const ATTEMPTS = 5;

export const hasFinalizer = ({ metadata }: KubeObject, finalizer: string): boolean =>
  metadata.finalizers?.includes(finalizer) ?? false;

/** A list as a merge patch states it: an empty one is removed. */
export const orNull = <T>(list: readonly T[]): readonly T[] | null => (list.length > 0 ? list : null);

/**
 * Patches the metadata of an object of any kind, starting over from the server's copy on a conflict.
 * `change` gives undefined when nothing is left to do. So does an object that is gone or has been replaced.
 */
export async function editMetadata(
  client: Client,
  kind: Kind<KubeObject>,
  object: KubeObject,
  change: (metadata: StoredMeta) => object | undefined,
): Promise<void> {
  let current: KubeObject | undefined = object;
  for (let attempt = 1; current?.metadata.uid === object.metadata.uid; attempt++) {
    const { metadata }: KubeObject = current;
    const changes = change(metadata);
    if (changes === undefined) return;
    try {
      await client.patch(kind, metadata, 'merge', {
        metadata: { ...changes, resourceVersion: metadata.resourceVersion },
      });
      return;
    } catch (error) {
      if (isNotFound(error)) return;
      if (!isConflict(error) || attempt === ATTEMPTS) throw error;
      current = await client.find(kind, metadata);
    }
  }
}

export function addFinalizer(client: Client, kind: Kind<KubeObject>, object: KubeObject, name: string): Promise<void> {
  return editMetadata(client, kind, object, ({ finalizers = [], deletionTimestamp }) =>
    deletionTimestamp || finalizers.includes(name) ? undefined : { finalizers: [...finalizers, name] },
  );
}

export function removeFinalizer(
  client: Client,
  kind: Kind<KubeObject>,
  object: KubeObject,
  name: string,
): Promise<void> {
  return editMetadata(client, kind, object, ({ finalizers }) =>
    finalizers?.includes(name) ? { finalizers: orNull(finalizers.filter((each) => each !== name)) } : undefined,
  );
}
