// What a node offers besides status: logs, processes, ports and usage. It goes by the pods' status alone, so it also
// answers in a process that does not run the kubelet.
import type { Duplex } from 'node:stream';
import type { Cache } from '../client/cache.ts';
import { badRequest, notFound, StatusError } from '../kube/errors.ts';
import type { ObjectRef } from '../kube/kind.ts';
import { allContainers, isTerminal, statusOf } from '../kube/pods.ts';
import { type Container, type ContainerState, type ContainerStatus, Pod } from '../kube/types.ts';
import { byNodeName } from '../client/indexes.ts';
import type { ContainerTarget, LogOptions, ProcessStreams, Provider, Usage } from './provider.ts';

export interface NodeDirectory {
  /** Undefined for a node that is not one of ours. */
  accessTo(nodeName: string): PodAccess | undefined;
  /** The name of the node, if there is exactly one. */
  onlyNode?(): string | undefined;
}

export interface ContainerUsage extends Usage {
  readonly name: string;
  readonly startedAt: string | null | undefined;
}

/** Refusals are `StatusError`s. Where no container is named, the pod's only one is meant. */
export class PodAccess {
  readonly nodeName: string;
  readonly #provider: Provider;
  readonly #pods: Cache<Pod>;

  constructor(nodeName: string, provider: Provider, pods: Cache<Pod>) {
    this.nodeName = nodeName;
    this.#provider = provider;
    this.#pods = pods;
  }

  get measuresUsage(): boolean {
    return this.#provider.usage !== undefined;
  }

  pods(): Pod[] {
    return this.#pods.lookup(byNodeName, this.nodeName);
  }

  /** Throws at once if it must refuse. Empty for a container that never started. */
  logs(ref: ObjectRef, containerName: string | undefined, options: LogOptions): AsyncIterable<string | Uint8Array> {
    const { pod, container, status } = this.#find(ref, containerName);
    if (!this.#provider.logs) throw this.#unsupported('logs');
    const state = status && (options.previous || status.state.waiting ? status.lastState : status.state);
    if (options.previous && !state?.terminated) {
      throw badRequest(`previous terminated container "${container.name}" in pod "${ref.name}" not found`);
    }
    if (!status || !(state?.running ?? state?.terminated)) return firstBytes([], 0);
    const output = this.#provider.logs(targetOf(pod, container, status, state), options);
    return options.limitBytes === undefined ? output : firstBytes(output, options.limitBytes);
  }

  async exec(
    ref: ObjectRef,
    containerName: string | undefined,
    command: readonly string[],
    streams: ProcessStreams,
  ): Promise<number> {
    const target = this.running(ref, containerName);
    if (!this.#provider.exec) throw this.#unsupported('exec');
    return this.#provider.exec(target, command, streams);
  }

  async attach(ref: ObjectRef, containerName: string | undefined, streams: ProcessStreams): Promise<void> {
    const target = this.running(ref, containerName);
    if (!this.#provider.attach) throw this.#unsupported('attach');
    return this.#provider.attach(target, streams);
  }

  async connect(ref: ObjectRef, port: number): Promise<Duplex> {
    const pod = this.pod(ref);
    if (!this.#provider.connect) throw this.#unsupported('connections to pods');
    return this.#provider.connect(pod, port);
  }

  /** Of the running containers for which the provider has a figure. */
  async usage(pod: Pod): Promise<ContainerUsage[]> {
    if (isTerminal(pod)) return [];
    const figures = allContainers(pod.spec).map(async (container): Promise<ContainerUsage[]> => {
      const status = statusOf(pod, container.name);
      if (!status?.state.running) return [];
      const usage = await this.#provider.usage?.(targetOf(pod, container, status, status.state));
      return usage ? [{ ...usage, name: container.name, startedAt: status.state.running.startedAt }] : [];
    });
    return (await Promise.all(figures)).flat();
  }

  /** Throws unless the container is running, so that a stream can be refused before its upgrade. */
  running(ref: ObjectRef, containerName: string | undefined): ContainerTarget {
    const { pod, container, status } = this.#find(ref, containerName);
    if (!status?.state.running) throw refusal(404, 'NotFound', `container not found ("${container.name}")`);
    return targetOf(pod, container, status, status.state);
  }

  pod(ref: ObjectRef): Pod {
    const pod = this.#pods.get(ref);
    if (pod?.spec.nodeName !== this.nodeName) throw notFound(Pod, ref.name);
    return pod;
  }

  #find(ref: ObjectRef, name: string | undefined): { pod: Pod; container: Container; status?: ContainerStatus } {
    const pod = this.pod(ref);
    const containers = pod.spec.containers ?? [];
    if (!name && containers.length > 1) throw badRequest(`a container name must be specified for pod ${ref.name}`);
    const container = name ? allContainers(pod.spec).find((each) => each.name === name) : containers[0];
    if (!container) throw badRequest(`container ${name} is not valid for pod ${ref.name}`);
    return { pod, container, status: statusOf(pod, container.name) };
  }

  #unsupported(what: string): StatusError {
    return refusal(501, 'NotImplemented', `the provider of node ${this.nodeName} does not support ${what}`);
  }
}

function refusal(code: number, reason: string, message: string): StatusError {
  return new StatusError(code, reason, message);
}

function targetOf(pod: Pod, container: Container, status: ContainerStatus, state: ContainerState): ContainerTarget {
  return { pod, container, status, state, id: state.terminated?.containerID ?? status.containerID ?? '' };
}

async function* firstBytes(
  chunks: AsyncIterable<string | Uint8Array> | readonly never[],
  limit: number,
): AsyncGenerator<Uint8Array> {
  let left = limit;
  for await (const chunk of chunks) {
    const bytes = Buffer.from(chunk).subarray(0, left);
    yield bytes;
    left -= bytes.length;
    if (left === 0) return;
  }
}
