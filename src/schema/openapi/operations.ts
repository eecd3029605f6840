// The operations that the API offers, in a form that both OpenAPI dialects are written from.
import { joinApiVersion } from '../../kube/kind.ts';
import type { ApiResource, ApiSubresource, Catalog } from '../catalog/catalog.ts';
import { META } from '../catalog/records.ts';
import { type CustomVersion, customResource, customTypeName, listKindOf } from './custom.ts';

export interface Operation {
  readonly path: string;
  readonly method: string;
  readonly id: string;
  readonly tag: string;
  readonly description: string;
  /** Query parameters, by name, with their JSON types. */
  readonly query: ReadonlyMap<string, string>;
  readonly consumes?: readonly string[];
  readonly body?: { readonly type: string; readonly required: boolean };
  readonly produces: readonly string[];
  readonly statuses: readonly number[];
  /** The name of the type that is returned; without one, it is text. */
  readonly returns?: string;
  readonly action?: string;
  readonly kind?: { readonly group: string; readonly version: string; readonly kind: string };
}

/** What sets one operation on a resource apart from the others. */
interface Variant extends Pick<Operation, 'method' | 'description' | 'body' | 'returns'> {
  /** The operation's id is its verb, the group version, and its noun. */
  readonly verb: string;
  readonly noun: string;
  readonly path: string;
  /** The types whose fields are its query parameters. */
  readonly options?: readonly string[];
  readonly action?: string;
  readonly consumes?: readonly string[];
  readonly produces?: readonly string[];
  readonly statuses?: readonly number[];
}

/** A resource or subresource. */
interface Target {
  readonly path: string;
  readonly noun: string;
  readonly type: string;
  /** How descriptions name it: `status of `, or nothing. */
  readonly part: string;
}

const TEXT_TYPES = ['application/json', 'application/yaml'];
export const MEDIA_TYPES = [...TEXT_TYPES, 'application/vnd.kubernetes.protobuf'];
const WATCH_TYPES = [
  ...MEDIA_TYPES,
  'application/json;stream=watch',
  'application/vnd.kubernetes.protobuf;stream=watch',
];
const PATCH_TYPES = ['json-patch+json', 'merge-patch+json', 'strategic-merge-patch+json', 'apply-patch+yaml'];
const PROXY_METHODS = ['get', 'put', 'post', 'delete', 'options', 'head', 'patch'];
const QUERY_TYPES = new Map([
  ['string', 'string'],
  ['boolean', 'boolean'],
  ['int32', 'integer'],
  ['int64', 'integer'],
]);
const LIST_OPTIONS = `${META}.ListOptions`;
const DELETE_OPTIONS = `${META}.DeleteOptions`;
const STATUS = `${META}.Status`;

/** Deleting one of these answers with the object, not with a Status. */
const RETURNED_ON_DELETE = new Set([
  'persistentvolumeclaims',
  'persistentvolumes',
  'pods',
  'podtemplates',
  'resourcequotas',
  'serviceaccounts',
  'services',
  'deviceclasses',
  'resourceclaims',
  'resourceclaimtemplates',
  'resourceslices',
  'csidrivers',
  'csinodes',
  'storageclasses',
  'volumeattachments',
  'volumeattributesclasses',
]);

/** `/api/v1` or `/apis/apps/v1`; without a version, the path of the group. */
export function apiPath(group: string, version?: string): string {
  return `${group === '' ? '/api' : `/apis/${group}`}${version === undefined ? '' : `/${version}`}`;
}

/** `rbacAuthorization` for `rbac.authorization.k8s.io`. */
export function groupTag(group: string): string {
  const words = (group || 'core').replace(/\.k8s\.io$/, '').split(/[^a-z\d]+/i);
  return words.map((word, index) => (index === 0 ? word : capitalised(word))).join('');
}

export function capitalised(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}

export function builtInOperations(catalog: Catalog, resource: ApiResource): Operation[] {
  const typeOf = (kind: string, { group = resource.group, version = resource.version } = {}): string =>
    catalog.typeName(joinApiVersion(group, version), kind) ?? '';
  return new ResourceOperations(catalog, resource, typeOf(resource.kind), typeOf(`${resource.kind}List`)).all((sub) =>
    typeOf(sub.kind, sub),
  );
}

/** Custom resources know no protobuf and no strategic merge patch, and publish no watches. */
export function customOperations(catalog: Catalog, custom: CustomVersion): Operation[] {
  const resource = customResource(custom);
  const typeOf = (kind: string): string => customTypeName(resource.group, resource.version, kind);
  const operations = new ResourceOperations(catalog, resource, typeOf(resource.kind), typeOf(listKindOf(custom)));
  return operations
    .all(({ name, kind }) => (name === 'scale' ? 'io.k8s.api.autoscaling.v1.Scale' : typeOf(kind)))
    .map((operation) => {
      const { method, action, consumes, query } = operation;
      const common = { ...operation, consumes: TEXT_TYPES, produces: TEXT_TYPES };
      if (action === 'get') return { ...common, query: new Map([...query, ['resourceVersion', 'string']]) };
      if (action === 'deletecollection') return { ...common, body: undefined, query: queryOf(catalog, [LIST_OPTIONS]) };
      if (method !== 'patch') return common;
      return { ...common, statuses: [200], consumes: consumes?.filter((type) => !type.includes('strategic')) };
    });
}

function queryOf(catalog: Catalog, options: readonly string[], { pretty = true } = {}): Map<string, string> {
  const query = new Map<string, string>(pretty ? [['pretty', 'string']] : []);
  for (const [name, , type] of options.flatMap((each) => catalog.record(each).fields)) {
    const scalar = typeof type === 'object' && 'list' in type ? type.list : type;
    const jsonType = QUERY_TYPES.get(scalar as string);
    if (jsonType !== undefined) query.set(name, jsonType);
  }
  return query;
}

class ResourceOperations {
  readonly #catalog: Catalog;
  readonly #resource: ApiResource;
  readonly #type: string;
  readonly #listType: string;
  readonly #collection: string;
  readonly #noun: string;

  constructor(catalog: Catalog, resource: ApiResource, type: string, listType: string) {
    this.#catalog = catalog;
    this.#resource = resource;
    this.#type = type;
    this.#listType = listType;
    this.#collection = `${resource.namespaced ? '/namespaces/{namespace}' : ''}/${resource.plural}`;
    this.#noun = `${resource.namespaced ? 'Namespaced' : ''}${resource.kind}`;
  }

  all(typeOf: (subresource: ApiSubresource) => string): Operation[] {
    const { verbs, subresources } = this.#resource;
    return [
      ...verbs.flatMap((verb) => this.#onResource(verb)).map((variant) => this.#operation(variant)),
      ...subresources.flatMap((subresource) =>
        this.#onSubresource(subresource, typeOf(subresource)).map((variant) => this.#operation(variant, subresource)),
      ),
    ];
  }

  #operation(variant: Variant, subresource?: ApiSubresource): Operation {
    const { group, version, kind } = this.#resource;
    const { verb, noun, path, options = [], action = variant.method, ...rest } = variant;
    const query = queryOf(this.#catalog, options, { pretty: action !== 'connect' });
    if (action === 'deletecollection') for (const name of ['watch', 'allowWatchBookmarks']) query.delete(name);
    return {
      consumes: ['*/*'],
      produces: MEDIA_TYPES,
      statuses: [200],
      ...rest,
      path: apiPath(group, version) + path,
      id: verb + capitalised(groupTag(group)) + capitalised(version) + noun,
      tag: `${groupTag(group)}_${version}`,
      query,
      action,
      kind: {
        group: subresource?.group ?? group,
        version: subresource?.version ?? version,
        kind: subresource?.kind ?? kind,
      },
    };
  }

  #onResource(verb: string): Variant[] {
    const whole = { path: this.#collection, noun: this.#noun, type: this.#type, part: '' };
    const item = { ...whole, path: `${this.#collection}/{name}` };
    if (verb === 'list') return this.#lists();
    if (verb === 'watch') return this.#watches();
    if (verb === 'delete' || verb === 'deletecollection') return [this.#deletion(verb)];
    return [this.#readOrWrite(verb, verb === 'create' ? whole : item)];
  }

  #onSubresource({ name, kind, verbs }: ApiSubresource, type: string): Variant[] {
    const path = `${this.#collection}/{name}/${name}`;
    const target = { path, noun: this.#noun + capitalised(name), type, part: `${name} of ` };
    if (kind.endsWith('Options')) return this.#connections(target, name === 'proxy');
    const variants = verbs.map((verb) => this.#readOrWrite(verb, target));
    if (name !== 'log') return variants;
    const log = { options: [`${type}LogOptions`], returns: undefined, produces: ['text/plain', ...MEDIA_TYPES] };
    return variants.map((variant) => ({ ...variant, ...log }));
  }

  #readOrWrite(verb: string, { path, noun, type, part }: Target): Variant {
    const common = { path, noun, returns: type };
    const specified = `${part}the specified ${this.#resource.kind}`;
    const write = { ...common, body: { type, required: true }, statuses: [200, 201] };
    switch (verb) {
      case 'get':
        return { ...common, method: 'get', verb: 'read', description: `read ${specified}` };
      case 'create': {
        const description = `create ${part}${withArticle(this.#resource.kind)}`;
        return {
          ...write,
          method: 'post',
          verb,
          description,
          options: [`${META}.CreateOptions`],
          statuses: [200, 201, 202],
        };
      }
      case 'update':
        return {
          ...write,
          method: 'put',
          verb: 'replace',
          description: `replace ${specified}`,
          options: [`${META}.UpdateOptions`],
        };
      default:
        return {
          ...write,
          method: 'patch',
          verb,
          description: `partially update ${specified}`,
          options: [`${META}.PatchOptions`],
          body: { type: `${META}.Patch`, required: true },
          consumes: PATCH_TYPES.map((patchType) => `application/${patchType}`),
        };
    }
  }

  #deletion(action: 'delete' | 'deletecollection'): Variant {
    const { kind, plural, verbs } = this.#resource;
    const common = { method: 'delete', verb: 'delete', action, body: { type: DELETE_OPTIONS, required: false } };
    if (action === 'deletecollection') {
      const [description, options] = [`delete collection of ${kind}`, [LIST_OPTIONS, DELETE_OPTIONS]];
      return {
        ...common,
        path: this.#collection,
        noun: `Collection${this.#noun}`,
        description,
        options,
        returns: STATUS,
      };
    }
    return {
      ...common,
      path: `${this.#collection}/{name}`,
      noun: this.#noun,
      description: `delete ${withArticle(kind)}`,
      options: [DELETE_OPTIONS],
      statuses: [200, 202],
      returns: RETURNED_ON_DELETE.has(plural) && verbs.includes('watch') ? this.#type : STATUS,
    };
  }

  #lists(): Variant[] {
    const { kind, plural, namespaced, verbs } = this.#resource;
    const list = {
      method: 'get',
      verb: 'list',
      action: 'list',
      path: this.#collection,
      noun: this.#noun,
      description: `list ${verbs.includes('watch') ? 'or watch ' : ''}objects of kind ${kind}`,
      options: [LIST_OPTIONS],
      produces: WATCH_TYPES,
      returns: this.#listType,
    };
    return namespaced ? [list, { ...list, path: `/${plural}`, noun: `${kind}ForAllNamespaces` }] : [list];
  }

  /** The deprecated paths under `/watch`. */
  #watches(): Variant[] {
    const { kind, plural, namespaced } = this.#resource;
    const list = {
      method: 'get',
      verb: 'watch',
      action: 'watchlist',
      path: `/watch${this.#collection}`,
      noun: `${this.#noun}List`,
      description: `watch ${kind} (deprecated in favour of the 'watch' parameter of a list)`,
      options: [LIST_OPTIONS],
      produces: WATCH_TYPES,
      returns: `${META}.WatchEvent`,
    };
    const one = { ...list, action: 'watch', path: `${list.path}/{name}`, noun: this.#noun };
    return namespaced
      ? [list, one, { ...list, path: `/watch/${plural}`, noun: `${kind}ListForAllNamespaces` }]
      : [list, one];
  }

  #connections({ path, noun, type, part }: Target, proxy: boolean): Variant[] {
    return (proxy ? PROXY_METHODS : ['get', 'post']).flatMap((method) => {
      const connection = {
        method,
        verb: 'connect',
        action: 'connect',
        path,
        noun: capitalised(method) + noun,
        description: `connect ${method.toUpperCase()} requests to ${part}${this.#resource.kind}`,
        options: [type],
        produces: ['*/*'],
      };
      return proxy
        ? [connection, { ...connection, path: `${path}/{path}`, noun: `${connection.noun}WithPath` }]
        : [connection];
    });
  }
}

function withArticle(kind: string): string {
  if (/[^s]s$/.test(kind)) return kind;
  return `${/^[AEIOU]/.test(kind) ? 'an' : 'a'} ${kind}`;
}
