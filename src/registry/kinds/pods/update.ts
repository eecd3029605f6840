// The few things that an update may change in a pod's spec.
import type { Field } from '../../../kube/field.ts';
import { equal, omit, own, withField } from '../../../kube/json.ts';
import { rangeProblem } from '../../../kube/names.ts';
import type {
  Container,
  NodeAffinity,
  NodeSelectorRequirement,
  NodeSelectorTerm,
  Pod,
  PodSpec,
} from '../../../kube/types.ts';
import type { RequestContext } from '../../context.ts';
import { describeChanges, internalForm } from '../../validation/internal-form.ts';
import { checkFixedAnnotations, checkPodAnnotations } from './annotations.ts';
import { asInternal, checkEach, checkPresent } from './checks.ts';
import { checkImageSpacing } from './containers.ts';
import { checkPod } from './create.ts';
import { sameResources } from './resources.ts';
import { checkToleration, REQUIRED } from './scheduling.ts';
import { MAX_DEADLINE_SECONDS } from './spec.ts';

const UPDATABLE = [
  '`spec.containers[*].image`',
  '`spec.initContainers[*].image`',
  '`spec.activeDeadlineSeconds`',
  '`spec.tolerations` (only additions to existing tolerations)',
  '`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)',
];

export function checkAnnotationUpdate({ metadata, spec }: Pod, old: Pod, root: Field): void {
  if (metadata.annotations === old.metadata.annotations) return;
  const at = root.child('metadata.annotations');
  checkFixedAnnotations(metadata.annotations, old.metadata.annotations, at);
  checkPodAnnotations(metadata.annotations, spec, at);
}

/** Returns whether the containers can be compared one by one. */
function checkImages(spec: PodSpec, old: PodSpec, list: 'containers' | 'initContainers', at: Field): boolean {
  if (spec[list]?.length !== old[list]?.length) {
    at.child(list).forbidden('pod updates may not add or remove containers');
    return false;
  }
  checkEach(spec, list, at, (container, here) => {
    checkPresent(container, here, 'image');
    checkImageSpacing(container, here);
  });
  return true;
}

/** Returns whether the real server goes on to its other checks. */
function checkDeadline(seconds: number | undefined, old: number | undefined, at: Field): boolean {
  if (seconds === undefined) {
    if (old !== undefined) at.invalid(null, 'must not update from a positive integer to nil value');
    return true;
  }
  if (seconds < 0 || seconds > MAX_DEADLINE_SECONDS) at.invalid(seconds, rangeProblem(0, MAX_DEADLINE_SECONDS));
  else if (old !== undefined && seconds > old) at.invalid(seconds, 'must be less than or equal to previous value');
  else return true;
  return false;
}

function checkTolerationsKept(spec: PodSpec, old: PodSpec, at: Field): void {
  const kept = spec.tolerations?.map((toleration) => omit(toleration, 'tolerationSeconds')) ?? [];
  if (
    old.tolerations?.some((toleration) => !kept.some((other) => equal(other, omit(toleration, 'tolerationSeconds'))))
  ) {
    at.child('tolerations').forbidden('existing toleration can not be modified except its tolerationSeconds');
  } else checkEach(spec, 'tolerations', at, checkToleration);
}

function checkNoNewGates(spec: PodSpec, old: PodSpec, at: Field): void {
  checkEach(spec, 'schedulingGates', at, ({ name }, here) => {
    if (old.schedulingGates?.some((gate) => gate.name === name)) return;
    here.child('name').forbidden(`only deletion is allowed, but found new scheduling gate '${name}'`);
  });
}

function showTerm({ matchExpressions, matchFields }: NodeSelectorTerm): object {
  const show = (each: NodeSelectorRequirement): object | null =>
    asInternal(each, { key: '', operator: '', values: null });
  return { MatchExpressions: matchExpressions?.map(show) ?? null, MatchFields: matchFields?.map(show) ?? null };
}

function narrows(term: NodeSelectorTerm, old: NodeSelectorTerm): boolean {
  // An empty term matches no node, so any addition would widen it.
  if (!old.matchExpressions && !old.matchFields) return equal(term, old);
  return (['matchExpressions', 'matchFields'] as const).every(
    (list) => old[list]?.every((each, i) => equal(each, term[list]?.[i])) ?? true,
  );
}

function checkAffinityNarrows(affinity: NodeAffinity | undefined, old: NodeAffinity | undefined, at: Field): void {
  const oldTerms = old?.[REQUIRED]?.nodeSelectorTerms;
  const terms = affinity?.[REQUIRED]?.nodeSelectorTerms;
  const here = at.child(REQUIRED).child('nodeSelectorTerms');
  if (!oldTerms) return;
  if (terms?.length !== oldTerms.length) {
    return here.invalid(terms?.map(showTerm), 'no additions/deletions to non-empty NodeSelectorTerms list are allowed');
  }
  for (const [i, term] of terms.entries()) {
    if (!narrows(term, oldTerms[i] ?? {}))
      here.index(i).invalid(showTerm(term), 'only additions are allowed (no mutations or deletions)');
  }
}

/** While a pod is gated, the nodes that it may run on can be narrowed. Returns the spec with that change undone. */
function checkNarrowing(spec: PodSpec, old: PodSpec, at: Field): PodSpec {
  if (Object.entries(old.nodeSelector ?? {}).some(([key, value]) => own(spec.nodeSelector, key) !== value)) {
    at.child('nodeSelector').invalid(
      spec.nodeSelector,
      'only additions to spec.nodeSelector are allowed (no mutations or deletions)',
    );
  }
  checkAffinityNarrows(spec.affinity?.nodeAffinity, old.affinity?.nodeAffinity, at.child('affinity.nodeAffinity'));
  const affinity = withField(spec.affinity ?? {}, 'nodeAffinity', old.affinity?.nodeAffinity);
  return {
    ...spec,
    nodeSelector: old.nodeSelector,
    affinity: equal(affinity, old.affinity ?? {}) ? old.affinity : affinity,
  };
}

/** Undoes a new image, and any new spelling of the same amounts. */
function withAllowedChangesUndone(
  containers: readonly Container[],
  old: readonly Container[] = [],
): readonly Container[] {
  return containers.map((container, i) => {
    const { image, resources } = old[i] ?? container;
    return {
      ...container,
      image,
      resources: sameResources(container.resources, resources) ? resources : container.resources,
    };
  });
}

function checkSpecUpdate(spec: PodSpec, old: PodSpec, at: Field, context: RequestContext): void {
  if (!checkImages(spec, old, 'containers', at) || !checkImages(spec, old, 'initContainers', at)) return;
  if (!checkDeadline(spec.activeDeadlineSeconds, old.activeDeadlineSeconds, at.child('activeDeadlineSeconds'))) return;
  checkTolerationsKept(spec, old, at);
  checkNoNewGates(spec, old, at);
  const remainder: PodSpec = {
    ...(old.schedulingGates ? checkNarrowing(spec, old, at) : spec),
    containers: withAllowedChangesUndone(spec.containers, old.containers),
    initContainers: spec.initContainers && withAllowedChangesUndone(spec.initContainers, old.initContainers),
    activeDeadlineSeconds: old.activeDeadlineSeconds,
    tolerations: old.tolerations,
    schedulingGates: old.schedulingGates,
  };
  if (equal(remainder, old)) return;
  const [before, after] = [old, remainder].map((each) => internalForm('core.v1.PodSpec', each, context));
  at.forbidden(
    `pod updates may not change fields other than ${UPDATABLE.join(',')}\n${describeChanges(before, after)}`,
  );
}

export function checkPodUpdate(pod: Pod, old: Pod, root: Field, context: RequestContext): void {
  if (pod.spec !== old.spec || pod.metadata.annotations !== old.metadata.annotations) checkPod(pod, root);
  checkAnnotationUpdate(pod, old, root);
  if (pod.spec !== old.spec) checkSpecUpdate(pod.spec, old.spec, root.child('spec'), context);
}
