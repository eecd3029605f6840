// Empties a namespace that is being deleted, and then lets it go.
import { onStop } from '../../client/component.ts';
import type { ServedKind } from '../../client/discovery.ts';
import { ignoreNotFound, isNotFound, messageOf, serviceUnavailable } from '../../kube/errors.ts';
import type { Kind } from '../../kube/kind.ts';
import type { Watch } from '../../kube/request.ts';
import { seconds } from '../../kube/time.ts';
import { Namespace, Pod } from '../../kube/types.ts';
import { defineController, type ReconcileContext, revisitIn, settled } from '../controller.ts';
import { deletionConditions, type Sweep } from './namespace-conditions.ts';

const FINALIZER = 'kubernetes';
/** The real controller's pause, in which every API server learns that the namespace admits nothing new. */
const GRACE_PERIOD = seconds(5);
/** Changes to what remains are gathered for this long, since each pass lists every kind. */
const BATCH_PERIOD = 250;
const BACKGROUND = { propagationPolicy: 'Background' };

/** By namespace: the watches on what is left in it. */
type Vigils = Map<string, Watch[]>;

const isPods = ({ group, plural }: Kind): boolean => group === Pod.group && plural === Pod.plural;

async function sweepKind(
  { client }: ReconcileContext,
  kind: ServedKind,
  namespace: string,
  sweep: Sweep,
): Promise<void> {
  try {
    let page = await client.list(kind, { namespace });
    const untouched = page.items.filter(({ metadata }) => !metadata.deletionTimestamp);
    if (untouched.length > 0) {
      if (kind.verbs.includes('deletecollection')) await client.deleteCollection(kind, { namespace, ...BACKGROUND });
      else for (const { metadata } of untouched) await client.delete(kind, metadata, BACKGROUND).catch(ignoreNotFound);
      page = await client.list(kind, { namespace });
    }
    const { items, metadata } = page;
    if (items.length > 0) sweep.remaining.push({ kind, items, resourceVersion: metadata.resourceVersion });
  } catch (error) {
    if (!isNotFound(error)) sweep.failures.push(messageOf(error));
  }
}

/** Pods go first, so that none runs on without the policies and secrets that surround it. */
async function sweepNamespace(context: ReconcileContext, namespace: string): Promise<Sweep> {
  const kinds = (await context.client.kinds()).filter(
    ({ namespaced, verbs }) => namespaced && verbs.includes('delete') && verbs.includes('list'),
  );
  const sweep: Sweep = { remaining: [], failures: [] };
  for (const kind of kinds.filter(isPods)) await sweepKind(context, kind, namespace, sweep);
  if (sweep.remaining.length > 0) return sweep;
  for (const kind of kinds) if (!isPods(kind)) await sweepKind(context, kind, namespace, sweep);
  return sweep;
}

function endVigil(vigils: Vigils, name: string): void {
  for (const watch of vigils.get(name) ?? []) watch.stop();
  vigils.delete(name);
}

/** Waits on watches, so that a namespace which a finalizer holds for days costs nothing. */
async function beginVigil(
  context: ReconcileContext,
  vigils: Vigils,
  name: string,
  { remaining }: Sweep,
): Promise<void> {
  const watches: Watch[] = [];
  vigils.set(name, watches);
  const wake = (): void => context.enqueue({ name }, BATCH_PERIOD);
  for (const { kind, resourceVersion } of remaining) {
    watches.push(await context.client.watch(kind, { namespace: name, resourceVersion }, { event: wake, end: wake }));
  }
  if (context.signal.aborted) for (const watch of watches) watch.stop();
}

export const namespaceController = defineController({
  name: 'namespace-controller',
  for: Namespace,
  cares: ({ metadata }, previous) => Boolean(metadata.deletionTimestamp) && !previous?.metadata.deletionTimestamp,
  setUp(context) {
    const vigils: Vigils = new Map();
    onStop(context, () => vigils.forEach((_, name) => endVigil(vigils, name)));
    return vigils;
  },
  gone: ({ name }, _, vigils) => endVigil(vigils, name),
  async reconcile({ metadata, spec }, context, vigils) {
    const { client, clock } = context;
    endVigil(vigils, metadata.name);
    if (!metadata.deletionTimestamp || !spec.finalizers?.includes(FINALIZER)) return settled;
    const pause = Date.parse(metadata.deletionTimestamp) + GRACE_PERIOD - clock.now();
    if (pause > 0) return revisitIn(pause);
    // The cache may still show a namespace that has since been made anew.
    if ((await client.find(Namespace, metadata))?.metadata.uid !== metadata.uid) return settled;

    const sweep = await sweepNamespace(context, metadata.name);
    // The real controller does not count what remains until the pods are gone.
    const reported = { ...sweep, remaining: sweep.remaining.filter(({ kind }) => !isPods(kind)) };
    const report = (namespace: Namespace): Namespace => {
      const { status } = namespace;
      const conditions = deletionConditions(status.conditions, reported, clock.timestamp());
      return conditions === status.conditions ? namespace : { ...namespace, status: { ...status, conditions } };
    };
    await client.modify(Namespace, metadata, report, { subresource: 'status' });
    if (sweep.failures.length > 0) throw serviceUnavailable(sweep.failures.join(', '));
    if (sweep.remaining.length > 0) return beginVigil(context, vigils, metadata.name, sweep);

    const release = (namespace: Namespace): Namespace => ({
      ...namespace,
      spec: { finalizers: namespace.spec.finalizers?.filter((each) => each !== FINALIZER) },
    });
    await client.modify(Namespace, metadata, release, { subresource: 'finalize' }).catch(ignoreNotFound);
    return settled;
  },
});
