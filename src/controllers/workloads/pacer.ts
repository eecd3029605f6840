import { equal } from '../../kube/json.ts';
import { type Kind, keyOf } from '../../kube/kind.ts';
import { controllerOf } from '../../kube/owners.ts';
import { type KubeObject, type OwnerReference, Pod } from '../../kube/types.ts';
import type { ReconcileContext } from '../controller.ts';
import { offerOrphan, type OwnerKind } from './ownership.ts';

/** A workload that is large enough for its looks to be rationed. */
interface Ration {
  readonly key: string;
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
  /** By uid: the status that is being written, and whose arrival is no reason for a look. */
  readonly #expected = new Map<string, unknown>();
  #changes = 0;

  /** Takes charge of the changes to the workloads themselves that `hasNewIntent` passes over. */
  constructor(context: ReconcileContext, kind: Kind<KubeObject>) {
    this.#context = context;
    context.watch(kind, (object, previous, key) => {
      const expected = previous && this.#takeExpected(previous);
      if (object === undefined) this.#rations.delete(key);
      else if (expected === undefined || !equal(expected, (object as { status?: unknown }).status)) this.changed(key);
    });
  }

  /** Every look must start with this. `size` is how many pods or nodes it goes through. */
  looking(object: KubeObject, size: number): void {
    const { metadata } = object;
    this.#takeExpected(object);
    if (size > SMALL) {
      const key = keyOf(metadata);
      this.#rations.set(key, { key, size, lookedAt: this.#context.clock.now(), changes: 0 });
    } else if (this.#rations.size > 0) this.#rations.delete(keyOf(metadata));
  }

  /** For a status that leaves a further look nothing to do. Call it just before the write. */
  expect({ metadata }: KubeObject, status: object): void {
    this.#expected.set(metadata.uid, status);
  }

  changed(key: string): void {
    this.#changes++;
    const ration = this.#rations.get(key);
    if (ration === undefined || ++ration.changes * PODS_PER_CHANGE >= ration.size) this.#context.enqueue(key);
    else if (ration.changes === 1) this.#defer(ration);
  }

  #takeExpected({ metadata: { uid } }: KubeObject): unknown {
    const status = this.#expected.get(uid);
    if (status !== undefined) this.#expected.delete(uid);
    return status;
  }

  #defer(ration: Ration): void {
    const { clock } = this.#context;
    const rested = clock.now() - ration.lookedAt;
    const pause = Math.max(Math.floor(ration.size / PODS_PER_MILLISECOND), clock.virtual ? 0 : SHORTEST_PAUSE) - rested;
    if (!clock.virtual || (rested > 0 && pause > 0)) return this.#context.enqueue(ration.key, pause);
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
      if (this.#rations.get(ration.key) === ration) this.#context.enqueue(ration.key);
    }
    this.#deferred.clear();
  }
}

/** The changes to a workload that never wait: its creation, a new spec, and its deletion, which counts as one. */
export function hasNewIntent<T extends KubeObject>(object: T, previous: T | undefined): boolean {
  return object.metadata.generation !== previous?.metadata.generation;
}

/**
 * Brings paced looks at a kind of workload when its pods change, and prompt ones when there is a pod to adopt.
 * `matters` can pass over the deletion of a pod, or a change that leaves its owners alone.
 */
export function watchPods<T extends KubeObject>(
  context: ReconcileContext,
  owners: OwnerKind<T>,
  matters: (pod: Pod | undefined, previous: Pod) => boolean = () => true,
): Pacer {
  const pacer = new Pacer(context, owners.kind);
  const { kind } = owners.kind;
  // Changes come in runs, and a key that is used again need not be joined and hashed again.
  let latest = { name: '', namespace: '', key: '' };
  const tell = ({ name }: OwnerReference, { metadata: { namespace = '' } }: Pod): void => {
    if (name !== latest.name || namespace !== latest.namespace)
      latest = { name, namespace, key: keyOf({ name, namespace }) };
    pacer.changed(latest.key);
  };
  context.follow(Pod, (pod, previous) => {
    const owner = pod && controllerOf(pod);
    const former = previous && controllerOf(previous);
    if (previous && former?.kind === kind) {
      const hasMoved = pod !== undefined && pod.metadata.ownerReferences !== previous.metadata.ownerReferences;
      if (hasMoved || matters(pod, previous)) tell(former, previous);
    }
    if (pod && owner?.kind === kind && pod.metadata.ownerReferences !== previous?.metadata.ownerReferences)
      tell(owner, pod);
    if (pod && !owner) offerOrphan(context, owners, pod, previous);
  });
  return pacer;
}
