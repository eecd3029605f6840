// autoscaling/v1 has one field for a CPU target. It carries the rest of v2 in annotations, as JSON.
import { isEmpty, omit, withField } from '../../../kube/json.ts';
import type {
  HorizontalPodAutoscaler,
  HorizontalPodAutoscalerV1,
  MetricSpec,
  MetricStatus,
  ObjectMeta,
} from '../../../kube/types.ts';
import { cpuMetric, DEFAULT_METRICS } from './defaults.ts';
import {
  readBehavior,
  readConditions,
  readMetrics,
  readMetricStatuses,
  writeBehavior,
  writeConditions,
  writeMetrics,
  writeMetricStatuses,
} from './v1-annotations.ts';

const METRICS = 'autoscaling.alpha.kubernetes.io/metrics';
const CURRENT_METRICS = 'autoscaling.alpha.kubernetes.io/current-metrics';
const CONDITIONS = 'autoscaling.alpha.kubernetes.io/conditions';
const BEHAVIOR = 'autoscaling.alpha.kubernetes.io/behavior';

export function withoutV1Annotations<Meta extends ObjectMeta>(metadata: Meta): Meta {
  const rest = omit(metadata.annotations ?? {}, METRICS, CURRENT_METRICS, CONDITIONS, BEHAVIOR);
  return withField(metadata, 'annotations', isEmpty(rest) ? undefined : rest);
}

const cpuTarget = ({ type, resource }: MetricSpec): number | undefined =>
  type === 'Resource' && resource?.name === 'cpu' ? resource.target.averageUtilization : undefined;

const cpuUse = ({ type, resource }: MetricStatus): number | undefined =>
  type === 'Resource' && resource?.name === 'cpu' ? resource.current.averageUtilization : undefined;

export function toV1({ kind, metadata, spec, status }: HorizontalPodAutoscaler): HorizontalPodAutoscalerV1 {
  const { metrics = [], behavior, ...plainSpec } = spec;
  const { currentMetrics, conditions, ...plainStatus } = status;
  const others = metrics.filter((metric) => cpuTarget(metric) === undefined);
  const annotations = {
    ...metadata.annotations,
    ...(others.length > 0 && { [METRICS]: writeMetrics(others) }),
    ...(currentMetrics?.length && { [CURRENT_METRICS]: writeMetricStatuses(currentMetrics) }),
    ...(behavior && { [BEHAVIOR]: writeBehavior(behavior) }),
    ...(conditions && { [CONDITIONS]: writeConditions(conditions) }),
  };
  return {
    kind,
    apiVersion: 'autoscaling/v1',
    metadata: isEmpty(annotations) ? metadata : { ...metadata, annotations },
    spec: {
      ...plainSpec,
      targetCPUUtilizationPercentage: metrics.map(cpuTarget).find((target) => target !== undefined),
    },
    status: {
      ...plainStatus,
      currentReplicas: status.currentReplicas ?? 0,
      currentCPUUtilizationPercentage: currentMetrics?.map(cpuUse).findLast((use) => use !== undefined),
    },
  };
}

export function fromV1({ kind, metadata, spec, status }: HorizontalPodAutoscalerV1): HorizontalPodAutoscaler {
  const { annotations = {} } = metadata;
  const { targetCPUUtilizationPercentage: target, ...plainSpec } = spec;
  const { currentCPUUtilizationPercentage: averageUtilization, ...plainStatus } = status;
  const metrics = [...(readMetrics(annotations[METRICS]) ?? []), ...(target === undefined ? [] : [cpuMetric(target)])];
  const cpuStatus =
    averageUtilization === undefined
      ? null
      : [{ type: 'Resource', resource: { name: 'cpu', current: { averageUtilization } } }];
  return {
    kind,
    apiVersion: 'autoscaling/v2',
    metadata: withoutV1Annotations(metadata),
    spec: {
      ...plainSpec,
      metrics: metrics.length > 0 ? metrics : DEFAULT_METRICS,
      behavior: readBehavior(annotations[BEHAVIOR]),
    },
    status: {
      ...plainStatus,
      currentReplicas: status.currentReplicas || undefined,
      currentMetrics: readMetricStatuses(annotations[CURRENT_METRICS]) ?? cpuStatus,
      conditions: readConditions(annotations[CONDITIONS]),
    },
  };
}
