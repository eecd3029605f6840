import { BoundedMap } from '../../kube/bounded-map.ts';
import { badRequest, expired, notFound } from '../../kube/errors.ts';
import { keyOf } from '../../kube/kind.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { Entry, View } from '../../store/store.ts';
import type { RegistryRequest } from '../request.ts';
import type { Resource } from '../resource.ts';
import { entriesIn } from '../stored-objects.ts';
import { type Filter, filterOf } from './filter.ts';
import { ContinueExpired, formatContinue, parseContinue, requireReached, revisionOf } from './revisions.ts';

export interface ObjectList {
  readonly kind: string;
  readonly apiVersion: string;
  readonly metadata: {
    readonly resourceVersion?: string;
    readonly continue?: string;
    readonly remainingItemCount?: number;
  };
  readonly items: readonly KubeObject[];
}

/** How many objects are converted at once; a conversion webhook gets them in one request. */
const CHUNK = 500;
const CHUNKS_PER_TURN = 50;

/** The views that lists are being paged through, which may outlast the history of a busy collection. */
const pagedViews = (): BoundedMap<string, View<KubeObject>> => new BoundedMap(8);

export async function get({ resource, call, services }: RegistryRequest): Promise<KubeObject> {
  const { strategy, kind } = resource;
  if (call.parameters.resourceVersion) requireReached(revisionOf(call), services.store.revision);
  const stored = strategy.compute
    ? (await strategy.compute(call.namespace, services)).find(({ metadata }) => metadata.name === call.name)
    : resource.collection.get(keyOf(call))?.value;
  if (stored === undefined) throw notFound(kind, call.name);
  return resource.fromStored(stored);
}

function viewFor({ resource: { collection }, call, services }: RegistryRequest): {
  view: View<KubeObject>;
  start?: string;
} {
  const { resourceVersionMatch, limit, continue: token } = call.parameters;
  const revision = revisionOf(call);
  if (token) {
    const { revision: pinned, start } = parseContinue(token);
    if (revision > 0) throw badRequest('specifying resource version is not allowed when using continue');
    requireReached(pinned, services.store.revision);
    const view =
      pinned < 0
        ? collection.view()
        : (services.once(pagedViews).get(`${collection.name}${pinned}`) ?? collection.view(pinned));
    if (view === undefined) throw new ContinueExpired(start);
    return { view, start };
  }
  requireReached(revision, services.store.revision);
  const exact = revision > 0 && (resourceVersionMatch === 'Exact' || (!resourceVersionMatch && (limit ?? 0) > 0));
  const view = exact ? collection.view(revision) : collection.view();
  if (view === undefined) throw expired('The resourceVersion for the provided list is too old.');
  return { view };
}

/** The entries that a filter can match, without testing them. */
export function candidates(
  { kind }: Resource,
  view: View<KubeObject>,
  { namespace, name }: Filter,
  start?: string,
): Iterable<Entry<KubeObject>> {
  if (name === '' || (kind.namespaced && namespace === '')) return entriesIn(view, namespace, start);
  const entry = view.get(keyOf({ name, namespace }));
  return entry && entry.key >= (start ?? '') ? [entry] : [];
}

function take<T>(iterator: Iterator<T>, count: number): T[] {
  const taken: T[] = [];
  for (let step; taken.length < count && !(step = iterator.next()).done; ) taken.push(step.value);
  return taken;
}

export async function list(request: RegistryRequest): Promise<ObjectList> {
  const { resource, call, services } = request;
  const { limit: asked = 0, resourceVersion } = call.parameters;
  const head = { kind: resource.listKind, apiVersion: resource.kind.apiVersion };
  const filter = filterOf(resource, call);
  const passing = (objects: readonly KubeObject[]): readonly KubeObject[] =>
    filter.test ? objects.filter(filter.test) : objects;
  const computed = resource.strategy.compute?.(call.namespace, services);
  if (computed) return { ...head, metadata: {}, items: passing(await computed) };

  const { view, start } = viewFor(request);
  // The real server answers `resourceVersion=0` from its cache, in one page.
  const limit = asked > 0 && resourceVersion !== '0' ? asked : Number.POSITIVE_INFINITY;
  // A token holds a key within the namespace, so that it cannot lead out of it.
  const prefix = filter.namespace && `${filter.namespace}/`;
  const entries = candidates(resource, view, filter, start === undefined ? undefined : prefix + start)[
    Symbol.iterator
  ]();
  const items: KubeObject[] = [];
  let last = '';
  for (let chunks = 1; items.length < limit; chunks++) {
    // The view does not change, so other requests can be let in.
    if (chunks % CHUNKS_PER_TURN === 0) await services.clock.nextTurn();
    const chunk = take(entries, Math.min(limit - items.length, CHUNK));
    if (chunk.length === 0) break;
    const stored = chunk.map(({ value }) => value);
    items.push(...passing(resource.strategy.conversion ? await resource.allFromStored(stored) : stored));
    last = (chunk.at(-1) as Entry<KubeObject>).key;
  }

  const metadata = { resourceVersion: String(view.revision) };
  if (entries.next().done) return { ...head, metadata, items };
  services.once(pagedViews).set(`${resource.collection.name}${view.revision}`, view);
  const token = formatContinue({ revision: view.revision, start: `${last.slice(prefix.length)}\0` });
  const remainingItemCount = filter.test ? undefined : 1 + count(entries);
  return { ...head, metadata: { ...metadata, continue: token, remainingItemCount }, items };
}

function count(iterator: Iterator<unknown>): number {
  let total = 0;
  while (!iterator.next().done) total++;
  return total;
}
