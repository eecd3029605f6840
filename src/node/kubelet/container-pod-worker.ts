// A pod whose containers the kubelet starts and stops one by one.
import { isSidecar, isTerminal } from '../../kube/pods.ts';
import { seconds } from '../../kube/time.ts';
import type { Container, ContainerStatus, Pod } from '../../kube/types.ts';
import type { ContainerProvider } from '../provider.ts';
import { ContainerWorker } from './container-worker.ts';
import type { Host } from './host.ts';
import { PodWorker, type WorkerContext } from './pod-worker.ts';
import { RetriedCall } from './retry.ts';
import type { Role } from './run.ts';
import { type ContainerStatuses, hasRun, isOver } from './status.ts';

/** Even a pod that is deleted by force gets this long. */
export const SHORTEST_GRACE: number = seconds(2);
const NONE: readonly ContainerWorker[] = [];
const NO_STATUSES: readonly ContainerStatus[] = [];

const statusesOf = (workers: readonly ContainerWorker[]): readonly ContainerStatus[] =>
  workers === NONE ? NO_STATUSES : workers.map(({ status }) => status);
const isActive = ({ active }: ContainerWorker): boolean => active;

function stopAll(workers: readonly ContainerWorker[], killTime: number): void {
  for (const each of workers) {
    each.stopBy(killTime);
    each.observe();
  }
}

export class ContainerPodWorker extends PodWorker {
  readonly #provider: ContainerProvider;
  readonly #init: readonly ContainerWorker[];
  readonly #main: readonly ContainerWorker[];
  #ephemeral = NONE;
  /** The call that prepares the pod, and later the one that removes it. */
  #preparation: RetriedCall | undefined;
  #removal: RetriedCall | undefined;
  #lack: string | undefined;
  #stoppingSince: number | undefined;

  constructor(pod: Pod, host: Host, context: WorkerContext, provider: ContainerProvider) {
    super(pod, host, context);
    this.#provider = provider;
    const { initContainers, containers } = pod.spec;
    this.#init = initContainers?.map((each) => this.#workerFor(each, isSidecar(each) ? 'sidecar' : 'init')) ?? NONE;
    this.#main = containers?.map((each) => this.#workerFor(each, 'main')) ?? NONE;
    this.#addEphemeral();
  }

  get finished(): boolean {
    return this.#stoppingSince !== undefined && !this.#all().some(isActive);
  }

  get removed(): boolean {
    return this.#removal?.done === true;
  }

  podChanged(previous: Pod): void {
    const { spec, metadata } = this.pod;
    if (
      metadata.generation === previous.metadata.generation &&
      metadata.annotations === previous.metadata.annotations
    ) {
      if (metadata.labels === previous.metadata.labels && this.resizeRefusal === undefined) return;
    }
    this.#preparation?.hurry();
    this.#addEphemeral();
    const granted = this.host.allocations.of(metadata.uid) ?? spec;
    const update = (workers: readonly ContainerWorker[], list: 'initContainers' | 'containers'): void =>
      spec[list]?.forEach((container, at) => {
        const { resources = container.resources } = granted[list]?.[at] ?? {};
        workers[at]?.update(resources === container.resources ? container : { ...container, resources });
      });
    update(this.#init, 'initContainers');
    update(this.#main, 'containers');
  }

  release(): void {
    for (const each of this.#all()) each.release();
  }

  protected statuses(): ContainerStatuses {
    return { init: statusesOf(this.#init), main: statusesOf(this.#main), ephemeral: statusesOf(this.#ephemeral) };
  }

  protected step(): void {
    const wasRunning = this.ip !== undefined && !isTerminal(this.pod) && !this.gone;
    if (!this.hasSandbox && (wasRunning || !this.mustStop)) this.#prepare();
    // Containers that ran before a restart can be taken back only once their pod has been.
    if (!this.hasSandbox && wasRunning && this.#preparation?.pending) return;
    for (const each of this.#all()) each.observe();
    if (this.hasSandbox && !this.#isEnding()) this.#startContainers();
    if (this.#isEnding()) this.#stopContainers();
    if (this.isDeleted && this.finished) this.#remove();
  }

  #isEnding(): boolean {
    if (this.mustStop || this.#stoppingSince !== undefined) return true;
    return this.pod.spec.restartPolicy !== 'Always' && isOver(this.pod, this.statuses());
  }

  #prepare(): void {
    if (this.#preparation === undefined && this.ip === undefined) {
      const lack = this.blockedBy(this.context.sources.lackedByVolumes(this.pod), 'FailedMount');
      if (lack !== undefined && lack !== this.#lack) this.host.events.warning(this.pod, 'FailedMount', lack);
      this.#lack = lack;
      if (lack !== undefined) return;
    }
    (this.#preparation ??= new RetriedCall()).attempt(
      this,
      'FailedCreatePodSandBox',
      () => this.#provider.preparePod?.(this),
      (sandbox) => {
        this.#preparation = undefined;
        this.hasSandbox = true;
        if (!this.gone) this.takeAddress(sandbox?.ip);
      },
    );
  }

  #startContainers(): void {
    for (const each of this.#ephemeral) each.keepRunning();
    const initialized = this.#main.some(({ status }) => hasRun(status));
    for (const each of this.#init) {
      if (!initialized || each.role === 'sidecar') each.keepRunning();
      const { started, state } = each.status;
      if (!initialized && (each.role === 'sidecar' ? !started : state.terminated?.exitCode !== 0)) return;
    }
    for (const each of this.#main) each.keepRunning();
  }

  /** Sidecars go last, and in reverse, unless time runs out. */
  #stopContainers(): void {
    const { metadata, spec } = this.pod;
    const now = this.context.clock.now();
    this.#stoppingSince ??= now;
    const grace = this.gone ? 0 : (metadata.deletionGracePeriodSeconds ?? spec.terminationGracePeriodSeconds ?? 30);
    const killTime = this.#stoppingSince + Math.max(seconds(grace), SHORTEST_GRACE);
    if (this.#init === NONE) return stopAll(this.#all(), killTime);
    const sidecars = this.#init.filter(({ role }) => role === 'sidecar').reverse();
    const others = this.#all().filter(({ role }) => role !== 'sidecar');
    for (const group of [others, ...sidecars.map((each) => [each])]) {
      stopAll(group, killTime);
      if (sidecars.length > 0 && group.some(isActive) && !this.isDue(killTime)) return;
    }
  }

  #remove(): void {
    // A preparation that is under way could make what the removal would then miss.
    if (this.#preparation?.pending && this.#provider.removePod) return;
    (this.#removal ??= new RetriedCall()).attempt(this, 'FailedKillPod', () => this.#provider.removePod?.(this));
  }

  #addEphemeral(): void {
    const added = this.pod.spec.ephemeralContainers?.slice(this.#ephemeral.length);
    if (added?.length)
      this.#ephemeral = [...this.#ephemeral, ...added.map((each) => this.#workerFor(each, 'ephemeral'))];
  }

  #workerFor(container: Container, role: Role): ContainerWorker {
    return new ContainerWorker(this, this.#provider, container, role);
  }

  #all(): readonly ContainerWorker[] {
    return this.#init === NONE && this.#ephemeral === NONE
      ? this.#main
      : [...this.#init, ...this.#main, ...this.#ephemeral];
  }
}
