// Where objects live in the store.
import type { GroupResource } from '../kube/errors.ts';

export const REGISTRY_PREFIX = '/registry/';
/** The one collection outside that prefix: what clients of the etcd API have put. */
export const ETCD_CLIENT_KEYS = 'etcd';

/** The real server leaves out the group for built-in kinds, whose groups have no dot or end in `.k8s.io`. */
const BUILT_IN_GROUP =
  /^(\w*|(admissionregistration|certificates|coordination|discovery|flowcontrol\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage)\.k8s\.io)$/;

export function collectionOf({ group, plural }: GroupResource): string {
  return BUILT_IN_GROUP.test(group) ? `/registry/${plural}/` : `/registry/${group}/${plural}/`;
}

/** The collection that a full key is in. Its name has two segments after a group, and for what is allocated from ranges. */
export function collectionAt(fullKey: string): string | undefined {
  return /^\/registry\/((?:[^/]*\.[^/]*|ranges)\/)?[^/]+\//.exec(fullKey)?.[0];
}
