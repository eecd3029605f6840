// What a node's conditions mean for its taints, and what silence means for its conditions.
import { findCondition, isConditionTrue, withCondition } from '../../kube/conditions.ts';
import { own } from '../../kube/json.ts';
import type { Node, NodeCondition, Taint } from '../../kube/types.ts';

const PREFIX = 'node.kubernetes.io/';
const READINESS_TAINTS: Readonly<Record<string, string>> = {
  False: `${PREFIX}not-ready`,
  Unknown: `${PREFIX}unreachable`,
};
const PRESSURE_TAINTS: Readonly<Record<string, string>> = {
  MemoryPressure: `${PREFIX}memory-pressure`,
  DiskPressure: `${PREFIX}disk-pressure`,
  NetworkUnavailable: `${PREFIX}network-unavailable`,
  PIDPressure: `${PREFIX}pid-pressure`,
};
const UNSCHEDULABLE = `${PREFIX}unschedulable`;
const EVICTING = Object.values(READINESS_TAINTS);
const REPELLING = [...EVICTING, ...Object.values(PRESSURE_TAINTS), UNSCHEDULABLE];
const KUBELET_CONDITIONS = ['Ready', 'MemoryPressure', 'DiskPressure', 'PIDPressure'];

export const readyCondition = (node: Node | undefined): NodeCondition | undefined =>
  findCondition(node?.status.conditions, 'Ready');
export const isNodeReady = (node: Node | undefined): boolean => readyCondition(node)?.status === 'True';

const isEvicting = ({ key, effect }: Taint): boolean => effect === 'NoExecute' && EVICTING.includes(key);
const isManaged = (taint: Taint): boolean =>
  isEvicting(taint) || (taint.effect === 'NoSchedule' && REPELLING.includes(taint.key));

export const hasEvictingTaint = ({ spec }: Node): boolean => spec.taints?.some(isEvicting) ?? false;

/** The taints that the node should have. `evicts` allows the one that drives its pods off, if it is not ready. */
export function taintsFor(node: Node, evicts: boolean, timeAdded: string): readonly Taint[] {
  const { taints = [], unschedulable } = node.spec;
  const readiness = own(READINESS_TAINTS, readyCondition(node)?.status ?? '');
  const wanted: Taint[] = [];
  const want = (key: string, effect: string): unknown => wanted.push({ key, effect, timeAdded });
  if (readiness) want(readiness, 'NoSchedule');
  for (const type in PRESSURE_TAINTS) {
    if (isConditionTrue(node.status.conditions, type)) want(PRESSURE_TAINTS[type] as string, 'NoSchedule');
  }
  if (unschedulable) want(UNSCHEDULABLE, 'NoSchedule');
  if (readiness && evicts) want(readiness, 'NoExecute');
  if (wanted.length === 0 && !taints.some(isManaged)) return taints;
  const isAmong = (list: readonly Taint[], { key, effect }: Taint): boolean =>
    list.some((each) => each.key === key && each.effect === effect);
  return [
    ...taints.filter((taint) => !isManaged(taint) || isAmong(wanted, taint)),
    ...wanted.filter((taint) => !isAmong(taints, taint)),
  ];
}

/** The conditions of a node whose kubelet has fallen silent. The same list if they already say so. */
export function silentConditions({ metadata, status }: Node, lastTransitionTime: string): readonly NodeCondition[] {
  let conditions = status.conditions ?? [];
  for (const type of KUBELET_CONDITIONS) {
    const old = findCondition(conditions, type);
    if (old?.status === 'Unknown') continue;
    const cause = old
      ? { ...old, reason: 'NodeStatusUnknown', message: 'Kubelet stopped posting node status.' }
      : {
          lastHeartbeatTime: metadata.creationTimestamp,
          reason: 'NodeStatusNeverUpdated',
          message: 'Kubelet never posted node status.',
        };
    conditions = withCondition(conditions, { ...cause, type, status: 'Unknown', lastTransitionTime });
  }
  return conditions;
}
