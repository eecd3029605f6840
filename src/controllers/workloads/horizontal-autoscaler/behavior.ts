// Turns what the metrics ask for into the next size: stabilisation first, then the limits on rate and range.
import { seconds } from '../../../kube/time.ts';
import type { HorizontalPodAutoscalerSpec, HPAScalingRules } from '../../../kube/types.ts';

const DEFAULT_DOWN_WINDOW_SECONDS = 300;

/** A number of replicas at a time: a recommendation, or by how much the target was scaled. */
export interface Note {
  readonly time: number;
  readonly replicas: number;
}

export interface Past {
  readonly recommendations: readonly Note[];
  readonly changes: readonly Note[];
}

/** A size, with the reason and message of the condition that explains it. */
export interface Explained {
  readonly replicas: number;
  readonly reason: string;
  readonly message: string;
}

export const WITHIN_RANGE = 'DesiredWithinRange';

const within = (notes: readonly Note[], windowSeconds: number, now: number): number[] =>
  notes.filter(({ time }) => time > now - seconds(windowSeconds)).map(({ replicas }) => replicas);

/** How far back the past can matter. */
export function memorySpan({ behavior }: HorizontalPodAutoscalerSpec): number {
  const spans = [behavior?.scaleUp, behavior?.scaleDown].flatMap((rules) => [
    rules?.stabilizationWindowSeconds ?? 0,
    ...(rules?.policies ?? []).map(({ periodSeconds }) => periodSeconds),
  ]);
  return seconds(Math.max(DEFAULT_DOWN_WINDOW_SECONDS, ...spans));
}

export function stabilise(
  { behavior }: HorizontalPodAutoscalerSpec,
  current: number,
  proposed: number,
  past: Past,
  now: number,
): Explained {
  const recent = (windowSeconds: number): number[] => [proposed, ...within(past.recommendations, windowSeconds, now)];
  const highest = Math.max(...recent(behavior?.scaleDown?.stabilizationWindowSeconds ?? DEFAULT_DOWN_WINDOW_SECONDS));
  const lowest = Math.min(...recent(behavior?.scaleUp?.stabilizationWindowSeconds ?? 0));
  const replicas = behavior ? Math.min(Math.max(current, lowest), highest) : highest;
  if (replicas === proposed)
    return { replicas, reason: 'ReadyForNewScale', message: 'recommended size matches current size' };
  const [reason, comparison, applied] =
    behavior && proposed >= current
      ? ['ScaleUpStabilized', 'lower', 'lowest']
      : ['ScaleDownStabilized', 'higher', 'highest'];
  return {
    replicas,
    reason,
    message: `recent recommendations were ${comparison} than current one, applying the ${applied} recent recommendation`,
  };
}

export function limit(
  spec: HorizontalPodAutoscalerSpec,
  current: number,
  wanted: number,
  past: Past,
  now: number,
): Explained {
  const { behavior, minReplicas = 1, maxReplicas } = spec;
  const ceiling = behavior ? reach(behavior.scaleUp, 1, current, past, now) : Math.max(2 * current, 4);
  const floor = behavior ? reach(behavior.scaleDown, -1, current, past, now) : 0;
  const held = (replicas: number, reason: string, how: string): Explained => ({
    replicas,
    reason,
    message: `the desired replica count is ${how}`,
  });
  if (wanted > Math.min(ceiling, maxReplicas)) {
    return ceiling < maxReplicas
      ? held(ceiling, 'ScaleUpLimit', 'increasing faster than the maximum scale rate')
      : held(maxReplicas, 'TooManyReplicas', 'more than the maximum replica count');
  }
  if (wanted < Math.max(floor, minReplicas)) {
    return floor > minReplicas
      ? held(floor, 'ScaleDownLimit', 'decreasing faster than the maximum scale rate')
      : held(minReplicas, 'TooFewReplicas', 'less than the minimum replica count');
  }
  return { replicas: wanted, reason: WITHIN_RANGE, message: 'the desired count is within the acceptable range' };
}

/** The furthest size that the policies of one direction allow now. */
function reach(
  rules: HPAScalingRules | undefined,
  direction: 1 | -1,
  current: number,
  { changes }: Past,
  now: number,
): number {
  if (rules?.selectPolicy === 'Disabled') return current;
  if (!rules?.policies?.length) return direction * Infinity;
  const steps = rules.policies.map(({ type, value, periodSeconds }) => {
    const start = within(changes, periodSeconds, now).reduce((size, change) => size - change, current);
    const step = type === 'Pods' ? value : Math.ceil((start * value) / 100);
    return direction * (start - current) + step;
  });
  return current + direction * Math.max(rules.selectPolicy === 'Min' ? Math.min(...steps) : Math.max(...steps), 0);
}
