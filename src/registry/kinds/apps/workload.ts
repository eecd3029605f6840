// What the kinds that run pods from a template have in common.
import type { Field } from '../../../kube/field.ts';
import { isEmpty, withSortedKeys } from '../../../kube/json.ts';
import { dnsLabelProblems } from '../../../kube/names.ts';
import { matches, selectorOf } from '../../../kube/selectors.ts';
import type { LabelSelector, ObjectMeta, PodTemplateSpec } from '../../../kube/types.ts';
import { checkLabelSelector } from '../../validation/meta.ts';
import { defaultPodTemplate } from '../pods/defaults.ts';
import { dropDisabledPodFields } from '../pods/disabled.ts';
import { edit } from '../pods/edit.ts';
import { checkPodTemplate } from '../pods/template.ts';
import { podTemplateWarnings } from '../pods/warnings.ts';

interface TemplateHolder {
  readonly template?: PodTemplateSpec;
}

interface Workload {
  readonly metadata: ObjectMeta;
  readonly spec: TemplateHolder;
}

export function withTemplateDefaults<Spec extends TemplateHolder>(spec: Spec, old: TemplateHolder | undefined): Spec {
  return spec.template === old?.template ? spec : edit(spec, 'template', defaultPodTemplate);
}

export function withoutDisabledFields<Spec extends TemplateHolder>(spec: Spec, old?: TemplateHolder): Spec {
  if (spec.template === old?.template) return spec;
  return edit(spec, 'template', (template: PodTemplateSpec) => edit(template, 'spec', dropDisabledPodFields));
}

/** The strategy's hooks for a kind whose only gated fields are in its pod template. */
export const droppingDisabledFields = {
  prepareForCreate: <T extends Workload>(object: T): T => edit(object, 'spec', (spec) => withoutDisabledFields(spec)),
  prepareForUpdate: <T extends Workload>(object: T, old: T): T =>
    edit(object, 'spec', (spec) => withoutDisabledFields(spec, old.spec)),
};

/** Whether the selector is well formed. An absent one is, and matches nothing. */
export function checkSelectorSyntax(selector: LabelSelector | null | undefined, at: Field): boolean {
  const before = at.errors.length;
  checkLabelSelector(selector, at);
  return at.errors.length === before;
}

export function checkSelectorNotEmpty(selector: LabelSelector | null, kindName: string, at: Field): void {
  if (selector && isEmpty(selector.matchLabels) && !selector.matchExpressions?.length) {
    at.invalid(selector, `empty selector is invalid for ${kindName}`);
  }
}

/** Whether the selector is well formed. */
export function checkRequiredSelector(selector: LabelSelector | null, kindName: string, at: Field): boolean {
  if (!selector) at.required();
  const wellFormed = checkSelectorSyntax(selector, at);
  checkSelectorNotEmpty(selector, kindName, at);
  return wellFormed;
}

/** `at` is the template. */
export function checkSelects(
  selector: LabelSelector | null | undefined,
  { metadata }: PodTemplateSpec,
  at: Field,
): void {
  if (matches(selectorOf(selector), metadata.labels)) return;
  at.child('metadata')
    .child('labels')
    .invalid(metadata.labels && withSortedKeys(metadata.labels), '`selector` does not match template `labels`');
}

/** Pods that are replaced when they end must not be told to end. `at` is the template. */
export function checkRunsForever({ spec }: PodTemplateSpec, kind: string, at: Field): void {
  if (spec.restartPolicy !== 'Always')
    at.child('spec').child('restartPolicy').notSupported(spec.restartPolicy, ['Always']);
  if (spec.activeDeadlineSeconds !== undefined) {
    at.child('spec').child('activeDeadlineSeconds').forbidden(`activeDeadlineSeconds in ${kind} is not Supported`);
  }
}

/** The selector and template of a Deployment or a ReplicaSet, whose messages are the same. `at` is the spec. */
export function checkReplicatedTemplate(
  { selector, template }: { readonly selector: LabelSelector | null; readonly template: PodTemplateSpec },
  at: Field,
  old: TemplateHolder | undefined,
): void {
  if (!checkRequiredSelector(selector, 'deployment', at.child('selector'))) {
    at.child('selector').invalid(selector, 'invalid label selector');
    return;
  }
  checkSelects(selector, template, at.child('template'));
  checkPodTemplate(template, at.child('template'), old?.template);
  checkRunsForever(template, 'ReplicaSet', at.child('template'));
}

/** A workload is warned about when it is made, and when its spec changes. */
export const isNewGeneration = (
  object: Pick<Workload, 'metadata'>,
  old: Pick<Workload, 'metadata'> | undefined,
): boolean => old === undefined || object.metadata.generation !== old.metadata.generation;

export function* templateWarnings(object: Workload, old: Workload | undefined): Generator<string> {
  const { template } = object.spec;
  if (template && isNewGeneration(object, old)) yield* podTemplateWarnings(template, 'spec.template');
}

export function* nameWarnings({ name = '' }: ObjectMeta): Generator<string> {
  const problems = dnsLabelProblems(name);
  if (problems.length === 0) return;
  const risk = 'this is used in Pod names and hostnames, which can result in surprising behavior';
  yield `metadata.name: ${risk}; a DNS label is recommended: [${problems.join(' ')}]`;
}

export function* workloadWarnings(object: Workload, old: Workload | undefined): Generator<string> {
  if (old === undefined) yield* nameWarnings(object.metadata);
  yield* templateWarnings(object, old);
}
