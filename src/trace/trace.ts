// A workload over time, as SimKube records it. Times are whole Unix seconds, as in the file.
import type { JsonObject } from '../kube/json.ts';
import { keyOf, type ObjectRef } from '../kube/kind.ts';
import type { ObjectMeta } from '../kube/types.ts';

/** Only its identity has been checked. Equal parts of different objects are shared, so it must never be changed. */
export interface TraceObject extends JsonObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Partial<ObjectMeta> & ObjectRef;
}

export interface TraceEvent {
  readonly ts: number;
  readonly applied: readonly TraceObject[];
  readonly deleted: readonly TraceObject[];
}

/** One pod's run. It has no end if the pod outlived the recording. */
export interface Run {
  readonly start: number;
  readonly end?: number;
}

export interface TrackedKind {
  /** JSON pointers, in which `*` means every item. The empty pointer means that the object is itself a pod. */
  readonly templatePaths: readonly string[];
  readonly trackLifecycle: boolean;
  readonly skipOwned: boolean;
}

/** By GVK, such as `apps/v1.Deployment`. */
export type TracerConfig = ReadonlyMap<string, TrackedKind>;

/** How many nodes each group had, from `ts` until the next entry. */
export interface NodeCount {
  readonly ts: number;
  readonly groups: Readonly<Record<string, number>>;
}

export interface Trace {
  readonly config: TracerConfig;
  readonly events: readonly TraceEvent[];
  /** The hash of each object's last spec, by object id. */
  readonly index: ReadonlyMap<string, bigint>;
  /** By their owner's id, then by the hash of the pod's spec. */
  readonly runs: ReadonlyMap<string, ReadonlyMap<bigint, readonly Run[]>>;
  /** Empty unless `kubetwin record` made the trace. */
  readonly nodeCounts: readonly NodeCount[];
}

type Typed = { readonly apiVersion: string; readonly kind: string };

export const gvkOf = ({ apiVersion, kind }: Typed): string => `${apiVersion}.${kind}`;

export function splitGvk(gvk: string): Typed {
  const dot = gvk.lastIndexOf('.');
  return { apiVersion: gvk.slice(0, dot), kind: gvk.slice(dot + 1) };
}

/** `apps/v1.Deployment default/web`: names an object within a trace. */
export const joinId = (gvk: string, key: string): string => `${gvk} ${key}`;

export const idOf = (object: Typed & { readonly metadata: ObjectRef }): string =>
  joinId(gvkOf(object), keyOf(object.metadata));

export function splitId(id: string): { readonly gvk: string; readonly key: string } {
  const space = id.indexOf(' ');
  return { gvk: id.slice(0, space), key: id.slice(space + 1) };
}

export function* appliedObjects({ events }: Trace): Generator<TraceObject> {
  for (const { applied } of events) yield* applied;
}

/** The value under a key, made on first use. */
export function entryOf<K, V>(map: Map<K, V>, key: K, make: () => NoInfer<V>): V {
  const known = map.get(key);
  if (known !== undefined) return known;
  const value = make();
  map.set(key, value);
  return value;
}
