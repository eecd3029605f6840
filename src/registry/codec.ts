import { deepFreeze, omit } from '../kube/json.ts';
import type { KubeObject } from '../kube/types.ts';
import type { Codec } from '../store/store.ts';

export function atRevision<T extends KubeObject>(object: T, revision: number): T {
  return { ...object, metadata: { ...object.metadata, resourceVersion: String(revision) } };
}

/** Objects are stored as JSON. `freeze` makes any change to a stored object throw, at a cost that suits only tests. */
export function objectCodec({ freeze = false } = {}): Codec<KubeObject> {
  return {
    encode: (object) => Buffer.from(JSON.stringify({ ...object, metadata: omit(object.metadata, 'resourceVersion') })),
    decode: (bytes) => JSON.parse(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString()) as KubeObject,
    stamp: freeze ? (object, revision) => deepFreeze(atRevision(object, revision)) : atRevision,
  };
}
