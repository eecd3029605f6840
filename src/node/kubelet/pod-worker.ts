// What the kubelet keeps for one pod, whichever kind of provider runs it.
import type { ComponentContext } from '../../client/component.ts';
import type { WorkQueue } from '../../client/work-queue.ts';
import type { Awaitable } from '../../kube/awaitable.ts';
import { mapShared } from '../../kube/json.ts';
import { keyOf } from '../../kube/kind.ts';
import type { Latest } from '../../kube/latest.ts';
import { isTerminal } from '../../kube/pods.ts';
import { minutes, seconds } from '../../kube/time.ts';
import { type Container, type Pod, type PodCondition, type PodStatus, Service } from '../../kube/types.ts';
import type { Waivers } from '../../kube/waivers.ts';
import type { Invocation, ManagedPod, VolumeFile } from '../provider.ts';
import type { PodAddresses } from './addresses.ts';
import type { Refusal } from './admission.ts';
import type { PodFacts } from './downward-api.ts';
import { invocationOf } from './environment.ts';
import type { Host } from './host.ts';
import type { Lack, Sources } from './sources.ts';
import { type ContainerStatuses, finalStatus, hasRun, podStatus } from './status.ts';
import { filesOf } from './volume-files.ts';

export interface WorkerContext extends ComponentContext {
  /** Its keys are pods' uids. */
  readonly queue: WorkQueue;
  readonly sources: Sources;
  readonly addresses: PodAddresses;
  readonly conditions: Latest<PodCondition[]>;
  readonly waivers: Waivers | undefined;
  /** Wakes the worker once, when a ConfigMap, Secret or claim of its namespace changes. */
  awaitSources(worker: PodWorker): void;
}

const LONGEST_BACK_OFF = minutes(5);

/** The kubelet's wait after so many failures in a row. */
export const backOff = (failures: number, first = seconds(10)): number =>
  Math.min(first * 2 ** (failures - 1), LONGEST_BACK_OFF);

export abstract class PodWorker implements ManagedPod {
  pod: Pod;
  readonly startTime: number;
  readonly host: Host;
  readonly context: WorkerContext;
  /** The API no longer has the pod. */
  gone = false;
  /** A write of its status is under way. */
  writing = false;
  resizeRefusal: Refusal | undefined;
  protected ip: string | undefined;
  protected hasSandbox = false;
  #failure: Refusal | undefined;
  /** During a step: whether something has asked for another. */
  #wokenInStep: boolean | undefined;

  constructor(pod: Pod, host: Host, context: WorkerContext) {
    this.pod = pod;
    this.host = host;
    this.context = context;
    this.startTime = pod.status.startTime ? Date.parse(pod.status.startTime) : context.clock.now();
    this.ip = pod.status.podIP;
  }

  /** Takes every step that is due. It never waits: whatever it starts wakes it again. */
  protected abstract step(): void;
  protected abstract statuses(): ContainerStatuses;
  /** Nothing runs, and nothing will. */
  abstract get finished(): boolean;
  /** The provider has nothing left of a deleted pod. */
  abstract get removed(): boolean;
  abstract podChanged(previous: Pod): void;
  /** Lets go of the pod without stopping it. */
  abstract release(): void;

  /** The node is ready again, so what failed need not wait out its back-off. */
  nodeBecameReady?(): void;

  sync(): void {
    const deadline = this.startTime + seconds(this.pod.spec.activeDeadlineSeconds ?? Infinity);
    if (deadline < Infinity && !this.mustStop && !this.finished && this.isDue(deadline)) {
      const message = 'Pod was active on the node longer than the specified deadline';
      this.#failure = { reason: 'DeadlineExceeded', message };
      this.host.events.normal(this.pod, 'DeadlineExceeded', message);
    }
    this.#wokenInStep = false;
    try {
      this.step();
    } finally {
      // A container that stops at once has been seen to by the step that stopped it.
      const again = this.#wokenInStep && !this.removed;
      this.#wokenInStep = undefined;
      if (again) this.wake();
    }
  }

  status(): PodStatus {
    const { finished, hasSandbox, resizeRefusal } = this;
    const { init, main, ephemeral } = this.statuses();
    // Behind a failed init container, the others stay as they are.
    const neverBegan = !this.mustStop && !main.some(hasRun);
    const state = {
      init,
      main: finished && !neverBegan ? mapShared(main, finalStatus) : main,
      ephemeral,
      hasSandbox,
      finished,
      failure: this.#failure,
      resizeRefusal,
      startTime: this.pod.status.startTime ?? this.context.clock.timestamp(this.startTime),
      podIP: this.ip,
      hostIPs: this.host.addresses,
    };
    return podStatus(this.pod, state, this.context.clock.timestamp(), this.context.conditions);
  }

  fail(reason: string, message: string): void {
    if (this.mustStop || this.finished) return;
    this.#failure = { reason, message };
    this.host.events.warning(this.pod, reason, message);
    this.wake();
  }

  invocation(container: Container): Invocation {
    const { informers, sources } = this.context;
    const { metadata, spec } = this.pod;
    const services = informers.of(Service);
    const apiServer = services.get({ namespace: 'default', name: 'kubernetes' });
    const linked = spec.enableServiceLinks === false ? [] : services.inNamespace(metadata.namespace);
    return invocationOf(container, this.#facts(), sources, apiServer ? [apiServer, ...linked] : linked);
  }

  async volumeFiles(volumeName: string): Promise<VolumeFile[] | undefined> {
    const volume = this.pod.spec.volumes?.find(({ name }) => name === volumeName);
    return volume && filesOf(volume, this.#facts(), this.context.sources, this.context.client);
  }

  wake(): void {
    if (this.#wokenInStep === undefined) this.context.queue.add(this.pod.metadata.uid);
    else this.#wokenInStep = true;
  }

  /** If the time has not come, the worker is woken then. */
  isDue(time: number): boolean {
    const delay = time - this.context.clock.now();
    if (delay > 0) this.context.queue.addAfter(this.pod.metadata.uid, delay);
    return delay <= 0;
  }

  /** Calls the provider. An answer that comes at once is handled at once, which saves a write of the status. */
  call<T>(request: () => Awaitable<T>, done: (answer: T) => void, failed: (error: unknown) => void): void {
    let answer: Awaitable<T>;
    try {
      answer = request();
    } catch (error) {
      failed(error);
      return this.wake();
    }
    if (answer instanceof Promise) void answer.then(done, failed).then(() => this.wake());
    else done(answer);
  }

  /** The first lack that blocks. Where no code runs, a missing Secret only gives a warning with this reason. */
  blockedBy(lacks: readonly Lack[], reason: string): string | undefined {
    if (lacks.length === 0) return undefined;
    const { waivers } = this.context;
    const { provider, events } = this.host;
    const { namespace } = this.pod.metadata;
    const waived = new Map<string, string>();
    for (const { message, secretName: name } of lacks) {
      if (
        name === undefined ||
        !('simulated' in provider && provider.simulated && waivers?.allows({ namespace, name }))
      ) {
        this.context.awaitSources(this);
        return message;
      }
      waived.set(name, message);
    }
    for (const [name, message] of waived) {
      events.warning(this.pod, reason, `${message} (waived, since the pod is simulated; --strict would block it)`);
      waivers?.note(`Secret ${keyOf({ namespace, name })}, or a key in it, was missing; pods started without it`);
    }
    return undefined;
  }

  protected get isDeleted(): boolean {
    return this.gone || this.pod.metadata.deletionTimestamp !== undefined;
  }

  protected get mustStop(): boolean {
    return this.isDeleted || this.#failure !== undefined || isTerminal(this.pod);
  }

  /** The address that the provider gave, or else the one that the pod had, or else a simulated one. */
  protected takeAddress(given: string | undefined): void {
    const { addresses } = this.context;
    const { host } = this;
    this.ip =
      given ?? this.ip ?? (this.pod.spec.hostNetwork ? host.address : addresses.allocate(host.node.spec.podCIDR));
  }

  #facts(): PodFacts {
    const { address = '', node } = this.host;
    return { pod: this.pod, podIP: this.ip ?? '', hostIP: address, allocatable: node.status.allocatable };
  }
}
