// Admits, reports on and finally deletes the pods of any number of nodes, from one informer and one queue.
import { type ComponentContext, onStop } from '../../client/component.ts';
import { EventRecorder } from '../../client/events.ts';
import type { Informer } from '../../client/informer.ts';
import { type Outcome, revisitIn, settled, WorkQueue } from '../../client/work-queue.ts';
import type { Awaitable } from '../../kube/awaitable.ts';
import { isConditionTrue } from '../../kube/conditions.ts';
import { ignoreNotFound, isConflict } from '../../kube/errors.ts';
import { equal } from '../../kube/json.ts';
import { Latest } from '../../kube/latest.ts';
import { controllerOf } from '../../kube/owners.ts';
import { isPodReady, isTerminal } from '../../kube/pods.ts';
import { isResizing } from '../../kube/resize.ts';
import { seconds } from '../../kube/time.ts';
import {
  ConfigMap,
  type KubeObject,
  Node,
  PersistentVolumeClaim,
  Pod,
  type PodStatus,
  Secret,
  Service,
} from '../../kube/types.ts';
import type { Waivers } from '../../kube/waivers.ts';
import { byNodeName } from '../../client/indexes.ts';
import type { Provider } from '../provider.ts';
import { PodAddresses } from './addresses.ts';
import { ContainerPodWorker } from './container-pod-worker.ts';
import { Demands } from './demands.ts';
import { Host, isDown } from './host.ts';
import type { PodWorker, WorkerContext } from './pod-worker.ts';
import { RemotePodWorker } from './remote-pod-worker.ts';
import { Sources } from './sources.ts';

export interface PodControllerOptions {
  /** Without it, nothing is waived. */
  readonly waivers?: Waivers;
  /** Asked at every change. A pod that it refuses is left to someone else, and taken back as its status then stands. */
  podFilter?(pod: Pod): boolean;
  /** Whether a node runs even the pods that do not fit it. */
  admitsAll?(node: Node): boolean;
}

/** A controller replaces a rejected pod at once, so without a pause the two would never let time move. */
const REJECTION_PAUSE = seconds(1);

const isReady = ({ status }: Node): boolean => isConditionTrue(status.conditions, 'Ready');

/** A grace period of zero alone is not enough: a server that dies in the middle of a deletion leaves such a pod behind. */
const awaitsFinalizers = ({ metadata }: Pod): boolean =>
  metadata.deletionGracePeriodSeconds === 0 && metadata.finalizers !== undefined;

/** Whether a pod that is being taken back can be left without a worker, which makes a fork or a restart far cheaper. */
function isAtRest(pod: Pod, { provider }: Host): boolean {
  const { metadata, spec, status } = pod;
  const isSteady = isPodReady(pod) && status.observedGeneration === metadata.generation && !isResizing(pod);
  if (!isSteady || (metadata.deletionTimestamp ?? spec.activeDeadlineSeconds ?? spec.ephemeralContainers) !== undefined)
    return false;
  return 'startContainer' in provider && provider.isAtRest?.(pod) === true;
}

export class PodController {
  readonly #context: WorkerContext;
  readonly #options: PodControllerOptions;
  readonly #pods: Informer<Pod>;
  readonly #events: EventRecorder;
  readonly #demands = new Demands();
  readonly #hosts = new Map<string, Host>();
  /** These three go by uid. The first has the pods, and the versions of pods, that have not been looked at yet. */
  readonly #unseen = new Map<string, Pod>();
  readonly #workers = new Map<string, PodWorker>();
  readonly #awaitingRoom = new Set<string>();
  readonly #awaitingSources = new Map<string | undefined, Set<PodWorker>>();

  constructor(context: ComponentContext, options: PodControllerOptions = {}) {
    const { informers, clock, logger } = context;
    const queue = new WorkQueue({ name: 'kubelet', clock, logger, workers: 16, process: (uid) => this.#sync(uid) });
    this.#options = options;
    this.#pods = informers.of(Pod);
    this.#events = new EventRecorder(context, { component: 'kubelet' });
    this.#context = {
      ...context,
      queue,
      sources: new Sources(informers),
      addresses: new PodAddresses(),
      conditions: new Latest(),
      waivers: options.waivers,
      awaitSources: (worker) => {
        const { namespace } = worker.pod.metadata;
        this.#awaitingSources.set(namespace, (this.#awaitingSources.get(namespace) ?? new Set()).add(worker));
      },
    };
    informers.of(Service);
    const subscriptions = [
      this.#pods.onChange((pod, previous) => this.#podChanged(pod, previous)),
      informers.of(Node).onChange((node) => node && this.#nodeChanged(node)),
      informers.of(ConfigMap).onChange(this.#sourceChanged),
      informers.of(Secret).onChange(this.#sourceChanged),
      informers.of(PersistentVolumeClaim).onChange(this.#sourceChanged),
    ];
    onStop(context, () => {
      for (const unsubscribe of subscriptions) unsubscribe();
      queue.stop();
      for (const worker of this.#workers.values()) worker.release();
    });
  }

  async start(): Promise<void> {
    await this.#context.informers.synced();
    this.#context.queue.start();
  }

  /** From now on, the provider runs this node's pods. */
  addNode(node: Node, provider: Provider): void {
    const { name } = node.metadata;
    if (this.#hosts.has(name)) return;
    this.#hosts.set(name, new Host(node, provider, this.#events.onHost(name), this.#demands));
    this.revisit(name);
  }

  /** Stops the node's pods, and leaves what the API says of them as it is. */
  removeNode(name: string): void {
    this.#hosts.delete(name);
    for (const { metadata } of this.#pods.lookup(byNodeName, name)) this.#forget(metadata.uid);
  }

  /** Looks at each pod of a node again, as is needed when the filter has changed its mind. */
  revisit(nodeName: string): void {
    for (const pod of this.#pods.lookup(byNodeName, nodeName)) this.#podChanged(pod, pod);
  }

  /** For whoever starts a pod that the filter has refused. */
  allocateAddress({ spec }: Node): string {
    return this.#context.addresses.allocate(spec.podCIDR);
  }

  #nodeChanged(node: Node): void {
    const host = this.#hosts.get(node.metadata.name);
    if (host === undefined) return;
    const recovered = host.isDown && !isDown(node);
    const becameReady = 'createPod' in host.provider && isReady(node) && !isReady(host.node);
    host.node = node;
    if (becameReady) for (const worker of this.#workers.values()) if (worker.host === host) worker.nodeBecameReady?.();
    // This includes the workers of pods that were deleted in the meantime.
    if (recovered) for (const worker of this.#workers.values()) if (worker.host === host) worker.wake();
    if (recovered) this.revisit(node.metadata.name);
  }

  readonly #sourceChanged = (source: KubeObject | undefined): void => {
    if (source === undefined) return;
    for (const worker of this.#awaitingSources.get(source.metadata.namespace) ?? []) worker.wake();
    this.#awaitingSources.delete(source.metadata.namespace);
  };

  /** Room is counted here and not in the queue, since a pod that is bound next may need what this one frees. */
  #podChanged(pod: Pod | undefined, previous: Pod | undefined): void {
    const { addresses, queue } = this.#context;
    const { metadata, spec, status } = pod ?? (previous as Pod);
    const { uid } = metadata;
    if (status.podIP !== undefined) {
      if (pod === undefined) addresses.release(status.podIP);
      else if (status.podIP !== previous?.status.podIP) addresses.reserve(status.podIP);
    }
    const host = spec.nodeName === undefined ? undefined : this.#hosts.get(spec.nodeName);
    if (host === undefined) return;

    if (pod === undefined || isTerminal(pod)) {
      host.allocations.release(uid);
      if (this.#awaitingRoom.size > 0) this.#offerRoom(host);
    } else if (status.startTime !== undefined && !host.allocations.of(uid)) host.allocations.grant(pod);
    if (pod === undefined) return this.#forget(uid);

    const worker = this.#workers.get(uid);
    if (this.#options.podFilter?.(pod) === false) {
      worker?.release();
      this.#drop(uid);
    } else if (worker !== undefined || pod !== previous || !isAtRest(pod, host)) {
      this.#unseen.set(uid, pod);
      if (!worker?.writing) queue.add(uid);
    }
  }

  #offerRoom(host: Host): void {
    for (const uid of this.#awaitingRoom) if (this.#workers.get(uid)?.host === host) this.#context.queue.add(uid);
  }

  #forget(uid: string): void {
    const worker = this.#workers.get(uid);
    if (worker === undefined) return this.#drop(uid);
    this.#unseen.delete(uid);
    worker.gone = true;
    if (worker.removed) this.#drop(uid);
    else worker.wake();
  }

  #drop(uid: string): void {
    const worker = this.#workers.get(uid);
    if (worker) this.#awaitingSources.get(worker.pod.metadata.namespace)?.delete(worker);
    this.#workers.delete(uid);
    this.#unseen.delete(uid);
    this.#awaitingRoom.delete(uid);
    this.#context.queue.forget(uid);
    this.#events.forget(uid);
  }

  #sync(uid: string): Awaitable<Outcome> {
    const latest = this.#unseen.get(uid);
    let worker = this.#workers.get(uid);
    const host = worker?.host ?? this.#hosts.get(latest?.spec.nodeName ?? '');
    if (host === undefined || (host.isDown && !worker?.gone)) return settled;
    if (worker === undefined) {
      if (latest === undefined) return settled;
      const isNew = !host.allocations.of(uid) && !isTerminal(latest) && !latest.metadata.deletionTimestamp;
      const mustFit = isNew && !this.#options.admitsAll?.(host.node);
      const refusal = mustFit ? host.allocations.refusalOf(latest, host.node) : undefined;
      if (refusal) return this.#reject(latest, host, refusal);
      if (isNew) host.allocations.grant(latest);
      worker = this.#workerFor(latest, host);
      this.#workers.set(uid, worker);
    }
    this.#unseen.delete(uid);
    this.#refresh(worker, latest ?? worker.pod);
    worker.sync();
    if (worker.gone && worker.removed) this.#drop(uid);
    if (worker.gone) return settled;

    const status = isTerminal(worker.pod) ? undefined : worker.status();
    if (status && !equal(status, worker.pod.status)) return this.#write(worker, status);
    return this.#deleteIfRemoved(worker, worker.pod);
  }

  #workerFor(pod: Pod, host: Host): PodWorker {
    const { provider } = host;
    return 'startContainer' in provider
      ? new ContainerPodWorker(pod, host, this.#context, provider)
      : new RemotePodWorker(pod, host, this.#context, provider);
  }

  #refresh(worker: PodWorker, pod: Pod): void {
    const { host, pod: previous } = worker;
    const { uid, generation } = pod.metadata;
    const wasRefused = worker.resizeRefusal !== undefined;
    worker.pod = pod;
    const refusal =
      wasRefused || generation !== previous.metadata.generation ? host.allocations.resize(pod, host.node) : undefined;
    if (pod !== previous || wasRefused) worker.podChanged(previous);
    worker.resizeRefusal = refusal;
    if (refusal?.reason === 'Deferred') this.#awaitingRoom.add(uid);
    else if (wasRefused) this.#awaitingRoom.delete(uid);
  }

  /** Hearing of its own write is no reason to look at a pod again. */
  async #write(worker: PodWorker, status: PodStatus): Promise<Outcome> {
    const { pod } = worker;
    const { apiVersion, kind, metadata, spec } = pod;
    const { uid } = metadata;
    worker.writing = true;
    try {
      const written = await this.#context.client.updateStatus(Pod, { apiVersion, kind, metadata, spec, status });
      const heard = this.#unseen.get(uid);
      if (heard?.metadata.resourceVersion === written.metadata.resourceVersion) {
        this.#unseen.delete(uid);
        worker.pod = heard;
      }
    } catch (error) {
      if (!isConflict(error)) ignoreNotFound(error);
    } finally {
      worker.writing = false;
      if (this.#unseen.has(uid)) worker.wake();
    }
    return this.#deleteIfRemoved(worker, pod);
  }

  #deleteIfRemoved(worker: PodWorker, pod: Pod): Awaitable<Outcome> {
    if (!worker.removed || worker.gone || awaitsFinalizers(pod)) return settled;
    const { metadata } = pod;
    // A Job reads the last status before it lets go of its pod, so that must have been written.
    const latest = this.#pods.get(metadata);
    if (latest?.metadata.uid !== metadata.uid || !isTerminal(latest)) return settled;
    const options = { gracePeriodSeconds: 0, preconditions: { uid: metadata.uid } };
    return this.#context.client.delete(Pod, metadata, options).then(() => settled, ignoreNotFound);
  }

  async #reject(pod: Pod, host: Host, { reason, message }: { reason: string; message: string }): Promise<Outcome> {
    const { clock, client } = this.#context;
    const wait = controllerOf(pod) ? Date.parse(pod.metadata.creationTimestamp) + REJECTION_PAUSE - clock.now() : 0;
    if (wait > 0) return revisitIn(Math.min(wait, REJECTION_PAUSE));
    const status = {
      phase: 'Failed',
      message,
      reason,
      startTime: clock.timestamp(),
      qosClass: pod.status.qosClass,
    };
    await client.updateStatus(Pod, { ...pod, status });
    host.events.warning(pod, reason, message.replace('Pod was rejected: ', ''));
    return settled;
  }
}
