import { isConditionTrue } from '../../../kube/conditions.ts';
import { Field } from '../../../kube/field.ts';
import {
  equal,
  isEmpty,
  omit,
  quote,
  withDefaults,
  withField,
  withSortedKeys,
  withValueAt,
} from '../../../kube/json.ts';
import { dnsLabelProblems } from '../../../kube/names.ts';
import { type Labels, matches, selectorOf } from '../../../kube/selectors.ts';
import { humanDuration } from '../../../kube/time.ts';
import { Job, type JobSpec, type ObjectMeta, type PodTemplateSpec } from '../../../kube/types.ts';
import { ageColumn, nameColumn } from '../../columns.ts';
import type { RequestContext } from '../../context.ts';
import { defineKind } from '../../strategy.ts';
import { internalForm } from '../../validation/internal-form.ts';
import { checkImmutable } from '../../validation/meta.ts';
import { containerColumns, selectorColumn } from '../apps/columns.ts';
import {
  checkSelectorSyntax,
  checkSelects,
  droppingDisabledFields,
  isNewGeneration,
  nameWarnings,
} from '../apps/workload.ts';
import { edit } from '../pods/edit.ts';
import { showFailurePolicy, showSuccessPolicy } from './job-policies.ts';
import { checkJobSpec, jobSpecWarnings, withNestedDefaults } from './job-spec.ts';
import { checkJobStatus } from './job-status.ts';

const UID_LABEL = 'batch.kubernetes.io/controller-uid';

function defaultJob(job: Job, old: Job | undefined): Job {
  const { completions, parallelism, backoffLimitPerIndex, podFailurePolicy, template } = job.spec;
  const spec = withDefaults(job.spec, {
    parallelism: 1,
    completions: completions ?? (parallelism === undefined ? 1 : undefined),
    backoffLimit: backoffLimitPerIndex === undefined ? 6 : 2 ** 31 - 1,
    completionMode: 'NonIndexed',
    suspend: false,
    podReplacementPolicy: podFailurePolicy ? 'Failed' : 'TerminatingOrFailed',
    manualSelector: false,
  });
  const labelled = edit(job, 'metadata', (metadata) => withDefaults(metadata, { labels: template.metadata.labels }));
  return withField(labelled, 'spec', withNestedDefaults(spec, old?.spec));
}

function generatedLabels({ name = '', uid = '' }: ObjectMeta): Labels {
  return { 'controller-uid': uid, 'job-name': name, [UID_LABEL]: uid, 'batch.kubernetes.io/job-name': name };
}

function withGeneratedSelector(job: Job): Job {
  const { metadata, spec } = job;
  const given = spec.template.metadata.labels;
  const labels = withSortedKeys({ ...generatedLabels(job.metadata), ...given });
  const selector = {
    ...spec.selector,
    matchLabels: withSortedKeys({ [UID_LABEL]: metadata.uid, ...spec.selector?.matchLabels }),
  };
  return {
    ...job,
    // A Job without labels of its own has the very labels of its template.
    metadata: metadata.labels === given ? { ...metadata, labels } : metadata,
    spec: { ...spec, selector, template: withValueAt(spec.template, ['metadata', 'labels'], labels) },
  };
}

function checkGeneratedSelector(job: Job, at: Field): void {
  const { selector, template } = job.spec;
  const { labels } = template.metadata;
  const expected = generatedLabels(job.metadata);
  for (const [key, value] of Object.entries(expected)) {
    const here = at.child('template').child('metadata').child('labels').index(key);
    if (labels?.[key] === undefined) here.required(`must be '${value}'`);
    else if (labels[key] !== value) here.invalid(labels, `must be '${value}'`);
  }
  if (checkSelectorSyntax(selector, Field.root()) && !matches(selectorOf(selector), expected)) {
    at.child('selector').invalid(selector, '`selector` not auto-generated');
  }
}

function checkSpec(spec: JobSpec, at: Field, old: JobSpec | undefined): void {
  checkJobSpec(spec, at, old);
  if (!spec.selector) at.child('selector').required();
  if (checkSelectorSyntax(spec.selector, at.child('selector')))
    checkSelects(spec.selector, spec.template, at.child('template'));
}

function checkJob(job: Job, root: Field, old?: Job): void {
  const { metadata, spec } = job;
  if (!spec.manualSelector && spec.selector) checkGeneratedSelector(job, root.child('spec'));
  checkSpec(spec, root.child('spec'), old?.spec);
  if (spec.completionMode !== 'Indexed' || (spec.completions ?? 0) <= 0) return;
  const hostname = `${metadata.name}-${(spec.completions ?? 0) - 1}`;
  if (dnsLabelProblems(hostname).length > 0) {
    root
      .child('metadata')
      .child('name')
      .invalid(metadata.name, `will not able to create pod with invalid DNS label: ${hostname}`);
  }
}

/** What is left of a template without the fields that steer scheduling, which may change until the Job first runs. */
function withoutPlacement({ metadata, spec }: PodTemplateSpec): object {
  const affinity = omit(spec.affinity ?? {}, 'nodeAffinity');
  return {
    metadata: omit(metadata, 'labels', 'annotations'),
    spec: {
      ...omit(spec, 'nodeSelector', 'tolerations', 'schedulingGates'),
      affinity: isEmpty(affinity) ? undefined : affinity,
    },
  };
}

function checkSpecUpdate(spec: JobSpec, { spec: old, status }: Job, at: Field, context: RequestContext): void {
  if (spec.completionMode !== 'Indexed') checkImmutable(spec.completions, old.completions, at.child('completions'));
  else if (
    spec.completions !== undefined &&
    spec.completions !== old.completions &&
    spec.completions !== spec.parallelism
  ) {
    at.child('completions').invalid(spec.completions, 'can only be modified in tandem with spec.parallelism');
  }
  checkImmutable(spec.selector, old.selector, at.child('selector'));
  const fixedPart =
    old.suspend && !status.startTime ? withoutPlacement : (template: PodTemplateSpec): object => template;
  if (!equal(fixedPart(spec.template), fixedPart(old.template)))
    at.child('template').invalid(internalForm('core.v1.PodTemplateSpec', spec.template, context), 'field is immutable');
  checkImmutable(spec.completionMode, old.completionMode, at.child('completionMode'));
  checkImmutable(showFailurePolicy(spec), showFailurePolicy(old), at.child('podFailurePolicy'));
  checkImmutable(spec.backoffLimitPerIndex, old.backoffLimitPerIndex, at.child('backoffLimitPerIndex'));
  checkImmutable(spec.managedBy, old.managedBy, at.child('managedBy'));
  checkImmutable(showSuccessPolicy(spec), showSuccessPolicy(old), at.child('successPolicy'));
}

function statusOf({ metadata, status }: Job): string {
  const firstTrue = (...types: string[]): string | undefined =>
    types.find((type) => isConditionTrue(status.conditions, type));
  const unfinished = metadata.deletionTimestamp
    ? 'Terminating'
    : firstTrue('Suspended', 'FailureTarget', 'SuccessCriteriaMet');
  return firstTrue('Complete', 'Failed') ?? unfinished ?? 'Running';
}

function completionsOf({ spec: { completions, parallelism = 0 }, status: { succeeded = 0 } }: Job): string {
  return completions === undefined && parallelism > 1
    ? `${succeeded}/1 of ${parallelism}`
    : `${succeeded}/${completions ?? 1}`;
}

function durationOf({ status: { startTime, completionTime } }: Job, now: number): string {
  return startTime ? humanDuration((completionTime ? Date.parse(completionTime) : now) - Date.parse(startTime)) : '';
}

export const jobs = defineKind(Job, {
  generation: true,
  cascade: 'orphan',
  setDefaults: defaultJob,
  prepareForCreate: (job) =>
    droppingDisabledFields.prepareForCreate(job.spec.manualSelector ? job : withGeneratedSelector(job)),
  prepareForUpdate: droppingDisabledFields.prepareForUpdate,
  validate: (job, at) => checkJob(job, at),
  validateUpdate(job, old, at, context) {
    checkJob(job, at, old);
    // The real server checks the spec again, and so reports its faults twice.
    checkSpec(job.spec, at.child('spec'), old.spec);
    checkSpecUpdate(job.spec, old, at.child('spec'), context);
  },
  *warnings(job, old) {
    if (!old) yield* nameWarnings(job.metadata);
    if (isNewGeneration(job, old)) yield* jobSpecWarnings(job.spec, 'spec');
  },
  *deleteWarnings({ propagationPolicy, orphanDependents }) {
    if (propagationPolicy !== undefined || orphanDependents !== undefined) return;
    yield 'child pods are preserved by default when jobs are deleted; set propagationPolicy=Background to remove them or set propagationPolicy=Orphan to suppress this warning';
  },
  unknownField: (field) => `field label ${quote(field)} not supported for Job`,
  fields: { 'status.successful': ({ status }) => String(status.succeeded ?? 0) },
  endpoints: { status: { validate: checkJobStatus } },
  columns: [
    nameColumn,
    { name: 'Status', cell: statusOf },
    { name: 'Completions', cell: completionsOf },
    { name: 'Duration', cell: durationOf },
    ageColumn,
    ...containerColumns<Job>(({ spec }) => spec.template),
    selectorColumn,
  ],
});
