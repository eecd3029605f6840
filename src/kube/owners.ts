import type { KubeObject, OwnerReference } from './types.ts';

type Owned = { readonly metadata: { readonly ownerReferences?: readonly OwnerReference[] } };

export function controllerOf({ metadata }: Owned): OwnerReference | undefined {
  const { ownerReferences: owners } = metadata;
  // Asked a dozen times about each change to a pod, which nearly always has one owner.
  return owners?.[0]?.controller === true ? owners[0] : owners?.find(({ controller }) => controller === true);
}

export function isControlledBy(object: Owned, owner: KubeObject): boolean {
  return controllerOf(object)?.uid === owner.metadata.uid;
}

export function controllerReference({ apiVersion, kind, metadata }: KubeObject): OwnerReference {
  return { apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true, blockOwnerDeletion: true };
}
