// One pod in the engine: the holder that owns its namespaces, its files, and the containers that join them.
import { join, posix } from 'node:path';
import { addAbortSignal, type Duplex } from 'node:stream';
import type { EventRecorder } from '../../../client/events.ts';
import { keyOf } from '../../../kube/kind.ts';
import type { Pod } from '../../../kube/types.ts';
import { ignoreError } from '../../../transport/exchange.ts';
import type { ContainerRun, ManagedPod } from '../../provider.ts';
import { DockerContainer } from './container.ts';
import { containerConfig, holderConfig } from './container-config.ts';
import type { ContainerSummary, Engine, Labels } from './engine.ts';
import { makeFolder, putFile } from './files.ts';
import { hostAccessOf, LOOPBACK, refuseHostAccess } from './host-access.ts';
import { findImage, type Image } from './images.ts';
import { dialDirectly, dialThrough } from './network/connections.ts';
import { hostsFile, resolverFile } from './network/name-files.ts';
import type { PodNetwork } from './network/pod-network.ts';
import { bind, type Mount, PodVolumes, showsPod, type VolumeOptions } from './volumes.ts';
import { LABELS, type Workspace } from './workspace.ts';

/** What all pods of a cluster share. */
export interface Site extends VolumeOptions {
  readonly engine: Engine;
  readonly events: EventRecorder;
  readonly workspace: Workspace;
  readonly network: PodNetwork;
  /** Holds a folder for each pod, named by its uid. */
  readonly pods: string;
  readonly clusterName: string;
}

/** No container of a pod can have this name. */
const HOLDER = 'POD';

export const selectorOf = ({ workspace }: Site, { metadata }: Pod): Labels => ({
  ...workspace.selector,
  [LABELS.podUid]: metadata.uid,
});

const runsOf = (containers: readonly ContainerSummary[], name: string | undefined): ContainerSummary[] =>
  containers.filter(({ Labels }) => Labels[LABELS.container] === name);
const isRunning = ({ State }: ContainerSummary): boolean => State === 'running';

export class PodSandbox {
  readonly ip: string;
  readonly namespace: string | undefined;
  readonly volumes: PodVolumes;
  readonly #managed: ManagedPod;
  readonly #site: Site;
  readonly #folder: string;
  #holder: string | undefined;
  #work: Promise<unknown> = Promise.resolve();
  #closed = false;

  /** Makes nothing yet: the holder needs an image, which the kubelet has only just before a container starts. */
  constructor(managed: ManagedPod, site: Site) {
    const { metadata, spec } = managed.pod;
    const { bridge } = site.network;
    this.#managed = managed;
    this.#site = site;
    this.namespace = metadata.namespace;
    this.#folder = join(site.pods, metadata.uid);
    this.ip = spec.hostNetwork ? bridge.gateway : bridge.addressFor(metadata.uid);
    this.volumes = new PodVolumes(managed, join(this.#folder, 'volumes'), site);
  }

  async start(run: ContainerRun): Promise<DockerContainer> {
    const container = await this.#inTurn(() => this.#launch(run));
    await container.postStart();
    return container;
  }

  resume(run: ContainerRun, engineId: string): Promise<DockerContainer | undefined> {
    return this.#inTurn(async () => {
      const { engine } = this.#site;
      const containers = await this.#containers();
      const details = containers.some(({ Id }) => Id === engineId) ? await engine.inspect(engineId) : undefined;
      if (details === undefined) return undefined;
      await this.#adopt(runsOf(containers, HOLDER).find(isRunning)?.Id);
      await this.volumes.fill(run.container);
      const image = (await findImage(engine, details.Image)) ?? { Id: details.Image };
      const container = this.#containerFor(run, engineId, image);
      container.watch();
      return container;
    });
  }

  /** For a port-forward, which must also reach a server that listens only on the pod's loopback. */
  connect(port: number): Promise<Duplex> {
    const fromInside = (): Promise<Duplex> => this.#dialFromInside(LOOPBACK, port);
    return this.#isReachable(this.ip)
      ? dialDirectly({ host: this.ip, port }, this.#site.context.signal).catch(fromInside)
      : fromInside();
  }

  /** Resolves once nothing more is made or written. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#work;
    await this.volumes.stop();
    if (this.#holder !== undefined) this.#site.network.leave(this.#holder);
  }

  /** For a pod that has finished. Its other containers stay, for their logs. */
  async freeNetwork(): Promise<void> {
    await this.close();
    await this.#site.engine.remove(runsOf(await this.#containers(), HOLDER));
    this.#site.network.bridge.release(this.#managed.pod.metadata.uid);
  }

  /** Containers start one by one, in the order of the spec, as under a real kubelet. */
  #inTurn<T>(task: () => Promise<T>): Promise<T> {
    const result = this.#work.then(() => (this.#closed ? Promise.reject(new Error('the pod has stopped')) : task()));
    this.#work = result.catch(ignoreError);
    return this.#site.context.clock.track(result);
  }

  async #launch(run: ContainerRun): Promise<DockerContainer> {
    const { engine, allowHostAccess } = this.#site;
    const { pod } = this.#managed;
    const { container, restartCount } = run;
    if (!allowHostAccess) refuseHostAccess(hostAccessOf(pod.spec, container));
    const image = await findImage(engine, container.image);
    if (image === undefined) throw new Error(`there is no image ${container.image}`);
    const invocation = this.#managed.invocation(container);
    const volumes = await this.volumes.mountsFor(container, invocation.env);
    const own = (await this.#ownFiles(run)).filter(({ Target }) => !volumes.some((each) => each.Target === Target));

    const existing = await this.#containers();
    // Only the run before this one still has logs to show.
    const isPrevious = (each: ContainerSummary): boolean =>
      each.Labels[LABELS.restartCount] === `${restartCount - 1}` && !isRunning(each);
    await engine.remove(runsOf(existing, container.name).filter((each) => !isPrevious(each)));
    const holder = await this.#hold(runsOf(existing, HOLDER), image);
    const targetName = pod.spec.ephemeralContainers?.find(({ name }) => name === container.name)?.targetContainerName;
    const target = runsOf(existing, targetName).find(isRunning)?.Id;
    const labels = { ...this.#labelsFor(container.name), [LABELS.restartCount]: `${restartCount}` };
    const plan = { pod, container, image, invocation, labels, holder, target, mounts: [...volumes, ...own] };
    const engineId = await engine.create(this.#nameFor(`${container.name}_${restartCount}`), containerConfig(plan));
    const started = this.#containerFor(run, engineId, image);
    await started.start();
    return started;
  }

  async #hold(holders: readonly ContainerSummary[], image: Image): Promise<string> {
    const { engine, network, allowHostAccess } = this.#site;
    let holder = holders.find(isRunning)?.Id;
    if (holder === undefined) {
      await engine.remove(holders);
      const place = { network: network.bridge.id, ip: this.ip, tools: network.tools };
      const plan = { ...place, pod: this.#managed.pod, image, labels: this.#labelsFor(HOLDER), allowHostAccess };
      holder = await engine.create(this.#nameFor(HOLDER), holderConfig(plan));
      await engine.call('POST', `/containers/${holder}/start`);
    }
    await this.#adopt(holder);
    return holder;
  }

  /** A pod on the host's network gets no routes, since they would be the machine's. */
  async #adopt(holder: string | undefined): Promise<void> {
    const { network } = this.#site;
    if (holder === this.#holder) return;
    if (this.#holder !== undefined) network.leave(this.#holder);
    this.#holder = holder;
    if (holder !== undefined && !this.#managed.pod.spec.hostNetwork) await network.join(holder);
  }

  async #ownFiles({ container }: ContainerRun): Promise<Mount[]> {
    const { pod } = this.#managed;
    const { isLocal, gateway } = this.#site.network.bridge;
    const folder = this.#folderOf(container.name);
    const names = { hosts: hostsFile(pod, this.ip), 'resolv.conf': resolverFile(pod, isLocal ? gateway : undefined) };
    const messagePath = posix.resolve('/', container.terminationMessagePath ?? '/dev/termination-log');
    const mounts = [bind(join(folder, 'message'), messagePath)];
    await makeFolder(folder, 0o755);
    await putFile(join(folder, 'message'), '', 0o666);
    for (const [name, content] of pod.spec.hostNetwork ? [] : Object.entries(names)) {
      if (content === undefined) continue;
      await putFile(join(folder, name), content, 0o644);
      mounts.push(bind(join(folder, name), `/etc/${name}`, container.securityContext?.readOnlyRootFilesystem));
    }
    return mounts;
  }

  #containerFor(run: ContainerRun, engineId: string, image: Image): DockerContainer {
    const { context, engine, events } = this.#site;
    return new DockerContainer(run, {
      context,
      engine,
      events: events.onHost(this.#managed.pod.spec.nodeName ?? ''),
      engineId,
      image,
      ip: this.ip,
      messageFile: join(this.#folderOf(run.container.name), 'message'),
      onPodChanged: () => this.volumes.refresh(showsPod),
      dial: async (host, port, signal) => {
        const dialled = this.#isReachable(host)
          ? dialDirectly({ host, port }, signal)
          : this.#dialFromInside(host, port, signal);
        return addAbortSignal(signal, await dialled);
      },
    });
  }

  /** This process dials the pod's own address and no other, whatever a probe names. */
  #isReachable(host: string): boolean {
    return host === this.ip && this.#site.network.bridge.isLocal && this.#holder !== undefined && !this.#closed;
  }

  #dialFromInside(host: string, port: number, signal = this.#site.context.signal): Promise<Duplex> {
    if (this.#holder === undefined || this.#closed) return Promise.reject(new Error('the pod has no network'));
    return dialThrough(this.#site.engine, this.#holder, { host, port }, signal);
  }

  #containers(): Promise<ContainerSummary[]> {
    return this.#site.engine.containers(selectorOf(this.#site, this.#managed.pod));
  }

  #folderOf(container: string): string {
    return join(this.#folder, 'containers', container);
  }

  #labelsFor(container: string): Labels {
    const { pod } = this.#managed;
    return {
      ...selectorOf(this.#site, pod),
      [LABELS.clusterName]: this.#site.clusterName,
      [LABELS.pod]: keyOf(pod.metadata),
      [LABELS.container]: container,
    };
  }

  #nameFor(suffix: string): string {
    const { namespace, name, uid } = this.#managed.pod.metadata;
    return [this.#site.workspace.name, namespace, name, uid.slice(0, 8), suffix].join('_');
  }
}
