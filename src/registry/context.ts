// What strategies and admission plugins are given to work with.
import type { ObjectReader } from '../auth/objects.ts';
import type { Authorizer } from '../auth/rbac.ts';
import type { Authenticator } from '../auth/authenticator.ts';
import type { ServiceAccountTokens } from '../auth/service-account-tokens.ts';
import type { Clock } from '../clock/clock.ts';
import type { Random } from '../clock/random.ts';
import type { Kind, ObjectRef } from '../kube/kind.ts';
import type { Logger } from '../kube/logger.ts';
import type { DeleteParameters, ResourceCall, User } from '../kube/request.ts';
import type { KubeObject } from '../kube/types.ts';
import type { Catalog } from '../schema/catalog/catalog.ts';
import type { Store } from '../store/store.ts';
import type { Backends } from './backends.ts';
import type { Resources } from './resources.ts';

export interface RegistrySettings {
  /** The range of cluster IPs. Its first address belongs to the `kubernetes` Service. */
  readonly serviceCidr: string;
  /** Changes to the default set of admission plugins, by their real names. */
  readonly enabledPlugins: readonly string[];
  readonly disabledPlugins: readonly string[];
}

/** Writes that the API server makes on its own behalf. */
export interface InternalWrites {
  /** Replaces a stored object, with no defaulting, admission, validation or field management. Retries on conflict. */
  change<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef, change: (old: T) => T, dryRun?: boolean): Promise<T>;
  /** Stores a new object in the same way, giving it a uid and a creation time. */
  insert<T extends KubeObject>(kind: Kind<T>, object: object): Promise<T>;
  /** Deletes as a DELETE does, grace period and finalizers included, but without admission. */
  remove(kind: Kind, ref: ObjectRef, options?: DeleteParameters): Promise<unknown>;
  /** Makes a call through the whole write path, as `system:apiserver`. Left-out parts of the call are empty. */
  perform<T>(kind: Kind<T>, call: Partial<ResourceCall> & Pick<ResourceCall, 'verb'>): Promise<T>;
}

/** One cluster's parts. */
export interface Services {
  readonly catalog: Catalog;
  readonly clock: Clock;
  readonly random: Random;
  readonly logger: Logger;
  readonly settings: RegistrySettings;
  /** Read from it freely; write only through `writes`, or a strategy's `claims`. */
  readonly store: Store<KubeObject>;
  /** Objects in their stored form. */
  readonly objects: ObjectReader;
  readonly writes: InternalWrites;
  readonly resources: Resources;
  readonly authenticator: Authenticator;
  readonly authorizer: Authorizer;
  readonly tokens: ServiceAccountTokens;
  readonly backends: Backends;
  /** Makes something once for this cluster, on first use: where a strategy or a plugin keeps an index or a cache. */
  once<T>(create: (services: Services) => T): T;
}

export interface RequestContext {
  readonly services: Services;
  readonly call: ResourceCall;
  readonly user: User;
  readonly dryRun: boolean;
  /** Adds a `Warning` header to the answer. */
  warn(message: string): void;
}
