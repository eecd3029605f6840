import { equal, quote } from '../../../kube/json.ts';
import { splitApiVersion } from '../../../kube/kind.ts';
import type { AdmissionRequest } from '../admission.ts';
import { mayUser, type Plugin, refusal } from '../plugin.ts';

/** Whoever sets an owner can have the object deleted, and whoever blocks an owner's deletion acts as its finalizer. */
function check(request: AdmissionRequest): void {
  const { object, oldObject, target, context } = request;
  const [owners = [], former = []] = [object?.metadata.ownerReferences, oldObject?.metadata.ownerReferences];
  if (equal(owners, former)) return;
  if (oldObject && !mayUser(request, 'delete', target)) {
    throw refusal(request, "cannot set an ownerRef on a resource you can't delete: , <nil>");
  }
  const blocking = owners.filter(
    (owner) => owner.blockOwnerDeletion && !former.some((old) => old.uid === owner.uid && old.blockOwnerDeletion),
  );
  const everything = { group: '*', version: '*', plural: '*', subresource: 'finalizers', name: '*' };
  if (blocking.length === 0 || mayUser(request, 'update', everything)) return;
  for (const { apiVersion, kind, name } of blocking) {
    const owner = context.services.resources.ofKind(apiVersion, kind)?.kind;
    if (owner === undefined) {
      const { group, version } = splitApiVersion(apiVersion);
      throw refusal(
        request,
        `cannot set blockOwnerDeletion in this case because cannot find RESTMapping for APIVersion ${apiVersion} Kind ${kind}: no matches for kind ${quote(kind)} in version ${quote(group ? apiVersion : version)}`,
      );
    }
    const namespace = owner.namespaced ? target.namespace : '';
    if (mayUser(request, 'update', { ...owner, subresource: 'finalizers', namespace, name })) continue;
    throw refusal(
      request,
      "cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on: , <nil>",
    );
  }
}

export const ownerReferencesPermissionEnforcement: Plugin = {
  name: 'OwnerReferencesPermissionEnforcement',
  optional: true,
  validate: [
    {
      covers: ({ operation, plural, subresource }) =>
        (operation === 'CREATE' || operation === 'UPDATE') && !(plural === 'pods' && subresource === 'status'),
      run: check,
    },
  ],
};
