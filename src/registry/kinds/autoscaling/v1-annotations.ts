// The JSON in the annotations of autoscaling/v1. One that is malformed is ignored, as on the real server.
import { isObject, type JsonObject } from '../../../kube/json.ts';
import { canonicalQuantity } from '../../../kube/quantity.ts';
import type {
  CrossVersionObjectReference,
  HorizontalPodAutoscalerBehavior,
  HorizontalPodAutoscalerCondition,
  HPAScalingRules,
  LabelSelector,
  MetricIdentifier,
  MetricSpec,
  MetricStatus,
  MetricTarget,
  MetricValueStatus,
} from '../../../kube/types.ts';
import { asInternal } from '../pods/checks.ts';

type Read<T> = (value: unknown) => T;

function malformed(): never {
  throw new SyntaxError('not the JSON of this annotation');
}

const optional = <T>(value: unknown, read: Read<T>): T | undefined => (value == null ? undefined : read(value));
const text: Read<string> = (value) => (typeof value === 'string' ? value : value == null ? '' : malformed());
const integer: Read<number> = (value) =>
  value == null ? 0 : value === (Number(value) | 0) ? Number(value) : malformed();
const quantity: Read<string> = (value) =>
  canonicalQuantity(typeof value === 'number' ? String(value) : text(value ?? '0')) ?? malformed();
const record: Read<JsonObject> = (value) => (isObject(value) ? value : value == null ? {} : malformed());

/** Go matches field names in any case, so the readers below spell them in lower case. */
function struct<T>(read: (fields: JsonObject) => T): Read<T> {
  return (value) =>
    read(Object.fromEntries(Object.entries(record(value)).map(([name, item]) => [name.toLowerCase(), item])));
}

function list<T>(read: Read<T>): Read<T[] | undefined> {
  return (value) => {
    const items: unknown = value ?? [];
    if (!Array.isArray(items)) malformed();
    return items.length > 0 ? items.map(read) : undefined;
  };
}

function annotation<T>(read: Read<T | undefined>): (json: string | undefined) => T | undefined {
  return (json) => {
    try {
      return json === undefined ? undefined : read(JSON.parse(json));
    } catch (error) {
      if (error instanceof SyntaxError) return undefined;
      throw error;
    }
  };
}

const selector: Read<LabelSelector> = struct(({ matchlabels, matchexpressions }) => ({
  matchLabels: optional(matchlabels, (labels) =>
    Object.fromEntries(Object.entries(record(labels)).map(([key, value]) => [key, text(value)])),
  ),
  matchExpressions: list(
    struct(({ key, operator, values }) => ({ key: text(key), operator: text(operator), values: list(text)(values) })),
  )(matchexpressions),
}));

const reference: Read<CrossVersionObjectReference> = struct(({ kind, name, apiversion }) => ({
  kind: text(kind),
  name: text(name),
  apiVersion: text(apiversion) || undefined,
}));

const identifier = (fields: JsonObject): MetricIdentifier => ({
  name: text(fields.metricname),
  selector: optional(fields.selector ?? fields.metricselector, selector),
});

function resourceTarget({ targetaverageutilization: share, targetaveragevalue: amount }: JsonObject): MetricTarget {
  const type = share == null ? 'AverageValue' : 'Utilization';
  return { type, averageValue: optional(amount, quantity), averageUtilization: optional(share, integer) };
}

export const readMetrics = annotation(
  list(
    struct(
      ({ type, object, pods, resource, containerresource, external }): MetricSpec => ({
        type: text(type),
        object: optional(
          object,
          struct((fields) => ({
            describedObject: reference(fields.target),
            target: {
              type: fields.averagevalue == null ? 'Value' : 'AverageValue',
              value: quantity(fields.targetvalue),
              averageValue: optional(fields.averagevalue, quantity),
            },
            metric: identifier(fields),
          })),
        ),
        pods: optional(
          pods,
          struct((fields) => ({
            metric: identifier(fields),
            target: { type: 'AverageValue', averageValue: quantity(fields.targetaveragevalue) },
          })),
        ),
        resource: optional(
          resource,
          struct((fields) => ({ name: text(fields.name), target: resourceTarget(fields) })),
        ),
        containerResource: optional(
          containerresource,
          struct((fields) => ({
            name: text(fields.name),
            target: resourceTarget(fields),
            container: text(fields.container),
          })),
        ),
        external: optional(
          external,
          struct((fields) => ({
            metric: identifier(fields),
            target: {
              type: fields.targetvalue == null ? 'AverageValue' : 'Value',
              value: optional(fields.targetvalue, quantity),
              averageValue: optional(fields.targetaveragevalue, quantity),
            },
          })),
        ),
      }),
    ),
  ),
);

/** The format for targets and that for current values differ only in this word, and in what may be left out. */
function writeMetric(
  word: 'target' | 'current',
  { type, object, pods, resource, containerResource, external }: MetricSpec | MetricStatus,
): object {
  const amounts = (source: { target: MetricTarget } | { current: MetricValueStatus }): MetricValueStatus =>
    'target' in source ? source.target : source.current;
  const absent = word === 'current' ? '0' : undefined;
  const usage = (source: NonNullable<typeof resource>): object => ({
    name: source.name,
    [`${word}AverageUtilization`]: amounts(source).averageUtilization,
    [`${word}AverageValue`]: amounts(source).averageValue ?? absent,
  });
  return {
    type,
    object: object && {
      target: reference(object.describedObject),
      metricName: object.metric.name,
      [`${word}Value`]: amounts(object).value ?? '0',
      selector: object.metric.selector,
      averageValue: amounts(object).averageValue,
    },
    pods: pods && {
      metricName: pods.metric.name,
      [`${word}AverageValue`]: amounts(pods).averageValue ?? '0',
      selector: pods.metric.selector,
    },
    resource: resource && usage(resource),
    containerResource: containerResource && { ...usage(containerResource), container: containerResource.container },
    external: external && {
      metricName: external.metric.name,
      metricSelector: external.metric.selector,
      [`${word}Value`]: amounts(external).value ?? absent,
      [`${word}AverageValue`]: amounts(external).averageValue,
    },
  };
}

export const writeMetrics = (metrics: readonly MetricSpec[]): string =>
  JSON.stringify(metrics.map((metric) => writeMetric('target', metric)));
export const writeMetricStatuses = (metrics: readonly MetricStatus[]): string =>
  JSON.stringify(metrics.map((metric) => writeMetric('current', metric)));

const usageNow = (fields: JsonObject): MetricValueStatus => ({
  averageValue: quantity(fields.currentaveragevalue),
  averageUtilization: optional(fields.currentaverageutilization, integer),
});

const valueNow = (fields: JsonObject): MetricValueStatus => ({
  value: quantity(fields.currentvalue),
  averageValue: optional(fields.averagevalue ?? fields.currentaveragevalue, quantity),
});

export const readMetricStatuses = annotation(
  list(
    struct(
      ({ type, object, pods, resource, containerresource, external }): MetricStatus => ({
        type: text(type),
        object: optional(
          object,
          struct((fields) => ({
            metric: identifier(fields),
            current: valueNow(fields),
            describedObject: reference(fields.target),
          })),
        ),
        pods: optional(
          pods,
          struct((fields) => ({ metric: identifier(fields), current: usageNow(fields) })),
        ),
        resource: optional(
          resource,
          struct((fields) => ({ name: text(fields.name), current: usageNow(fields) })),
        ),
        containerResource: optional(
          containerresource,
          struct((fields) => ({
            name: text(fields.name),
            current: usageNow(fields),
            container: text(fields.container),
          })),
        ),
        external: optional(
          external,
          struct((fields) => ({ metric: identifier(fields), current: valueNow(fields) })),
        ),
      }),
    ),
  ),
);

const time: Read<string> = (value) => (Number.isNaN(Date.parse(text(value))) ? malformed() : text(value));

const condition: Read<HorizontalPodAutoscalerCondition> = struct(
  ({ type, status, lasttransitiontime, reason, message }) => ({
    type: text(type),
    status: text(status),
    lastTransitionTime: optional(lasttransitiontime, time) ?? null,
    reason: text(reason) || undefined,
    message: text(message) || undefined,
  }),
);

export const readConditions = annotation(list(condition));
export const writeConditions = (conditions: readonly HorizontalPodAutoscalerCondition[]): string =>
  JSON.stringify(conditions.map(condition));

const rules: Read<HPAScalingRules> = struct(({ stabilizationwindowseconds, selectpolicy, policies }) => ({
  stabilizationWindowSeconds: optional(stabilizationwindowseconds, integer),
  selectPolicy: optional(selectpolicy, text),
  policies: list(
    struct(({ type, value, periodseconds }) => ({
      type: text(type),
      value: integer(value),
      periodSeconds: integer(periodseconds),
    })),
  )(policies),
}));

export const readBehavior = annotation<HorizontalPodAutoscalerBehavior>(
  struct(({ scaleup, scaledown }) =>
    (scaleup ?? scaledown) ? { scaleUp: optional(scaleup, rules), scaleDown: optional(scaledown, rules) } : undefined,
  ),
);

export function writeBehavior({ scaleUp, scaleDown }: HorizontalPodAutoscalerBehavior): string {
  const write = (given: HPAScalingRules | undefined): object | null =>
    asInternal(
      given && {
        ...given,
        policies: given.policies?.map((policy) => asInternal(policy, { type: '', value: 0, periodSeconds: 0 })),
      },
      {
        stabilizationWindowSeconds: null,
        selectPolicy: null,
        policies: null,
        tolerance: null,
      },
    );
  return JSON.stringify({ ScaleUp: write(scaleUp), ScaleDown: write(scaleDown) });
}
