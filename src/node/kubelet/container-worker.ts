// One container of a pod, through all its runs: pulling, starting, restarting and backing off.
import { messageOf } from '../../kube/errors.ts';
import { equal, omit } from '../../kube/json.ts';
import type { Mutable } from '../../kube/mutable.ts';
import { formatDuration, minutes } from '../../kube/time.ts';
import type { Container, ContainerStatus, VolumeMount, VolumeMountStatus } from '../../kube/types.ts';
import { statusOf } from '../../kube/pods.ts';
import type { ContainerProvider, Exit, PulledImage } from '../provider.ts';
import { backOff, type PodWorker } from './pod-worker.ts';
import { fieldPathOf, type Role, Run, type TimedExit } from './run.ts';
import { waitingStatus } from './status.ts';

/** A container that has run this long starts its back-off afresh. */
const FORGIVEN_AFTER = minutes(10);
const PRESENT: PulledImage = { downloaded: false };
const LOST: Exit = {
  exitCode: 137,
  reason: 'ContainerStatusUnknown',
  message: 'The container could not be located when the pod was deleted.  The container used to be Running',
};

function mountStatus({ name, mountPath, readOnly }: VolumeMount): VolumeMountStatus {
  return readOnly ? { name, mountPath, readOnly, recursiveReadOnly: 'Disabled' } : { name, mountPath };
}

export class ContainerWorker {
  status: ContainerStatus;
  readonly role: Role;
  readonly #worker: PodWorker;
  readonly #provider: ContainerProvider;
  #container: Container;
  #run: Run | undefined;
  #pulling = false;
  #pulled = false;
  /** Crashes in a row, and failures to pull or create in a row. */
  #crashes: number;
  #failures = 0;
  #notBefore = 0;
  /** Whether the status has had its turn to show the latest failure, before the back-off takes its place. */
  #shown = true;

  constructor(worker: PodWorker, provider: ContainerProvider, container: Container, role: Role) {
    this.#worker = worker;
    this.#provider = provider;
    this.#container = container;
    this.role = role;
    const reason = worker.pod.spec.initContainers ? 'PodInitializing' : 'ContainerCreating';
    this.status = statusOf(worker.pod, container.name) ?? waitingStatus(container, reason);
    const { state, lastState, restartCount } = this.status;
    const finishedAt = state.running ? undefined : (state.terminated ?? lastState.terminated)?.finishedAt;
    this.#crashes = restartCount + (finishedAt ? 1 : 0);
    if (finishedAt) this.#notBefore = Date.parse(finishedAt) + this.#restartDelay();
  }

  /** Running, or in the provider's hands on the way there. */
  get active(): boolean {
    return this.#run !== undefined || this.status.state.running !== undefined;
  }

  /** Takes in what has happened since the last look, and takes back a container from before a restart. */
  observe(): void {
    if (this.#run === undefined && this.status.state.running) this.#resume();
    const run = this.#run;
    if (run?.exit && (run.handle ?? this.status.state.running)) this.#ended(run, run.exit);
    else if (run?.handle && (run.ready !== this.status.ready || run.started !== this.status.started)) {
      this.status = { ...this.status, ready: run.ready, started: run.started };
    }
  }

  /** Starts or restarts the container, if it should run and its time has come. */
  keepRunning(): void {
    if (this.active || this.#pulling || !this.#shouldRun()) return;
    if (!this.#worker.isDue(this.#notBefore)) return this.#showBackOff();
    if (!this.#pulled) this.#pull();
    if (this.#pulled) this.#start();
  }

  stopBy(killTime: number): void {
    this.#run?.stopBy(killTime, `Stopping container ${this.#container.name}`);
  }

  /** `container` has the resources that the node has granted. */
  update(container: Container): void {
    const old = this.#container;
    const run = this.#run;
    this.#container = container;
    run?.handle?.podChanged?.(container);
    const changed = (resource: string): boolean =>
      old.resources.requests?.[resource] !== container.resources.requests?.[resource] ||
      old.resources.limits?.[resource] !== container.resources.limits?.[resource];
    const resizeRestarts = container.resizePolicy?.some(
      ({ resourceName, restartPolicy }) => restartPolicy === 'RestartContainer' && changed(resourceName),
    );
    if (old.image !== container.image) {
      this.#pulled = false;
      this.#notBefore = this.#failures = 0;
      run?.stopWithin(undefined, `Container ${container.name} definition changed, will be restarted`);
    } else if (resizeRestarts) run?.stopWithin(undefined, `Container ${container.name} resize requires restart`);
    else if (run?.handle && !equal(old.resources, container.resources))
      this.status = this.#addResources({ ...omit(this.status, 'allocatedResources') });
  }

  release(): void {
    this.#run?.release();
  }

  #shouldRun(): boolean {
    const { terminated } = this.status.state;
    if (terminated === undefined || this.role === 'sidecar') return true;
    const { restartPolicy } = this.#worker.pod.spec;
    if (this.role === 'ephemeral' || restartPolicy === 'Never') return false;
    return terminated.exitCode !== 0 || (restartPolicy === 'Always' && this.role === 'main');
  }

  /** The first restart is at once. */
  #restartDelay(): number {
    return this.#crashes > 1 ? backOff(this.#crashes - 1) : 0;
  }

  #showBackOff(): void {
    const { name, image } = this.#container;
    const { terminated, waiting } = this.status.state;
    if (!this.#shown) {
      this.#shown = true;
      this.#worker.wake();
    } else if (terminated) {
      const { metadata } = this.#worker.pod;
      const pod = `${metadata.name}_${metadata.namespace}(${metadata.uid})`;
      const delay = formatDuration(this.#restartDelay());
      this.#wait('CrashLoopBackOff', `back-off ${delay} restarting failed container=${name} pod=${pod}`);
      this.#record('warning', 'BackOff', `Back-off restarting failed container ${name} in pod ${pod}`);
    } else if (waiting?.reason === 'ErrImagePull') {
      this.#wait('ImagePullBackOff', `Back-off pulling image "${image}": ErrImagePull: ${waiting.message}`);
      this.#record('normal', 'BackOff', `Back-off pulling image "${image}"`);
      this.#record('warning', 'Failed', 'Error: ImagePullBackOff');
    }
  }

  #pull(): void {
    const { clock } = this.#worker.context;
    const container = this.#container;
    const { image } = container;
    const began = clock.now();
    this.#pulling = true;
    this.#worker.call(
      () => this.#provider.pullImage?.(this.#worker, container) ?? PRESENT,
      ({ downloaded }) => {
        this.#pulling = false;
        this.#pulled = image === this.#container.image;
        if (!downloaded)
          return this.#record('normal', 'Pulled', `Container image "${image}" already present on machine`);
        const took = formatDuration(clock.now() - began);
        this.#record('normal', 'Pulling', `Pulling image "${image}"`);
        this.#record('normal', 'Pulled', `Successfully pulled image "${image}" in ${took} (${took} including waiting)`);
      },
      (error) => {
        this.#pulling = false;
        const never = container.imagePullPolicy === 'Never';
        if (!never) this.#record('normal', 'Pulling', `Pulling image "${image}"`);
        if (!never) this.#record('warning', 'Failed', `Failed to pull image "${image}": ${messageOf(error)}`);
        const message = never
          ? `Container image "${image}" is not present with pull policy of Never`
          : messageOf(error);
        const reason = never ? 'ErrImageNeverPull' : 'ErrImagePull';
        this.#failed(reason, message, reason);
      },
    );
  }

  #configProblem(): string | undefined {
    const worker = this.#worker;
    const { metadata, spec } = worker.pod;
    const { name, securityContext: own } = this.#container;
    const shared = spec.securityContext;
    if ((own?.runAsNonRoot ?? shared?.runAsNonRoot) && (own?.runAsUser ?? shared?.runAsUser) === 0) {
      const pod = `${metadata.name}_${metadata.namespace}(${metadata.uid})`;
      return `container's runAsUser breaks non-root policy (pod: "${pod}", container: ${name})`;
    }
    return worker.blockedBy(worker.context.sources.lackedByEnvironment(worker.pod, this.#container), 'Failed');
  }

  #start(): void {
    const problem = this.#configProblem();
    if (problem !== undefined) {
      if (this.status.state.waiting?.message !== problem) this.#record('warning', 'Failed', `Error: ${problem}`);
      return this.#wait('CreateContainerConfigError', problem);
    }
    const { name, image = '' } = this.#container;
    const last = this.status.state.terminated ?? this.status.lastState.terminated;
    const restartCount = this.status.restartCount + (last ? 1 : 0);
    const run = new Run(this.#worker, this.#container, this.role, restartCount, this.#worker.context.clock.now());
    this.#run = run;
    this.#pulled = false;
    this.#worker.call(
      () => this.#provider.startContainer(run),
      (handle) => {
        this.#failures = 0;
        this.#record('normal', 'Created', `Created container: ${name}`);
        this.#record('normal', 'Started', `Started container ${name}`);
        run.begin(handle);
        const status: Mutable<ContainerStatus> = {
          name,
          state: { running: { startedAt: this.#worker.context.clock.timestamp(run.startedAt) } },
          lastState: last ? { terminated: last } : this.status.lastState,
          ready: run.ready,
          restartCount,
          image,
          imageID: handle.imageID ?? '',
          containerID: handle.id,
          started: run.started,
        };
        this.status = this.#addResources(status);
        if (run.exit) this.#ended(run, run.exit);
      },
      (error) => {
        this.#run = undefined;
        this.#failed('CreateContainerError', messageOf(error), messageOf(error));
      },
    );
  }

  #resume(): void {
    const { state, restartCount, containerID = '' } = this.status;
    const startedAt = Date.parse(state.running?.startedAt ?? '') || this.#worker.startTime;
    const run = new Run(this.#worker, this.#container, this.role, restartCount, startedAt);
    this.#run = run;
    this.#worker.call(
      () => this.#provider.resumeContainer?.(run, containerID),
      (handle) => (handle ? run.begin(handle, this.status) : run.exited(LOST)),
      (error) => run.exited({ ...LOST, message: messageOf(error) }),
    );
  }

  #ended(run: Run, { exitCode, reason = exitCode === 0 ? 'Completed' : 'Error', message, time }: TimedExit): void {
    const { state, containerID } = this.status;
    const startedAt = state.running?.startedAt;
    const finishedAt = this.#worker.context.clock.timestamp(time);
    const terminated = message
      ? { exitCode, reason, message, startedAt, finishedAt, containerID }
      : { exitCode, reason, startedAt, finishedAt, containerID };
    this.#run = undefined;
    this.#shown = false;
    this.status = {
      ...this.status,
      state: { terminated },
      ready: this.role === 'init' && exitCode === 0,
      started: false,
    };
    // A container that was stopped for a new image runs again whatever the restart policy, and that is no crash.
    if (run.container.image !== this.#container.image) return this.#wait('ContainerCreating');
    this.#crashes = time - run.startedAt >= FORGIVEN_AFTER ? 1 : this.#crashes + 1;
    this.#notBefore = time + this.#restartDelay();
  }

  #failed(reason: string, message: string, summary: string): void {
    this.#record('warning', 'Failed', `Error: ${summary}`);
    this.#wait(reason, message);
    this.#shown = false;
    this.#notBefore = this.#worker.context.clock.now() + backOff(++this.#failures);
  }

  #wait(reason: string, message?: string): void {
    const { state, lastState } = this.status;
    const waiting = message === undefined ? { reason } : { reason, message };
    this.status = { ...this.status, state: { waiting }, lastState: state.terminated ? state : lastState };
  }

  #addResources(status: Mutable<ContainerStatus>): ContainerStatus {
    const { resources, volumeMounts } = this.#container;
    if (resources.requests) status.allocatedResources = resources.requests;
    status.resources = resources;
    if (volumeMounts) status.volumeMounts ??= volumeMounts.map(mountStatus);
    return status;
  }

  #record(type: 'normal' | 'warning', reason: string, message: string): void {
    const { host, pod } = this.#worker;
    host.events[type](pod, reason, message, fieldPathOf(this.role, this.#container));
  }
}
