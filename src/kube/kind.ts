/** Where the objects of one kind live in the API. `T` is their type. */
export interface Kind<T = unknown> {
  /** Empty for the core group. */
  readonly group: string;
  readonly version: string;
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
  /** Never set: it carries `T` for inference. */
  readonly type?: T;
}

/** Names a kind, built-in or custom. */
export function kindOf<T>(apiVersion: string, kind: string, plural: string, namespaced: boolean): Kind<T> {
  return { ...splitApiVersion(apiVersion), apiVersion, kind, plural, namespaced };
}

export function splitApiVersion(apiVersion: string): { group: string; version: string } {
  const slash = apiVersion.indexOf('/');
  return { group: apiVersion.slice(0, Math.max(slash, 0)), version: apiVersion.slice(slash + 1) };
}

export function joinApiVersion(group: string, version: string): string {
  return group === '' ? version : `${group}/${version}`;
}

/** `deployments.apps` or `Deployment.apps`: how messages name a resource or a kind. */
export function qualified(name: string, group: string): string {
  return group === '' ? name : `${name}.${group}`;
}

/** An object as its author writes it: any field may be left for the server to fill in. */
export type Draft<T> = T extends readonly (infer Item)[]
  ? readonly Draft<Item>[]
  : T extends object
    ? { readonly [K in keyof T]?: Draft<T[K]> }
    : T;

/** Names one object. An object's `metadata` will do. */
export interface ObjectRef {
  readonly name: string;
  readonly namespace?: string;
}

/** `namespace/name`, or the name alone: an object's key in the store, in caches and in queues. */
export function keyOf({ name, namespace }: ObjectRef): string {
  // A joined string is flat. One from a template would have to be flattened, at more cost, by the first map that it met.
  return namespace ? [namespace, name].join('/') : name;
}

export function refOf(key: string): ObjectRef {
  const slash = key.indexOf('/');
  return slash < 0 ? { name: key } : { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}
