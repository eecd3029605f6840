// How many replicas one resource metric asks for. Amounts are in thousandths.
import { findCondition } from '../../../kube/conditions.ts';
import { own } from '../../../kube/json.ts';
import { isSidecar } from '../../../kube/pods.ts';
import { formatQuantity, milliValue, quantityFromMilli } from '../../../kube/quantity.ts';
import { minutes, parseDuration, seconds } from '../../../kube/time.ts';
import type {
  HorizontalPodAutoscalerBehavior,
  MetricTarget,
  MetricValueStatus,
  Pod,
  PodMetrics,
} from '../../../kube/types.ts';

/** For this long after its start, a pod's use of CPU may be that of starting up. */
export const WARM_UP = minutes(5);
const FIRST_READINESS = seconds(30);
const DEFAULT_TOLERANCE = '100m';

export interface ResourceMetric {
  readonly name: string;
  readonly container?: string;
  readonly target: MetricTarget;
}

export interface Sample {
  readonly replicas: number;
  readonly pods: readonly Pod[];
  readonly metrics: readonly PodMetrics[];
  readonly behavior: HorizontalPodAutoscalerBehavior | undefined;
  readonly now: number;
}

/** Why a metric has no value. */
export class MetricError extends Error {}

interface Use {
  readonly used: number;
  /** Zero if the target is an amount instead of a share of the request. */
  readonly requested: number;
}

export function propose(metric: ResourceMetric, sample: Sample): { replicas: number; current: MetricValueStatus } {
  const { measured, missing, unready } = classify(metric, sample);
  const { averageValue, averageUtilization = 100 } = metric.target;
  const isShare = averageValue === undefined;
  const target = isShare ? averageUtilization : milliValue(averageValue);
  const sum = (uses: readonly Use[], part: keyof Use): number => uses.reduce((total, use) => total + use[part], 0);
  const levelOf = (uses: readonly Use[]): number =>
    Math.floor(isShare ? (sum(uses, 'used') * 100) / sum(uses, 'requested') : sum(uses, 'used') / uses.length);
  if (isShare && sum(measured, 'requested') === 0) throw new MetricError('no metrics returned matched known pods');

  const current = {
    averageValue: formatQuantity(quantityFromMilli(Math.floor(sum(measured, 'used') / measured.length))),
    averageUtilization: isShare ? levelOf(measured) : undefined,
  };
  const isRising = levelOf(measured) > target;
  // Pods without a usable sample are assumed to pull the other way, which damps the change.
  const atTarget = ({ requested }: Use): Use => ({
    requested,
    used: isShare ? (requested * Math.max(100, target)) / 100 : target,
  });
  const uses = [...measured, ...(isRising ? [...missing, ...unready] : missing.map(atTarget))];
  const ratio = levelOf(uses) / target;
  const replicas = Math.ceil(ratio * uses.length);
  const isReversed =
    uses.length > measured.length && (ratio > 1 !== isRising || replicas > sample.replicas !== isRising);
  return { replicas: isReversed || isTolerable(ratio, sample.behavior) ? sample.replicas : replicas, current };
}

function isTolerable(ratio: number, behavior: HorizontalPodAutoscalerBehavior | undefined): boolean {
  const tolerance = (direction: 'scaleUp' | 'scaleDown'): number =>
    milliValue(behavior?.[direction]?.tolerance ?? DEFAULT_TOLERANCE) / 1000;
  return ratio >= 1 - tolerance('scaleDown') && ratio <= 1 + tolerance('scaleUp');
}

function classify(
  metric: ResourceMetric,
  { pods, metrics, now }: Sample,
): Record<'measured' | 'missing' | 'unready', Use[]> {
  const byName = new Map(metrics.map((each) => [each.metadata.name, each]));
  const groups = { measured: [] as Use[], missing: [] as Use[], unready: [] as Use[] };
  if (pods.length === 0) throw new MetricError('no pods returned by selector while calculating replica count');
  for (const pod of pods) {
    if (pod.metadata.deletionTimestamp || pod.status.phase === 'Failed') continue;
    const requested = metric.target.averageValue === undefined ? requestOf(metric, pod) : 0;
    const reading = byName.get(pod.metadata.name);
    const used = reading && usageOf(metric, reading);
    if (pod.status.phase === 'Pending') groups.unready.push({ used: 0, requested });
    else if (reading === undefined || used === undefined) groups.missing.push({ used: 0, requested });
    else if (metric.name === 'cpu' && isStartingUp(pod, reading, now)) groups.unready.push({ used: 0, requested });
    else groups.measured.push({ used, requested });
  }
  if (groups.measured.length === 0)
    throw new MetricError('did not receive metrics for targeted pods (pods might be unready)');
  return groups;
}

function usageOf({ name, container }: ResourceMetric, { containers }: PodMetrics): number | undefined {
  const amounts = (containers ?? [])
    .filter((each) => each.name === (container ?? each.name))
    .map(({ usage }) => own(usage, name));
  return amounts.length === 0 || amounts.includes(undefined)
    ? undefined
    : amounts.reduce((sum, amount) => sum + milliValue(amount), 0);
}

function requestOf({ name, container }: ResourceMetric, { metadata, spec }: Pod): number {
  const podLevel = container === undefined ? own(spec.resources?.requests, name) : undefined;
  if (podLevel !== undefined) return milliValue(podLevel);
  let sum = 0;
  for (const each of [...spec.containers, ...(spec.initContainers ?? []).filter(isSidecar)]) {
    if (each.name !== (container ?? each.name)) continue;
    const amount = own(each.resources.requests, name);
    if (amount === undefined)
      throw new MetricError(`missing request for ${name} in container ${each.name} of Pod ${metadata.name}`);
    sum += milliValue(amount);
  }
  return sum;
}

function isStartingUp({ status }: Pod, { timestamp, window }: PodMetrics, now: number): boolean {
  const ready = findCondition(status.conditions, 'Ready');
  if (ready === undefined || !status.startTime) return true;
  const startedAt = Date.parse(status.startTime);
  const changedAt = Date.parse(ready.lastTransitionTime ?? status.startTime);
  if (now < startedAt + WARM_UP)
    return ready.status === 'False' || Date.parse(timestamp) < changedAt + (parseDuration(window) ?? 0);
  return ready.status === 'False' && changedAt < startedAt + FIRST_READINESS;
}
