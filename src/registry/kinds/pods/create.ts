// What happens to a new pod.
import { Field } from '../../../kube/field.ts';
import { copyWith, equal, own } from '../../../kube/json.ts';
import { dnsLabelProblems } from '../../../kube/names.ts';
import { qosClass } from '../../../kube/pods.ts';
import type { Labels } from '../../../kube/selectors.ts';
import type { Pod, PodAffinity, PodAffinityTerm, PodSpec, PodStatus } from '../../../kube/types.ts';
import type { RequestContext } from '../../context.ts';
import {
  type Annotations,
  CONTAINER_APPARMOR,
  checkPodAnnotations,
  checkProfilesAgree,
  MIRROR,
  profileOf,
} from './annotations.ts';
import { checkEach } from './checks.ts';
import { checkImageSpacing } from './containers.ts';
import { dropDisabledPodFields } from './disabled.ts';
import { edit, editAllContainers, editEach } from './edit.ts';
import { LikePods } from './like-pods.ts';
import { PREFERRED, REQUIRED } from './scheduling.ts';
import { checkAppArmorProfile } from './security.ts';
import { checkPodSpec } from './spec.ts';
import { podTemplateWarnings, USE_APPARMOR } from './warnings.ts';

/** Turns `matchLabelKeys` and `mismatchLabelKeys` into requirements on the values that the pod has now. */
function withLabelKeys<T extends PodAffinityTerm>(term: T, labels: Labels): T {
  if (!term.matchLabelKeys && !term.mismatchLabelKeys) return term;
  const requirements = (keys: readonly string[] = [], operator: string): object[] =>
    keys.filter((key) => Object.hasOwn(labels, key)).map((key) => ({ key, operator, values: [labels[key]] }));
  const added = [...requirements(term.matchLabelKeys, 'In'), ...requirements(term.mismatchLabelKeys, 'NotIn')];
  const { labelSelector } = term;
  if (!labelSelector || added.length === 0) return term;
  return {
    ...term,
    labelSelector: { ...labelSelector, matchExpressions: [...(labelSelector.matchExpressions ?? []), ...added] },
  };
}

function resolveLabelKeys(spec: PodSpec, labels: Labels): PodSpec {
  const resolve = <T extends PodAffinityTerm>(term: T): T => withLabelKeys(term, labels);
  const resolveAll = (affinity: PodAffinity): PodAffinity =>
    editEach(editEach(affinity, REQUIRED, resolve), PREFERRED, (weighted) =>
      edit(weighted, 'podAffinityTerm', resolve),
    );
  if (!spec.affinity) return editEach(spec, 'topologySpreadConstraints', resolve);
  const result = edit(spec, 'affinity', (affinity) =>
    edit(edit(affinity, 'podAffinity', resolveAll), 'podAntiAffinity', resolveAll),
  );
  return editEach(result, 'topologySpreadConstraints', resolve);
}

const isAppArmorKey = (key: string): boolean => key.startsWith(CONTAINER_APPARMOR);

/** Copies the deprecated annotations into the fields that replaced them. */
function adoptAppArmorAnnotations(spec: PodSpec, annotations: Annotations, context: RequestContext): PodSpec {
  if (spec.os?.name === 'windows' || !Object.keys(annotations ?? {}).some(isAppArmorKey)) return spec;
  return editAllContainers(spec, (container) => {
    const key = CONTAINER_APPARMOR + container.name;
    const annotation = own(annotations, key);
    if (annotation === undefined || container.securityContext?.appArmorProfile) return container;
    const appArmorProfile = profileOf(annotation);
    if (appArmorProfile && equal(appArmorProfile, spec.securityContext?.appArmorProfile)) return container;
    context.warn(`metadata.annotations[${key}]: ${USE_APPARMOR}`);
    const trial = Field.root();
    if (appArmorProfile) checkAppArmorProfile(appArmorProfile, trial);
    if (!appArmorProfile || trial.errors.length > 0) return container;
    return { ...container, securityContext: { ...container.securityContext, appArmorProfile } };
  });
}

function initialStatus(spec: PodSpec, sent: PodStatus, { services }: RequestContext): PodStatus {
  // Of the status that was sent, the real server keeps this one field.
  const status = { phase: 'Pending', qosClass: sent.qosClass ?? qosClass(spec) };
  if (!spec.schedulingGates) return status;
  const gated = {
    type: 'PodScheduled',
    status: 'False',
    lastProbeTime: null,
    lastTransitionTime: services.clock.timestamp(),
    reason: 'SchedulingGated',
    message: 'Scheduling is blocked due to non-empty scheduling gates',
  };
  return { ...status, conditions: [gated] };
}

export function prepareNewPod(pod: Pod, context: RequestContext): Pod {
  const { labels, annotations } = pod.metadata;
  let spec = dropDisabledPodFields(pod.spec);
  if (labels) spec = resolveLabelKeys(spec, labels);
  if (annotations) spec = adoptAppArmorAnnotations(spec, annotations, context);
  return copyWith(pod, { spec, status: initialStatus(spec, pod.status, context) });
}

/** What holds for a pod at any time: all that a template must satisfy, and a little more. */
export function checkPod({ metadata, spec }: Pod, root: Field): void {
  const at = root.child('spec');
  checkPodAnnotations(metadata.annotations, spec, root.child('metadata.annotations'));
  checkPodSpec(spec, metadata.name, at);
  if (spec.resourceClaims && metadata.annotations?.[MIRROR] !== undefined) {
    at.child('resourceClaims').forbidden('static pods do not support resource claims');
  }
  checkEach(spec, 'containers', at, checkImageSpacing);
  checkEach(spec, 'initContainers', at, checkImageSpacing);
  if (spec.serviceAccountName) return;
  checkEach(spec, 'volumes', at, ({ projected }, volumeAt) => {
    if (!projected) return;
    checkEach(projected, 'sources', volumeAt.child('projected'), ({ serviceAccountToken }, here) => {
      if (serviceAccountToken)
        here.child('serviceAccountToken').forbidden('must not be specified when serviceAccountName is not set');
    });
  });
}

const likePods = (): LikePods => new LikePods();

export function checkNewPod(pod: Pod, root: Field, { services }: RequestContext): void {
  const { metadata, spec } = pod;
  const sound = services.once(likePods);
  if (sound.covers(pod)) return;
  const at = root.child('spec');
  checkPod(pod, root);
  if (spec.ephemeralContainers) {
    at.child('ephemeralContainers').forbidden('cannot be set on create');
  }
  if (spec.nodeName && spec.schedulingGates)
    at.child('nodeName').forbidden('cannot be set until all schedulingGates have been cleared');
  checkProfilesAgree(metadata.annotations, spec, at);
  if (root.errors.length === 0) sound.passed(pod);
}

export function* newPodWarnings(pod: Pod): Iterable<string> {
  const problems = dnsLabelProblems(pod.metadata.name);
  if (problems.length > 0) {
    yield `metadata.name: this is used in the Pod's hostname, which can result in surprising behavior; a DNS label is recommended: [${problems.join(' ')}]`;
  }
  yield* podTemplateWarnings(pod, '');
}
