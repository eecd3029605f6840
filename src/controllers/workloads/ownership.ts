// Adoption and release: a workload controls the objects that its selector matches, unless another already does.
import type { Indexer } from '../../client/cache.ts';
import { conflict, hasReason, isNotFound } from '../../kube/errors.ts';
import { compareText, equal } from '../../kube/json.ts';
import type { Kind } from '../../kube/kind.ts';
import { controllerOf, controllerReference } from '../../kube/owners.ts';
import { type Labels, matches, type Selector } from '../../kube/selectors.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { ReconcileContext } from '../controller.ts';

/** A kind of workload, and how it selects its dependents. */
export interface OwnerKind<T extends KubeObject> {
  readonly kind: Kind<T>;
  selector(owner: T): Selector | undefined;
}

interface ClaimOptions<D> {
  /** What the owner has now, where it need not see all that it owns. */
  readonly owned?: readonly D[];
  /** A test beyond the selector. */
  readonly belongs?: (dependent: D) => boolean;
  /** Put on what is adopted, and taken off what is released. */
  readonly finalizer?: string;
}

const orphansByNamespace: Indexer<KubeObject> = (object) =>
  controllerOf(object) || object.metadata.deletionTimestamp ? undefined : object.metadata.namespace;

/** Up to here, testing every orphan of a namespace is cheaper than a search by label. */
const FEW_ORPHANS = 32;

const always = (): boolean => true;

export function controlledBy<D extends KubeObject>(
  { informers }: ReconcileContext,
  kind: Kind<D>,
  { metadata: { uid, namespace } }: KubeObject,
  isWanted: (dependent: D) => boolean = always,
): D[] {
  return informers
    .of(kind)
    .ownedBy(uid)
    .filter((each) => controllerOf(each)?.uid === uid && each.metadata.namespace === namespace && isWanted(each));
}

export const isStaying = ({ metadata }: KubeObject): boolean => !metadata.deletionTimestamp;

export function oldestFirst({ metadata: a }: KubeObject, { metadata: b }: KubeObject): number {
  return compareText(a.creationTimestamp, b.creationTimestamp) || compareText(a.name, b.name);
}

/** Whether the owner's namespace has anything at all to adopt. */
export function hasOrphans({ informers }: ReconcileContext, kind: Kind<KubeObject>, { metadata }: KubeObject): boolean {
  return informers.of(kind).count(orphansByNamespace, metadata.namespace ?? '') > 0;
}

/** If so, `claim` would do nothing but give back `owned`. It is far cheaper, and needs no promise. */
export function isSettled<T extends KubeObject>(
  context: ReconcileContext,
  owners: OwnerKind<T>,
  owner: T,
  kind: Kind<KubeObject>,
  owned: readonly KubeObject[],
): boolean {
  if (hasOrphans(context, kind, owner)) return false;
  if (owned.length === 0) return true;
  const isSelected = memoisedMatch(owners.selector(owner));
  return owned.every(({ metadata }) => isSelected(metadata.labels));
}

/** Adopts the orphans that match, releases what no longer does, and gives what the owner then controls. */
export async function claim<T extends KubeObject, D extends KubeObject>(
  context: ReconcileContext,
  owners: OwnerKind<T>,
  owner: T,
  kind: Kind<D>,
  { owned = controlledBy(context, kind, owner), belongs = always, finalizer }: ClaimOptions<D> = {},
): Promise<D[]> {
  const selector = owners.selector(owner);
  const isSelected = memoisedMatch(selector);
  const kept: D[] = [];
  const strayed: D[] = [];
  for (const each of owned) (isSelected(each.metadata.labels) && belongs(each) ? kept : strayed).push(each);
  if (owner.metadata.deletionTimestamp || selector === undefined) return kept;

  const finalizers = finalizer === undefined ? undefined : [finalizer];
  for (const dependent of strayed) {
    const ownerReferences = [{ $patch: 'delete', uid: owner.metadata.uid }];
    await patchMetadata(context, kind, dependent, {
      ownerReferences,
      '$deleteFromPrimitiveList/finalizers': finalizers,
    });
  }
  const orphans = orphansFor(context, kind, owner, selector).filter(belongs);
  if (orphans.length > 0) await confirmAlive(context, owners.kind, owner);
  for (const orphan of orphans) {
    const ownerReferences = [controllerReference(owner)];
    const adopted = await patchMetadata(context, kind, orphan, { ownerReferences, finalizers });
    if (adopted) kept.push(adopted);
  }
  return kept;
}

/** Brings a look at every owner that could adopt a new orphan. */
export function watchOrphans<T extends KubeObject>(
  context: ReconcileContext,
  owners: OwnerKind<T>,
  kind: Kind<KubeObject>,
): void {
  context.follow(kind, (object, previous) => {
    if (object && !controllerOf(object)) offerOrphan(context, owners, object, previous);
  });
}

/** Brings a look at every owner that could adopt it, unless they have had the chance. */
export function offerOrphan<T extends KubeObject>(
  context: ReconcileContext,
  owners: OwnerKind<T>,
  { metadata: { namespace, labels } }: KubeObject,
  previous: KubeObject | undefined,
): void {
  if (previous && !controllerOf(previous) && equal(previous.metadata.labels, labels)) return;
  for (const owner of context.informers.of(owners.kind).inNamespace(namespace)) {
    if (matches(owners.selector(owner), labels)) context.enqueue(owner.metadata);
  }
}

/** The pods of one batch share their labels, so most tests repeat the one before. */
function memoisedMatch(selector: Selector | undefined): (labels: Labels | undefined) => boolean {
  let last: Labels | undefined | null = null;
  let answer = false;
  return (labels) => {
    if (labels !== last) answer = matches(selector, (last = labels));
    return answer;
  };
}

function orphansFor<D extends KubeObject>(
  { informers }: ReconcileContext,
  kind: Kind<D>,
  owner: KubeObject,
  selector: Selector,
): D[] {
  const cache = informers.of(kind);
  const { namespace = '' } = owner.metadata;
  return cache.count(orphansByNamespace, namespace) <= FEW_ORPHANS
    ? cache.lookup(orphansByNamespace, namespace).filter(({ metadata }) => matches(selector, metadata.labels))
    : cache.select(namespace, selector).filter((each) => orphansByNamespace(each) !== undefined);
}

/** A stale cache must not take back what the garbage collector has just orphaned. */
async function confirmAlive<T extends KubeObject>(
  { client }: ReconcileContext,
  kind: Kind<T>,
  owner: T,
): Promise<void> {
  const { metadata } = await client.get(kind, owner.metadata);
  if (metadata.uid !== owner.metadata.uid || metadata.deletionTimestamp) {
    throw conflict(kind, metadata.name, 'it has just been deleted');
  }
}

/** Undefined if the object is gone or replaced, or if someone else has become its controller. */
async function patchMetadata<D extends KubeObject>(
  { client, clock }: ReconcileContext,
  kind: Kind<D>,
  { metadata }: D,
  changes: object,
): Promise<D | undefined> {
  await clock.turn();
  const defined = Object.entries(changes).filter(([, value]) => value !== undefined);
  try {
    return await client.patch(kind, metadata, 'strategic', {
      metadata: { ...Object.fromEntries(defined), uid: metadata.uid },
    });
  } catch (error) {
    if (isNotFound(error) || hasReason(error, 'Invalid')) return undefined;
    throw error;
  }
}
