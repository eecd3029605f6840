// A pod that a provider takes whole, and reports on.
import { equal } from '../../kube/json.ts';
import { allContainers, isSidecar, isTerminal, statusOf } from '../../kube/pods.ts';
import type { Container, ContainerStatus, Pod } from '../../kube/types.ts';
import type { PodProvider, PodReport, RemotePod } from '../provider.ts';
import type { Host } from './host.ts';
import { PodWorker, type WorkerContext } from './pod-worker.ts';
import { RetriedCall } from './retry.ts';
import { type ContainerStatuses, isOver, waitingStatus } from './status.ts';

export class RemotePodWorker extends PodWorker implements RemotePod {
  readonly #provider: PodProvider;
  readonly #statuses = new Map<string, ContainerStatus>();
  readonly #creation = new RetriedCall();
  readonly #deletion = new RetriedCall();
  #update: RetriedCall | undefined;
  #lack: string | undefined;
  /** Whether the provider may have heard of the pod. */
  #offered: boolean;

  constructor(pod: Pod, host: Host, context: WorkerContext, provider: PodProvider) {
    super(pod, host, context);
    this.#provider = provider;
    this.#offered = pod.status.startTime !== undefined;
    this.hasSandbox = this.ip !== undefined;
    const reason = pod.spec.initContainers ? 'PodInitializing' : 'ContainerCreating';
    for (const container of allContainers(pod.spec)) {
      this.#statuses.set(container.name, statusOf(pod, container.name) ?? waitingStatus(container, reason));
    }
  }

  get finished(): boolean {
    return this.#deletion.done || isOver(this.pod, this.statuses(), 'Never');
  }

  get removed(): boolean {
    return this.isDeleted && this.#deletion.done;
  }

  report({ ip, containers }: PodReport): void {
    if (ip !== undefined) this.takeAddress(ip);
    for (const { name, state, ready, restartCount, containerID } of containers) {
      const old = this.#statuses.get(name);
      if (old === undefined || old.state.terminated) continue;
      const started = state.running !== undefined;
      const isPlainInit = this.pod.spec.initContainers?.some((each) => each.name === name && !isSidecar(each));
      this.#statuses.set(name, {
        ...old,
        state,
        ready: isPlainInit ? state.terminated?.exitCode === 0 : started && ready !== false,
        restartCount: restartCount ?? old.restartCount,
        ...(containerID && { containerID }),
        started,
      });
    }
    this.wake();
  }

  podChanged({ metadata: old }: Pod): void {
    const { generation, labels, annotations } = this.pod.metadata;
    if (generation === old.generation && equal(labels, old.labels) && equal(annotations, old.annotations)) return;
    if (this.#creation.done && this.#provider.updatePod) this.#update = new RetriedCall();
  }

  override nodeBecameReady(): void {
    for (const call of [this.#creation, this.#update, this.#deletion]) call?.startAfresh();
    this.wake();
  }

  release(): void {}

  protected statuses(): ContainerStatuses {
    const { initContainers, containers } = this.pod.spec;
    const statusesOf = (list: readonly Container[] | null | undefined): ContainerStatus[] =>
      list?.flatMap(({ name }) => this.#statuses.get(name) ?? []) ?? [];
    return { init: statusesOf(initContainers), main: statusesOf(containers), ephemeral: [] };
  }

  protected step(): void {
    const provider = this.#provider;
    if (!this.mustStop) {
      if (this.#creation.done) this.#update?.attempt(this, 'ProviderUpdateFailed', () => provider.updatePod?.(this));
      else if (this.#hasSources()) this.#create();
    } else if (!this.#creation.pending && (this.isDeleted || !(isTerminal(this.pod) && this.finished))) {
      this.#deletion.attempt(this, 'ProviderDeleteFailed', () =>
        this.#offered ? provider.deletePod(this) : undefined,
      );
    }
  }

  /** A pod that is already at the site needs its sources no longer. */
  #hasSources(): boolean {
    if (this.ip !== undefined) return true;
    const { pod, context } = this;
    const lacks = [
      ...context.sources.lackedByVolumes(pod),
      ...allContainers(pod.spec).flatMap((container) => context.sources.lackedByEnvironment(pod, container)),
    ];
    const lack = this.blockedBy(lacks, 'FailedMount');
    if (lack !== undefined && lack !== this.#lack) this.host.events.warning(pod, 'FailedMount', lack);
    this.#lack = lack;
    return lack === undefined;
  }

  #create(): void {
    const isNew = this.ip === undefined;
    this.#offered = true;
    this.#creation.attempt(
      this,
      'ProviderCreateFailed',
      () => this.#provider.createPod(this),
      () => {
        this.hasSandbox = true;
        if (this.mustStop) return;
        this.takeAddress(undefined);
        if (isNew) this.host.events.normal(this.pod, 'ProviderCreateSuccess', 'Create pod in provider successfully');
      },
    );
  }
}
