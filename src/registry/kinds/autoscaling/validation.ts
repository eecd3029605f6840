import type { Field } from '../../../kube/field.ts';
import { splitApiVersion } from '../../../kube/kind.ts';
import { dnsLabelProblems, pathSegmentProblems } from '../../../kube/names.ts';
import { quantityOf } from '../../../kube/quantity.ts';
import type {
  CrossVersionObjectReference,
  HorizontalPodAutoscaler,
  HPAScalingRules,
  MetricIdentifier,
  MetricSpec,
  MetricTarget,
} from '../../../kube/types.ts';
import { checkOneOf } from '../../validation/meta.ts';
import { checkCounts } from '../apps/counts.ts';
import { checkContainerResourceName } from '../pods/resources.ts';

const MAX_WINDOW_SECONDS = 3600;
const MAX_PERIOD_SECONDS = 1800;

/** The field for each type of metric, in the order in which the real server looks for one. */
const SOURCES = new Map<string, Exclude<keyof MetricSpec, 'type'>>([
  ['Object', 'object'],
  ['External', 'external'],
  ['Pods', 'pods'],
  ['Resource', 'resource'],
  ['ContainerResource', 'containerResource'],
]);
const SOURCE_TYPES = [...SOURCES.keys()].sort();

function checkPathSegment(text: string, at: Field, whenAbsent = ''): void {
  if (text === '') at.required(whenAbsent);
  else at.invalidIf(text, pathSegmentProblems(text));
}

function checkReference(
  { kind, name, apiVersion = '' }: CrossVersionObjectReference,
  needsGroup: boolean,
  at: Field,
): void {
  checkPathSegment(kind, at.child('kind'));
  checkPathSegment(name, at.child('name'));
  if (apiVersion.split('/').length > 2)
    at.child('apiVersion').invalid(apiVersion, `unexpected GroupVersion string: ${apiVersion}`);
  else if (needsGroup && splitApiVersion(apiVersion).group === '') {
    at.child('apiVersion').invalid(apiVersion, 'apiVersion must specify API group');
  }
}

function checkTarget(target: MetricTarget, at: Field): void {
  const { type, averageUtilization = 1 } = target;
  if (type === '') at.child('type').required('must specify a metric target type');
  if (!['Utilization', 'Value', 'AverageValue'].includes(type)) {
    at.child('type').invalid(type, 'must be either Utilization, Value, or AverageValue');
  }
  for (const name of ['value', 'averageValue'] as const) {
    if (quantityOf(target[name] ?? '1').nanos <= 0n) at.child(name).invalid(target[name], 'must be positive');
  }
  if (averageUtilization < 1) at.child('averageUtilization').invalid(averageUtilization, 'must be greater than 0');
}

function checkNamedMetric({ metric, target }: { metric: MetricIdentifier; target: MetricTarget }, at: Field): void {
  checkPathSegment(metric.name, at.child('metric').child('name'), 'must specify a metric name');
  checkTarget(target, at.child('target'));
}

function checkResourceMetric(
  { name, container, target }: { name: string; container?: string; target: MetricTarget },
  at: Field,
): void {
  if (name === '') at.child('name').required('must specify a resource name');
  else if (container !== undefined) checkContainerResourceName(name, at.child('name'));
  if (container === '') at.child('container').required('must specify a container');
  else if (container !== undefined) at.child('container').invalidIf(container, dnsLabelProblems(container));
  const here = at.child('target');
  checkTarget(target, here);
  if (target.averageUtilization === undefined && target.averageValue === undefined) {
    here.child('averageUtilization').required('must set either a target raw value or a target utilization');
  } else if (target.averageUtilization !== undefined && target.averageValue !== undefined) {
    here.child('averageValue').forbidden('may not set both a target raw value and a target utilization');
  }
}

/** Only the first source that is present is looked into. */
function checkSource({ object, external, pods, resource, containerResource }: MetricSpec, at: Field): void {
  const requireValue = (source: string, detail: string): void =>
    at.child(source).child('target').child('averageValue').required(detail);
  if (object) {
    checkReference(object.describedObject, false, at.child('object').child('describedObject'));
    checkNamedMetric(object, at.child('object'));
    if (!object.target.value && !object.target.averageValue)
      requireValue('object', 'must set either a target value or averageValue');
  } else if (external) {
    const { value, averageValue } = external.target;
    checkNamedMetric(external, at.child('external'));
    if (!value && !averageValue)
      requireValue('external', 'must set either a target value for metric or a per-pod target');
    if (value && averageValue) {
      at.child('external')
        .child('target')
        .child('value')
        .forbidden('may not set both a target value for metric and a per-pod target');
    }
  } else if (pods) {
    checkNamedMetric(pods, at.child('pods'));
    if (!pods.target.averageValue) requireValue('pods', 'must specify a positive target averageValue');
  } else if (resource) checkResourceMetric(resource, at.child('resource'));
  else if (containerResource) checkResourceMetric(containerResource, at.child('containerResource'));
}

function checkMetric(metric: MetricSpec, at: Field): void {
  if (metric.type === '') at.child('type').required('must specify a metric source type');
  checkOneOf(metric.type, SOURCE_TYPES, at.child('type'));
  checkSource(metric, at);
  const expected = SOURCES.get(metric.type);
  if (expected === undefined) at.child('type').notSupported(metric.type, SOURCE_TYPES);
  else if (!metric[expected]) at.child(expected).required('must populate information for the given metric source');
  const present = [...SOURCES.values()].filter((source) => metric[source]);
  if (present.length < 2) return;
  for (const source of present)
    if (source !== expected) at.child(source).forbidden('must populate the given metric source only');
}

function checkScalingRules(
  { stabilizationWindowSeconds: window = 0, selectPolicy, policies = [] }: HPAScalingRules,
  at: Field,
): void {
  const windowAt = at.child('stabilizationWindowSeconds');
  if (window < 0) windowAt.invalid(window, 'must be greater than or equal to zero');
  if (window > MAX_WINDOW_SECONDS) windowAt.invalid(window, `must be less than or equal to ${MAX_WINDOW_SECONDS}`);
  checkOneOf(selectPolicy, ['Disabled', 'Max', 'Min'], at.child('selectPolicy'));
  if (policies.length === 0) at.child('policies').required('must specify at least one Policy');
  policies.forEach((policy, i) => {
    const here = at.child('policies').index(i);
    checkOneOf(policy.type, ['Percent', 'Pods'], here.child('type'));
    for (const name of ['value', 'periodSeconds'] as const) {
      if (policy[name] <= 0) here.child(name).invalid(policy[name], 'must be greater than zero');
    }
    if (policy.periodSeconds > MAX_PERIOD_SECONDS) {
      here.child('periodSeconds').invalid(policy.periodSeconds, `must be less than or equal to ${MAX_PERIOD_SECONDS}`);
    }
  });
}

export function checkAutoscaler({ spec }: HorizontalPodAutoscaler, root: Field): void {
  const at = root.child('spec');
  const { minReplicas = 1, maxReplicas, scaleTargetRef, metrics = [], behavior } = spec;
  if (minReplicas < 1) at.child('minReplicas').invalid(minReplicas, 'must be greater than or equal to 1');
  if (maxReplicas < 1) at.child('maxReplicas').invalid(maxReplicas, 'must be greater than 0');
  if (maxReplicas < minReplicas)
    at.child('maxReplicas').invalid(maxReplicas, 'must be greater than or equal to `minReplicas`');
  checkReference(scaleTargetRef, scaleTargetRef.kind !== 'ReplicationController', at.child('scaleTargetRef'));
  metrics.forEach((metric, i) => checkMetric(metric, at.child('metrics').index(i)));
  if (minReplicas === 0 && !metrics.some(({ type }) => type === 'Object' || type === 'External')) {
    at.child('metrics').forbidden(
      'must specify at least one Object or External metric to support scaling to zero replicas',
    );
  }
  for (const direction of ['scaleUp', 'scaleDown'] as const) {
    const rules = behavior?.[direction];
    if (rules) checkScalingRules(rules, at.child('behavior').child(direction));
  }
}

export function checkAutoscalerStatus({ status }: HorizontalPodAutoscaler, at: Field): void {
  checkCounts(status, ['currentReplicas', 'desiredReplicas'], at.child('status'));
}
