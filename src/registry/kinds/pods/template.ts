import type { Field } from '../../../kube/field.ts';
import type { PodTemplateSpec } from '../../../kube/types.ts';
import { checkAnnotations, checkLabels } from '../../validation/meta.ts';
import { checkPodAnnotations, checkProfilesAgree } from './annotations.ts';
import { checkPodSpec } from './spec.ts';

/** A template that is identical to `old` has passed before. The real server leaves `metadata` out of the paths. */
export function checkPodTemplate(template: PodTemplateSpec, at: Field, old?: PodTemplateSpec): void {
  if (template === old) return;
  const { metadata, spec } = template;
  checkLabels(metadata.labels, at.child('labels'));
  checkAnnotations(metadata.annotations, at.child('annotations'));
  checkPodAnnotations(metadata.annotations, spec, at.child('annotations'));
  checkPodSpec(spec, undefined, at.child('spec'));
  checkProfilesAgree(metadata.annotations, spec, at.child('spec'));
  if (spec.ephemeralContainers)
    at.child('spec.ephemeralContainers').forbidden('ephemeral containers not allowed in pod template');
}
