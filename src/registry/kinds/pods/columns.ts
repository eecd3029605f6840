// What `kubectl get pods` shows.
import { findCondition, isConditionTrue } from '../../../kube/conditions.ts';
import { isPodReady, isSidecar, isTerminal } from '../../../kube/pods.ts';
import { age } from '../../../kube/time.ts';
import type { ContainerStateTerminated, ContainerStatus, Pod } from '../../../kube/types.ts';
import { ageColumn, NONE, nameColumn } from '../../columns.ts';
import type { Column } from '../../strategy.ts';

interface Summary {
  readonly status: string;
  readonly ready: number;
  /** The containers whose restarts count. */
  readonly counted: readonly ContainerStatus[];
}

function endingOf({ reason, signal, exitCode }: ContainerStateTerminated): string {
  return reason ?? (signal ? `Signal:${signal}` : `ExitCode:${exitCode}`);
}

function initStatus({ state: { terminated, waiting } }: ContainerStatus, position: number, { spec }: Pod): string {
  if (terminated) return `Init:${endingOf(terminated)}`;
  if (waiting?.reason && waiting.reason !== 'PodInitializing') return `Init:${waiting.reason}`;
  return `Init:${position}/${spec.initContainers?.length ?? 0}`;
}

const isServing = ({ ready, state }: ContainerStatus): boolean =>
  ready && state.running !== undefined && !state.waiting?.reason && !state.terminated;

/** The first container with something to report speaks for the pod, but one that has completed does not hide the rest. */
function runningStatus(pod: Pod, otherwise: string): string {
  const containers = pod.status.containerStatuses ?? [];
  const reports = containers.map(
    ({ state: { waiting, terminated } }) => waiting?.reason ?? (terminated && endingOf(terminated)),
  );
  const status = reports.find(Boolean) ?? otherwise;
  if (status !== 'Completed' || !containers.some(isServing)) return status;
  return isPodReady(pod) ? 'Running' : 'NotReady';
}

function summarise(pod: Pod): Summary {
  const {
    phase = '',
    reason = phase,
    conditions,
    initContainerStatuses: inits = [],
    containerStatuses = [],
  } = pod.status;
  const inSidecar = ({ name }: ContainerStatus): boolean =>
    pod.spec.initContainers?.some((each) => each.name === name && isSidecar(each)) ?? false;
  const hasSucceeded = ({ state }: ContainerStatus): boolean => state.terminated?.exitCode === 0;
  const position = inits.findIndex((each) => !hasSucceeded(each) && !(inSidecar(each) && each.started));
  const blocker = inits[position];
  const passed = blocker ? inits.slice(0, position) : inits;
  const reached = blocker ? [...passed, blocker] : inits;
  const ready = passed.filter((each) => !hasSucceeded(each) && each.ready).length;

  const isGated = findCondition(conditions, 'PodScheduled')?.reason === 'SchedulingGated';
  const status = blocker ? initStatus(blocker, position, pod) : isGated ? 'SchedulingGated' : reason;
  if (blocker && !isConditionTrue(conditions, 'Initialized')) return { status, ready, counted: reached };
  return {
    status: runningStatus(pod, status),
    ready: ready + containerStatuses.filter(isServing).length,
    counted: [...reached.filter(inSidecar), ...containerStatuses],
  };
}

function readyCell(pod: Pod): string {
  const { containers, initContainers = [] } = pod.spec;
  return `${summarise(pod).ready}/${containers.length + initContainers.filter(isSidecar).length}`;
}

function statusCell(pod: Pod): string {
  if (!pod.metadata.deletionTimestamp) return summarise(pod).status;
  if (pod.status.reason === 'NodeLost') return 'Unknown';
  return isTerminal(pod) ? summarise(pod).status : 'Terminating';
}

function restartsCell(pod: Pod, now: number): string {
  const { counted } = summarise(pod);
  const restarts = counted.reduce((sum, { restartCount }) => sum + restartCount, 0);
  const last = counted
    .map(({ lastState }) => lastState.terminated?.finishedAt ?? '')
    .sort()
    .at(-1);
  return restarts !== 0 && last ? `${restarts} (${age(last, now)} ago)` : String(restarts);
}

function gatesCell({ spec: { readinessGates: gates }, status }: Pod): string {
  return gates
    ? `${gates.filter(({ conditionType }) => isConditionTrue(status.conditions, conditionType)).length}/${gates.length}`
    : NONE;
}

export const podColumns: readonly Column<Pod>[] = [
  nameColumn,
  { name: 'Ready', cell: readyCell },
  { name: 'Status', cell: statusCell },
  { name: 'Restarts', cell: restartsCell },
  ageColumn,
  { name: 'IP', priority: 1, cell: ({ status }) => status.podIP ?? NONE },
  { name: 'Node', priority: 1, cell: ({ spec }) => spec.nodeName ?? NONE },
  { name: 'Nominated Node', priority: 1, cell: ({ status }) => status.nominatedNodeName ?? NONE },
  { name: 'Readiness Gates', priority: 1, cell: gatesCell },
];

export function podRowConditions(pod: Pod): readonly object[] | undefined {
  if (!isTerminal(pod)) return undefined;
  const { phase } = pod.status;
  const message = phase === 'Succeeded' ? 'The pod has completed successfully.' : 'The pod failed.';
  return [{ type: 'Completed', status: 'True', reason: phase, message }];
}
