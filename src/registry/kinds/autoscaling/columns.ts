import type { HorizontalPodAutoscaler, MetricSpec, MetricStatus } from '../../../kube/types.ts';
import { ageColumn, NONE, nameColumn } from '../../columns.ts';
import type { Column } from '../../strategy.ts';

const UNKNOWN = '<unknown>';
const SHOWN_TARGETS = 2;

function describeTarget(metric: MetricSpec, status: MetricStatus | undefined): string {
  if (metric.pods) return `${status?.pods?.current.averageValue ?? UNKNOWN}/${metric.pods.target.averageValue}`;
  const resource = metric.resource ?? metric.containerResource;
  if (resource) {
    const { name, target } = resource;
    const current = (metric.resource ? status?.resource : status?.containerResource)?.current;
    if (target.averageValue !== undefined) return `${name}: ${current?.averageValue ?? UNKNOWN}/${target.averageValue}`;
    const share = current?.averageUtilization === undefined ? UNKNOWN : `${current.averageUtilization}%`;
    return `${name}: ${share}/${target.averageUtilization}%`;
  }
  const target = (metric.object ?? metric.external)?.target;
  const current = (metric.object ? status?.object : status?.external)?.current;
  if (target?.averageValue !== undefined) return `${current?.averageValue ?? UNKNOWN}/${target.averageValue} (avg)`;
  return `${current?.value ?? UNKNOWN}/${target?.value}`;
}

function describeTargets({ spec: { metrics = [] }, status }: HorizontalPodAutoscaler): string {
  const shown = metrics.slice(0, SHOWN_TARGETS).map((metric, i) => describeTarget(metric, status.currentMetrics?.[i]));
  const more = metrics.length > SHOWN_TARGETS ? ` + ${metrics.length - SHOWN_TARGETS} more...` : '';
  return shown.join(', ') + more || NONE;
}

export const autoscalerColumns: readonly Column<HorizontalPodAutoscaler>[] = [
  nameColumn,
  { name: 'Reference', cell: ({ spec: { scaleTargetRef } }) => `${scaleTargetRef.kind}/${scaleTargetRef.name}` },
  { name: 'Targets', cell: describeTargets },
  { name: 'MinPods', cell: ({ spec }) => String(spec.minReplicas ?? '<unset>') },
  { name: 'MaxPods', cell: ({ spec }) => spec.maxReplicas },
  { name: 'Replicas', cell: ({ status }) => status.currentReplicas ?? 0 },
  ageColumn,
];
