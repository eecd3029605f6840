import { ignoreNotFound, isConflict } from '../kube/errors.ts';
import { omit } from '../kube/json.ts';
import type { Draft, Kind, ObjectRef } from '../kube/kind.ts';
import type {
  DeleteParameters,
  ListParameters,
  Parameters,
  PatchType,
  ResourceCall,
  Verb,
  Watch,
  WatchListener,
  WatchParameters,
  WriteParameters,
} from '../kube/request.ts';
import type { Connection } from './connection.ts';
import { discoverKinds, findKind, type ServedKind } from './discovery.ts';

export interface Page<T> {
  readonly items: readonly T[];
  readonly metadata: { readonly resourceVersion: string; readonly continue?: string };
}

/** Without a namespace, all of them. */
type Scoped<Options> = Options & { readonly namespace?: string };
type WriteOptions = WriteParameters & { readonly subresource?: string };
type Place = Partial<ObjectRef> | undefined;

const NO_OPTIONS = {};
const OF_STATUS = { subresource: 'status' };
const MODIFY_ATTEMPTS = 10;

const placeOf = (object: unknown): Place => (object as { metadata?: Place }).metadata;

/** A typed client for any kind, built-in or custom. An object with no namespace is looked for in `default`. */
export class Client {
  /** @internal */
  readonly connection: Connection;
  /** What precedes a `/` names this client in `managedFields`. */
  readonly userAgent: string;

  /** @internal */
  constructor(connection: Connection, userAgent = 'kubetwin') {
    this.connection = connection;
    this.userAgent = userAgent;
  }

  /** The same connection under another name. */
  as(userAgent: string): Client {
    return new Client(this.connection, userAgent);
  }

  get<T>(kind: Kind<T>, ref: ObjectRef): Promise<T> {
    return this.#send(this.#callFor('get', kind, ref, NO_OPTIONS));
  }

  /** Like `get`, but an absent object is not an error. */
  find<T>(kind: Kind<T>, ref: ObjectRef): Promise<T | undefined> {
    return this.get(kind, ref).catch(ignoreNotFound);
  }

  list<T>(kind: Kind<T>, options: Scoped<ListParameters> = NO_OPTIONS): Promise<Page<T>> {
    return this.#send(this.#collectionCall('list', kind, options));
  }

  watch<T>(kind: Kind<T>, options: Scoped<WatchParameters>, listener: WatchListener<T>): Promise<Watch> {
    return this.connection.watch(this.#collectionCall('watch', kind, options), listener);
  }

  create<T>(kind: Kind<T>, object: NoInfer<Draft<T>>, options: WriteParameters = NO_OPTIONS): Promise<T> {
    const place = { namespace: placeOf(object)?.namespace };
    return this.#send(this.#callFor('create', kind, place, options, typed(kind, object)));
  }

  update<T>(kind: Kind<T>, object: NoInfer<Draft<T>>, options: WriteOptions = NO_OPTIONS): Promise<T> {
    return this.#send(this.#callFor('update', kind, placeOf(object), options, typed(kind, object)));
  }

  updateStatus<T>(kind: Kind<T>, object: NoInfer<Draft<T>>): Promise<T> {
    return this.update(kind, object, OF_STATUS);
  }

  /** Reads, changes and writes back, starting over on a conflict. Writes nothing if `change` returns its argument. */
  async modify<T>(kind: Kind<T>, ref: ObjectRef, change: (object: T) => T, options?: WriteOptions): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      const current = await this.get(kind, ref);
      const changed = change(current);
      if (changed === current) return current;
      try {
        return await this.update(kind, changed as Draft<T>, options);
      } catch (error) {
        if (!isConflict(error) || attempt === MODIFY_ATTEMPTS) throw error;
      }
    }
  }

  patch<T>(
    kind: Kind<T>,
    ref: ObjectRef,
    type: Exclude<PatchType, 'apply'>,
    patch: object,
    options: WriteOptions = NO_OPTIONS,
  ): Promise<T> {
    return this.#send(this.#callFor('patch', kind, ref, options, patch, type));
  }

  /** Server-side apply. */
  apply<T>(kind: Kind<T>, object: NoInfer<Draft<T>>, options: WriteOptions = NO_OPTIONS): Promise<T> {
    const managed = { ...options, fieldManager: options.fieldManager ?? this.userAgent.split('/', 1)[0] };
    return this.#send(this.#callFor('patch', kind, placeOf(object), managed, typed(kind, object), 'apply'));
  }

  async delete(kind: Kind, ref: ObjectRef, options: DeleteParameters = NO_OPTIONS): Promise<void> {
    await this.#send(this.#callFor('delete', kind, ref, options));
  }

  async deleteCollection(kind: Kind, options: Scoped<ListParameters & DeleteParameters> = NO_OPTIONS): Promise<void> {
    await this.#send(this.#collectionCall('deletecollection', kind, options));
  }

  /** A subresource that has a kind of its own: get or update `scale`; create `binding`, `eviction` or `token`. */
  subresource<Answer>(
    verb: 'get' | 'create' | 'update',
    kind: Kind,
    ref: ObjectRef,
    subresource: string,
    body?: object,
  ): Promise<Answer> {
    return this.#send(this.#callFor(verb, kind, ref, { subresource }, body));
  }

  /** Asks the server where a kind lives. Undefined if it does not serve it. */
  kindFor(apiVersion: string, kind: string): Promise<ServedKind | undefined> {
    return findKind(this.connection, apiVersion, kind);
  }

  /** Every kind that the server has, in the version that it prefers. */
  kinds(): Promise<readonly ServedKind[]> {
    return discoverKinds(this.connection);
  }

  close(): void {
    this.connection.close();
  }

  #send<T>(call: ResourceCall): Promise<T> {
    return this.connection.call(call) as Promise<T>;
  }

  #collectionCall(verb: Verb, kind: Kind, { namespace = '', ...parameters }: Scoped<Parameters>): ResourceCall {
    return { ...this.#callFor(verb, kind, undefined, parameters), namespace: kind.namespaced ? namespace : '' };
  }

  #callFor(
    verb: Verb,
    { group, version, plural, namespaced }: Kind,
    place: Place,
    options: Parameters & { readonly subresource?: string },
    body?: unknown,
    patchType?: PatchType,
  ): ResourceCall {
    const { subresource = '' } = options;
    const parameters = options === NO_OPTIONS || options === OF_STATUS ? NO_OPTIONS : omit(options, 'subresource');
    const namespace = namespaced ? place?.namespace || 'default' : '';
    const name = place?.name ?? '';
    const { userAgent } = this;
    return { verb, group, version, plural, subresource, namespace, name, parameters, body, patchType, userAgent };
  }
}

function typed({ apiVersion, kind }: Kind, object: unknown): unknown {
  return (object as { kind?: string }).kind === undefined ? { apiVersion, kind, ...(object as object) } : object;
}
