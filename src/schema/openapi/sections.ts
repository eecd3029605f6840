// The API divided as OpenAPI v3 divides it: one section, and one document, per group version or fixed path.
import type { CustomResourceDefinition } from '../../kube/types.ts';
import type { Catalog } from '../catalog/catalog.ts';
import { META } from '../catalog/records.ts';
import type { CustomVersion } from './custom.ts';
import { apiPath, builtInOperations, capitalised, groupTag, MEDIA_TYPES, type Operation } from './operations.ts';

export interface Section {
  /** Absent if the section has only custom resources. A function, so that listing the sections costs little. */
  readonly builtIn?: () => readonly Operation[];
  readonly custom: readonly CustomVersion[];
}

const JSON_ONLY = ['application/json'];

/** By path, such as `/apis/apps/v1`. */
export function sectionsOf(catalog: Catalog, definitions: readonly CustomResourceDefinition[]): Map<string, Section> {
  const sections = new Map<string, Section>();
  const add = (
    path: string,
    details: Pick<Operation, 'id' | 'tag' | 'description'> & Partial<Operation>,
    more = (): Operation[] => [],
  ): void => {
    const plain = { method: 'get', query: new Map(), statuses: [200], consumes: MEDIA_TYPES, produces: MEDIA_TYPES };
    sections.set(path, { builtIn: () => [{ ...plain, path: `${path}/`, ...details }, ...more()], custom: [] });
  };

  for (const [path, details] of Object.entries(FIXED_PATHS)) add(path, details);
  for (const { name: group, versions } of catalog.groups) {
    const tag = groupTag(group);
    if (group !== '') {
      const id = `get${capitalised(tag)}APIGroup`;
      add(apiPath(group), { id, tag, description: 'get information of a group', returns: `${META}.APIGroup` });
    }
    for (const version of versions) {
      const discovery = {
        id: `get${capitalised(tag)}${capitalised(version)}APIResources`,
        tag: `${tag}_${version}`,
        description: 'get available resources',
        returns: `${META}.APIResourceList`,
      };
      add(apiPath(group, version), discovery, () =>
        catalog.resources
          .filter((resource) => resource.group === group && resource.version === version)
          .flatMap((resource) => builtInOperations(catalog, resource)),
      );
    }
  }
  for (const custom of servedVersions(definitions)) {
    const path = apiPath(custom.spec.group, custom.version.name);
    const section = sections.get(path);
    sections.set(path, { ...section, custom: [...(section?.custom ?? []), custom] });
  }
  return sections;
}

function servedVersions(definitions: readonly CustomResourceDefinition[]): CustomVersion[] {
  return definitions
    .filter(({ status }) => status.conditions?.some((each) => each.type === 'Established' && each.status === 'True'))
    .flatMap(({ spec }) => (spec.versions ?? []).filter(({ served }) => served).map((version) => ({ spec, version })));
}

const FIXED_PATHS = {
  '/api': {
    id: 'getCoreAPIVersions',
    tag: 'core',
    description: 'get available API versions',
    returns: `${META}.APIVersions`,
  },
  '/apis': {
    id: 'getAPIVersions',
    tag: 'apis',
    description: 'get available API versions',
    returns: `${META}.APIGroupList`,
  },
  '/version': {
    id: 'getCodeVersion',
    tag: 'version',
    description: 'get the version of the server',
    consumes: JSON_ONLY,
    produces: JSON_ONLY,
    returns: 'io.k8s.apimachinery.pkg.version.Info',
  },
  '/.well-known/openid-configuration': {
    id: 'getServiceAccountIssuerOpenIDConfiguration',
    tag: 'WellKnown',
    description: 'get the OpenID configuration of the service account issuer',
    consumes: undefined,
    produces: JSON_ONLY,
  },
  '/openid/v1/jwks': {
    id: 'getServiceAccountIssuerOpenIDKeyset',
    tag: 'openid',
    description: 'get the keys that verify service account tokens',
    consumes: undefined,
    produces: ['application/jwk-set+json'],
  },
};
