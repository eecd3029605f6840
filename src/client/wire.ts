// A call as an HTTP request, and the server's JSON as a call's result.
import { badRequest, type Failure, noSuchResource, StatusError } from '../kube/errors.ts';
import { isObject, quote } from '../kube/json.ts';
import { pathSegmentProblems } from '../kube/names.ts';
import { PATCH_CONTENT_TYPES, type ResourceCall, type Verb } from '../kube/request.ts';
import type { Message } from '../transport/channel.ts';

const METHODS: Readonly<Record<Verb, string>> = {
  get: 'GET',
  list: 'GET',
  watch: 'GET',
  create: 'POST',
  update: 'PUT',
  patch: 'PATCH',
  delete: 'DELETE',
  deletecollection: 'DELETE',
};

const REASONS: Readonly<Record<number, string>> = {
  400: 'BadRequest',
  401: 'Unauthorized',
  403: 'Forbidden',
  404: 'NotFound',
  405: 'MethodNotAllowed',
  409: 'Conflict',
  410: 'Expired',
  429: 'TooManyRequests',
  503: 'ServiceUnavailable',
  504: 'Timeout',
};

/** A name that is empty or holds a slash would address something else: the whole collection, for one. */
function segment(name: string): string {
  const [problem] = name === '' ? ['may not be empty'] : pathSegmentProblems(name);
  if (problem) throw badRequest(`invalid resource name ${quote(name)}: ${problem}`);
  return `/${encodeURIComponent(name)}`;
}

function pathOf({ verb, group, version, plural, subresource, namespace, name }: ResourceCall): string {
  const root = group === '' ? `/api/${version}` : `/apis/${group}/${version}`;
  const collection = `${root}${namespace && `/namespaces${segment(namespace)}`}/${plural}`;
  const named = subresource !== '' || ['get', 'update', 'patch', 'delete'].includes(verb);
  return named ? `${collection}${segment(name)}${subresource && `/${subresource}`}` : collection;
}

function queryOf(
  parameters: Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>,
): string {
  const pairs = Object.entries(parameters).flatMap(([key, values]) =>
    [values ?? []].flat().map((value) => `${key}=${encodeURIComponent(value)}`),
  );
  return pairs.length > 0 ? `?${pairs.join('&')}` : '';
}

export function requestOf(call: ResourceCall): Message {
  const { dryRun, gracePeriodSeconds, propagationPolicy, orphanDependents, preconditions, ...rest } = call.parameters;
  const method = METHODS[call.verb];
  const deleting = method === 'DELETE';
  const body = deleting
    ? { dryRun, gracePeriodSeconds, propagationPolicy, orphanDependents, preconditions }
    : call.body;
  const query = queryOf({ ...rest, dryRun: deleting ? undefined : dryRun, watch: call.verb === 'watch' || undefined });
  const contentType = call.patchType ? PATCH_CONTENT_TYPES[call.patchType] : 'application/json';
  return {
    method,
    path: pathOf(call) + query,
    headers: { 'user-agent': call.userAgent, ...(body !== undefined && { 'content-type': contentType }) },
    body: body === undefined ? undefined : JSON.stringify(body),
  };
}

export function errorOfStatus({ code, reason = '', message, details }: Failure): StatusError {
  return new StatusError(code, reason, message, details);
}

/** Proxies and load balancers refuse with text of their own, not with a `Status`. */
export function errorOfAnswer(code: number, text: string): StatusError {
  try {
    const body: unknown = JSON.parse(text);
    if (isObject(body) && body.kind === 'Status') return errorOfStatus({ ...(body as unknown as Failure), code });
  } catch {
    // Reported below, as text.
  }
  if (code === 404) return noSuchResource();
  return new StatusError(code, REASONS[code] ?? '', `the server answered ${code}: ${text.trim().slice(0, 200)}`);
}

/** The server leaves `apiVersion` and `kind` off the items of a built-in kind's list. */
export function withTypedItems(answer: unknown): unknown {
  const list = answer as { apiVersion: string; kind: string; items?: readonly object[] | null };
  const { apiVersion } = list;
  const kind = list.kind.replace(/List$/, '');
  return { ...list, items: (list.items ?? []).map((item) => ({ kind, apiVersion, ...item })) };
}
