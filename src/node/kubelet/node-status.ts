import { findCondition } from '../../kube/conditions.ts';
import type { Draft } from '../../kube/kind.ts';
import type { NodeCondition, NodeStatus } from '../../kube/types.ts';
import type { NodeHealth } from '../provider.ts';

type Finding = Pick<NodeCondition, 'type' | 'status' | 'reason' | 'message'>;

export const UNREADY_TAINTS: readonly string[] = ['node.kubernetes.io/not-ready', 'node.kubernetes.io/unreachable'];

const NO_PRESSURE: readonly Finding[] = [
  ['MemoryPressure', 'KubeletHasSufficientMemory', 'kubelet has sufficient memory available'] as const,
  ['DiskPressure', 'KubeletHasNoDiskPressure', 'kubelet has no disk pressure'] as const,
  ['PIDPressure', 'KubeletHasSufficientPID', 'kubelet has sufficient PID available'] as const,
].map(([type, reason, message]) => ({ type, status: 'False', reason, message }));

export interface NodeReport {
  /** What it leaves out stays as the Node has it. */
  readonly declared: Draft<NodeStatus>;
  readonly health: NodeHealth;
  readonly runtime: string;
  readonly now: string;
  /** Whether to move the heartbeat times even if nothing else has changed. */
  readonly heartbeat: boolean;
}

function conditionsOf(old: readonly NodeCondition[] = [], { health, now, heartbeat }: NodeReport): NodeCondition[] {
  const { ready, reason = ready ? 'KubeletReady' : 'KubeletNotReady' } = health;
  const { message = ready ? 'kubelet is posting ready status' : 'the provider does not answer' } = health;
  const { conditions: further = [] } = health;
  const findings = [
    ...NO_PRESSURE.filter(({ type }) => !further.some((each) => each.type === type)),
    ...further,
    { type: 'Ready', status: ready ? 'True' : 'False', reason, message },
  ];
  const own = findings.map(({ type, status, reason, message }): NodeCondition => {
    const earlier = findCondition(old, type);
    const stands = earlier?.status === status;
    if (stands && earlier.message === message && !heartbeat) return earlier;
    const lastTransitionTime = stands ? earlier.lastTransitionTime : now;
    return { type, status, lastHeartbeatTime: now, lastTransitionTime, reason, message };
  });
  return [...old.filter(({ type }) => findCondition(own, type) === undefined), ...own];
}

/** Other writers' conditions and extended resources are kept, and the latter become allocatable. */
export function nodeStatus(old: NodeStatus | undefined, report: NodeReport): Draft<NodeStatus> {
  const { declared, runtime, health } = report;
  const capacity = { ...old?.capacity, ...declared.capacity, ...health.capacity };
  return {
    ...old,
    ...declared,
    capacity,
    allocatable: { ...capacity, ...(declared.allocatable ?? old?.allocatable), ...health.capacity },
    conditions: conditionsOf(old?.conditions, report),
    nodeInfo: { ...old?.nodeInfo, containerRuntimeVersion: runtime, ...declared.nodeInfo },
  };
}
