// The part of a Job's spec that a CronJob's template also has: all but the selector.
import type { Field } from '../../../kube/field.ts';
import { withField } from '../../../kube/json.ts';
import type { JobSpec } from '../../../kube/types.ts';
import { checkDomainPrefixedPath } from '../../validation/domain-path.ts';
import { checkOneOf } from '../../validation/meta.ts';
import { checkCounts } from '../apps/counts.ts';
import { withTemplateDefaults } from '../apps/workload.ts';
import { edit, editEach } from '../pods/edit.ts';
import { checkPodTemplate } from '../pods/template.ts';
import { podTemplateWarnings } from '../pods/warnings.ts';
import { checkFailurePolicy, checkSuccessPolicy } from './job-policies.ts';

/** The limits that keep the lists of indexes in a Job's status small enough to store. */
const MANY_INDEXES = 100_000;
const LIMIT_WITH_MANY_INDEXES = 10_000;
const MAX_MANAGER_LENGTH = 63;

export function withNestedDefaults(spec: JobSpec, old: JobSpec | undefined): JobSpec {
  return edit(withTemplateDefaults(spec, old), 'podFailurePolicy', (policy) =>
    editEach(policy, 'rules', (rule) =>
      editEach(rule, 'onPodConditions', (pattern) => withField(pattern, 'status', pattern.status || 'True')),
    ),
  );
}

function checkIndexed(spec: JobSpec, at: Field): void {
  const { completions, backoffLimitPerIndex, maxFailedIndexes } = spec;
  const checkAtMost = (name: 'parallelism' | 'maxFailedIndexes', limit: number, rule: string): void => {
    if ((spec[name] ?? -Infinity) > limit) at.child(name).invalid(spec[name], `must be less than or equal to ${rule}`);
  };
  if (completions === undefined) at.child('completions').required('when completion mode is Indexed');
  checkAtMost('parallelism', MANY_INDEXES, `${MANY_INDEXES} when completion mode is Indexed`);
  checkAtMost('maxFailedIndexes', completions ?? Infinity, 'completions');
  checkAtMost('maxFailedIndexes', MANY_INDEXES, String(MANY_INDEXES));
  if ((completions ?? 0) <= MANY_INDEXES || backoffLimitPerIndex === undefined) return;
  if (maxFailedIndexes === undefined) {
    at.child('maxFailedIndexes').required(`must be specified when completions is above ${MANY_INDEXES}`);
  }
  const rule = `${LIMIT_WITH_MANY_INDEXES} when completions are above ${MANY_INDEXES} and used with backoff limit per index`;
  checkAtMost('parallelism', LIMIT_WITH_MANY_INDEXES, rule);
  checkAtMost('maxFailedIndexes', LIMIT_WITH_MANY_INDEXES, rule);
}

function checkCompletionMode(spec: JobSpec, at: Field): void {
  const { completionMode = 'NonIndexed' } = spec;
  checkOneOf(completionMode, ['NonIndexed', 'Indexed'], at.child('completionMode'));
  if (completionMode === 'Indexed') checkIndexed(spec, at);
  if (completionMode !== 'NonIndexed') return;
  for (const name of ['backoffLimitPerIndex', 'maxFailedIndexes'] as const) {
    if (spec[name] !== undefined) at.child(name).invalid(spec[name], 'requires indexed completion mode');
  }
}

function checkRestartPolicy({ template, podFailurePolicy }: JobSpec, at: Field): void {
  const { restartPolicy = 'Always' } = template.spec;
  if (restartPolicy === 'Always') at.required('valid values: "OnFailure", "Never"');
  else if (restartPolicy !== 'OnFailure') checkOneOf(restartPolicy, ['OnFailure', 'Never'], at);
  else if (podFailurePolicy) at.invalid(restartPolicy, 'only "Never" is supported when podFailurePolicy is specified');
}

export function checkJobSpec(spec: JobSpec, at: Field, old: JobSpec | undefined): void {
  checkCounts(
    spec,
    ['parallelism', 'completions', 'activeDeadlineSeconds', 'backoffLimit', 'ttlSecondsAfterFinished'],
    at,
  );
  checkCounts(spec, ['backoffLimitPerIndex', 'maxFailedIndexes'], at);
  if (spec.maxFailedIndexes !== undefined && spec.backoffLimitPerIndex === undefined) {
    at.child('backoffLimitPerIndex').required('when maxFailedIndexes is specified');
  }
  if (spec.managedBy !== undefined) {
    checkDomainPrefixedPath(spec.managedBy, at.child('managedBy'));
    if (spec.managedBy.length > MAX_MANAGER_LENGTH) at.child('managedBy').tooLong(MAX_MANAGER_LENGTH);
  }
  checkCompletionMode(spec, at);
  checkFailurePolicy(spec, at.child('podFailurePolicy'));
  checkSuccessPolicy(spec, at.child('successPolicy'));
  const replacementPolicies = spec.podFailurePolicy ? ['Failed'] : ['Failed', 'TerminatingOrFailed'];
  checkOneOf(spec.podReplacementPolicy, replacementPolicies, at.child('podReplacementPolicy'));
  checkPodTemplate(spec.template, at.child('template'), old?.template);
  checkRestartPolicy(spec, at.child('template').child('spec').child('restartPolicy'));
}

export function* jobSpecWarnings(
  { completionMode, completions = 0, parallelism = 0, template }: JobSpec,
  path: string,
): Generator<string> {
  if (completionMode === 'Indexed' && completions > MANY_INDEXES && parallelism > LIMIT_WITH_MANY_INDEXES) {
    yield `${path}: In Indexed Jobs with a number of completions higher than 10^5 and a parallelism higher than 10^4, Kubernetes might not be able to track completedIndexes when a big number of indexes fail`;
  }
  yield* podTemplateWarnings(template, `${path}.template`);
}
