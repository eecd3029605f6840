// The documents under /api and /apis that say what is served.
import { compareText } from '../kube/json.ts';
import { joinApiVersion } from '../kube/kind.ts';
import { compareApiVersions } from '../kube/version.ts';
import type { Services } from '../registry/context.ts';
import type { Resource } from '../registry/resource.ts';
import type { ApiResource } from '../schema/catalog/catalog.ts';

/** A group version that another server serves. Without `resources`, that server is not available. */
export interface RemoteVersion {
  readonly group: string;
  readonly version: string;
  readonly resources?: readonly ApiResource[];
}

type Member = Pick<Resource, 'info' | 'custom'>;

/** Resources by version, in order of preference. Those of an unavailable version are unknown. */
type Versions = ReadonlyMap<string, readonly Member[] | undefined>;

type Groups = ReadonlyMap<string, Versions>;

const nonEmpty = <T>(list: readonly T[]): readonly T[] | undefined => (list.length > 0 ? list : undefined);

function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return groups;
}

function groupsOf({ catalog, resources }: Services): Groups {
  const builtIn = catalog.groups.map(({ name }) => name);
  const place = (group: string): number => (builtIn.includes(group) ? builtIn.indexOf(group) : builtIn.length);
  const sorted = resources
    .all()
    .sort(
      ({ info: a }, { info: b }) =>
        place(a.group) - place(b.group) ||
        compareText(a.group, b.group) ||
        compareApiVersions(a.version, b.version) ||
        compareText(a.plural, b.plural),
    );
  const byGroup = [...groupBy(sorted, ({ info }) => info.group)];
  return new Map(byGroup.map(([group, members]) => [group, groupBy(members, ({ info }) => info.version)]));
}

function withRemote(local: Groups, remote: Iterable<RemoteVersion>): Groups {
  const groups = new Map(local);
  for (const { group, version, resources } of remote) {
    const versions = new Map(groups.get(group)).set(
      version,
      resources?.map((info) => ({ info, custom: true })),
    );
    groups.set(group, new Map([...versions].sort(([a], [b]) => compareApiVersions(a, b))));
  }
  return groups;
}

function describeGroup(name: string, versions: Versions): object {
  const listed = [...versions.keys()].map((version) => ({ groupVersion: joinApiVersion(name, version), version }));
  return { name, versions: listed, preferredVersion: listed[0] };
}

function resourceList(group: string, version: string, members: readonly Member[]): object {
  const resources = members.flatMap(({ info }) => {
    const { plural, singular, namespaced, kind, verbs, shortNames, categories, storageVersionHash } = info;
    return [
      {
        name: plural,
        singularName: singular,
        namespaced,
        kind,
        verbs,
        shortNames: nonEmpty(shortNames),
        categories: nonEmpty(categories),
        storageVersionHash,
      },
      ...info.subresources.map((each) => ({ ...each, name: `${plural}/${each.name}`, singularName: '', namespaced })),
    ];
  });
  const apiVersion = group === '' ? undefined : 'v1';
  return { kind: 'APIResourceList', apiVersion, groupVersion: joinApiVersion(group, version), resources };
}

function aggregatedResource({ info, custom }: Member): object {
  // Built-in resources leave their own group and version unsaid.
  const own = custom ? { group: info.group, version: info.version } : { group: '', version: '' };
  const subresources = info.subresources.map(({ name, group = own.group, version = own.version, kind, verbs }) => ({
    subresource: name,
    responseKind: { group, version, kind },
    verbs,
  }));
  return {
    resource: info.plural,
    responseKind: { ...own, kind: info.kind },
    scope: info.namespaced ? 'Namespaced' : 'Cluster',
    singularResource: info.singular,
    verbs: info.verbs,
    shortNames: nonEmpty(info.shortNames),
    categories: nonEmpty(info.categories),
    subresources: nonEmpty(subresources),
  };
}

function aggregatedGroup(name: string, versions: Versions): object {
  return {
    metadata: { name: name || undefined },
    versions: [...versions].map(([version, members]) => ({
      version,
      resources: members?.map(aggregatedResource),
      freshness: members ? 'Current' : 'Stale',
    })),
  };
}

/** Gives the same object for a document until what is served changes. */
export class Discovery {
  readonly #services: Services;
  readonly #documents = new Map<string, object>();
  readonly #remote = new Map<string, RemoteVersion>();
  #groups: Groups = new Map();
  #generation = -1;

  constructor(services: Services) {
    this.#services = services;
  }

  /** `/apis`, `/apis/GROUP`, `/apis/GROUP/VERSION` or `/api/v1`. */
  document(path: string): object | undefined {
    return this.#cached(path, (groups) => {
      if (path === '/apis') {
        const named = [...groups].filter(([name]) => name !== '');
        return { kind: 'APIGroupList', apiVersion: 'v1', groups: named.map((group) => describeGroup(...group)) };
      }
      const [, group = '', version] = /^\/(?:api|apis\/([^/]+))(?:\/([^/]+))?$/.exec(path) ?? [];
      const versions = groups.get(group);
      if (version === undefined) {
        return group && versions
          ? { kind: 'APIGroup', apiVersion: 'v1', ...describeGroup(group, versions) }
          : undefined;
      }
      // The list of a remote version comes from its own server, so clients in this process never look for it here.
      const members = this.#current().get(group)?.get(version);
      return members && resourceList(group, version, members);
    });
  }

  /** Everything under `/api` or under `/apis`, in one document. */
  aggregated(root: '/api' | '/apis'): object {
    return this.#cached(`aggregated ${root}`, (groups) => ({
      kind: 'APIGroupDiscoveryList',
      apiVersion: 'apidiscovery.k8s.io/v2',
      metadata: {},
      items: [...groups]
        .filter(([name]) => (name === '') === (root === '/api'))
        .map((each) => aggregatedGroup(...each)),
    })) as object;
  }

  /** Lists, or stops listing, what the APIService of this name stands for. */
  setRemote(name: string, remote: RemoteVersion | undefined): void {
    if (remote) this.#remote.set(name, remote);
    else this.#remote.delete(name);
    this.#documents.clear();
  }

  /** Every group version that is served here, as the path of its document. */
  paths(): string[] {
    return [...this.#current()].flatMap(([group, versions]) =>
      [...versions.keys()].map((version) => (group === '' ? `/api/${version}` : `/apis/${group}/${version}`)),
    );
  }

  #current(): Groups {
    const { generation } = this.#services.resources;
    if (generation !== this.#generation) {
      this.#generation = generation;
      this.#groups = groupsOf(this.#services);
      this.#documents.clear();
    }
    return this.#groups;
  }

  #cached(key: string, build: (groups: Groups) => object | undefined): object | undefined {
    const groups = this.#current();
    const document = this.#documents.get(key) ?? build(withRemote(groups, this.#remote.values()));
    if (document) this.#documents.set(key, document);
    return document;
  }
}
