// Where a replay departs from its trace. Objects are named by their id in the trace: `apps/v1.Deployment default/web`.
import { milliValue, parseQuantity, quantityValue } from '../../kube/quantity.ts';
import { EVERY, readAt, valuesAt } from '../places.ts';
import type { Template } from '../templates.ts';

export interface Load {
  readonly pods: number;
  /** Requested cores and bytes. */
  readonly cpu: number;
  readonly memory: number;
}

export interface StandIn {
  readonly kind: string;
  /** As the trace names it. */
  readonly namespace?: string;
  readonly name: string;
}

export interface Refusal {
  readonly object: string;
  /** The first reason given. */
  readonly reason: string;
  /** The most that was asked for at once, and not created. */
  readonly load: Load;
}

export interface PlayNotes {
  readonly standIns: readonly StandIn[];
  readonly droppedOwners: readonly { readonly object: string; readonly owner: string }[];
  readonly refused: readonly Refusal[];
  /** The sum over `refused`. */
  readonly droppedLoad: Load;
  /** Objects of custom kinds whose pods we made from their templates. */
  readonly expanded: readonly string[];
  /** Jobs without a recorded run time. Their pods run until they are deleted, which overstates the load. */
  readonly untimed: readonly string[];
  /** Schedulers that pods named, in whose place ours acted. */
  readonly replacedSchedulers: readonly string[];
}

export const NO_LOAD: Load = { pods: 0, cpu: 0, memory: 0 };

export const addLoads = (a: Load, b: Load, times = 1): Load => ({
  pods: Math.max(a.pods + b.pods * times, 0),
  cpu: Math.max(a.cpu + b.cpu * times, 0),
  memory: Math.max(a.memory + b.memory * times, 0),
});

/** The templates may be invalid, which is often why they were refused. */
export function loadOf(templates: readonly Template[]): Load {
  return templates.reduce((load, { spec, replicas }) => {
    const requested = (resource: string, read: (amount: string) => number): number =>
      valuesAt(spec, ['containers', EVERY, 'resources'])
        .map((resources) => readAt(resources, ['requests', resource]) ?? readAt(resources, ['limits', resource]))
        .filter((amount) => typeof amount === 'string' || typeof amount === 'number')
        .map(String)
        .reduce((sum, amount) => sum + (parseQuantity(amount) ? read(amount) : 0), 0);
    const pod = { pods: 1, cpu: requested('cpu', milliValue) / 1000, memory: requested('memory', quantityValue) };
    return addLoads(load, pod, replicas);
  }, NO_LOAD);
}

/** Takes each note once, in the order in which they first come up. */
export class Notebook {
  readonly expanded = new Set<string>();
  readonly untimed = new Set<string>();
  readonly replacedSchedulers = new Set<string>();
  readonly #standIns = new Map<string, StandIn>();
  readonly #droppedOwners = new Map<string, PlayNotes['droppedOwners'][number]>();
  readonly #refused = new Map<string, Refusal>();

  standIn(standIn: StandIn): void {
    this.#standIns.set(`${standIn.kind} ${standIn.namespace}/${standIn.name}`, standIn);
  }

  droppedOwner(object: string, owner: string): void {
    this.#droppedOwners.set(`${object} ${owner}`, { object, owner });
  }

  refused(object: string, reason: string, load = NO_LOAD): void {
    const earlier = this.#refused.get(object) ?? { object, reason, load };
    this.#refused.set(object, load.pods > earlier.load.pods ? { ...earlier, load } : earlier);
  }

  read(): PlayNotes {
    const refused = [...this.#refused.values()];
    return {
      standIns: [...this.#standIns.values()],
      droppedOwners: [...this.#droppedOwners.values()],
      refused,
      droppedLoad: refused.reduce((sum, { load }) => addLoads(sum, load), NO_LOAD),
      expanded: [...this.expanded],
      untimed: [...this.untimed],
      replacedSchedulers: [...this.replacedSchedulers],
    };
  }
}
