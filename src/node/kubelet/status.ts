// From the states of a pod's containers to its phase and conditions.
import { findCondition } from '../../kube/conditions.ts';
import type { Mutable } from '../../kube/mutable.ts';
import type { Latest } from '../../kube/latest.ts';
import { isSidecar } from '../../kube/pods.ts';
import type { Container, ContainerStatus, Pod, PodCondition, PodStatus } from '../../kube/types.ts';
import type { Refusal } from './admission.ts';

/** Each list is in the order of the spec. */
export interface ContainerStatuses {
  readonly init: readonly ContainerStatus[];
  readonly main: readonly ContainerStatus[];
  readonly ephemeral: readonly ContainerStatus[];
}

export interface PodState extends ContainerStatuses {
  readonly hasSandbox: boolean;
  /** Nothing runs, and nothing will. */
  readonly finished: boolean;
  readonly failure: Refusal | undefined;
  readonly resizeRefusal: Refusal | undefined;
  readonly startTime: string;
  readonly podIP: string | undefined;
  readonly hostIPs: PodStatus['hostIPs'];
}

type Finding = Pick<PodCondition, 'status' | 'reason' | 'message'>;

const TRUE: Finding = { status: 'True' };
const FALSE: Finding = { status: 'False' };
const COMPLETED: Finding = { status: 'False', reason: 'PodCompleted' };
const FAILED: Finding = { status: 'False', reason: 'PodFailed' };
const INITIALIZED_AND_COMPLETED: Finding = { status: 'True', reason: 'PodCompleted' };
const NO_STATE = {};
/** A Job's failure policy tells by this that a pod did not fail through its own fault. */
const DISRUPTED = 'DisruptionTarget';
export const OWN_CONDITIONS: readonly string[] = [
  'PodResizePending',
  'PodReadyToStartContainers',
  'Initialized',
  'Ready',
  'ContainersReady',
  'PodScheduled',
];

const hasSucceeded = ({ state }: ContainerStatus): boolean => state.terminated?.exitCode === 0;
const hasFailed = ({ state }: ContainerStatus): boolean => Boolean(state.terminated?.exitCode);
const isUnready = ({ ready }: ContainerStatus): boolean => !ready;
export const hasRun = ({ state, lastState }: ContainerStatus): boolean =>
  !state.waiting || Boolean(lastState.terminated);

export function waitingStatus({ name, image = '' }: Container, reason: string): ContainerStatus {
  const state = { waiting: { reason } };
  return { name, state, lastState: NO_STATE, ready: false, restartCount: 0, image, imageID: '', started: false };
}

/** A container of a finished pod always shows as terminated. */
export function finalStatus(status: ContainerStatus): ContainerStatus {
  if (status.state.terminated) return status;
  const terminated = status.lastState.terminated ?? {
    exitCode: 137,
    reason: 'ContainerStatusUnknown',
    message: 'The container could not be located when the pod was terminated',
    startedAt: null,
    finishedAt: null,
  };
  return { ...status, state: { terminated }, lastState: NO_STATE, ready: false, started: false };
}

/** Whether the pod's own work is over, so that only sidecars are left to stop. */
export function isOver({ spec }: Pod, { init, main }: ContainerStatuses, restartPolicy = spec.restartPolicy): boolean {
  if (restartPolicy !== 'Never') return restartPolicy === 'OnFailure' && main.every(hasSucceeded);
  const initFailed = spec.initContainers?.some((each, at) => !isSidecar(each) && init[at] && hasFailed(init[at]));
  return initFailed === true || main.every(({ state }) => state.terminated);
}

function phaseOf({ main, finished, failure }: PodState): string {
  if (finished) return failure === undefined && main.every(hasSucceeded) ? 'Succeeded' : 'Failed';
  return main.every(hasRun) ? 'Running' : 'Pending';
}

function unless(statuses: readonly ContainerStatus[], reason: string, adjective: string): Finding {
  if (statuses.length === 0) return TRUE;
  const names = statuses.map(({ name }) => name).join(' ');
  return { status: 'False', reason, message: `containers with ${adjective} status: [${names}]` };
}

function readinessGates({ spec, status }: Pod): Finding {
  const unmet = spec.readinessGates?.flatMap(({ conditionType: type }) => {
    const found = findCondition(status.conditions, type)?.status;
    if (found === undefined) return [`corresponding condition of pod readiness gate "${type}" does not exist.`];
    return found === 'True' ? [] : [`the status of pod readiness gate "${type}" is not "True", but ${found}`];
  });
  return unmet?.length ? { status: 'False', reason: 'ReadinessGatesNotReady', message: unmet.join(', ') } : TRUE;
}

/** The pod's own condition if that says the same, since the write path skips what it knows by identity. */
function conditionOf(pod: Pod, type: string, { status, reason, message }: Finding, now: string): PodCondition {
  const earlier = findCondition(pod.status.conditions, type);
  const observedGeneration = pod.metadata.generation;
  const stands = earlier?.status === status;
  const isCurrent = stands && earlier.observedGeneration === observedGeneration && earlier.lastProbeTime === null;
  if (isCurrent && earlier.reason === reason && earlier.message === message) return earlier;
  const lastTransitionTime = stands ? earlier.lastTransitionTime : now;
  if (reason === undefined) return { type, observedGeneration, status, lastProbeTime: null, lastTransitionTime };
  return message === undefined
    ? { type, observedGeneration, status, lastProbeTime: null, lastTransitionTime, reason }
    : { type, observedGeneration, status, lastProbeTime: null, lastTransitionTime, reason, message };
}

const isSidecarAt = ({ spec }: Pod, at: number): boolean => spec.initContainers?.[at]?.restartPolicy === 'Always';

function initialization(pod: Pod, { init, main }: ContainerStatuses): Finding {
  if (init.length === 0 || main.some(hasRun)) return TRUE;
  const incomplete = init.filter((each, at) => (isSidecarAt(pod, at) ? !each.started : !hasSucceeded(each)));
  return unless(incomplete, 'ContainersNotInitialized', 'incomplete');
}

function containerReadiness(pod: Pod, { init, main }: ContainerStatuses): Finding {
  const serving = init.length === 0 ? main : [...init.filter((_, at) => isSidecarAt(pod, at)), ...main];
  return unless(serving.filter(isUnready), 'ContainersNotReady', 'unready');
}

function conditionsOf(pod: Pod, state: PodState, phase: string, now: string): PodCondition[] {
  const { finished, resizeRefusal } = state;
  const ended = phase === 'Succeeded' ? COMPLETED : FAILED;
  const containersReady = finished ? ended : containerReadiness(pod, state);
  const standard = [
    conditionOf(pod, 'PodReadyToStartContainers', state.hasSandbox && !finished ? TRUE : FALSE, now),
    conditionOf(
      pod,
      'Initialized',
      phase === 'Succeeded' ? INITIALIZED_AND_COMPLETED : initialization(pod, state),
      now,
    ),
    conditionOf(pod, 'Ready', containersReady === TRUE ? readinessGates(pod) : containersReady, now),
    conditionOf(pod, 'ContainersReady', containersReady, now),
    conditionOf(pod, 'PodScheduled', TRUE, now),
  ];
  const eviction = state.failure?.reason === 'Evicted' ? state.failure : undefined;
  const further =
    pod.status.conditions?.filter(({ type }) => !OWN_CONDITIONS.includes(type) && !(eviction && type === DISRUPTED)) ??
    [];
  if (eviction) {
    const finding = { ...TRUE, reason: 'TerminationByKubelet', message: eviction.message };
    further.push(conditionOf(pod, DISRUPTED, finding, now));
  }
  if (resizeRefusal) further.push(conditionOf(pod, 'PodResizePending', { ...TRUE, ...resizeRefusal }, now));
  return further.length === 0 ? standard : further.concat(standard);
}

/** It is in normalised form, so the write path need not copy it. */
export function podStatus(pod: Pod, state: PodState, now: string, shared: Latest<PodCondition[]>): PodStatus {
  const { init, main, ephemeral, finished, failure, podIP, hostIPs } = state;
  const { podIPs, qosClass, resourceClaimStatuses, extendedResourceClaimStatus } = pod.status;
  const phase = phaseOf(state);
  const conditions = shared.share(conditionsOf(pod, state, phase, now));
  const status: Mutable<PodStatus> = { observedGeneration: pod.metadata.generation, phase, conditions };
  if (finished && failure) {
    status.message = failure.message;
    status.reason = failure.reason;
  }
  if (hostIPs) {
    status.hostIP = hostIPs[0]?.ip;
    status.hostIPs = hostIPs;
  }
  if (podIP !== undefined) {
    status.podIP = podIP;
    status.podIPs = podIPs?.length === 1 && podIPs[0]?.ip === podIP ? podIPs : [{ ip: podIP }];
  }
  status.startTime = state.startTime;
  if (init.length > 0) status.initContainerStatuses = init;
  status.containerStatuses = main;
  status.qosClass = qosClass;
  if (ephemeral.length > 0) status.ephemeralContainerStatuses = ephemeral;
  if (resourceClaimStatuses) status.resourceClaimStatuses = resourceClaimStatuses;
  if (extendedResourceClaimStatus) status.extendedResourceClaimStatus = extendedResourceClaimStatus;
  return status;
}
