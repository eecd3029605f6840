// Runs nothing: containers are timers on the cluster's clock.
import { createHash } from 'node:crypto';
import type { Duplex } from 'node:stream';
import type { ComponentContext } from '../../../client/component.ts';
import { BoundedMap } from '../../../kube/bounded-map.ts';
import { keyOf } from '../../../kube/kind.ts';
import { allContainers, isSidecar, statusOf } from '../../../kube/pods.ts';
import { milliValue, quantityValue } from '../../../kube/quantity.ts';
import { type Container, Pod } from '../../../kube/types.ts';
import { KUBERNETES_VERSION } from '../../../kube/version.ts';
import type { Waivers } from '../../../kube/waivers.ts';
import type {
  ContainerProvider,
  ContainerRun,
  ContainerTarget,
  LogOptions,
  ManagedPod,
  ProcessStreams,
  PulledImage,
  RunningContainer,
  Usage,
} from '../../provider.ts';
import { type Behaviour, behaviourOf, draw, overlaid, type PodRule } from './behaviour.ts';
import { helmHookOf, isTask, SimulatedContainer, type Simulation } from './container.ts';
import { answerExec, logLines } from './output.ts';
import { stoppingOf } from './stopping.ts';

export interface SimulatedOptions {
  readonly rules?: readonly PodRule[];
  readonly waivers?: Waivers;
  /** What the main containers of a pod do, where rules and annotations say nothing else. Asked many times for one pod. */
  behaviourOf?(pod: Pod): Behaviour | undefined;
  /** What a container uses, where rules and our own annotations say nothing. */
  usageOf?(pod: Pod, container: Container): Partial<Usage> | undefined;
  /** A connection to what stands in for a pod's port, if anything does. */
  standIn?(pod: Pod, port: number): Promise<Duplex> | undefined;
}

/** What the rules and annotations say of one container. */
interface Reading {
  readonly pod: Pod;
  readonly container: Container;
  readonly isMain: boolean;
  readonly stated: Behaviour;
}

const KWOK_USAGE = 'kwok.x-k8s.io/usage-';
const IDLE = { cpu: '1m', memory: '1Mi' };
const DOWNLOADED: PulledImage = { downloaded: true };
const PRESENT: PulledImage = { downloaded: false };

export class SimulatedProvider implements ContainerProvider {
  readonly simulated = true;
  readonly runtime = `simulated://${KUBERNETES_VERSION.slice(1)}`;
  readonly #context: Pick<ComponentContext, 'clock' | 'random' | 'informers'>;
  readonly #options: SimulatedOptions;
  readonly #simulation: Simulation;
  readonly #imageIDs = new BoundedMap<string, string>(1024);
  /** Each step of a container's start asks again. */
  #latest: Reading | undefined;

  constructor(context: Pick<ComponentContext, 'clock' | 'random' | 'informers'>, options: SimulatedOptions = {}) {
    this.#context = context;
    this.#options = options;
    this.#simulation = { clock: context.clock, behaviourOf: (run) => this.#behaviourOfRun(run) };
  }

  isAtRest(pod: Pod): boolean {
    const isUneventful = (container: Container): boolean => {
      const { runFor, exitCode, fail } = this.#behaviour(pod, container);
      return (runFor ?? exitCode ?? fail) === undefined;
    };
    return !isTask(pod) && allContainers(pod.spec).every(isUneventful);
  }

  /** `start-after` is spent here, unless there are init containers to spend it in. */
  preparePod({ pod, startTime }: ManagedPod): Promise<void> | undefined {
    const { clock } = this.#context;
    // An annotation that cannot be read holds the pod back, with an Event that names it.
    if (pod.status.podIP === undefined) for (const each of allContainers(pod.spec)) this.#read(pod, each);
    const delay = startTime + this.#startDelay(pod) - clock.now();
    return delay > 0 && initSteps(pod) === 0 ? clock.sleep(delay) : undefined;
  }

  pullImage({ pod }: ManagedPod, container: Container): PulledImage {
    if (this.#behaviour(pod, container).fail === 'ImagePull') {
      const cause = `failed to resolve reference "${container.image}": ${container.image}: not found`;
      throw new Error(
        `rpc error: code = NotFound desc = failed to pull and unpack image "${container.image}": ${cause}`,
      );
    }
    return container.imagePullPolicy === 'Always' ? DOWNLOADED : PRESENT;
  }

  startContainer(run: ContainerRun): RunningContainer {
    const { pod } = run.managed;
    if (helmHookOf(pod)?.includes('test')) this.#options.waivers?.note(`test pod ${keyOf(pod.metadata)} ran no code`);
    const id = `simulated://${this.#context.random.hex(32)}`;
    return new SimulatedContainer(run, this.#simulation, id, this.#imageID(run.container.image ?? ''));
  }

  resumeContainer(run: ContainerRun, id: string): RunningContainer {
    const stopping = stoppingOf(run, this.#context.clock.now());
    return new SimulatedContainer(run, this.#simulation, id, this.#imageID(run.container.image ?? ''), stopping);
  }

  async *logs(target: ContainerTarget, options: LogOptions): AsyncGenerator<string> {
    yield* logLines(this.#behaviour(target.pod, target.container), target, options);
    if (options.follow && target.state.running) await this.#ended(target, options.signal);
  }

  async exec(
    { pod, container }: ContainerTarget,
    command: readonly string[],
    streams: ProcessStreams,
  ): Promise<number> {
    return answerExec(this.#behaviour(pod, container), command, streams);
  }

  async attach(target: ContainerTarget, { stdin, signal }: ProcessStreams): Promise<void> {
    stdin?.resume();
    await this.#ended(target, signal);
  }

  async connect(pod: Pod, port: number): Promise<Duplex> {
    const connection = this.#options.standIn?.(pod, port);
    if (connection) return connection;
    const remedy = 'to reach a process of your own, give --route for one of its Services';
    throw new Error(`pod ${keyOf(pod.metadata)} is simulated, so nothing listens on its port ${port}: ${remedy}`);
  }

  /** The pod's `usage` is shared evenly among its main containers, unless it was given for the one container. */
  usage({ pod, container }: ContainerTarget): Usage {
    const { annotations = {} } = pod.metadata;
    const isOwn = `kubetwin.dev/usage.${container.name}` in annotations || !('kubetwin.dev/usage' in annotations);
    const share = isOwn ? 1 : (pod.spec.containers?.length ?? 1);
    const { cpuCores, memoryBytes } = this.#behaviour(pod, container).usage ?? {};
    const { [`${KWOK_USAGE}cpu`]: cpu = IDLE.cpu, [`${KWOK_USAGE}memory`]: memory = IDLE.memory } = annotations;
    const given = this.#options.usageOf?.(pod, container);
    return {
      cpuCores: cpuCores === undefined ? (given?.cpuCores ?? milliValue(cpu) / 1000) : cpuCores / share,
      memoryBytes: memoryBytes === undefined ? (given?.memoryBytes ?? quantityValue(memory)) : memoryBytes / share,
    };
  }

  #read(pod: Pod, container: Container): Behaviour {
    if (this.#latest?.pod !== pod || this.#latest.container !== container) {
      const isMain = pod.spec.containers?.some(({ name }) => name === container.name) === true;
      this.#latest = { pod, container, isMain, stated: behaviourOf(pod, container, isMain, this.#options.rules ?? []) };
    }
    const { isMain, stated } = this.#latest;
    const given = isMain ? this.#options.behaviourOf?.(pod) : undefined;
    return overlaid(given, stated);
  }

  /** An annotation that was spoilt after the pod had started changes nothing. */
  #behaviour(pod: Pod, container: Container): Behaviour {
    try {
      return this.#read(pod, container);
    } catch {
      return {};
    }
  }

  #behaviourOfRun({ managed: { pod }, container, role }: ContainerRun): Behaviour {
    const behaviour = this.#behaviour(pod, container);
    if (role !== 'init' || behaviour.runFor) return behaviour;
    const step = this.#startDelay(pod) / initSteps(pod);
    return { ...behaviour, runFor: [step, step] };
  }

  #startDelay(pod: Pod): number {
    let delay = 0;
    for (const each of pod.spec.containers ?? []) {
      delay = Math.max(delay, draw(this.#behaviour(pod, each).startAfter, pod, 'start'));
    }
    return delay;
  }

  #imageID(image: string): string {
    const known = this.#imageIDs.get(image);
    if (known !== undefined || image.includes('@')) return known ?? image;
    const digest = createHash('sha256').update(image).digest('hex');
    return this.#imageIDs.set(image, `${image.replace(/:[^/]*$/, '')}@sha256:${digest}`);
  }

  /** Resolves when the run is over, or the client has gone. */
  #ended({ pod, container, id }: ContainerTarget, signal: AbortSignal): Promise<void> {
    const pods = this.#context.informers.of(Pod);
    const isOver = (): boolean => {
      const current = pods.get(pod.metadata);
      const status = current && statusOf(current, container.name);
      return signal.aborted || status?.containerID !== id || !status.state.running;
    };
    return new Promise((resolve) => {
      signal.addEventListener('abort', () => resolve(), { once: true });
      void Promise.resolve(pods.until(isOver)).then(resolve);
    });
  }
}

function initSteps({ spec }: Pod): number {
  return spec.initContainers?.filter((each) => !isSidecar(each)).length ?? 0;
}
