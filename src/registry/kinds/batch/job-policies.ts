// The rules that decide when a Job has failed or succeeded.
import { type Field, NO_VALUE } from '../../../kube/field.ts';
import { isLongerThan, qualifiedNameProblems } from '../../../kube/names.ts';
import type {
  JobSpec,
  PodFailurePolicyOnExitCodesRequirement,
  PodFailurePolicyRule,
  PodSpec,
  SuccessPolicyRule,
} from '../../../kube/types.ts';
import { asInternal } from '../pods/checks.ts';
import { checkNonNegative, checkOneOf } from '../../validation/meta.ts';
import { readIndexes } from './indexes.ts';

const MAX_RULES = 20;
const MAX_EXIT_CODES = 255;
const MAX_INDEXES_BYTES = 64 * 1024;

function checkChoice(value: string, choices: readonly string[], at: Field): void {
  if (value === '') at.required(`valid values: ["${choices.join('" "')}"]`);
  else checkOneOf(value, choices, at);
}

function checkExitCodes(
  { operator, containerName, values }: PodFailurePolicyOnExitCodesRequirement,
  pod: PodSpec,
  at: Field,
): void {
  checkChoice(operator, ['In', 'NotIn'], at.child('operator'));
  const containers = [...(pod.containers ?? []), ...(pod.initContainers ?? [])];
  if (containerName !== undefined && !containers.some(({ name }) => name === containerName)) {
    at.child('containerName').invalid(
      containerName,
      'must be one of the container or initContainer names in the pod template',
    );
  }
  const here = at.child('values');
  if (!values?.length) {
    here.invalid(values, 'at least one value is required');
    return;
  }
  if (values.length > MAX_EXIT_CODES) here.tooMany(values.length, MAX_EXIT_CODES);
  const seen = new Set<number>();
  values.forEach((code, i) => {
    if (operator === 'In' && code === 0) here.index(i).invalid(code, 'must not be 0 for the In operator');
    if (seen.has(code)) here.index(i).duplicate(code);
    seen.add(code);
  });
  if (values.some((code, i) => code < (values[i - 1] ?? code))) here.invalid(values, 'must be ordered');
}

function checkFailureRule(
  { action, onExitCodes, onPodConditions = [] }: PodFailurePolicyRule,
  spec: JobSpec,
  at: Field,
): void {
  checkChoice(action, ['Count', 'FailIndex', 'FailJob', 'Ignore'], at.child('action'));
  if (action === 'FailIndex' && spec.backoffLimitPerIndex === undefined) {
    at.child('action').invalid(action, 'requires the backoffLimitPerIndex to be set');
  }
  if (onExitCodes) checkExitCodes(onExitCodes, spec.template.spec, at.child('onExitCodes'));
  if (onPodConditions.length > MAX_RULES) at.child('onPodConditions').tooMany(onPodConditions.length, MAX_RULES);
  onPodConditions.forEach(({ type, status }, i) => {
    const here = at.child('onPodConditions').index(i);
    here.child('type').invalidIf(type, qualifiedNameProblems(type));
    checkChoice(status, ['False', 'True', 'Unknown'], here.child('status'));
  });
  if (onExitCodes && onPodConditions.length > 0) {
    at.invalid(NO_VALUE, 'specifying both OnExitCodes and OnPodConditions is not supported');
  } else if (!onExitCodes && onPodConditions.length === 0) {
    at.invalid(NO_VALUE, 'specifying one of OnExitCodes and OnPodConditions is required');
  }
}

/** `at` is the policy. */
export function checkFailurePolicy(spec: JobSpec, at: Field): void {
  const rules = spec.podFailurePolicy?.rules ?? [];
  if (rules.length > MAX_RULES) at.child('rules').tooMany(rules.length, MAX_RULES);
  rules.forEach((rule, i) => checkFailureRule(rule, spec, at.child('rules').index(i)));
}

function checkSuccessRule(
  { succeededIndexes, succeededCount }: SuccessPolicyRule,
  completions: number,
  at: Field,
): void {
  if (succeededIndexes === undefined && succeededCount === undefined) {
    at.required('at least one of succeededCount or succeededIndexes must be specified');
  }
  if (isLongerThan(succeededIndexes ?? '', MAX_INDEXES_BYTES)) at.child('succeededIndexes').tooLong(MAX_INDEXES_BYTES);
  const intervals = readIndexes(succeededIndexes ?? '', completions);
  if (typeof intervals === 'string') {
    at.child('succeededIndexes').invalid(succeededIndexes, `error parsing succeededIndexes: ${intervals}`);
  }
  if (succeededCount === undefined) return;
  const checkAtMost = (limit: number, meaning: string): void => {
    if (succeededCount <= limit) return;
    at.child('succeededCount').invalid(
      succeededCount,
      `must be less than or equal to ${limit} (the number of ${meaning})`,
    );
  };
  checkNonNegative(succeededCount, at.child('succeededCount'));
  checkAtMost(completions, 'specified completions');
  if (succeededIndexes === undefined) return;
  const total = typeof intervals === 'string' ? 0 : intervals.reduce((sum, [first, last]) => sum + last - first + 1, 0);
  checkAtMost(total, 'indexes in the specified succeededIndexes field');
}

/** `at` is the policy. */
export function checkSuccessPolicy(spec: JobSpec, at: Field): void {
  if (!spec.successPolicy) return;
  if (spec.completionMode !== 'Indexed') {
    at.invalid(showSuccessPolicy(spec), 'requires indexed completion mode');
    return;
  }
  const rules = spec.successPolicy.rules ?? [];
  if (rules.length === 0)
    at.child('rules').required('at least one rules must be specified when the successPolicy is specified');
  if (rules.length > MAX_RULES) at.child('rules').tooMany(rules.length, MAX_RULES);
  rules.forEach((rule, i) => checkSuccessRule(rule, spec.completions ?? 0, at.child('rules').index(i)));
}

export function showSuccessPolicy({ successPolicy }: JobSpec): object | undefined {
  const rules = successPolicy?.rules?.map((rule) => asInternal(rule, { succeededIndexes: null, succeededCount: null }));
  return successPolicy && { Rules: rules ?? null };
}

export function showFailurePolicy({ podFailurePolicy }: JobSpec): object | undefined {
  const rules = podFailurePolicy?.rules?.map(({ action, onExitCodes, onPodConditions }) => ({
    Action: action,
    OnExitCodes: asInternal(onExitCodes, { containerName: null, operator: '', values: null }),
    OnPodConditions: onPodConditions?.map((pattern) => asInternal(pattern, { type: '', status: '' })) ?? null,
  }));
  return podFailurePolicy && { Rules: rules ?? null };
}
