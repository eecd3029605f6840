import { BoundedMap } from '../../kube/bounded-map.ts';
import { asksTheSame, podRequests } from '../../kube/pods.ts';
import { quantityOf } from '../../kube/quantity.ts';
import type { PodSpec } from '../../kube/types.ts';

export type Demand = readonly { readonly resource: string; readonly nanos: bigint }[];

interface Known {
  readonly spec: PodSpec;
  readonly demand: Demand;
}

export const ONE: bigint = quantityOf('1').nanos;

/** What pods take from a node, worked out once for all those of one template. */
export class Demands {
  /** By the first container's resources, which such pods share. */
  readonly #known = new WeakMap<object, Known>();
  readonly #amounts = new BoundedMap<string, bigint>(256);
  /** A pod that has been checked is granted next. */
  #latest: Known | undefined;

  /** Nodes come in a few sizes, and each is asked about for every pod. */
  nanosIn(amount = '0'): bigint {
    return this.#amounts.get(amount) ?? this.#amounts.set(amount, quantityOf(amount).nanos);
  }

  of(spec: PodSpec): Demand {
    if (this.#latest?.spec !== spec) this.#latest = { spec, demand: this.#lookUp(spec) };
    return this.#latest.demand;
  }

  #lookUp(spec: PodSpec): Demand {
    const key = spec.containers?.[0]?.resources ?? spec;
    const known = this.#known.get(key);
    if (known && asksTheSame(known.spec, spec)) return known.demand;
    const requests = [...podRequests(spec)].map(([resource, { nanos }]) => ({ resource, nanos }));
    const demand = [{ resource: 'pods', nanos: ONE }, ...requests.filter(({ nanos }) => nanos > 0n)];
    this.#known.set(key, { spec, demand });
    return demand;
  }
}
