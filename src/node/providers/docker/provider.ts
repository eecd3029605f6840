// Runs pods in a Docker engine.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import { type ComponentContext, onStop } from '../../../client/component.ts';
import { EventRecorder } from '../../../client/events.ts';
import { badRequest, messageOf, UsageError } from '../../../kube/errors.ts';
import { isTerminal } from '../../../kube/pods.ts';
import { seconds } from '../../../kube/time.ts';
import { ConfigMap, type Container, type KubeObject, PersistentVolume, Pod, Secret } from '../../../kube/types.ts';
import type { HostPort, ServiceAddress } from '../../../registry/backends.ts';
import type {
  ContainerProvider,
  ContainerRun,
  ContainerTarget,
  LogOptions,
  ManagedPod,
  ProcessStreams,
  PulledImage,
  RunningContainer,
  Sandbox,
  Usage,
} from '../../provider.ts';
import { ID_PREFIX } from './container.ts';
import { type Engine, findEngine } from './engine.ts';
import { ignoreMissing } from './files.ts';
import { pullImage } from './images.ts';
import { type Architecture, isArchitecture } from './network/executable.ts';
import { PodNetwork } from './network/pod-network.ts';
import { attachTo, execIn, logsOf, usageOf } from './processes.ts';
import { PodSandbox, type Site, selectorOf } from './sandbox.ts';
import { drawsOn } from './volumes.ts';
import { clearAbandoned, clearEngine, LABELS, openWorkspace, removeFolder, type Workspace } from './workspace.ts';

export interface DockerOptions {
  readonly clusterName?: string;
  /** Keeps the pods' files here, so that a start after a crash takes their containers back. */
  readonly dataDir?: string;
  /** Where this process reaches the API server. */
  readonly apiServer?: HostPort;
  readonly allowHostAccess?: boolean;
  /** Read for `DOCKER_HOST`. By default this process's. */
  readonly env?: NodeJS.ProcessEnv;
}

const PING_TIMEOUT = seconds(5);
const engineIdOf = (id: string): string => id.slice(ID_PREFIX.length);

/** It makes nothing and listens nowhere until its first node is added. */
export class DockerProvider implements ContainerProvider {
  readonly runtime: string;
  readonly #context: ComponentContext;
  readonly #options: DockerOptions;
  readonly #engine: Engine;
  readonly #architecture: Architecture;
  readonly #sandboxes = new Map<string, PodSandbox>();
  #recovery: Promise<void> | undefined;
  #workspace: Workspace | undefined;
  #opened: Site | undefined;

  /** Rejects with one line if there is no engine that it can use. */
  static async connect(context: ComponentContext, options: DockerOptions = {}): Promise<DockerProvider> {
    const { engine, version } = await findEngine(context.clock, options.env ?? process.env);
    const { Os, Arch, Version } = version;
    if (Os !== 'linux' || !isArchitecture(Arch)) {
      throw new UsageError(`the Docker engine runs ${Os}/${Arch}, but pods need linux/amd64 or linux/arm64`);
    }
    return new DockerProvider(context, options, engine, Arch, Version);
  }

  private constructor(
    context: ComponentContext,
    options: DockerOptions,
    engine: Engine,
    architecture: Architecture,
    version: string,
  ) {
    this.runtime = ID_PREFIX + version;
    this.#context = context;
    this.#options = options;
    this.#engine = engine;
    this.#architecture = architecture;
  }

  /** A ready pod behind the Service that this process can dial. */
  addressOf(service: ServiceAddress): HostPort | undefined {
    const network = this.#opened?.network;
    return network?.bridge.isLocal ? network.services.find(service) : undefined;
  }

  recover(pods: readonly Pod[]): Promise<void> {
    this.#recovery = this.#open(pods).catch((error: unknown) => {
      throw new UsageError(`cannot set up the Docker engine: ${messageOf(error)}`, { cause: error });
    });
    return this.#context.clock.track(this.#recovery);
  }

  async ping(): Promise<void> {
    await this.#engine.call('GET', '/_ping', { timeout: PING_TIMEOUT });
  }

  preparePod(managed: ManagedPod): Sandbox {
    const { uid } = managed.pod.metadata;
    const sandbox = this.#sandboxes.get(uid) ?? new PodSandbox(managed, this.#site);
    this.#sandboxes.set(uid, sandbox);
    return sandbox;
  }

  pullImage({ pod }: ManagedPod, container: Container): Promise<PulledImage> {
    return this.#context.clock.track(pullImage(this.#engine, this.#context, pod, container));
  }

  startContainer(run: ContainerRun): Promise<RunningContainer> {
    return this.#sandboxOf(run.managed.pod).start(run);
  }

  resumeContainer(run: ContainerRun, id: string): Promise<RunningContainer | undefined> {
    return this.#sandboxOf(run.managed.pod).resume(run, engineIdOf(id));
  }

  removePod({ pod }: ManagedPod): Promise<void> {
    return this.#context.clock.track(this.#remove(pod));
  }

  async *logs(target: ContainerTarget, options: LogOptions): AsyncGenerator<Uint8Array> {
    yield* logsOf(this.#engine, await this.#locate(target), target.container.tty === true, options);
  }

  async exec(target: ContainerTarget, command: readonly string[], streams: ProcessStreams): Promise<number> {
    return execIn(this.#engine, await this.#locate(target), command, streams);
  }

  async attach(target: ContainerTarget, streams: ProcessStreams): Promise<void> {
    return attachTo(this.#engine, await this.#locate(target), { ...streams, tty: target.container.tty === true });
  }

  async connect(pod: Pod, port: number): Promise<Duplex> {
    return this.#sandboxOf(pod).connect(port);
  }

  async usage(target: ContainerTarget): Promise<Usage | undefined> {
    const id = await this.#locate(target).catch(() => undefined);
    return id === undefined ? undefined : usageOf(this.#engine, id);
  }

  async close(): Promise<void> {
    const { logger } = this.#context;
    await Promise.allSettled([this.#recovery]);
    await Promise.all([...this.#sandboxes.values()].map((sandbox) => sandbox.close()));
    if (this.#workspace === undefined) return;
    const { selector, folder, lasting } = this.#workspace;
    await clearEngine(this.#engine, selector).catch((error: unknown) => {
      logger.warn(`cannot remove the cluster's containers: ${messageOf(error)}`);
    });
    await removeFolder(lasting ? join(folder, 'pods') : folder, logger);
  }

  get #site(): Site {
    if (this.#opened === undefined) throw new Error('the Docker provider has no node yet');
    return this.#opened;
  }

  #sandboxOf({ metadata }: Pod): PodSandbox {
    const sandbox = this.#sandboxes.get(metadata.uid);
    if (sandbox === undefined) throw new Error(`pod ${metadata.name} has no sandbox`);
    return sandbox;
  }

  /** Clients can write a pod's status, so the id that it shows counts only if the container bears the pod's labels. */
  async #locate({ pod, id }: ContainerTarget): Promise<string> {
    const containers = await this.#engine.containers(selectorOf(this.#site, pod));
    const found = containers.find(({ Id, Labels }) => Id === engineIdOf(id) && LABELS.restartCount in Labels);
    if (found === undefined) throw badRequest(`container ${id} of pod ${pod.metadata.name} no longer exists`);
    return found.Id;
  }

  async #open(pods: readonly Pod[]): Promise<void> {
    const { dataDir, apiServer, allowHostAccess = false, clusterName = 'kubetwin' } = this.#options;
    const [context, engine, architecture] = [this.#context, this.#engine, this.#architecture];
    const persistentVolumes = context.informers.of(PersistentVolume);
    await clearAbandoned(engine, context.logger);
    const workspace = (this.#workspace = await openWorkspace(dataDir));
    const network = await PodNetwork.open({ context, engine, workspace, architecture, apiServer });
    const events = new EventRecorder(context, { component: 'kubelet' });
    const folders = { pods: join(workspace.folder, 'pods'), claims: join(workspace.folder, 'claims') };
    this.#opened = { ...folders, context, engine, events, workspace, network, clusterName, allowHostAccess };

    for (const pod of pods) if (!isTerminal(pod)) network.bridge.reserve(pod.status.podIP ?? '', pod.metadata.uid);
    await this.#removeOrphans(pods);
    await this.#keepOnly(folders.pods, pods);
    await this.#keepOnly(folders.claims, persistentVolumes.list());
    this.#followChanges();
  }

  async #removeOrphans(pods: readonly Pod[]): Promise<void> {
    const byUid = new Map(pods.map((pod) => [pod.metadata.uid, pod]));
    const containers = await this.#engine.containers(this.#site.workspace.selector);
    await this.#engine.remove(
      containers.filter(({ Labels, State }) => {
        const pod = byUid.get(Labels[LABELS.podUid] ?? '');
        return pod === undefined || (isTerminal(pod) && State === 'running');
      }),
    );
  }

  async #keepOnly(folder: string, owners: readonly KubeObject[]): Promise<void> {
    const uids = new Set(owners.map(({ metadata }) => metadata.uid));
    for (const name of (await readdir(folder).catch(ignoreMissing)) ?? []) {
      if (!uids.has(name)) await removeFolder(join(folder, name), this.#context.logger);
    }
  }

  #followChanges(): void {
    const { informers, clock, logger } = this.#context;
    const inBackground = (work: Promise<void> | undefined): void => {
      if (work) clock.track(work).catch((error: unknown) => logger.debug(`docker: ${messageOf(error)}`));
    };
    const sourceChanged = (source: KubeObject | undefined): void => {
      if (source === undefined) return;
      const { namespace, name } = source.metadata;
      for (const sandbox of this.#sandboxes.values()) {
        if (sandbox.namespace === namespace) sandbox.volumes.refresh((volume) => drawsOn(volume, name));
      }
    };
    const subscriptions = [
      informers.of(ConfigMap).onChange(sourceChanged),
      informers.of(Secret).onChange(sourceChanged),
      informers.of(Pod).onChange((pod, previous) => {
        if (pod && previous && isTerminal(pod) && !isTerminal(previous) && !pod.metadata.deletionTimestamp)
          inBackground(this.#sandboxes.get(pod.metadata.uid)?.freeNetwork());
      }),
      informers.of(PersistentVolume).onChange((volume, previous) => {
        if (!volume && previous) inBackground(removeFolder(join(this.#site.claims, previous.metadata.uid), logger));
      }),
    ];
    for (const unsubscribe of subscriptions) onStop(this.#context, unsubscribe);
  }

  async #remove(pod: Pod): Promise<void> {
    const { uid } = pod.metadata;
    const site = this.#site;
    await this.#sandboxes.get(uid)?.close();
    await this.#engine.remove(await this.#engine.containers(selectorOf(site, pod)));
    await removeFolder(join(site.pods, uid), this.#context.logger);
    site.network.bridge.release(uid);
    this.#sandboxes.delete(uid);
  }
}
