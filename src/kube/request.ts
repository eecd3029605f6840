// One API call, as every layer sees it, whether it came from a socket or from inside the process.
import type { StatusError } from './errors.ts';

export interface User {
  readonly username: string;
  readonly uid?: string;
  readonly groups: readonly string[];
  readonly extra?: Readonly<Record<string, readonly string[]>>;
}

export type Verb = 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete' | 'deletecollection';
export type PatchType = 'json' | 'merge' | 'strategic' | 'apply';

export const PATCH_CONTENT_TYPES: Readonly<Record<PatchType, string>> = {
  json: 'application/json-patch+json',
  merge: 'application/merge-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  apply: 'application/apply-patch+yaml',
};

export interface ListParameters {
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
  readonly resourceVersion?: string;
  readonly resourceVersionMatch?: string;
  readonly limit?: number;
  readonly continue?: string;
}

export interface WatchParameters extends ListParameters {
  readonly allowWatchBookmarks?: boolean;
  readonly sendInitialEvents?: boolean;
  readonly timeoutSeconds?: number;
}

export interface WriteParameters {
  /** `['All']` runs the whole write except its commit. */
  readonly dryRun?: readonly string[];
  readonly fieldManager?: string;
  readonly fieldValidation?: string;
  /** Server-side apply only: take over the fields in conflict. */
  readonly force?: boolean;
}

/** On the wire these travel as the body of the DELETE. */
export interface DeleteParameters {
  readonly dryRun?: readonly string[];
  readonly gracePeriodSeconds?: number;
  readonly propagationPolicy?: string;
  readonly orphanDependents?: boolean;
  readonly preconditions?: { readonly uid?: string; readonly resourceVersion?: string };
}

export type Parameters = WatchParameters & WriteParameters & DeleteParameters;

/** Parts that do not apply are empty strings, as in Kubernetes' own request attributes. */
export interface ResourceTarget {
  readonly group: string;
  readonly version: string;
  readonly plural: string;
  readonly subresource: string;
  readonly namespace: string;
  readonly name: string;
}

export interface ResourceCall extends ResourceTarget {
  readonly verb: Verb;
  readonly parameters: Parameters;
  /** The object or the patch, as JSON values. */
  readonly body?: unknown;
  readonly patchType?: PatchType;
  /** The client's name. What precedes a `/` is the default field manager. */
  readonly userAgent: string;
}

/** What an authoriser decides on. A request that is not for a resource has a `path`, and its method as the verb. */
export type Access =
  | (ResourceTarget & { readonly user: User; readonly verb: string; readonly path?: undefined })
  | { readonly user: User; readonly verb: string; readonly path: string };

export type WatchEvent<T> =
  | { readonly type: 'ADDED' | 'MODIFIED' | 'DELETED'; readonly object: T }
  /** Only `metadata.resourceVersion` and, at the end of a streaming list, an annotation are set. */
  | { readonly type: 'BOOKMARK'; readonly object: T };

export interface WatchListener<T> {
  /** Called in revision order. Must not throw, and must not write to the API before it returns. */
  event(event: WatchEvent<T>, /** @internal */ key?: string): void;
  /** Called at most once, when the server or the network ends the watch; never after `stop`. */
  end(error?: StatusError | Error): void;
}

export interface Watch {
  stop(): void;
}
