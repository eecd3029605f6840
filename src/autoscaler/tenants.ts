// The pods that would have to move if their node went, and when they may.
import type { Cache } from '../client/cache.ts';
import { matches, selectorOf } from '../kube/selectors.ts';
import { type Pod, PodDisruptionBudget } from '../kube/types.ts';
import type { NodeInfo, PodInfo } from '../scheduler/state/node-info.ts';
import { evictableFrom } from './blockers.ts';
import { needsPlace } from './marks.ts';
import type { Scope } from './scope.ts';
import type { Settings } from './settings.ts';

/** What one version of a pod says by itself. */
interface Facts {
  readonly pod: Pod;
  readonly needsPlace: boolean;
  /** If no budget covers it. */
  readonly evictableFrom: number;
}

export class Tenants {
  readonly #settings: Settings;
  readonly #budgets: Cache<PodDisruptionBudget>;
  /** A review asks about the same pods every minute. */
  readonly #facts = new WeakMap<PodInfo, Facts>();

  constructor({ context, settings }: Scope) {
    this.#settings = settings;
    this.#budgets = context.informers.of(PodDisruptionBudget);
  }

  of(node: NodeInfo | undefined): PodInfo[] {
    return node?.pods.filter((info) => this.#factsOf(info).needsPlace) ?? [];
  }

  /** From when all of them may be evicted. Infinity if that takes a change. */
  evictableFrom(pods: readonly PodInfo[]): number {
    let latest = -Infinity;
    for (const info of pods) {
      const from = this.#budgets.size === 0 ? this.#factsOf(info).evictableFrom : this.#evictableUnderBudgets(info.pod);
      latest = Math.max(latest, from);
    }
    return latest;
  }

  budgetsOf({ metadata: { namespace, labels } }: Pod): PodDisruptionBudget[] {
    return this.#budgets.inNamespace(namespace).filter(({ spec }) => matches(selectorOf(spec.selector), labels));
  }

  #evictableUnderBudgets(pod: Pod): number {
    const budgets = this.budgetsOf(pod);
    const isExhausted = budgets.some(({ status }) => status.disruptionsAllowed < 1);
    return isExhausted ? Infinity : evictableFrom(pod, budgets, this.#settings);
  }

  #factsOf(info: PodInfo): Facts {
    const { pod } = info;
    const known = this.#facts.get(info);
    if (known?.pod === pod) return known;
    const settings = this.#settings;
    const facts = { pod, needsPlace: needsPlace(pod, settings), evictableFrom: evictableFrom(pod, [], settings) };
    this.#facts.set(info, facts);
    return facts;
  }
}
