// From the states of a pod's containers to its phase and conditions.
import { findCondition } from '../../kube/conditions.ts';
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

function conditionsOf(pod: Pod, state: PodState, phase: string, now: string): PodCondition[] {
  const { init, main, finished, resizeRefusal } = state;
  const old = pod.status.conditions;
  const isSidecarAt = (at: number): boolean => pod.spec.initContainers?.[at]?.restartPolicy === 'Always';
  const incomplete = main.some(hasRun)
    ? []
    : init.filter((each, at) => (isSidecarAt(at) ? !each.started : !hasSucceeded(each)));
  const unready = [...init.filter((_, at) => isSidecarAt(at)), ...main].filter(({ ready }) => !ready);
  const ended = { status: 'False', reason: phase === 'Succeeded' ? 'PodCompleted' : 'PodFailed' };
  const containersReady = finished ? ended : unless(unready, 'ContainersNotReady', 'unready');
  const initialized = unless(incomplete, 'ContainersNotInitialized', 'incomplete');

  const eviction = state.failure?.reason === 'Evicted' ? state.failure : undefined;
  const conditions =
    old?.filter(({ type }) => !OWN_CONDITIONS.includes(type) && !(eviction && type === DISRUPTED)) ?? [];
  const add = (type: string, { status, reason, message }: Finding): void => {
    const earlier = findCondition(old, type);
    const observedGeneration = pod.metadata.generation;
    const lastTransitionTime = earlier?.status === status ? earlier.lastTransitionTime : now;
    const condition = { type, observedGeneration, status, lastProbeTime: null, lastTransitionTime };
    conditions.push(reason === undefined ? condition : { ...condition, reason, message });
  };
  if (eviction) add(DISRUPTED, { ...TRUE, reason: 'TerminationByKubelet', message: eviction.message });
  if (resizeRefusal) add('PodResizePending', { ...TRUE, ...resizeRefusal });
  add('PodReadyToStartContainers', state.hasSandbox && !finished ? TRUE : FALSE);
  add('Initialized', phase === 'Succeeded' ? { ...TRUE, reason: ended.reason } : initialized);
  add('Ready', containersReady === TRUE ? readinessGates(pod) : containersReady);
  add('ContainersReady', containersReady);
  add('PodScheduled', TRUE);
  // A list that has grown by `push` holds spare room, for as long as it is kept.
  return conditions.slice();
}

/** Parts that are left undefined fall away when the status is written. */
export function podStatus(pod: Pod, state: PodState, now: string, shared: Latest<PodCondition[]>): PodStatus {
  const { init, main, ephemeral, finished, podIP, hostIPs } = state;
  const { qosClass, resourceClaimStatuses, extendedResourceClaimStatus } = pod.status;
  const phase = phaseOf(state);
  const failure = finished ? state.failure : undefined;
  return {
    observedGeneration: pod.metadata.generation,
    phase,
    conditions: shared.share(conditionsOf(pod, state, phase, now)),
    message: failure?.message,
    reason: failure?.reason,
    hostIP: hostIPs?.[0]?.ip,
    hostIPs,
    podIP,
    podIPs: podIP === undefined ? undefined : [{ ip: podIP }],
    startTime: state.startTime,
    initContainerStatuses: init.length > 0 ? init : undefined,
    containerStatuses: main,
    qosClass,
    ephemeralContainerStatuses: ephemeral.length > 0 ? ephemeral : undefined,
    resourceClaimStatuses,
    extendedResourceClaimStatus,
  };
}
