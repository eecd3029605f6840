// Where objects live in the store.
import type { GroupResource } from '../kube/errors.ts';

/** The real server leaves out the group for built-in kinds, whose groups have no dot or end in `.k8s.io`. */
const BUILT_IN_GROUP =
  /^(\w*|(admissionregistration|certificates|coordination|discovery|flowcontrol\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage)\.k8s\.io)$/;

export function collectionOf({ group, plural }: GroupResource): string {
  return BUILT_IN_GROUP.test(group) ? `/registry/${plural}/` : `/registry/${group}/${plural}/`;
}
