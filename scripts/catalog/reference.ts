// What a running reference server says about its API: discovery, and the schemas of OpenAPI v3.
import { execFileSync } from 'node:child_process';
import { splitApiVersion } from '../../src/kube/kind.ts';
import type { ApiGroup, ApiResource, FieldTraits } from '../../src/schema/catalog/records.ts';

export interface Schema {
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly items?: Schema;
  readonly additionalProperties?: Schema;
  readonly required?: readonly string[];
  readonly default?: unknown;
  readonly enum?: readonly string[];
  readonly 'x-kubernetes-group-version-kind'?: readonly { group: string; version: string; kind: string }[];
  readonly 'x-kubernetes-list-type'?: FieldTraits['listType'];
  readonly 'x-kubernetes-list-map-keys'?: readonly string[];
  readonly 'x-kubernetes-map-type'?: string;
  readonly 'x-kubernetes-patch-strategy'?: string;
  readonly 'x-kubernetes-patch-merge-key'?: string;
  readonly 'x-kubernetes-unions'?: unknown;
}

interface DiscoveredResource {
  readonly name: string;
  readonly singularName: string;
  readonly namespaced: boolean;
  readonly kind: string;
  readonly group?: string;
  readonly version?: string;
  readonly verbs: readonly string[];
  readonly shortNames?: readonly string[];
  readonly categories?: readonly string[];
  readonly storageVersionHash?: string;
}

export class Reference {
  readonly #kubectl: string;
  readonly #kubeconfig: string;

  constructor(kubectl: string, kubeconfig: string) {
    this.#kubectl = kubectl;
    this.#kubeconfig = kubeconfig;
  }

  groups(): ApiGroup[] {
    const { groups } = this.#get<{ groups: { name: string; versions: { version: string }[] }[] }>('/apis');
    const named = groups.map(({ name, versions }) => ({ name, versions: versions.map(({ version }) => version) }));
    return [{ name: '', versions: ['v1'] }, ...named];
  }

  resources(apiVersion: string): ApiResource[] {
    const { resources } = this.#get<{ resources: DiscoveredResource[] }>(pathOf(apiVersion));
    return resources
      .filter(({ name }) => !name.includes('/'))
      .map(({ name: plural, singularName, kind, namespaced, verbs, shortNames, categories, storageVersionHash }) => ({
        ...splitApiVersion(apiVersion),
        plural,
        singular: singularName,
        kind,
        namespaced,
        verbs,
        shortNames: shortNames ?? [],
        categories: categories ?? [],
        storageVersionHash,
        subresources: resources
          .filter(({ name }) => name.startsWith(`${plural}/`))
          .map(({ name, kind, group, version, verbs }) => ({
            name: name.slice(plural.length + 1),
            kind,
            group,
            version,
            verbs,
          })),
      }));
  }

  /** The schemas of the document for a path such as `/apis/apps/v1`. */
  schemas(path: string): [string, Schema][] {
    return Object.entries(this.#get<{ components: { schemas: object } }>(`/openapi/v3${path}`).components.schemas);
  }

  #get<T>(path: string): T {
    const args = ['--kubeconfig', this.#kubeconfig, 'get', '--raw', path];
    return JSON.parse(execFileSync(this.#kubectl, args, { encoding: 'utf8', maxBuffer: 2 ** 26 })) as T;
  }
}

export function pathOf(apiVersion: string): string {
  return apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
}
