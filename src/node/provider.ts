// The seam between the kubelet, which owns the meaning of a pod, and whatever runs containers.
import type { Duplex } from 'node:stream';
import type { Awaitable } from '../kube/awaitable.ts';
import type { ResourceList } from '../kube/pods.ts';
import type { Container, ContainerState, ContainerStatus, NodeCondition, Pod, Probe, Taint } from '../kube/types.ts';
import type { ProcessStreams, TerminalSize } from '../transport/streams/process-streams.ts';

export type { ProcessStreams, TerminalSize };
export type ProbeKind = 'Startup' | 'Liveness' | 'Readiness';

export interface VolumeFile {
  readonly path: string;
  readonly content: Uint8Array;
  readonly mode: number;
}

/** A container as it is to be run: `envFrom`, references and `$(VARIABLES)` are filled in. */
export interface Invocation {
  readonly command: readonly string[] | undefined;
  readonly args: readonly string[] | undefined;
  readonly env: ReadonlyMap<string, string>;
}

/** A pod that the kubelet has admitted. The same object is handed over at every call about that pod. */
export interface ManagedPod {
  /** As the API has it now. */
  readonly pod: Pod;
  /** When the kubelet admitted it, in milliseconds on the cluster's clock. */
  readonly startTime: number;
  invocation(container: Container): Invocation;
  /** The present files of a ConfigMap, Secret, projected or downward API volume. Undefined for any other volume. */
  volumeFiles(volumeName: string): Promise<VolumeFile[] | undefined>;
  /** Stops the pod for good, with phase Failed. */
  fail(reason: string, message: string): void;
}

export interface Exit {
  readonly exitCode: number;
  /** By default `Completed` or `Error`, going by the code. */
  readonly reason?: string;
  readonly message?: string;
}

/** One run of one container. A restart is a new run. */
export interface ContainerRun {
  readonly managed: ManagedPod;
  readonly container: Container;
  readonly role: 'init' | 'sidecar' | 'main' | 'ephemeral';
  /** How many runs came before it. */
  readonly restartCount: number;
  readonly startedAt: number;
  /** Must be called when the container ends, for whatever reason. Later calls are ignored. */
  exited(exit: Exit): void;
  /** For a provider that judges health itself, in place of `RunningContainer.probe`. Thresholds do not apply. */
  probed(kind: ProbeKind, result: ProbeResult): void;
}

export interface ProbeResult {
  readonly healthy: boolean;
  readonly message?: string;
}

export interface RunningContainer {
  /** Shown as `containerID`, such as `docker://1f3a…`. */
  readonly id: string;
  readonly imageID?: string;
  /** Asks the container to end, and kills it after so many milliseconds. Called again if that time is shortened. */
  stop(gracePeriod: number): Awaitable<void>;
  /** Makes one attempt. The kubelet keeps the periods and thresholds. Without this, probes count as passed. */
  probe?(probe: Probe): Promise<ProbeResult>;
  /** Told when the pod's annotations or spec have changed. `container` has the resources that it is granted. */
  podChanged?(container: Container): void;
  /** The kubelet no longer watches over it, although it may run on. Drop timers and connections. */
  release?(): void;
}

/** A container as its pod's status shows it. `state` and `id` are those of the run that is meant. */
export interface ContainerTarget {
  readonly pod: Pod;
  readonly container: Container;
  readonly status: ContainerStatus;
  readonly id: string;
  readonly state: ContainerState;
}

export interface LogOptions {
  readonly follow?: boolean;
  readonly previous?: boolean;
  readonly timestamps?: boolean;
  readonly tailLines?: number;
  /** The kubelet cuts the output off here, so a provider need not. */
  readonly limitBytes?: number;
  /** Milliseconds since 1970. */
  readonly since?: number;
  /** Aborts when the reader has gone. */
  readonly signal: AbortSignal;
}

export interface Usage {
  readonly cpuCores: number;
  readonly memoryBytes: number;
}

export interface NodeHealth {
  readonly ready: boolean;
  readonly reason?: string;
  readonly message?: string;
  /** Conditions besides Ready. */
  readonly conditions?: readonly Pick<NodeCondition, 'type' | 'status' | 'reason' | 'message'>[];
  /** Counts over what the node declared, as capacity and as allocatable. */
  readonly capacity?: ResourceList;
  readonly annotations?: Readonly<Record<string, string>>;
  /** These two replace what earlier answers gave. Other writers' labels and taints stay. */
  readonly labels?: Readonly<Record<string, string>>;
  readonly taints?: readonly Taint[];
}

/** What both kinds of provider may offer. A client that asks for what is left out is told so. */
export interface ProviderBase {
  /** Shown as the node's `containerRuntimeVersion`, such as `docker://20.10.24`. */
  readonly runtime?: string;
  /** Called once, before any pod, with all that the cluster has: the time to clear away any others. */
  recover?(pods: readonly Pod[]): Awaitable<void>;
  /** Asked every ten seconds. A failure makes the node NotReady. Its lease is renewed all the same. */
  ping?(): Awaitable<NodeHealth | void>;
  logs?(target: ContainerTarget, options: LogOptions): AsyncIterable<string | Uint8Array>;
  /** Resolves to the exit code. */
  exec?(target: ContainerTarget, command: readonly string[], streams: ProcessStreams): Promise<number>;
  attach?(target: ContainerTarget, streams: ProcessStreams): Promise<void>;
  /** Opens a connection to a port of the pod. */
  connect?(pod: Pod, port: number): Promise<Duplex>;
  usage?(target: ContainerTarget): Awaitable<Usage | undefined>;
  /** Called once the kubelet has stopped. */
  close?(): Awaitable<void>;
}

export interface Sandbox {
  /** Without one, the pod gets a simulated address. */
  readonly ip?: string;
}

export interface PulledImage {
  /** False if it was there already. */
  readonly downloaded: boolean;
}

/**
 * Runs single containers, when the kubelet says so. Order, restarts, back-off and status are the kubelet's.
 * A call that throws is reported on the pod and tried again, with back-off.
 */
export interface ContainerProvider extends ProviderBase {
  /** Set where no code runs, so that a missing Secret may be waived. */
  readonly simulated?: boolean;
  /** Whether a running pod from before a restart needs no attention until it changes. It is then taken back only at that time. */
  isAtRest?(pod: Pod): boolean;
  /** Makes what the pod's containers share. For a pod that is taken back after a restart, finds it again. */
  preparePod?(managed: ManagedPod): Awaitable<Sandbox | void>;
  /** Follows the container's `imagePullPolicy`. */
  pullImage?(managed: ManagedPod, container: Container): Awaitable<PulledImage>;
  startContainer(run: ContainerRun): Awaitable<RunningContainer>;
  /** Takes back a container that was running before the kubelet restarted. Without an answer, it counts as lost. */
  resumeContainer?(run: ContainerRun, id: string): Awaitable<RunningContainer | undefined>;
  /** Called when the pod is deleted, after its containers have ended. */
  removePod?(managed: ManagedPod): Awaitable<void>;
}

export interface ContainerReport {
  readonly name: string;
  readonly state: ContainerState;
  /** By default, whether it is running. */
  readonly ready?: boolean;
  readonly restartCount?: number;
  readonly containerID?: string;
}

/** Containers that a report leaves out stay as they were. */
export interface PodReport {
  readonly ip?: string;
  readonly containers: readonly ContainerReport[];
}

export interface RemotePod extends ManagedPod {
  /** The kubelet works out the pod's phase and conditions from this. A container that has ended is not restarted. */
  report(report: PodReport): void;
}

/** Takes whole pods, as remote systems do. A call that throws is tried again, with back-off. */
export interface PodProvider extends ProviderBase {
  /** Also called for each unfinished pod after a restart, so it must know a pod that it already has, by uid. */
  createPod(managed: RemotePod): Awaitable<void>;
  /** Told when the pod's labels, annotations or spec have changed. */
  updatePod?(managed: RemotePod): Awaitable<void>;
  /** Resolves once the pod has been stopped and removed. A pod that it does not have is no failure. */
  deletePod(managed: RemotePod): Awaitable<void>;
}

export type Provider = ContainerProvider | PodProvider;
