// What the registry and discovery are told about a custom kind.
import { createHash } from 'node:crypto';
import type { CustomResourceDefinition, CustomResourceDefinitionVersion } from '../../kube/types.ts';
import { compareApiVersions } from '../../kube/version.ts';
import type { ApiSubresource } from '../../schema/catalog/catalog.ts';
import { resourceShape } from '../../schema/custom/shape.ts';
import type { Services } from '../context.ts';
import type { ResourceDefinition } from '../resource.ts';
import { servedVersionsOf, storageVersionOf } from './definition.ts';
import { customStrategy, objectMetaShape } from './strategy.ts';

type Version = CustomResourceDefinitionVersion;

const VERBS = ['delete', 'deletecollection', 'get', 'list', 'patch', 'create', 'update', 'watch'];
const SUBRESOURCE_VERBS = ['get', 'patch', 'update'];

function deprecationOf(
  definition: CustomResourceDefinition,
  { name, deprecated, deprecationWarning }: Version,
): string | undefined {
  if (!deprecated || deprecationWarning !== undefined) return deprecationWarning;
  const describe = (version: string): string => `${definition.spec.group}/${version} ${definition.spec.names.kind}`;
  const current = servedVersionsOf(definition).filter((version) => !version.deprecated);
  const [best = name] = [name, ...current.map((version) => version.name)].sort(compareApiVersions);
  return `${describe(name)} is deprecated${best === name ? '' : `; use ${describe(best)}`}`;
}

function subresourcesOf(kind: string, { subresources: { status, scale } = {} }: Version): ApiSubresource[] {
  return [
    ...(status ? [{ name: 'status', kind, verbs: SUBRESOURCE_VERBS }] : []),
    ...(scale ? [{ name: 'scale', group: 'autoscaling', version: 'v1', kind: 'Scale', verbs: SUBRESOURCE_VERBS }] : []),
  ];
}

export function servedResource(
  definition: CustomResourceDefinition,
  version: Version,
  services: Services,
): ResourceDefinition {
  const { group, scope } = definition.spec;
  const { plural, singular = '', kind, listKind, shortNames = [], categories = [] } = definition.status.acceptedNames;
  const hash = createHash('sha256').update(`${group}/${storageVersionOf(definition)?.name}/${kind}`);
  return {
    custom: true,
    info: {
      group,
      version: version.name,
      plural,
      singular,
      kind,
      namespaced: scope === 'Namespaced',
      verbs: VERBS,
      shortNames,
      categories,
      storageVersionHash: hash.digest().toString('base64', 0, 8),
      subresources: subresourcesOf(kind, version),
    },
    listKind,
    deprecation: deprecationOf(definition, version),
    strategy: customStrategy(definition, version, services),
    shape: () => resourceShape(version.schema?.openAPIV3Schema ?? {}, objectMetaShape(services)),
  };
}
