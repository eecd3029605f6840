import { deepFreeze, isObject, omit, setOwn } from '../kube/json.ts';
import type { Mutable } from '../kube/mutable.ts';
import type { KubeObject, StoredMeta } from '../kube/types.ts';
import type { Codec } from '../store/store.ts';

export function atRevision<T extends KubeObject>(object: T, revision: number, isFresh = false): T {
  const metadata: Mutable<StoredMeta> = isFresh ? object.metadata : { ...object.metadata };
  metadata.resourceVersion = `${revision}`;
  if (isFresh) return object;
  const stamped: Mutable<KubeObject> = { ...object };
  stamped.metadata = metadata;
  return stamped as T;
}

/** Puts the parts of `model` into `fresh` wherever they are equal, in the order of their keys too. Changes `fresh`. */
function share(fresh: unknown, model: unknown): unknown {
  if (Array.isArray(fresh) && Array.isArray(model)) {
    let same = fresh.length === model.length;
    for (let i = 0; i < fresh.length; i++) {
      fresh[i] = share(fresh[i], model[i]);
      same &&= fresh[i] === model[i];
    }
    return same ? model : fresh;
  }
  if (!isObject(fresh) || !isObject(model)) return fresh === model ? model : fresh;
  const modelKeys = Object.keys(model);
  let position = 0;
  let same = true;
  for (const key in fresh) {
    const inPlace = modelKeys[position++] === key;
    const part = inPlace || Object.hasOwn(model, key) ? model[key] : undefined;
    const shared = share(fresh[key], part) === part;
    if (shared) setOwn(fresh, key, part);
    same &&= inPlace && shared;
  }
  return same && position === modelKeys.length ? model : fresh;
}

function decode(bytes: Uint8Array, similar?: KubeObject): KubeObject {
  const object: unknown = JSON.parse(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString());
  return share(object, similar) as KubeObject;
}

/** Objects are stored as JSON. `freeze` makes any change to a stored object throw, at a cost that suits only tests. */
export function objectCodec({ freeze = false } = {}): Codec<KubeObject> {
  return {
    encode: (object) => Buffer.from(JSON.stringify({ ...object, metadata: omit(object.metadata, 'resourceVersion') })),
    decode,
    stamp: freeze ? (object, revision, isFresh) => deepFreeze(atRevision(object, revision, isFresh)) : atRevision,
  };
}
