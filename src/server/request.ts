// From a method and a URL to what they ask of the API.
import { badRequest, noSuchResource } from '../kube/errors.ts';
import { own } from '../kube/json.ts';
import type { ResourceTarget, User, Verb } from '../kube/request.ts';
import type { Exchange, Upgrade } from '../transport/exchange.ts';

export interface ResourceAddress extends ResourceTarget {
  /** Undefined for a method that means nothing to the API. */
  readonly verb: Verb | undefined;
  /** The segments after the subresource, still escaped, which only `proxy` has. */
  readonly rest: readonly string[];
}

/** An authenticated request. */
export interface ServerRequest {
  readonly exchange: Exchange;
  readonly upgrade: Upgrade | undefined;
  readonly user: User;
  /** Without a trailing slash. */
  readonly path: string;
  readonly query: URLSearchParams;
  /** Undefined if the path is not that of a resource. */
  readonly address: ResourceAddress | undefined;
  /** For the `Warning` headers of the answer. */
  readonly warnings: string[];
}

/** Answers what the registry does not: other paths, streams, aggregated APIs. The request is authorised before `serve`. */
export interface Route {
  matches(request: ServerRequest): boolean;
  /** A thrown `StatusError` becomes the answer. */
  serve(request: ServerRequest): Promise<void> | void;
}

const NAMESPACE_SUBRESOURCES: readonly string[] = ['status', 'finalize'];
const VERBS: Readonly<Record<string, Verb>> = {
  GET: 'get',
  HEAD: 'get',
  POST: 'create',
  PUT: 'update',
  PATCH: 'patch',
  DELETE: 'delete',
};

/** Go's rule for a boolean parameter: anything but `0` and `false` is true. */
export function flagOf(query: URLSearchParams, name: string): boolean | undefined {
  const value = query.get(name);
  return value === null ? undefined : value !== '0' && value.toLowerCase() !== 'false';
}

function unescaped(segment = ''): string {
  try {
    return segment.includes('%') ? decodeURIComponent(segment) : segment;
  } catch {
    throw badRequest(`invalid URL escape in ${segment}`);
  }
}

/** A name becomes part of a key, so an escaped slash in it must not reach the store. */
function nameIn(segment: string | undefined): string {
  const name = unescaped(segment);
  if (name.includes('/')) throw noSuchResource();
  if (name.includes('%')) throw badRequest(`Name parameter invalid: "${name}": may not contain '%'`);
  return name;
}

export function addressOf(method: string, path: string, query: URLSearchParams): ResourceAddress | undefined {
  const parts = path.split('/');
  if (parts[1] !== 'api' && parts[1] !== 'apis') return undefined;
  let at = parts[1] === 'api' ? 2 : 3;
  const group = at === 2 ? '' : unescaped(parts[2]);
  const version = unescaped(parts[at++]);
  const legacyWatch = parts[at] === 'watch' && parts.length > at + 1;
  if (legacyWatch) at++;
  if (parts[at] === undefined) return undefined;

  const scoped =
    parts[at] === 'namespaces' && parts.length > at + 2 && !NAMESPACE_SUBRESOURCES.includes(parts[at + 2] as string);
  const namespace = scoped ? nameIn(parts[at + 1]) : '';
  if (scoped) at += 2;
  const name = nameIn(parts[at + 1]);
  let verb = own(VERBS, method);
  if (verb === 'get' && (legacyWatch || name === '')) verb = legacyWatch || flagOf(query, 'watch') ? 'watch' : 'list';
  if (verb === 'delete' && name === '') verb = 'deletecollection';
  const subresource = unescaped(parts[at + 2]);
  return {
    verb,
    group,
    version,
    plural: unescaped(parts[at]),
    subresource,
    namespace,
    name,
    rest: parts.slice(at + 3),
  };
}
