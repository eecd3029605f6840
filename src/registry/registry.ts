import { Authenticator } from '../auth/authenticator.ts';
import { Authorizer } from '../auth/rbac.ts';
import { ServiceAccountTokens } from '../auth/service-account-tokens.ts';
import { promised } from '../kube/awaitable.ts';
import { methodNotAllowed, methodNotSupported, noSuchResource, notFound } from '../kube/errors.ts';
import type { Kind } from '../kube/kind.ts';
import type { ResourceCall, ResourceTarget, User, WatchListener } from '../kube/request.ts';
import type { KubeObject } from '../kube/types.ts';
import type { Admission } from './admission/admission.ts';
import type { Backends } from './backends.ts';
import type { InternalWrites, Services } from './context.ts';
import { STRATEGIES } from './kinds/index.ts';
import { get, list } from './read/list.ts';
import { Watcher } from './read/watch.ts';
import { type Answer, type Caller, RegistryRequest } from './request.ts';
import type { Resource } from './resource.ts';
import { Resources } from './resources.ts';
import { StoredObjects } from './stored-objects.ts';
import { requireValidOptions } from './validation/options.ts';
import { act } from './write/act.ts';
import { admissionRequest } from './write/admit.ts';
import { create, insertUnchecked } from './write/create.ts';
import { remove, removeCollection } from './write/delete.ts';
import { readScale } from './write/surface.ts';
import { changeUnchecked, update } from './write/update.ts';

export interface RegistryOptions
  extends Pick<Services, 'catalog' | 'clock' | 'random' | 'logger' | 'settings' | 'store'> {
  readonly serviceAccounts: Omit<ConstructorParameters<typeof ServiceAccountTokens>[0], 'objects'>;
  readonly staticTokens: ReadonlyMap<string, User>;
  readonly alwaysAllow?: boolean;
  readonly refusesAnonymous?: boolean;
  readonly backends: (services: Services) => Backends;
  readonly admission: (services: Services) => Admission;
}

const API_SERVER: Caller = {
  user: { username: 'system:apiserver', groups: ['system:masters', 'system:authenticated'] },
};
const NO_ADMISSION: Admission = { mutate: ({ object }) => object, validate: () => {}, charges: () => [] };

function perform(request: RegistryRequest): Promise<Answer> {
  const { verb, subresource } = request.call;
  switch (verb) {
    case 'get':
      return get(request).then((object) => ({
        code: 200,
        body: subresource === 'scale' ? readScale(request, object) : object,
      }));
    case 'list':
      return list(request).then((body) => ({ code: 200, body }));
    case 'create':
      return subresource !== '' || request.resource.strategy.actions?.[''] ? act(request) : create(request);
    case 'update':
    case 'patch':
      return update(request);
    case 'delete':
      return remove(request);
    case 'deletecollection':
      return removeCollection(request);
    case 'watch':
      throw methodNotAllowed();
  }
}

/** Reads and writes of every kind. It does not ask whether the caller may; `api/` has. */
export class Registry {
  readonly services: Services;
  readonly #admission: Admission;

  constructor({
    serviceAccounts,
    staticTokens,
    alwaysAllow,
    refusesAnonymous,
    backends,
    admission,
    ...parts
  }: RegistryOptions) {
    const objects = new StoredObjects(parts.store);
    const tokens = new ServiceAccountTokens({ ...serviceAccounts, objects });
    const made = new Map<unknown, unknown>();
    const once = <T>(make: (services: Services) => T): T => {
      if (!made.has(make)) made.set(make, make(this.services));
      return made.get(make) as T;
    };
    this.services = {
      ...parts,
      objects,
      tokens,
      authenticator: new Authenticator({ tokens, staticTokens, refusesAnonymous }),
      authorizer: new Authorizer(objects, { alwaysAllow }),
      resources: new Resources(parts.catalog, STRATEGIES, parts.store),
      writes: this.#internalWrites(),
      get backends(): Backends {
        return once(backends);
      },
      once,
    };
    this.#admission = admission(this.services);
  }

  /** The resource that a call is for. Throws if it is not served, or not in this way. */
  resolve(target: ResourceTarget, verb: string): Resource {
    const resource = this.services.resources.find(target);
    if (resource === undefined) throw noSuchResource();
    const { info } = resource;
    const verbs = resource.verbs.get(target.subresource);
    if (!info.namespaced && target.namespace !== '') throw noSuchResource();
    if (verbs === undefined) throw resource.custom ? notFound(info, target.name) : noSuchResource();
    const spansNamespaces = info.namespaced && target.namespace === '';
    if (spansNamespaces && (target.name !== '' || (resource.custom && verb !== 'list' && verb !== 'watch')))
      throw noSuchResource();
    if (resource.custom && !verbs.has(verb)) throw methodNotSupported(info, verb);
    if (!verbs.has(verb) || (spansNamespaces && verb !== 'list' && verb !== 'watch')) throw methodNotAllowed();
    return resource;
  }

  call(call: ResourceCall, caller: Caller): Promise<Answer> {
    return promised(() => {
      const request = this.#requestFor(call, caller);
      return this.#prepare(request)?.then(() => perform(request)) ?? perform(request);
    });
  }

  async watch(call: ResourceCall, caller: Caller, listener: WatchListener<KubeObject>): Promise<Watcher> {
    const request = this.#requestFor(call, caller);
    await this.#prepare(request);
    return new Watcher(request, listener);
  }

  /** Runs admission for a connection to a pod, a Service or a node. `options` is such as a `PodExecOptions`. */
  async admitConnection(call: ResourceCall, caller: Caller, options: KubeObject): Promise<void> {
    const request = this.#requestFor(call, caller);
    const decoder = { kind: options, decode: (body: unknown) => body as KubeObject };
    const attributes = admissionRequest(request, decoder, 'CONNECT', options, undefined);
    await this.#admission.validate({ ...attributes, object: await this.#admission.mutate(attributes) });
  }

  #requestFor(call: ResourceCall, caller: Caller, admission = this.#admission): RegistryRequest {
    const resource = this.resolve(call, call.verb);
    if (resource.deprecation) caller.warn?.(resource.deprecation);
    requireValidOptions(call);
    return new RegistryRequest(this.services, admission, resource, call, caller);
  }

  /** Waits for what the kind loads on first use, and for other replicas' writes. */
  #prepare({ resource }: RegistryRequest): Promise<unknown> | undefined {
    const loading = resource.strategy.load?.(this.services);
    const catchingUp = this.services.store.catchUp();
    return loading || catchingUp ? Promise.all([loading, catchingUp]) : undefined;
  }

  #internalWrites(): InternalWrites {
    const callFor = (
      { group, version, plural }: Kind,
      parts: Partial<ResourceCall> & Pick<ResourceCall, 'verb'>,
    ): ResourceCall => {
      const { namespace = '', name = '', subresource = '', parameters = {}, userAgent = 'kube-apiserver' } = parts;
      const { verb, body, patchType } = parts;
      return { verb, group, version, plural, subresource, namespace, name, parameters, body, patchType, userAgent };
    };
    const unchecked = (kind: Kind, parts: Parameters<typeof callFor>[1]): RegistryRequest =>
      this.#requestFor(callFor(kind, parts), API_SERVER, NO_ADMISSION);
    return {
      change: async <T extends KubeObject>(
        ...[kind, { name, namespace }, change, dryRun]: Parameters<InternalWrites['change']>
      ) => {
        const request = unchecked(kind, {
          verb: 'update',
          name,
          namespace,
          parameters: dryRun ? { dryRun: ['All'] } : {},
        });
        return (await changeUnchecked(request, change)) as T;
      },
      insert: async <T extends KubeObject>(kind: Kind<T>, object: object) => {
        const sent = object as KubeObject;
        return (await insertUnchecked(
          unchecked(kind, { verb: 'create', namespace: sent.metadata.namespace }),
          sent,
        )) as T;
      },
      remove: async (kind, { name, namespace }, parameters) =>
        (await remove(unchecked(kind, { verb: 'delete', name, namespace, parameters }))).body,
      perform: async <T>(kind: Kind<T>, parts: Parameters<typeof callFor>[1]) =>
        (await this.call(callFor(kind, parts), API_SERVER)).body as T,
    } as InternalWrites;
  }
}
