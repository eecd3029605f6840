// What the catalog cannot know about a kind. Every hook is optional and pure: it never changes its arguments, and gives
// back the same object when it has nothing to change. What a hook returns must still be in normalised form.
import type { Awaitable } from '../kube/awaitable.ts';
import type { Field } from '../kube/field.ts';
import type { Kind } from '../kube/kind.ts';
import type { DeleteParameters } from '../kube/request.ts';
import type { KubeObject } from '../kube/types.ts';
import type { Write } from '../store/store.ts';
import type { RequestContext, Services } from './context.ts';

/** `prefix` is set for `generateName`, where a trailing dash is fine. */
export type NameRule = (name: string, prefix: boolean) => readonly string[];

export interface Column<T> {
  readonly name: string;
  /** `string` unless stated. */
  readonly type?: string;
  readonly format?: string;
  /** Those of built-in kinds are in `server/column-descriptions.json`. */
  readonly description?: string;
  /** The real server sends the cell, but no definition of its column. */
  readonly headless?: boolean;
  /** 1 for columns that only `-o wide` shows. */
  readonly priority?: number;
  cell(object: T, now: number): unknown;
}

/** A subresource that takes and returns the whole object, but may change only part of it: `status`, `resize`. */
export interface Endpoint<T> {
  /** Undoes what this endpoint may not change. For `status`, all but metadata and status is already undone. */
  prepare?(object: T, old: T, context: RequestContext): T;
  validate?(object: T, old: T, at: Field, context: RequestContext): Awaitable<void>;
  warnings?(object: T, old: T): Iterable<string>;
  /** The paths that managers do not come to own through this endpoint. For `status`, `[['spec']]` by default. */
  readonly ignores?: readonly (readonly string[])[];
}

export interface ScaleEndpoint<T> {
  /** `['spec', 'replicas']` by default. */
  readonly replicas?: readonly string[];
  /** `['status', 'replicas']` by default. */
  readonly statusReplicas?: readonly string[];
  selector(object: T): string;
}

/**
 * Answers a POST whose body is not stored. The body has been normalised and has passed admission. The result goes
 * out as it is, with code 201; it may be a `Status`.
 */
export type Action<Body = never> = (body: Body, context: RequestContext) => Awaitable<object>;

/** For a kind that is stored as another version, or in another group. */
export interface Conversion<T> {
  /** Names the collection, where it is not the kind's own. */
  readonly storedAs?: Kind;
  toStored(object: T): Awaitable<KubeObject>;
  /** In the same order. Results are cached for each stored object. */
  fromStored(objects: readonly KubeObject[]): Awaitable<readonly T[]>;
}

export interface Strategy<T extends KubeObject = KubeObject> {
  readonly kind: Kind<T>;
  /** A DNS subdomain by default. */
  readonly nameRule?: NameRule;
  /** Sent as a warning with every answer. */
  readonly deprecation?: string;
  /** PUT creates an object that is absent. */
  readonly createOnUpdate?: boolean;
  /** PUT must carry a `resourceVersion`. */
  readonly versionRequired?: boolean;
  /** DELETE answers with the object, not with a `Status`. */
  readonly returnsDeleted?: boolean;
  /** The `status` of a new object is kept. Otherwise a kind with that subresource starts with an empty one. */
  readonly keepsInitialStatus?: boolean;
  /** An update of the object itself may change its `status`, although there is a subresource for that. */
  readonly keepsSentStatus?: boolean;
  /** The paths that managers do not come to own by writing the object itself. By default, a `status` subresource. */
  readonly ignores?: Endpoint<T>['ignores'];
  /** Counts generations from 1: whenever `spec` changes, or whenever the function says so. */
  readonly generation?: true | { changed(object: T, old: T): boolean };
  /** Without it, garbage collection ignores the kind's dependents (`never`), or deletion orphans them by default. */
  readonly cascade?: 'orphan' | 'never';

  /** Awaited before every write: the place to import what the other hooks need. Undefined once there is nothing to wait for. */
  load?(services: Services): Promise<void> | undefined;
  /** Replaces decoding by the catalog's shape: prunes, and reports the paths of what it drops. `applied` marks the result of an apply. */
  decode?(body: unknown, old: T | undefined, unknownFields: string[] | undefined, applied: boolean): T;
  /** Runs right after decoding, on every endpoint. `old` is only there to skip subtrees that are identical. */
  setDefaults?(object: T, old: T | undefined): T;
  /** Runs after mutating admission. The name, uid and creation time are set. */
  prepareForCreate?(object: T, context: RequestContext): T;
  /** Runs after mutating admission. A kind with a `status` subresource already has the old status back. */
  prepareForUpdate?(object: T, old: T, context: RequestContext): T;
  /** `at` is the root of the object. The write path checks metadata itself, before this. */
  validate?(object: T, at: Field, context: RequestContext): Awaitable<void>;
  /** Replaces `validate` on update, so call that too where the real server does. */
  validateUpdate?(object: T, old: T, at: Field, context: RequestContext): Awaitable<void>;
  /** An update first gets every check that a creation does, so most of its faults are reported twice. */
  readonly revalidates?: boolean;
  warnings?(object: T, old: T | undefined): Iterable<string>;
  /** Further writes for the same transaction, such as a claim on an address. If one is refused, the write starts over. */
  claims?(object: T | undefined, old: T | undefined, context: RequestContext): readonly Write<KubeObject>[];

  /** Why the object may not be deleted, if there is a reason. */
  refusesDeletion?(object: T): string | undefined;
  /** For kinds that are deleted gracefully: the seconds to wait, given those that the client asked for. */
  gracePeriod?(object: T, requested: number | undefined): number;
  /** The object as the first DELETE leaves it, where that adds to `deletionTimestamp`: a phase, a finalizer. */
  beginDeletion?(object: T, options: DeleteParameters, context: RequestContext): T;
  /** Whether something other than `metadata.finalizers` keeps a deleted object in being. */
  isHeld?(object: T): boolean;
  deleteWarnings?(options: DeleteParameters): Iterable<string>;

  /** Selectable fields beyond `metadata.name` and `metadata.namespace`. */
  readonly fields?: Readonly<Record<string, { get(object: T): string }['get']>>;
  /** The refusal of any other field, where the kind words it in its own way. */
  unknownField?(field: string): string;
  /** All of kubectl's columns, in order; see `columns.ts` for the common ones. */
  readonly columns?: readonly Column<T>[];
  /** The conditions of a table's row, which say that a pod has finished. */
  rowConditions?(object: T): readonly object[] | undefined;

  /** By subresource. `status` is served wherever the catalog lists it, even without an entry here. */
  readonly endpoints?: Readonly<Record<string, Endpoint<T>>>;
  readonly scale?: ScaleEndpoint<T>;
  /** By subresource; the empty name is for kinds that are answered and never stored, such as reviews. */
  readonly actions?: Readonly<Record<string, Action>>;
  /** `setDefaults` for the body of an action, by subresource. */
  readonly actionDefaults?: Readonly<Record<string, (body: never) => KubeObject>>;
  /** For kinds that are read and never stored. The namespace is empty for all of them. */
  compute?(namespace: string, services: Services): Awaitable<readonly T[]>;
  readonly conversion?: Conversion<T>;
  /** The object in each version that has other field paths, so that the managers who wrote in those are heard. */
  readonly otherForms?: Readonly<Record<string, { of(object: T): object }['of']>>;
}

export function defineKind<T extends KubeObject>(
  kind: Kind<T>,
  hooks: NoInfer<Omit<Strategy<T>, 'kind'>>,
): Strategy<T> {
  return { kind, ...hooks };
}
