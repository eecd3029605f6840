// How to reach the server behind an APIService, and what it says that it serves.
import type { OutgoingHttpHeaders } from 'node:http';
import { MASTERS } from '../../auth/users.ts';
import type { User } from '../../kube/request.ts';
import { seconds } from '../../kube/time.ts';
import type { APIResourceList, APIServiceSpec } from '../../kube/types.ts';
import { describeNetworkError } from '../../registry/webhook-client.ts';
import type { Services } from '../../registry/context.ts';
import type { ApiResource } from '../../schema/catalog/catalog.ts';
import { parseJson } from '../../schema/json.ts';
import { normalise } from '../../schema/normalise.ts';
import type { Shape } from '../../schema/shape.ts';
import type { Destination } from '../../transport/dial.ts';
import { request } from '../../transport/request.ts';

const AGGREGATOR: User = { username: 'system:kube-aggregator', groups: [MASTERS] };
const CHECK_TIMEOUT = seconds(5);

/** Header values are bytes. */
const asBytes = (text: string): string => Buffer.from(text).toString('latin1');

/** The extension server believes these because of the client certificate that comes with them. */
export function identityHeaders({ username, uid, groups, extra = {} }: User): OutgoingHttpHeaders {
  const extras = Object.entries(extra).map(([key, values]) => [
    `x-remote-extra-${encodeURIComponent(key).replace(/[()]/g, (bracket) => (bracket === '(' ? '%28' : '%29'))}`,
    values.map(asBytes),
  ]);
  return {
    'x-remote-user': asBytes(username),
    'x-remote-group': groups.map(asBytes),
    ...(uid && { 'x-remote-uid': asBytes(uid) }),
    ...Object.fromEntries(extras),
  };
}

function resourcesOf({ resources }: APIResourceList, { group = '', version = '' }: APIServiceSpec): ApiResource[] {
  const listed = resources ?? [];
  // A server of custom metrics lists subresources without their resource.
  const plurals = new Set(listed.map(({ name }) => name.replace(/\/.*/, '')));
  return Array.from(plurals, (plural) => {
    const children = listed.filter(({ name }) => name.startsWith(`${plural}/`));
    const own = listed.find(({ name }) => name === plural);
    return {
      group,
      version,
      plural,
      singular: own?.singularName ?? '',
      kind: own?.kind ?? '',
      namespaced: (own ?? children[0])?.namespaced ?? false,
      verbs: own?.verbs ?? [],
      shortNames: own?.shortNames ?? [],
      categories: own?.categories ?? [],
      subresources: children.map((each) => ({
        ...each,
        name: each.name.slice(plural.length + 1),
        verbs: each.verbs ?? [],
      })),
    };
  });
}

/** The server's resources, or why they cannot be had. */
export async function discover(
  { catalog, backends }: Services,
  spec: APIServiceSpec,
  { server, ...tls }: Destination,
): Promise<ApiResource[] | string> {
  const url = `${server.origin}/apis/${spec.group}/${spec.version}`;
  const failure = `failing or missing response from ${url}`;
  try {
    const headers = { accept: 'application/json', ...identityHeaders(AGGREGATOR) };
    const { status, body } = await request({ ...tls, url, headers, timeout: CHECK_TIMEOUT, signal: backends.signal });
    if (status >= 300) return `${failure}: bad status from ${url}: ${status}`;
    const shape = catalog.kindShape('v1', 'APIResourceList') as Shape;
    return resourcesOf(normalise<APIResourceList>(shape, parseJson(body.toString())), spec);
  } catch (error) {
    return `${failure}: Get "${url}": ${describeNetworkError(error)}`;
  }
}
