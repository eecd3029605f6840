import type { Awaitable } from '../kube/awaitable.ts';
import { own } from '../kube/json.ts';
import type { Kind } from '../kube/kind.ts';
import { LatestByFamily } from '../kube/latest.ts';
import type { KubeObject } from '../kube/types.ts';
import type { ApiResource } from '../schema/catalog/catalog.ts';
import { FieldManager } from '../schema/fields/manager.ts';
import { DecodeError, normalise } from '../schema/normalise.ts';
import type { Shape } from '../schema/shape.ts';
import type { Collection, Store } from '../store/store.ts';
import { collectionOf } from './keys.ts';
import type { Endpoint, Strategy } from './strategy.ts';

/** One kind in one version, as it is offered to the registry. */
export interface ResourceDefinition {
  /** What discovery says of it. */
  readonly info: ApiResource;
  readonly strategy: Strategy;
  /** Called on first use. */
  shape(): Shape;
  /** A custom resource has no protobuf form and no strategic merge patch, and its list items name their kind. */
  readonly custom?: boolean;
  /** The kind followed by `List`, by default. */
  readonly listKind?: string;
  /** Sent as a warning with every answer. */
  readonly deprecation?: string;
}

/** A served kind: its definition, its place in the store, and what is derived from them on first use. */
export class Resource {
  readonly info: ApiResource;
  readonly strategy: Strategy;
  readonly kind: Kind<KubeObject>;
  readonly listKind: string;
  readonly custom: boolean;
  readonly deprecation: string | undefined;
  readonly hasStatus: boolean;
  /** A watch cannot start before this revision: a custom kind's history begins anew with each definition. */
  readonly servedSince: number;
  /** Called when the resource stops being served, or is replaced by a new definition. */
  readonly onRetire = new Set<() => void>();
  /** Of the latest new objects that passed validation. What the next shares with them need not be checked again. */
  readonly soundMetadata = new LatestByFamily<KubeObject['metadata']>();
  readonly #definition: ResourceDefinition;
  readonly #store: Store<KubeObject>;
  readonly #fieldManagers = new Map<string, FieldManager>();
  readonly #converted = new WeakMap<KubeObject, KubeObject>();
  #collection: Collection<KubeObject> | undefined;
  /** Before its defaults. A new object tends to be much like it. */
  readonly #latestNew = new LatestByFamily<KubeObject>();
  #shape: Shape | undefined;
  #verbs: ReadonlyMap<string, ReadonlySet<string>> | undefined;
  #zero: KubeObject | undefined;

  constructor(definition: ResourceDefinition, store: Store<KubeObject>) {
    this.#definition = definition;
    this.#store = store;
    this.info = definition.info;
    this.strategy = definition.strategy;
    this.kind = definition.strategy.kind;
    this.listKind = definition.listKind ?? `${this.kind.kind}List`;
    this.custom = definition.custom ?? false;
    this.servedSince = this.custom ? store.revision : 0;
    this.deprecation = definition.deprecation;
    this.hasStatus = this.info.subresources.some(({ name }) => name === 'status');
  }

  get shape(): Shape {
    return (this.#shape ??= this.#definition.shape());
  }

  /** By subresource, with the empty name for the object itself. */
  get verbs(): ReadonlyMap<string, ReadonlySet<string>> {
    const { info } = this;
    return (this.#verbs ??= new Map(
      [{ name: '', verbs: info.verbs }, ...info.subresources].map(({ name, verbs }) => [name, new Set(verbs)]),
    ));
  }

  /** The kind whose collection holds the objects. Validation speaks of them by this name. */
  get storedKind(): Kind {
    return this.strategy.conversion?.storedAs ?? this.kind;
  }

  get collection(): Collection<KubeObject> {
    return (this.#collection ??= this.#store.collection(collectionOf(this.storedKind)));
  }

  /** The object in which nothing is set, before any defaults. */
  get zero(): KubeObject & { readonly status?: unknown } {
    const { apiVersion, kind } = this.kind;
    const bare = { apiVersion, kind, metadata: {} } as KubeObject;
    return (this.#zero ??= this.custom ? bare : normalise<KubeObject>(this.shape, bare));
  }

  endpoint(subresource: string): Endpoint<KubeObject> | undefined {
    return own(this.strategy.endpoints, subresource);
  }

  /** Normalises and defaults a body, sharing what it has in common with `old`, or else with the latest new object. */
  decode(body: unknown, old?: KubeObject, unknownFields?: string[], applied = false): KubeObject {
    const { strategy } = this;
    const object = strategy.decode
      ? strategy.decode(body, old, unknownFields, applied)
      : normalise<KubeObject>(this.shape, body, { previous: old ?? this.#latestNew.get(body), unknownFields });
    if (old === undefined) this.#latestNew.set(object, object);
    return strategy.setDefaults?.(object, old) ?? object;
  }

  fieldManager(subresource: string): FieldManager {
    let manager = this.#fieldManagers.get(subresource);
    if (manager === undefined) {
      const { apiVersion, kind } = this.kind;
      const reset = subresource === 'status' ? [['spec']] : this.hasStatus ? [['status']] : [];
      const ignores = (subresource === '' ? this.strategy : this.endpoint(subresource))?.ignores ?? reset;
      const formIn = this.strategy.otherForms && this.#formIn;
      manager = new FieldManager({
        shape: this.shape,
        apiVersion,
        kind,
        subresource,
        ignores,
        empty: this.zero,
        formIn,
      });
      this.#fieldManagers.set(subresource, manager);
    }
    return manager;
  }

  readonly #formIn = (apiVersion: string, object: object): object | undefined => {
    try {
      return own(this.strategy.otherForms, apiVersion)?.(this.decode(object));
    } catch (error) {
      // The write is refused for this a moment later, in the proper words.
      if (!(error instanceof DecodeError)) throw error;
    }
  };

  toStored(object: KubeObject): Awaitable<KubeObject> {
    return this.strategy.conversion?.toStored(object) ?? object;
  }

  /** A stored object in this version. It is the same object each time, so that encodings of it can be cached. */
  fromStored(stored: KubeObject): Awaitable<KubeObject> {
    if (this.strategy.conversion === undefined) return stored;
    const converted = this.allFromStored([stored]);
    const first = (objects: readonly KubeObject[]): KubeObject => objects[0] as KubeObject;
    return converted instanceof Promise ? converted.then(first) : first(converted);
  }

  allFromStored(stored: readonly KubeObject[]): Awaitable<readonly KubeObject[]> {
    const { conversion } = this.strategy;
    if (conversion === undefined) return stored;
    const unseen = stored.filter((object) => !this.#converted.has(object));
    const remember = (converted: readonly KubeObject[]): KubeObject[] => {
      unseen.forEach((object, i) => this.#converted.set(object, converted[i] as KubeObject));
      return stored.map((object) => this.#converted.get(object) as KubeObject);
    };
    const converted = unseen.length > 0 ? conversion.fromStored(unseen) : [];
    return converted instanceof Promise ? converted.then(remember) : remember(converted);
  }
}
