import { promised } from '../kube/awaitable.ts';
import { noSuchResource, StatusError } from '../kube/errors.ts';
import { valueAt } from '../kube/json.ts';
import type { Access, ResourceCall, User, WatchListener } from '../kube/request.ts';
import type { KubeObject } from '../kube/types.ts';
import type { Services } from '../registry/context.ts';
import type { Watcher } from '../registry/read/watch.ts';
import type { Registry } from '../registry/registry.ts';
import type { Answer, Caller } from '../registry/request.ts';
import { Discovery } from './discovery.ts';
import { ConnectionDropped, type Faults } from './faults.ts';
import { MemoryGuard } from './memory-guard.ts';
import { RequestLog } from './request-log.ts';
import type { RequestFacts } from './request-match.ts';
import type { VersionInfo } from './version-info.ts';

interface Circumstances {
  readonly userAgent: string;
  readonly isComponent?: boolean;
  /** Of an object that is being created, which an authoriser is not told. */
  readonly name?: string;
}

const LONGEST_NAME = 253;
const NAME_TERM = /(?:^|,)metadata\.name==?([^,/%\\]+)(?:,|$)/;

/** What a call asks to do. A Namespace counts as lying in itself, and a list of one name as being about that object. */
export function accessOf(call: ResourceCall, user: User): Access {
  const { verb, group, version, plural, subresource, parameters } = call;
  const selected =
    verb === 'list' || verb === 'watch' ? NAME_TERM.exec(parameters.fieldSelector ?? '')?.[1] : undefined;
  const namespace = plural === 'namespaces' && group === '' ? call.name : call.namespace;
  return { user, verb, group, version, plural, subresource, namespace, name: call.name || (selected ?? '') };
}

function factsOf(access: Access): RequestFacts & { readonly path?: string } {
  const { verb, path } = access;
  const user = access.user.username;
  if (path !== undefined)
    return { user, verb, group: '', version: '', plural: '', subresource: '', namespace: '', name: '', path };
  const { group, version, plural, subresource, namespace, name } = access;
  return { user, verb, group, version, plural, subresource, namespace, name };
}

/** The one chain that every request passes, from a socket or from inside the process: authorisation, faults, the log. */
export class Api {
  readonly registry: Registry;
  readonly services: Services;
  readonly discovery: Discovery;
  readonly version: VersionInfo;
  readonly faults: Faults;
  readonly memory: MemoryGuard;
  readonly requests = new RequestLog();

  constructor(registry: Registry, version: VersionInfo, faults: Faults) {
    this.registry = registry;
    this.services = registry.services;
    this.discovery = new Discovery(registry.services);
    this.version = version;
    this.faults = faults;
    this.memory = new MemoryGuard(registry.services);
    this.memory.onPressure(() => this.requests.forgetRecent());
  }

  authorise(access: Access): void {
    this.services.authorizer.require(access);
  }

  call(call: ResourceCall, caller: Caller): Promise<Answer> {
    const access = accessOf(call, caller.user);
    if (!caller.isComponent || !this.faults.isEmpty) {
      const name = call.verb === 'create' && call.name === '' ? valueAt(call.body, ['metadata', 'name']) : undefined;
      const { isComponent } = caller;
      const extras = {
        userAgent: call.userAgent,
        isComponent,
        ...(typeof name === 'string' && { name: name.slice(0, LONGEST_NAME) }),
      };
      return this.pass(access, extras, () => this.#perform(call, caller));
    }
    return promised(() => {
      this.authorise(access);
      return this.#perform(call, caller);
    });
  }

  #perform(call: ResourceCall, caller: Caller): Promise<Answer> {
    const admitted = this.memory.admit(call, caller.bodySize);
    return admitted ? admitted.then(() => this.registry.call(call, caller)) : this.registry.call(call, caller);
  }

  async watch(call: ResourceCall, caller: Caller, listener: WatchListener<KubeObject>): Promise<Watcher> {
    const access = accessOf(call, caller.user);
    let opened: Watcher | undefined;
    const open = async (): Promise<{ code: number; watcher: Watcher }> => {
      opened = await this.registry.watch(call, caller, listener);
      this.faults.track(opened, factsOf(access), caller.isComponent === true);
      return { code: 200, watcher: opened };
    };
    try {
      return (await this.pass(access, { userAgent: call.userAgent, isComponent: caller.isComponent }, open)).watcher;
    } catch (error) {
      opened?.stop();
      throw error;
    }
  }

  /** The chain around any answer, such as one that the registry does not give: logs, streams, discovery. */
  async pass<T extends { readonly code: number }>(
    access: Access,
    { userAgent, isComponent = false, name }: Circumstances,
    answer: () => Promise<T>,
  ): Promise<T> {
    const facts = name ? { ...factsOf(access), name } : factsOf(access);
    const time = this.services.clock.now();
    let code = 0;
    try {
      this.authorise(access);
      const isSpared = this.faults.isEmpty || access.path !== undefined;
      const result = await (isSpared ? answer() : this.faults.around(facts, isComponent, answer));
      code = result.code;
      return result;
    } catch (error) {
      if (!(error instanceof ConnectionDropped)) code = error instanceof StatusError ? error.code : 500;
      throw error;
    } finally {
      if (!isComponent) this.requests.add({ ...facts, time, groups: access.user.groups, userAgent, code });
    }
  }

  /** The version, or a discovery document. */
  read(path: string, user: User): object {
    this.authorise({ user, verb: 'get', path });
    const document = path === '/version' ? this.version : this.discovery.document(path);
    if (document === undefined) throw noSuchResource();
    return document;
  }
}
