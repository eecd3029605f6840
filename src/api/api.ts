import { noSuchResource } from '../kube/errors.ts';
import type { Access, ResourceCall, User, WatchListener } from '../kube/request.ts';
import type { KubeObject } from '../kube/types.ts';
import type { Services } from '../registry/context.ts';
import type { Watcher } from '../registry/read/watch.ts';
import type { Registry } from '../registry/registry.ts';
import type { Answer, Caller } from '../registry/request.ts';
import { Discovery } from './discovery.ts';
import type { VersionInfo } from './version-info.ts';

const NAME_TERM = /(?:^|,)metadata\.name==?([^,/%\\]+)(?:,|$)/;

/** What a call asks to do. A Namespace counts as lying in itself, and a list of one name as being about that object. */
export function accessOf(call: ResourceCall, user: User): Access {
  const { verb, group, version, plural, subresource, parameters } = call;
  const selected =
    verb === 'list' || verb === 'watch' ? NAME_TERM.exec(parameters.fieldSelector ?? '')?.[1] : undefined;
  const namespace = plural === 'namespaces' && group === '' ? call.name : call.namespace;
  return { user, verb, group, version, plural, subresource, namespace, name: call.name || (selected ?? '') };
}

/** The one chain that every request passes, from a socket or from inside the process. */
export class Api {
  readonly registry: Registry;
  readonly services: Services;
  readonly discovery: Discovery;
  readonly version: VersionInfo;

  constructor(registry: Registry, version: VersionInfo) {
    this.registry = registry;
    this.services = registry.services;
    this.discovery = new Discovery(registry.services);
    this.version = version;
  }

  /** The start of the chain. Requests that are not answered by the registry, such as for logs, pass only this. */
  authorise(access: Access): void {
    this.services.authorizer.require(access);
  }

  async call(call: ResourceCall, caller: Caller): Promise<Answer> {
    this.authorise(accessOf(call, caller.user));
    return this.registry.call(call, caller);
  }

  async watch(call: ResourceCall, caller: Caller, listener: WatchListener<KubeObject>): Promise<Watcher> {
    this.authorise(accessOf(call, caller.user));
    return this.registry.watch(call, caller, listener);
  }

  /** The version, or a discovery document. */
  read(path: string, user: User): object {
    this.authorise({ user, verb: 'get', path });
    const document = path === '/version' ? this.version : this.discovery.document(path);
    if (document === undefined) throw noSuchResource();
    return document;
  }
}
