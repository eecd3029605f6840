// Running totals of each ReplicaSet's pods, so that a look at a set need not go through them.
import { findCondition } from '../../kube/conditions.ts';
import { equal } from '../../kube/json.ts';
import { controllerOf, isControlledBy } from '../../kube/owners.ts';
import { isPodActive, isPodReady } from '../../kube/pods.ts';
import { type Labels, matches, selectorOfLabels } from '../../kube/selectors.ts';
import { Pod, type ReplicaSet, type ReplicationController } from '../../kube/types.ts';
import type { ReconcileContext } from '../controller.ts';
import { type Standing, standingOf } from './deletion-order.ts';
import type { OwnerKind } from './ownership.ts';

export type Replicated = ReplicaSet | ReplicationController;

/** Of the active pods that one set controls. The numbers follow the cache. */
export class Headcount<T extends Replicated> {
  /** Those that its selector no longer matches. They are in none of the other numbers. */
  strays = 0;
  replicas = 0;
  fullyLabeled = 0;
  ready = 0;
  set: T;
  readonly #owners: OwnerKind<T>;
  /** The labels that were judged last, which the set's next pod nearly always has too. */
  #labels: Labels | undefined | null = null;
  #isSelected = false;
  #hasAllLabels = false;
  /** Kept from one scaling down to the next, for the pods that have not changed in between. */
  #standings: Map<Pod, Standing> | undefined;

  constructor(owners: OwnerKind<T>, set: T) {
    this.#owners = owners;
    this.set = set;
  }

  count(pod: Pod, change: 1 | -1): void {
    if (!this.#controls(pod)) return;
    if (this.#selects(pod)) {
      this.replicas += change;
      if (this.#hasAllLabels) this.fullyLabeled += change;
      if (isPodReady(pod)) this.ready += change;
      if (change < 0) this.#standings?.delete(pod);
    } else this.strays += change;
  }

  isReplica(pod: Pod): boolean {
    return this.#controls(pod) && this.#selects(pod);
  }

  /** Of the replicas among these pods, which must be in the cache now. */
  standingsOf(pods: readonly Pod[]): Standing[] {
    const known = (this.#standings ??= new Map<Pod, Standing>());
    const standings: Standing[] = [];
    for (const pod of pods) {
      let standing = known.get(pod);
      if (standing === undefined && this.isReplica(pod)) known.set(pod, (standing = standingOf(pod)));
      if (standing) standings.push(standing);
    }
    return standings;
  }

  #controls(pod: Pod): boolean {
    return isPodActive(pod) && isControlledBy(pod, this.set) && pod.metadata.namespace === this.set.metadata.namespace;
  }

  #selects({ metadata: { labels } }: Pod): boolean {
    if (!equal(labels, this.#labels)) {
      this.#isSelected = matches(this.#owners.selector(this.set), labels);
      this.#hasAllLabels = matches(selectorOfLabels(this.set.spec.template?.metadata.labels), labels);
    }
    this.#labels = labels;
    return this.#isSelected;
  }
}

const judgeAlike = ({ spec: a }: Replicated, { spec: b }: Replicated): boolean =>
  a === b || (equal(a.selector, b.selector) && equal(a.template?.metadata.labels, b.template?.metadata.labels));

function countsAlike(pod: Pod, previous: Pod): boolean {
  const ready = findCondition(pod.status.conditions, 'Ready');
  const before = findCondition(previous.status.conditions, 'Ready');
  const isAsReady = ready?.status === 'True' ? equal(ready, before) : before?.status !== 'True';
  return isAsReady && equal(pod.metadata.labels, previous.metadata.labels);
}

export class Headcounts<T extends Replicated> {
  readonly #context: ReconcileContext;
  readonly #owners: OwnerKind<T>;
  /** By uid, for the sets that have been asked about. */
  readonly #headcounts = new Map<string, Headcount<T>>();

  constructor(context: ReconcileContext, owners: OwnerKind<T>) {
    this.#context = context;
    this.#owners = owners;
    context.follow(owners.kind, (set, previous) => {
      if (previous && set?.metadata.uid !== previous.metadata.uid) this.#headcounts.delete(previous.metadata.uid);
    });
    context.follow(Pod, (pod, previous) => {
      if (this.#headcounts.size === 0) return;
      if (previous) this.#headcountFor(previous)?.count(previous, -1);
      if (pod) this.#headcountFor(pod)?.count(pod, 1);
    });
  }

  /** `set` must be the one that is in the cache now. */
  of(set: T): Headcount<T> {
    const { uid } = set.metadata;
    let headcount = this.#headcounts.get(uid);
    if (headcount && judgeAlike(headcount.set, set)) headcount.set = set;
    else {
      headcount = new Headcount(this.#owners, set);
      for (const pod of this.#context.informers.of(Pod).ownedBy(uid)) headcount.count(pod, 1);
      this.#headcounts.set(uid, headcount);
    }
    return headcount;
  }

  /** Whether a change to a pod, or its deletion, can give its set something to do or to report. */
  matters(pod: Pod | undefined, previous: Pod): boolean {
    if (pod && isPodActive(pod)) return !isPodActive(previous) || !countsAlike(pod, previous);
    if (isPodActive(previous)) return true;
    // A pod that ends may free the quota that its set is waiting for.
    const headcount = this.#headcountFor(previous);
    return headcount === undefined || headcount.replicas < (headcount.set.spec.replicas ?? 1);
  }

  #headcountFor(pod: Pod): Headcount<T> | undefined {
    const owner = controllerOf(pod);
    return owner && this.#headcounts.get(owner.uid);
  }
}
