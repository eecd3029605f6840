// The checks on metadata, labels and selectors that all kinds share.
import type { Field } from '../../kube/field.ts';
import { equal, quote } from '../../kube/json.ts';
import {
  dns1035LabelProblems,
  dnsLabelProblems,
  dnsSubdomainProblems,
  labelValueProblems,
  pathSegmentProblems,
  qualifiedNameProblems,
} from '../../kube/names.ts';
import type { Condition, LabelSelector, ObjectMeta, OwnerReference } from '../../kube/types.ts';
import type { NameRule } from '../strategy.ts';
import { checkManagerName } from './options.ts';

type Texts = Readonly<Record<string, string>> | null | undefined;

const MAX_ANNOTATION_BYTES = 256 * 1024;
const STANDARD_FINALIZERS: readonly string[] = ['kubernetes', 'orphan', 'foregroundDeletion'];

/** The real server checks a prefix with its last two characters replaced by one letter, if it ends in a dash. */
const allowingPrefix =
  (problems: (name: string) => readonly string[]): NameRule =>
  (name, prefix) =>
    problems(prefix && name.length > 1 && name.endsWith('-') ? `${name.slice(0, -2)}a` : name);

export const dnsSubdomainName: NameRule = allowingPrefix(dnsSubdomainProblems);
export const dnsLabelName: NameRule = allowingPrefix(dnsLabelProblems);
export const dns1035Name: NameRule = allowingPrefix(dns1035LabelProblems);
export const pathSegmentName: NameRule = (name, prefix) => pathSegmentProblems(name, prefix);

export function checkLabels(labels: Texts, at: Field): void {
  for (const key in labels) {
    at.invalidIf(key, qualifiedNameProblems(key));
    at.invalidIf(labels[key], labelValueProblems(labels[key] as string));
  }
}

export function checkAnnotations(annotations: Texts, at: Field): void {
  let bytes = 0;
  for (const key in annotations) {
    at.invalidIf(key, qualifiedNameProblems(key.toLowerCase()));
    bytes += key.length + Buffer.byteLength(annotations[key] as string);
  }
  if (bytes > MAX_ANNOTATION_BYTES) at.tooLong(MAX_ANNOTATION_BYTES);
}

const FIXED_METADATA = [
  'name',
  'generateName',
  'namespace',
  'selfLink',
  'uid',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
  'ownerReferences',
  'finalizers',
  'managedFields',
] as const;

/** The metadata of a template from which claims are made, which may hold only labels and annotations. */
export function checkTemplateMetadata(metadata: ObjectMeta | undefined, at: Field): void {
  checkAnnotations(metadata?.annotations, at.child('annotations'));
  checkLabels(metadata?.labels, at.child('labels'));
  for (const key of FIXED_METADATA) {
    // The real server makes the path from Go's name for the field.
    if (metadata?.[key] !== undefined) at.child(key === 'uid' ? 'uID' : key).forbidden('cannot be set');
  }
}

export function checkNonNegative(value: number | null | undefined, at: Field): void {
  if (value != null && value < 0) at.invalid(value, 'must be greater than or equal to 0');
}

export function checkImmutable(value: unknown, old: unknown, at: Field): void {
  if (!equal(value, old)) at.invalid(value, 'field is immutable');
}

/** Says that a field must be one of these values; an absent one passes. */
export function checkOneOf(value: string | null | undefined, supported: readonly string[], at: Field): void {
  if (value != null && !supported.includes(value)) at.notSupported(value, supported);
}

/** `allowAnyValue` spares values that are not label values, as the real server does where older objects hold them. */
export function checkLabelSelector(selector: LabelSelector | null | undefined, at: Field, allowAnyValue = false): void {
  if (!selector) return;
  checkLabels(selector.matchLabels, at.child('matchLabels'));
  selector.matchExpressions?.forEach(({ key, operator, values = [] }, i) => {
    const here = at.child('matchExpressions').index(i);
    if (operator === 'In' || operator === 'NotIn') {
      if (values.length === 0) here.child('values').required("must be specified when `operator` is 'In' or 'NotIn'");
    } else if (operator === 'Exists' || operator === 'DoesNotExist') {
      if (values.length > 0) {
        here.child('values').forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
      }
    } else {
      here.child('operator').invalid(operator, 'not a valid selector operator');
    }
    here.child('key').invalidIf(key, qualifiedNameProblems(key));
    if (allowAnyValue) return;
    values.forEach((value, j) => here.child('values').index(j).invalidIf(value, labelValueProblems(value)));
  });
}

const CONDITION_REASON = /^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$/;
const CONDITION_REASON_RULE =
  "a condition reason must start with alphabetic character, optionally followed by a string of alphanumeric characters or '_,:', and must end with an alphanumeric character or '_' (e.g. 'my_name',  or 'MY_NAME',  or 'MyName',  or 'ReasonA,ReasonB',  or 'ReasonA:ReasonB', regex used for validation is '[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?')";

export function checkConditions(conditions: readonly Condition[] | null | undefined, at: Field): void {
  const seen = new Set<string>();
  conditions?.forEach(({ type, status, observedGeneration, lastTransitionTime, reason, message }, i) => {
    const here = at.index(i);
    if (seen.has(type)) here.child('type').duplicate(type);
    seen.add(type);
    here.child('type').invalidIf(type, qualifiedNameProblems(type));
    checkOneOf(status, ['False', 'True', 'Unknown'], here.child('status'));
    if ((observedGeneration ?? 0) < 0) {
      here.child('observedGeneration').invalid(observedGeneration, 'must be greater than or equal to zero');
    }
    if (!lastTransitionTime) here.child('lastTransitionTime').required();
    if (reason === '') here.child('reason').required();
    else if (!CONDITION_REASON.test(reason)) here.child('reason').invalid(reason, CONDITION_REASON_RULE);
    if (reason.length > 1024) here.child('reason').tooLong(1024);
    if (message.length > 32_768) here.child('message').tooLong(32_768);
  });
}

function checkOwnerReferences(references: readonly OwnerReference[], at: Field): void {
  let controller: string | undefined;
  for (const reference of references) {
    const { apiVersion, kind, name, uid } = reference;
    if (apiVersion === '' || apiVersion.endsWith('/') || apiVersion.split('/').length > 2) {
      at.child('apiVersion').invalid(apiVersion, 'version must not be empty');
    }
    if (kind === '') at.child('kind').invalid(kind, 'must not be empty');
    if (name === '') at.child('name').invalid(name, 'must not be empty');
    if (uid === '') at.child('uid').invalid(uid, 'must not be empty');
    if (apiVersion === 'v1' && kind === 'Event')
      at.invalid(reference, '/v1, Kind=Event is disallowed from being an owner');
    if (reference.controller !== true) continue;
    if (controller === undefined) controller = `${kind}/${name}`;
    else {
      const found = `Found "true" in references for ${controller} and ${kind}/${name}`;
      at.invalid(references, `Only one reference can have Controller set to true. ${found}`);
    }
  }
}

/** Nearly every write brings such a list, and nearly every name in it is like this. */
const PLAIN_MANAGER = /^[ -~]{0,128}$/;

function checkManagers({ managedFields = [] }: ObjectMeta, old: ObjectMeta | undefined, at: Field): void {
  const passed = old?.managedFields;
  if (managedFields === passed) return;
  for (let i = 0; i < managedFields.length; i++) {
    const manager = managedFields[i]?.manager ?? '';
    if (manager === passed?.[i]?.manager || PLAIN_MANAGER.test(manager)) continue;
    checkManagerName(manager, at.child('managedFields').index(i).child('manager'));
  }
}

function checkFinalizers(finalizers: readonly string[], at: Field): void {
  for (const finalizer of finalizers) at.invalidIf(finalizer, qualifiedNameProblems(finalizer));
  if (finalizers.includes('orphan') && finalizers.includes('foregroundDeletion')) {
    at.invalid(finalizers, 'finalizer orphan and foregroundDeletion cannot be both set');
  }
}

/** Built-in kinds that are validated with the core group's rules ask more of a finalizer's name. */
export function checkFinalizerDomain(finalizer: string, at: Field): void {
  if (!finalizer.includes('/') && !STANDARD_FINALIZERS.includes(finalizer)) {
    at.invalid(finalizer, 'name is neither a standard finalizer name nor is it fully qualified');
  }
}

/** `at` is the metadata itself. Parts that are identical in `old` have passed before, and are skipped. */
export function checkObjectMeta(
  metadata: ObjectMeta,
  at: Field,
  namespaced: boolean,
  nameRule: NameRule,
  old?: ObjectMeta,
): void {
  const { name, generateName, namespace, labels, annotations, ownerReferences, finalizers } = metadata;
  if (generateName && generateName !== old?.generateName)
    at.child('generateName').invalidIf(generateName, nameRule(generateName, true));
  if (!name) at.child('name').required('name or generateName is required');
  else if (name !== old?.name) at.child('name').invalidIf(name, nameRule(name, false));
  if (!namespaced) {
    if (namespace) at.child('namespace').forbidden('not allowed on this type');
  } else if (!namespace) at.child('namespace').required();
  else if (namespace !== old?.namespace) at.child('namespace').invalidIf(namespace, dnsLabelProblems(namespace));
  checkNonNegative(metadata.generation, at.child('generation'));
  if (labels !== old?.labels) checkLabels(labels, at.child('labels'));
  if (annotations !== old?.annotations) checkAnnotations(annotations, at.child('annotations'));
  if (ownerReferences && ownerReferences !== old?.ownerReferences) {
    checkOwnerReferences(ownerReferences, at.child('ownerReferences'));
  }
  if (finalizers && finalizers !== old?.finalizers) checkFinalizers(finalizers, at.child('finalizers'));
  checkManagers(metadata, old, at);
}

function checkKept(key: string, value: unknown, old: unknown, at: Field): void {
  if (value !== old) at.child(key).invalid(value, 'field is immutable');
}

/** What an update may not do to metadata. `at` is the metadata itself. */
export function checkObjectMetaUpdate(metadata: ObjectMeta, old: ObjectMeta, at: Field): void {
  const added = old.deletionTimestamp && metadata.finalizers?.filter((each) => !old.finalizers?.includes(each));
  if (added && added.length > 0) {
    const names = `[]string{${[...new Set(added)].sort().map(quote).join(', ')}}`;
    const rule = 'no new finalizers can be added if the object is being deleted';
    at.child('finalizers').forbidden(`${rule}, found new finalizers ${names}`);
  }
  if ((metadata.generation ?? 0) < (old.generation ?? 0)) {
    at.child('generation').invalid(metadata.generation ?? 0, 'must not be decremented');
  }
  checkKept('name', metadata.name, old.name, at);
  checkKept('namespace', metadata.namespace, old.namespace, at);
  checkKept('uid', metadata.uid, old.uid, at);
  checkKept('deletionTimestamp', metadata.deletionTimestamp, old.deletionTimestamp, at);
  checkKept('deletionGracePeriodSeconds', metadata.deletionGracePeriodSeconds, old.deletionGracePeriodSeconds, at);
  const { labels, annotations, ownerReferences } = metadata;
  if (labels !== old.labels) checkLabels(labels, at.child('labels'));
  if (annotations !== old.annotations) checkAnnotations(annotations, at.child('annotations'));
  if (ownerReferences && ownerReferences !== old.ownerReferences) {
    checkOwnerReferences(ownerReferences, at.child('ownerReferences'));
  }
  checkManagers(metadata, old, at);
}
