// Short ways to write steps. Each returns plain data: a Step (see step.ts) or a list of them.
// `more` holds further Step fields, and `query` to append to the path.
import type { Fields } from './json.ts';
import { pathOf, resource } from './kinds.ts';
import { crd, type Manifest, node } from './objects.ts';
import type { Entry, Step, Steps } from './step.ts';

type More = Step & { query?: string; namespace?: string; apiVersion?: string };
type NodeOverrides = Record<string, Fields & { spec?: Fields }>;

export function request(
  method: string,
  reference: string,
  body?: unknown,
  { query, namespace, apiVersion, ...more }: More = {},
): Step {
  const path = pathOf(reference, { namespace, apiVersion });
  return { method, path: query ? `${path}${path.includes('?') ? '&' : '?'}${query}` : path, body, ...more };
}

const typed = (type: string, more?: More): More => ({ ...more, headers: { 'Content-Type': type, ...more?.headers } });
const home = ({ apiVersion, metadata }: Manifest, more?: More): More => ({
  apiVersion,
  namespace: metadata?.namespace,
  ...more,
});
const collectionOf = (object: Manifest): string => resource(object.kind).plural;
const referenceTo = (object: Manifest, subresource?: string): string =>
  [collectionOf(object), object.metadata.name, subresource].filter(Boolean).join('/');
const withQuery = (query: string, more?: More): More => ({
  ...more,
  query: [query, more?.query].filter(Boolean).join('&'),
});

export const get = (reference: string, more?: More): Step => request('GET', reference, undefined, more);
export const del = (reference: string, options?: unknown, more?: More): Step =>
  request('DELETE', reference, options, more);
export const post = (object: Manifest, more?: More): Step =>
  request('POST', collectionOf(object), object, home(object, more));
export const put = (object: Manifest, { subresource, ...more }: More & { subresource?: string } = {}): Step =>
  request('PUT', referenceTo(object, subresource), object, home(object, more));
export const dry = (object: Manifest, more?: More): Step => post(object, withQuery('dryRun=All', more));
export const given = (...objects: Manifest[]): Step[] => objects.map((object) => post(object, { setup: true }));

export const merge = (reference: string, body: unknown, more?: More): Step =>
  request('PATCH', reference, body, typed('application/merge-patch+json', more));
export const strategic = (reference: string, body: unknown, more?: More): Step =>
  request('PATCH', reference, body, typed('application/strategic-merge-patch+json', more));
export const jsonPatch = (reference: string, body: unknown, more?: More): Step =>
  request('PATCH', reference, body, typed('application/json-patch+json', more));
export const applyAt = (reference: string, body: unknown, more?: More): Step =>
  request('PATCH', reference, body, typed('application/apply-patch+yaml', more));
export const apply = (
  manager: string,
  object: Manifest,
  { subresource, force, ...more }: More & { subresource?: string; force?: boolean } = {},
): Step =>
  applyAt(
    referenceTo(object, subresource),
    object,
    home(object, withQuery(`fieldManager=${manager}${force ? '&force=true' : ''}`, more)),
  );

/** Read, change, write back: a client library's Update. */
export const edit = (reference: string, changes: Fields, more?: More): Step[] => [
  get(reference, { setup: true, capture: { current: '' } }),
  request('PUT', reference, changes, { base: 'current', ...more }),
];

const accept = (type: string, more?: More): More => ({
  ...more,
  headers: { Accept: `application/json;as=${type};v=v1;g=meta.k8s.io`, ...more?.headers },
});
export const asTable = accept('Table');
export const table = (reference: string, more?: More): Step =>
  get(reference, withQuery('includeObject=None', accept('Table', more)));
export const metadataOnly = (reference: string, more?: More): Step =>
  get(reference, accept(reference.includes('/') ? 'PartialObjectMetadata' : 'PartialObjectMetadataList', more));

export const until = (reference: string, condition: Fields, more?: More): Step =>
  get(reference, { until: condition, ...more });
export const settle = (reference: string, condition: Fields, more?: More): Step =>
  until(reference, condition, { setup: true, ...more });
export const observed = (reference: string, generation = 1): Step =>
  settle(reference, { 'status.observedGeneration': generation });
export const gone = (reference: string, more?: More): Step =>
  until(reference, { $status: 404 }, { steady: 0, ...more });
/** Repeats a step that has no effect until it answers `status`: admission and RBAC see new rules a moment late. */
export const eventually = (status: number, step: Step): Step => ({ ...step, until: { $status: status }, steady: 0 });
export const setup = (step: Step): Step => ({ ...step, setup: true });
export const each = (list: string, step: Step, limit?: number): Step => ({ ...step, each: pathOf(list), limit });
export const pause = (milliseconds: number): Step => ({ pause: milliseconds });

/** Starts from any state that the server has at hand, unless the reference says where to start. */
export const watch = (name: string, reference: string, more?: More): Step =>
  get(reference, {
    open: name,
    ...withQuery(reference.includes('resourceVersion') ? 'watch=true' : 'watch=true&resourceVersion=0', more),
  });
export const collect = (name: string, count: number, more?: More): Step => ({ collect: name, count, ...more });

export const as = (user: string, ...groups: string[]): More => ({
  headers: { 'Impersonate-User': user, ...(groups.length > 0 && { 'Impersonate-Group': groups }) },
});
export const names = { pick: ['metadata.name'] };
export const keepVersion = (name = 'rv'): More => ({ capture: { [name]: 'metadata.resourceVersion' } });
export const keepUid = (name = 'uid'): More => ({ capture: { [name]: 'metadata.uid' } });

/** The events about one kind of object, once these reasons are all there. */
export const events = (kind: string, reasons: string[]): Step =>
  until(
    `events?fieldSelector=involvedObject.kind=${kind}`,
    { 'items.*.reason': reasons },
    { pick: ['type', 'reason', 'message', 'involvedObject.name', 'source.component', 'reportingComponent'] },
  );

/** Does a kubelet's part for the pods that a selector matches and that are still Pending. */
export const runPods = (selector = '', limit?: number): Step =>
  each(`pods?fieldSelector=status.phase=Pending&labelSelector=${selector}`, setPod('{{item}}', 'Running', true), limit);
export const setPod = (name: string, phase: string, ready: boolean, status?: Fields): Step =>
  strategic(
    `pods/${name}/status`,
    {
      status: {
        phase,
        conditions: [{ type: 'Ready', status: ready ? 'True' : 'False', lastTransitionTime: '2024-01-01T00:00:00Z' }],
        ...status,
      },
    },
    { setup: true, query: 'fieldManager=kubelet' },
  );

/** Ready nodes named `{{ns}}-NAME`, from a map of NAME to overrides. Their cases belong in the `nodes` lane. */
export const readyNodes = (overrides: NodeOverrides): Steps => [
  ...Object.entries(overrides).map(([name, more]) => [
    given(node(name, more)),
    merge(`nodes/{{ns}}-${name}`, { spec: { taints: more.spec?.taints ?? null } }, { setup: true }),
  ]),
  pause(200),
];
export const withNodes = (overrides: NodeOverrides, ...steps: Steps): Entry => ({
  lane: 'nodes',
  steps: [readyNodes(overrides), ...steps],
});
export const alone = (...steps: Steps): Entry => ({ lane: 'alone', steps });

/** Defines Widget (see `crd` in objects.ts) and waits until it is served. */
export const widgets = (...args: Parameters<typeof crd>): Steps => [
  given(crd(...args)),
  settle('widgets', { $status: 200 }),
];
