// Questions that are asked of a CustomResourceDefinition.
import { isConditionTrue } from '../../kube/conditions.ts';
import { withField } from '../../kube/json.ts';
import { joinApiVersion, type Kind, kindOf } from '../../kube/kind.ts';
import type { CustomResourceDefinition, CustomResourceDefinitionVersion, KubeObject } from '../../kube/types.ts';

type Version = CustomResourceDefinitionVersion;

/** Holds a deleted definition until its objects are gone. */
export const CLEANUP_FINALIZER = 'customresourcecleanup.apiextensions.k8s.io';

export const versionsOf = ({ spec }: CustomResourceDefinition): readonly Version[] => spec.versions ?? [];

export const storageVersionOf = (definition: CustomResourceDefinition): Version | undefined =>
  versionsOf(definition).find(({ storage }) => storage);

export const isEstablished = ({ status }: CustomResourceDefinition): boolean =>
  isConditionTrue(status.conditions, 'Established');

export const servedVersionsOf = (definition: CustomResourceDefinition | undefined): readonly Version[] =>
  definition && isEstablished(definition) ? versionsOf(definition).filter(({ served }) => served) : [];

export function kindIn({ spec }: CustomResourceDefinition, version: string): Kind<KubeObject> {
  return kindOf(joinApiVersion(spec.group, version), spec.names.kind, spec.names.plural, spec.scope === 'Namespaced');
}

/** For a `status` subresource that may not touch labels or any other metadata. */
export function onlyStatusChanged<T extends KubeObject>(object: T, old: T): T {
  return { ...object, metadata: withField(old.metadata, 'managedFields', object.metadata.managedFields) };
}
