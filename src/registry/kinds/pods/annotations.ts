// The annotations that the API server itself gives a meaning on pods.
import type { Field } from '../../../kube/field.ts';
import { isObject, own, quote } from '../../../kube/json.ts';
import { allContainers } from '../../../kube/pods.ts';
import type { AppArmorProfile, PodSpec, SeccompProfile, Toleration } from '../../../kube/types.ts';
import { DecodeError } from '../../../schema/decode-error.ts';
import { parseJson } from '../../../schema/json.ts';
import { checkDescendingPath, checkEachContainer } from './checks.ts';
import { checkToleration } from './scheduling.ts';

export type Annotations = Readonly<Record<string, string>>;

export const MIRROR = 'kubernetes.io/config.mirror';
export const POD_SECCOMP = 'seccomp.security.alpha.kubernetes.io/pod';
export const CONTAINER_SECCOMP = 'container.seccomp.security.alpha.kubernetes.io/';
export const CONTAINER_APPARMOR = 'container.apparmor.security.beta.kubernetes.io/';
const TOLERATIONS = 'scheduler.alpha.kubernetes.io/tolerations';
const DELETION_COST = 'controller.kubernetes.io/pod-deletion-cost';
const LOCALHOST = 'localhost/';

/** The field that an AppArmor or seccomp annotation stands for. */
export function profileOf(annotation: string): AppArmorProfile | undefined {
  if (annotation === 'runtime/default') return { type: 'RuntimeDefault' };
  if (annotation === 'unconfined') return { type: 'Unconfined' };
  return annotation.startsWith(LOCALHOST)
    ? { type: 'Localhost', localhostProfile: annotation.slice(LOCALHOST.length) }
    : undefined;
}

const seccompProfileOf = (annotation: string): SeccompProfile | undefined =>
  profileOf(annotation === 'docker/default' ? 'runtime/default' : annotation);

const isToleration = (value: unknown): value is Toleration =>
  isObject(value) && ['key', 'operator', 'value', 'effect'].every((key) => typeof (value[key] ?? '') === 'string');

function checkTolerationsAnnotation(text: string, at: Field): void {
  try {
    const list = parseJson(text) ?? [];
    if (!Array.isArray(list) || !list.every(isToleration)) {
      return at.invalid(TOLERATIONS, `json: cannot unmarshal ${typeof list} into Go value of type []core.Toleration`);
    }
    for (const [i, toleration] of list.entries()) checkToleration(toleration, at.child(TOLERATIONS).index(i));
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    at.invalid(TOLERATIONS, error.message);
  }
}

function checkSeccompAnnotation(value: string, at: Field): void {
  const profile = seccompProfileOf(value);
  if (!profile) at.invalid(value, 'must be a valid seccomp profile');
  else checkDescendingPath(profile.localhostProfile ?? '', at);
}

function checkAppArmorAnnotation(key: string, value: string, spec: PodSpec, at: Field): void {
  const container = key.slice(CONTAINER_APPARMOR.length);
  if (!allContainers(spec).some(({ name }) => name === container)) at.invalid(container, 'container not found');
  if (value !== '' && !profileOf(value)) at.invalid(value, `invalid AppArmor profile name: ${quote(value)}`);
}

/** `at` is the annotations. */
export function checkPodAnnotations(annotations: Annotations | undefined, spec: PodSpec, at: Field): void {
  if (!annotations) return;
  const { [MIRROR]: mirror, [TOLERATIONS]: tolerations, [DELETION_COST]: cost } = annotations;
  if (mirror !== undefined && !spec.nodeName)
    at.index(MIRROR).invalid(mirror, 'must set spec.nodeName if mirror pod annotation is set');
  if (tolerations) checkTolerationsAnnotation(tolerations, at);
  if (cost !== undefined && !(/^(?:0|[1-9]\d*|-\d+)$/.test(cost) && (Number(cost) | 0) === Number(cost))) {
    at.index(DELETION_COST).invalid(cost, 'must be a 32bit integer');
  }
  const entries = Object.entries(annotations);
  if (annotations[POD_SECCOMP] !== undefined) checkSeccompAnnotation(annotations[POD_SECCOMP], at.child(POD_SECCOMP));
  for (const [key, value] of entries)
    if (key.startsWith(CONTAINER_SECCOMP)) checkSeccompAnnotation(value, at.child(key));
  for (const [key, value] of entries)
    if (key.startsWith(CONTAINER_APPARMOR)) checkAppArmorAnnotation(key, value, spec, at.index(key));
}

/** AppArmor and mirror annotations are fixed once the pod exists. `at` is the annotations. */
export function checkFixedAnnotations(annotations: Annotations = {}, old: Annotations = {}, at: Field): void {
  const subjectOf = (key: string): string | undefined => {
    if (key === MIRROR) return 'mirror pod annotation';
    return key.startsWith(CONTAINER_APPARMOR) ? 'AppArmor annotations' : undefined;
  };
  for (const key in old) {
    if (subjectOf(key) && annotations[key] !== old[key])
      at.index(key).forbidden(`may not remove or update ${subjectOf(key)}`);
  }
  for (const key in annotations) {
    if (subjectOf(key) && old[key] === undefined) at.index(key).forbidden(`may not add ${subjectOf(key)}`);
  }
}

/** Where a field says something else than its annotation, if it does. */
function disagreement(field: SeccompProfile, annotated: SeccompProfile | undefined): keyof SeccompProfile | undefined {
  if (!['Localhost', 'RuntimeDefault', 'Unconfined'].includes(field.type)) return undefined;
  if (field.type !== annotated?.type) return 'type';
  return field.type === 'Localhost' && field.localhostProfile !== annotated.localhostProfile
    ? 'localhostProfile'
    : undefined;
}

function checkSeccompAgrees(field: SeccompProfile | undefined, annotation: string | undefined, at: Field): void {
  const key = field && annotation !== undefined && disagreement(field, seccompProfileOf(annotation));
  if (!key) return;
  const rule = `seccomp ${key === 'type' ? 'type' : 'profile'} in annotation and field must match`;
  at.child('securityContext.seccompProfile').child(key).forbidden(rule);
}

/** `at` is the spec. */
export function checkProfilesAgree(annotations: Annotations | undefined, spec: PodSpec, at: Field): void {
  if (!annotations) return;
  checkSeccompAgrees(spec.securityContext?.seccompProfile, annotations[POD_SECCOMP], at);
  checkEachContainer(spec, at, ({ name, securityContext }, here) =>
    checkSeccompAgrees(securityContext?.seccompProfile, own(annotations, CONTAINER_SECCOMP + name), here),
  );
  if (spec.os?.name === 'windows') return;
  checkEachContainer(spec, at, ({ name, securityContext }, here) => {
    const field = securityContext?.appArmorProfile ?? spec.securityContext?.appArmorProfile;
    const annotation = own(annotations, CONTAINER_APPARMOR + name);
    const key = field && annotation !== undefined && disagreement(field, profileOf(annotation));
    if (!key) return;
    const rule = `apparmor ${key === 'type' ? 'type' : 'profile'} in annotation and field must match`;
    here.child('securityContext.appArmorProfile').child(key).forbidden(rule);
  });
}
