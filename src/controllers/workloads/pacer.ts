import { type Kind, keyOf, type ObjectRef } from '../../kube/kind.ts';
import { controllerOf } from '../../kube/owners.ts';
import { type KubeObject, Pod } from '../../kube/types.ts';
import type { ReconcileContext } from '../controller.ts';
import { type OwnerKind, watchOrphans } from './ownership.ts';

/** A workload that is large enough for its looks to be rationed. */
interface Ration {
  readonly ref: ObjectRef;
  readonly size: number;
  readonly lookedAt: number;
  changes: number;
}

/** How many pods a look may go through for each change that brought it. */
const PODS_PER_CHANGE = 2;
/** Up to this size, every change brings a look. */
const SMALL = 32;
/** For a workload of a few hundred pods, the write of its status costs more than the look. */
const SHORTEST_PAUSE = 50;
/** How many pods the looks at one workload may go through in a millisecond, while changes trickle in. */
const PODS_PER_MILLISECOND = 100;

/**
 * A look at a workload goes through all of its pods, so one look for each change would be quadratic. A large workload
 * gets its next look once a fair share of its pods have changed, or after a pause that grows with its size.
 */
export class Pacer {
  readonly #context: ReconcileContext;
  readonly #rations = new Map<string, Ration>();
  readonly #deferred = new Set<Ration>();
  #changes = 0;

  /** Takes charge of the changes to the workloads themselves that `hasNewIntent` passes over. */
  constructor(context: ReconcileContext, kind: Kind<KubeObject>) {
    this.#context = context;
    context.watch(kind, (object, previous) => {
      if (object) this.changed(object.metadata);
      else if (previous) this.#rations.delete(keyOf(previous.metadata));
    });
  }

  /** Every look must start with this. `size` is how many pods or nodes it goes through. */
  looking({ metadata: ref }: KubeObject, size: number): void {
    if (size <= SMALL) this.#rations.delete(keyOf(ref));
    else this.#rations.set(keyOf(ref), { ref, size, lookedAt: this.#context.clock.now(), changes: 0 });
  }

  changed(ref: ObjectRef): void {
    this.#changes++;
    const ration = this.#rations.size > 0 ? this.#rations.get(keyOf(ref)) : undefined;
    if (ration === undefined || ++ration.changes * PODS_PER_CHANGE >= ration.size) this.#context.enqueue(ref);
    else if (ration.changes === 1) this.#defer(ration);
  }

  #defer(ration: Ration): void {
    const { clock } = this.#context;
    const rested = clock.now() - ration.lookedAt;
    const pause = Math.max(Math.floor(ration.size / PODS_PER_MILLISECOND), clock.virtual ? 0 : SHORTEST_PAUSE) - rested;
    if (!clock.virtual || (rested > 0 && pause > 0)) return this.#context.enqueue(ration.ref, pause);
    // Virtual time stands still during a burst, so the end of the burst takes the place of the pause.
    if (this.#deferred.add(ration).size === 1) void clock.track(this.#flushWhenQuiet());
  }

  async #flushWhenQuiet(): Promise<void> {
    const { clock } = this.#context;
    for (let seen = -1; seen !== this.#changes; ) {
      seen = this.#changes;
      await clock.nextTurn();
      await clock.nextTurn();
    }
    for (const ration of this.#deferred) {
      if (this.#rations.get(keyOf(ration.ref)) === ration) this.#context.enqueue(ration.ref);
    }
    this.#deferred.clear();
  }
}

/** The changes to a workload that never wait: its creation, a new spec, and its deletion, which counts as one. */
export function hasNewIntent<T extends KubeObject>(object: T, previous: T | undefined): boolean {
  return object.metadata.generation !== previous?.metadata.generation;
}

/** Brings paced looks at a kind of workload when its pods change, and prompt ones when there is a pod to adopt. */
export function watchPods<T extends KubeObject>(context: ReconcileContext, owners: OwnerKind<T>): Pacer {
  const pacer = new Pacer(context, owners.kind);
  const tellController = (pod: Pod | undefined): void => {
    const owner = pod && controllerOf(pod);
    if (owner?.kind === owners.kind.kind) pacer.changed({ name: owner.name, namespace: pod?.metadata.namespace });
  };
  context.follow(Pod, (pod, previous) => {
    tellController(pod);
    if (previous?.metadata.ownerReferences !== pod?.metadata.ownerReferences) tellController(previous);
  });
  watchOrphans(context, owners, Pod);
  return pacer;
}
