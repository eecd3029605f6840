import { omit, withDefaults, withField } from '../../../kube/json.ts';
import type {
  HorizontalPodAutoscaler,
  HorizontalPodAutoscalerBehavior,
  HPAScalingRules,
  MetricSpec,
} from '../../../kube/types.ts';
import { edit } from '../pods/edit.ts';

export const cpuMetric = (averageUtilization: number): MetricSpec => ({
  type: 'Resource',
  resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization } },
});

export const DEFAULT_METRICS: readonly MetricSpec[] = [cpuMetric(80)];

const ALL_AT_ONCE = { type: 'Percent', value: 100, periodSeconds: 15 };
const SCALE_UP: HPAScalingRules = {
  stabilizationWindowSeconds: 0,
  selectPolicy: 'Max',
  policies: [{ type: 'Pods', value: 4, periodSeconds: 15 }, ALL_AT_ONCE],
};
/** The window for scaling down is a setting of the controller, so the API leaves it open. */
const SCALE_DOWN: HPAScalingRules = { selectPolicy: 'Max', policies: [ALL_AT_ONCE] };

function defaultBehavior(behavior: HorizontalPodAutoscalerBehavior): HorizontalPodAutoscalerBehavior {
  const upwards = withField(behavior, 'scaleUp', withDefaults(behavior.scaleUp ?? {}, SCALE_UP));
  return withField(upwards, 'scaleDown', withDefaults(behavior.scaleDown ?? {}, SCALE_DOWN));
}

export function defaultAutoscaler(autoscaler: HorizontalPodAutoscaler): HorizontalPodAutoscaler {
  return edit(autoscaler, 'spec', (spec) =>
    edit(withDefaults(spec, { minReplicas: 1, metrics: DEFAULT_METRICS }), 'behavior', defaultBehavior),
  );
}

/** `tolerance` is behind a feature gate that is off by default. */
export function withoutTolerances(autoscaler: HorizontalPodAutoscaler): HorizontalPodAutoscaler {
  const drop = (rules: HPAScalingRules): HPAScalingRules => omit(rules, 'tolerance');
  return edit(autoscaler, 'spec', (spec) =>
    edit(spec, 'behavior', (behavior) => edit(edit(behavior, 'scaleUp', drop), 'scaleDown', drop)),
  );
}
