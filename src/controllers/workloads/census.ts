// Running totals of each ReplicaSet's pods, so that a look at a set need not go through them.
import { equal } from '../../kube/json.ts';
import { controllerOf } from '../../kube/owners.ts';
import { isPodActive, isPodReady } from '../../kube/pods.ts';
import { type Labels, matches, selectorOfLabels } from '../../kube/selectors.ts';
import { Pod, type ReplicaSet, type ReplicationController } from '../../kube/types.ts';
import type { ReconcileContext } from '../controller.ts';
import { controlledBy, type OwnerKind } from './ownership.ts';

export type Replicated = ReplicaSet | ReplicationController;

/** Of the active pods that a set controls. The numbers follow the cache. */
export interface Headcount {
  /** Those that its selector no longer matches. They are in none of the other numbers. */
  readonly strays: number;
  readonly replicas: number;
  readonly fullyLabeled: number;
  readonly ready: number;
}

class Totals<T extends Replicated> implements Headcount {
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

  constructor(owners: OwnerKind<T>, set: T) {
    this.#owners = owners;
    this.set = set;
  }

  count(pod: Pod, change: 1 | -1): void {
    const { labels, namespace } = pod.metadata;
    if (!isPodActive(pod) || namespace !== this.set.metadata.namespace) return;
    if (!equal(labels, this.#labels)) {
      this.#isSelected = matches(this.#owners.selector(this.set), labels);
      this.#hasAllLabels = matches(selectorOfLabels(this.set.spec.template?.metadata.labels), labels);
    }
    this.#labels = labels;
    if (this.#isSelected) {
      this.replicas += change;
      if (this.#hasAllLabels) this.fullyLabeled += change;
      if (isPodReady(pod)) this.ready += change;
    } else this.strays += change;
  }
}

const judgeAlike = ({ spec: a }: Replicated, { spec: b }: Replicated): boolean =>
  a === b || (equal(a.selector, b.selector) && equal(a.template?.metadata.labels, b.template?.metadata.labels));

export class Census<T extends Replicated> {
  readonly #context: ReconcileContext;
  readonly #owners: OwnerKind<T>;
  /** By uid, for the sets that have been asked about. */
  readonly #totals = new Map<string, Totals<T>>();

  constructor(context: ReconcileContext, owners: OwnerKind<T>) {
    this.#context = context;
    this.#owners = owners;
    context.follow(owners.kind, (set, previous) => {
      if (previous && set?.metadata.uid !== previous.metadata.uid) this.#totals.delete(previous.metadata.uid);
    });
    context.follow(Pod, (pod, previous) => {
      if (this.#totals.size === 0) return;
      if (previous) this.#count(previous, -1);
      if (pod) this.#count(pod, 1);
    });
  }

  /** `set` must be the one that is in the cache now. */
  of(set: T): Headcount {
    let totals = this.#totals.get(set.metadata.uid);
    if (totals && judgeAlike(totals.set, set)) totals.set = set;
    else {
      totals = new Totals(this.#owners, set);
      for (const pod of controlledBy(this.#context, Pod, set)) totals.count(pod, 1);
      this.#totals.set(set.metadata.uid, totals);
    }
    return totals;
  }

  #count(pod: Pod, change: 1 | -1): void {
    const owner = controllerOf(pod);
    if (owner) this.#totals.get(owner.uid)?.count(pod, change);
  }
}
