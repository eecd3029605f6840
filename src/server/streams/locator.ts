// From a pod to what stands behind it: its node's kubelet, or the user's process that a route names.
import type { Duplex } from 'node:stream';
import type { ObjectReader } from '../../auth/objects.ts';
import { badRequest, notFound } from '../../kube/errors.ts';
import type { Kind, ObjectRef } from '../../kube/kind.ts';
import { allContainers } from '../../kube/pods.ts';
import { Node, Pod, Service } from '../../kube/types.ts';
import type { HostPort } from '../../registry/backends.ts';
import type { ContainerRef, Kubelet, StreamSettings } from './kubelet.ts';
import { dialRoute, routeToPod } from './pod-routes.ts';
import { RemoteKubelet } from './remote-kubelet.ts';

const refOf = ({ metadata: { name, namespace } }: Pod): ObjectRef => ({ name, namespace });

/** Without a name, the pod's only container. */
export function containerOf(pod: Pod, name: string | undefined): ContainerRef {
  const names = allContainers(pod.spec).map((container) => container.name);
  const [only, second] = pod.spec.containers ?? [];
  if (name && !names.includes(name)) throw badRequest(`container ${name} is not valid for pod ${pod.metadata.name}`);
  if (!name && second) {
    const choice = `choose one of: [${names.join(' ')}]`;
    throw badRequest(`a container name must be specified for pod ${pod.metadata.name}, ${choice}`);
  }
  return { ...refOf(pod), container: name || (only?.name ?? '') };
}

export class Locator {
  readonly #objects: ObjectReader;
  readonly #settings: StreamSettings;

  constructor(objects: ObjectReader, settings: StreamSettings) {
    this.#objects = objects;
    this.#settings = settings;
  }

  /** As on the real server, whatever is missing is reported as the kind that the client `asked` for. */
  require<T>(kind: Kind<T>, { name, namespace }: ObjectRef, asked: Kind = kind): T {
    const object = this.#objects.get(kind, name, namespace);
    if (object === undefined) throw notFound(asked, name);
    return object;
  }

  async kubeletOf(node: Node): Promise<Kubelet> {
    return (await this.#settings.ownKubelet(node)) ?? new RemoteKubelet(node, this.#settings);
  }

  async kubeletFor({ metadata, spec }: Pod): Promise<Kubelet> {
    if (!spec.nodeName) throw badRequest(`pod ${metadata.name} does not have a host assigned`);
    return this.kubeletOf(this.require(Node, { name: spec.nodeName }, Pod));
  }

  routeOf({ namespace, name }: ObjectRef): HostPort | undefined {
    return this.#settings.routes.get(`${namespace}/${name}`);
  }

  /** A pod's address is never dialled. A port that a routed Service sends to is the user's process; others are the node's. */
  async connect(pod: Pod, port: number, signal: AbortSignal): Promise<Duplex> {
    const findService = ({ name, namespace }: ObjectRef): Service | undefined =>
      this.#objects.get(Service, name, namespace);
    const route = routeToPod(this.#settings.routes, findService, pod, port);
    return route ? dialRoute(route, signal) : (await this.kubeletFor(pod)).connect(refOf(pod), port, signal);
  }
}
