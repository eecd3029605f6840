// Deletes what has lost its owners, and carries out foreground and orphaning deletions.
// It keeps no graph of its own: the caches' indexes by owner are the graph.
import { onStop } from '../../client/component.ts';
import { WorkQueue } from '../../client/work-queue.ts';
import { isConflict, isNotFound } from '../../kube/errors.ts';
import { equal } from '../../kube/json.ts';
import { keyOf } from '../../kube/kind.ts';
import type { KubeObject, OwnerReference } from '../../kube/types.ts';
import type { Controller, ControllerContext } from '../controller.ts';
import { editMetadata, hasFinalizer, orNull, removeFinalizer } from '../metadata.ts';
import { FOREGROUND, isDeletingWith, ORPHAN, type OwnerState, Owners } from './owners.ts';
import { ServedKinds, type Source, sourceIdOf } from './served-kinds.ts';

const NAME = 'garbage-collector-controller';

interface Item {
  readonly source: Source;
  readonly object: KubeObject;
}

const itemKey = (id: string, { metadata }: KubeObject): string => `${id} ${keyOf(metadata)}`;
const ownersOf = (object: KubeObject | undefined): readonly OwnerReference[] => object?.metadata.ownerReferences ?? [];

function ownPolicy(object: KubeObject): string {
  if (hasFinalizer(object, ORPHAN)) return 'Orphan';
  return hasFinalizer(object, FOREGROUND) ? 'Foreground' : 'Background';
}

class Collector {
  readonly #context: ControllerContext;
  readonly #kinds: ServedKinds;
  readonly #owners: Owners;
  readonly #queue: WorkQueue;
  /** The few kinds among which dependents have been seen. */
  readonly #dependentKinds = new Set<string>();
  /** Objects with an owner that no cache shows. They get another look when the set of caches changes. */
  readonly #unresolved = new Set<string>();

  constructor(context: ControllerContext) {
    const { clock, logger } = context;
    this.#context = context;
    this.#queue = new WorkQueue({ name: NAME, clock, logger, workers: 20, process: (key) => this.#process(key) });
    this.#kinds = new ServedKinds(context, {
      changed: (source, object, previous) => this.#observe(source, object, previous),
      refreshed: () => this.#unresolved.forEach((key) => this.#queue.add(key)),
    });
    this.#owners = new Owners(context, this.#kinds);
  }

  start(): void {
    onStop(this.#context, () => this.#queue.stop());
    this.#kinds.start();
    this.#queue.start();
  }

  #observe({ id }: Source, object: KubeObject | undefined, previous: KubeObject | undefined): void {
    if (!equal(object?.metadata.ownerReferences, previous?.metadata.ownerReferences)) {
      if (object) this.#observeOwners(id, object);
      if (previous) this.#wakeWaitingOwners(previous);
    }
    if (object === undefined) {
      if (previous === undefined) return;
      if (this.#unresolved.size > 0) this.#unresolved.delete(itemKey(id, previous));
      if (this.#enqueueDependents(previous) > 0) this.#owners.noteDeparture(previous);
    } else if (isDeletingWith(object, ORPHAN)) {
      this.#queue.add(itemKey(id, object));
    } else if (isDeletingWith(object, FOREGROUND) && !isDeletingWith(previous, FOREGROUND)) {
      this.#enqueueDependents(object);
      this.#queue.add(itemKey(id, object));
    }
  }

  #observeOwners(id: string, object: KubeObject): void {
    this.#dependentKinds.add(id);
    for (const reference of ownersOf(object)) {
      const owner = this.#owners.cached(reference, object);
      if (owner === undefined || isDeletingWith(owner, FOREGROUND)) this.#queue.add(itemKey(id, object));
    }
  }

  #wakeWaitingOwners(dependent: KubeObject): void {
    for (const reference of ownersOf(dependent)) {
      const owner = reference.blockOwnerDeletion ? this.#owners.cached(reference, dependent) : undefined;
      if (owner && isDeletingWith(owner, FOREGROUND)) this.#queue.add(itemKey(sourceIdOf(reference), owner));
    }
  }

  #enqueueDependents(owner: KubeObject): number {
    const dependents = this.#dependentsOf(owner);
    for (const { source, object } of dependents) this.#queue.add(itemKey(source.id, object));
    return dependents.length;
  }

  #dependentsOf({ metadata: { uid, namespace } }: KubeObject): Item[] {
    const items: Item[] = [];
    for (const id of this.#dependentKinds) {
      const source = this.#kinds.get(id);
      if (source?.cache === undefined) continue;
      for (const object of source.cache.ownedBy(uid)) {
        if (!namespace || object.metadata.namespace === namespace) items.push({ source, object });
      }
    }
    return items;
  }

  async #process(key: string): Promise<void> {
    this.#unresolved.delete(key);
    const split = key.indexOf(' ');
    const source = this.#kinds.get(key.slice(0, split));
    const object = source?.cache?.getByKey(key.slice(split + 1));
    if (source === undefined || object === undefined) return;
    const item = { source, object };
    if (isDeletingWith(object, ORPHAN)) await this.#orphanDependents(item);
    else if (isDeletingWith(object, FOREGROUND)) await this.#finishForeground(item);
    else if (!object.metadata.deletionTimestamp) await this.#collect(item, key);
  }

  async #orphanDependents({ source, object }: Item): Promise<void> {
    const { client, clock } = this.#context;
    for (const dependent of this.#dependentsOf(object)) {
      await this.#dropOwners(dependent, [object.metadata.uid]);
      await clock.turn();
    }
    await removeFinalizer(client, source.kind, object, ORPHAN);
  }

  async #finishForeground({ source, object }: Item): Promise<void> {
    const blocks = (reference: OwnerReference): boolean =>
      reference.uid === object.metadata.uid && reference.blockOwnerDeletion === true;
    if (this.#dependentsOf(object).some((dependent) => ownersOf(dependent.object).some(blocks))) return;
    await removeFinalizer(this.#context.client, source.kind, object, FOREGROUND);
  }

  async #collect(item: Item, key: string): Promise<void> {
    const { object } = item;
    const references = ownersOf(object);
    const states: OwnerState[] = [];
    for (const reference of references) {
      const state = await this.#owners.state(reference, object);
      if (state !== 'absent' && !this.#owners.cached(reference, object)) this.#unresolved.add(key);
      states.push(state);
    }
    const lost = references.filter((_, i) => states[i] !== 'present').map(({ uid }) => uid);
    if (lost.length === 0 || states.includes('unknown')) return;
    if (states.includes('present')) return this.#dropOwners(item, lost);

    const dependents = states.includes('waiting') ? this.#dependentsOf(object) : [];
    if (dependents.some((dependent) => isDeletingWith(dependent.object, FOREGROUND))) {
      // Objects that own each other would wait for each other for ever.
      if (references.some(({ blockOwnerDeletion }) => blockOwnerDeletion)) await this.#unblockOwners(item);
    }
    await this.#delete(item, key, dependents.length > 0 ? 'Foreground' : ownPolicy(object));
  }

  /** The preconditions spare an object that has just been orphaned or adopted. */
  async #delete({ source: { kind, cache }, object }: Item, key: string, propagationPolicy: string): Promise<void> {
    const { uid, resourceVersion } = object.metadata;
    try {
      await this.#context.client.delete(kind, object.metadata, {
        propagationPolicy,
        preconditions: { uid, resourceVersion },
      });
    } catch (error) {
      if (isNotFound(error)) return;
      if (!isConflict(error) || cache?.get(object.metadata) === object) throw error;
      this.#queue.add(key);
    }
  }

  #dropOwners({ source, object }: Item, uids: readonly string[]): Promise<void> {
    return editMetadata(this.#context.client, source.kind, object, ({ ownerReferences = [] }) => {
      const kept = ownerReferences.filter(({ uid }) => !uids.includes(uid));
      return kept.length < ownerReferences.length ? { ownerReferences: orNull(kept) } : undefined;
    });
  }

  #unblockOwners({ source, object }: Item): Promise<void> {
    return editMetadata(this.#context.client, source.kind, object, ({ ownerReferences = [] }) => ({
      ownerReferences: ownerReferences.map((each) =>
        each.blockOwnerDeletion ? { ...each, blockOwnerDeletion: false } : each,
      ),
    }));
  }
}

export const garbageCollector: Controller = {
  name: NAME,
  start: async (context) => new Collector(context).start(),
};
