// How far the stop of a pod had got when a restart or a fork interrupted it. Only the pod itself can tell.
import { seconds } from '../../../kube/time.ts';
import type { ContainerStatus, Pod } from '../../../kube/types.ts';
import { SHORTEST_GRACE } from '../../kubelet/container-pod-worker.ts';
import { isOver } from '../../kubelet/status.ts';
import type { ContainerRun } from '../../provider.ts';

export interface Stopping {
  /** When the container was asked to stop. Undefined for a sidecar that was still waiting for its turn. */
  readonly since: number | undefined;
  readonly killTime: number;
}

const lastExitOf = (statuses: readonly ContainerStatus[]): number =>
  Math.max(0, ...statuses.map(({ state }) => Date.parse(state.terminated?.finishedAt ?? '') || 0));

/** A pod begins to stop when it is deleted, when its deadline passes or when its work is over. */
function endOf(pod: Pod, startTime: number): number {
  const { deletionTimestamp, deletionGracePeriodSeconds = 0 } = pod.metadata;
  const { initContainerStatuses: init = [], containerStatuses: main = [] } = pod.status;
  return Math.min(
    deletionTimestamp ? Date.parse(deletionTimestamp) - seconds(deletionGracePeriodSeconds) : Infinity,
    startTime + seconds(pod.spec.activeDeadlineSeconds ?? Infinity),
    isOver(pod, { init, main, ephemeral: [] }) ? lastExitOf([...init, ...main]) : Infinity,
  );
}

/** Undefined unless the pod has begun to stop. */
export function stoppingOf(run: ContainerRun, now: number): Stopping | undefined {
  const { pod, startTime } = run.managed;
  const end = endOf(pod, startTime);
  if (end >= now) return undefined;
  const { initContainerStatuses: init = [], containerStatuses: main = [] } = pod.status;
  const grace = pod.metadata.deletionGracePeriodSeconds ?? pod.spec.terminationGracePeriodSeconds ?? 30;
  const position = init.findIndex(({ name }) => name === run.container.name);
  const before = run.role === 'sidecar' ? [...init.slice(position + 1), ...main] : [];
  return {
    since: before.some(({ state }) => state.running) ? undefined : Math.max(end, lastExitOf(before)),
    killTime: end + Math.max(seconds(grace), SHORTEST_GRACE),
  };
}
