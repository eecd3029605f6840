// Which checks on metadata a write gets, and in what order: the real server reports some faults twice.
import type { Field } from '../../kube/field.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { Resource } from '../resource.ts';
import {
  checkFinalizerDomain,
  checkObjectMeta,
  checkObjectMetaUpdate,
  dnsSubdomainName,
  pathSegmentName,
} from './meta.ts';

/** The built-in groups that let a finalizer have any qualified name, as custom resources do. */
const LENIENT_GROUPS = /^(admissionregistration|apiextensions|apiregistration|coordination|node)\.k8s\.io$|^policy$/;

function checkFinalizerDomains({ custom, kind }: Resource, { metadata }: KubeObject, at: Field): void {
  if (metadata.finalizers === undefined || custom || LENIENT_GROUPS.test(kind.group)) return;
  metadata.finalizers.forEach((finalizer, i) => checkFinalizerDomain(finalizer, at.child('finalizers').index(i)));
}

export function checkNewMetadata(resource: Resource, object: KubeObject, root: Field): void {
  const at = root.child('metadata');
  checkObjectMeta(object.metadata, at, resource.kind.namespaced, resource.strategy.nameRule ?? dnsSubdomainName);
  checkFinalizerDomains(resource, object, at);
}

export function checkChangedMetadata(resource: Resource, object: KubeObject, old: KubeObject, root: Field): void {
  if (object.metadata === old.metadata) return;
  const at = root.child('metadata');
  checkObjectMeta(object.metadata, at, resource.kind.namespaced, pathSegmentName, old.metadata);
  const before = at.errors.length;
  checkObjectMetaUpdate(object.metadata, old.metadata, at);
  // Once for the common rules, and once more for the kind's own.
  at.errors.push(...at.errors.slice(before));
  if (object.metadata.finalizers !== old.metadata.finalizers) checkFinalizerDomains(resource, object, at);
}
