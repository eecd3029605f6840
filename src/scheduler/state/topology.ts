// Running totals of pods by node and by topology domain.
import { own } from '../../kube/json.ts';
import type { NodeInfo } from './node-info.ts';

export const HOSTNAME_LABEL = 'kubernetes.io/hostname';
export const ZONE_LABEL = 'topology.kubernetes.io/zone';
export const REGION_LABEL = 'topology.kubernetes.io/region';

/** The nodes that share a value of a topology label. */
export interface Domain {
  readonly value: string;
  nodes: number;
  /** Scratch space for one pass over some nodes: the latest that met this domain, and what it found. */
  visit: number;
  noted: number;
}

/** Which nodes take part in a topology. Scopes with one id admit the same nodes. */
export interface Scope {
  readonly id: string;
  admits(node: NodeInfo): boolean;
}

/** Nodes divided by the value of one label. */
export class Topology {
  readonly #key: string;
  readonly #scope: Scope | undefined;
  readonly #domains = new Map<string, Domain>();
  readonly #bySlot: (Domain | undefined)[] = [];
  #visits = 0;

  constructor(key: string, scope: Scope | undefined) {
    this.#key = key;
    this.#scope = scope;
  }

  get size(): number {
    return this.#domains.size;
  }

  /** Undefined if the node lacks the label or is out of scope. */
  domainOf(node: NodeInfo): Domain | undefined {
    return this.#bySlot[node.slot];
  }

  newVisit(): number {
    return ++this.#visits;
  }

  named(value: string): Domain | undefined {
    return this.#domains.get(value);
  }

  /** Whether the node, as it is now, still belongs where it was added. */
  isCurrentFor(node: NodeInfo): boolean {
    return this.domainOf(node)?.value === this.#valueFor(node);
  }

  add(node: NodeInfo): void {
    const value = this.#valueFor(node);
    while (this.#bySlot.length <= node.slot) this.#bySlot.push(undefined);
    if (value === undefined) return;
    const domain = this.#domains.get(value) ?? { value, nodes: 0, visit: 0, noted: 0 };
    if (domain.nodes++ === 0) this.#domains.set(value, domain);
    this.#bySlot[node.slot] = domain;
  }

  remove(node: NodeInfo): void {
    const domain = this.domainOf(node);
    if (domain && --domain.nodes === 0) this.#domains.delete(domain.value);
    this.#bySlot[node.slot] = undefined;
  }

  #valueFor(node: NodeInfo): string | undefined {
    const value = own(node.node.metadata.labels, this.#key);
    return value === undefined || this.#scope?.admits(node) === false ? undefined : value;
  }
}

/** Adds to a count, keeping no entry for zero. Gives the new count. */
export function bump<K>(counts: Map<K, number>, key: K, change: number): number {
  const count = (counts.get(key) ?? 0) + change;
  if (count === 0) counts.delete(key);
  else counts.set(key, count);
  return count;
}

/** How many of some pods each domain of a topology holds. */
export class DomainCounts {
  readonly topology: Topology;
  /** Grows with every change. */
  version = 0;
  readonly #counts = new Map<Domain, number>();
  /** How many domains have each count, so that finding the least needs no look at every domain. */
  readonly #histogram = new Map<number, number>();
  #least: number | undefined;

  constructor(topology: Topology) {
    this.topology = topology;
  }

  get isEmpty(): boolean {
    return this.#counts.size === 0;
  }

  get least(): number {
    if (this.#counts.size === 0 || this.#counts.size < this.topology.size) return 0;
    return (this.#least ??= Math.min(...this.#histogram.keys()));
  }

  in(domain: Domain | undefined): number {
    return domain === undefined ? 0 : (this.#counts.get(domain) ?? 0);
  }

  /** In the node's domain. */
  around(node: NodeInfo): number {
    return this.#counts.size === 0 ? 0 : this.in(this.topology.domainOf(node));
  }

  add(node: NodeInfo, change: number): void {
    const domain = this.topology.domainOf(node);
    if (domain === undefined) return;
    const count = bump(this.#counts, domain, change);
    this.version++;
    this.#least = undefined;
    if (count !== change) bump(this.#histogram, count - change, -1);
    if (count !== 0) bump(this.#histogram, count, 1);
  }
}

/** Where some set of pods is. What it hands out stays up to date. */
export class Tally {
  readonly #byNode = new Map<NodeInfo, number>();
  readonly #views: DomainCounts[] = [];

  get isEmpty(): boolean {
    return this.#byNode.size === 0;
  }

  on(node: NodeInfo): number {
    return this.#byNode.get(node) ?? 0;
  }

  by(topology: Topology): DomainCounts {
    const known = this.#views.find((view) => view.topology === topology);
    if (known) return known;
    const view = new DomainCounts(topology);
    for (const [node, count] of this.#byNode) view.add(node, count);
    this.#views.push(view);
    return view;
  }

  add(node: NodeInfo, change: number): void {
    bump(this.#byNode, node, change);
    for (const view of this.#views) view.add(node, change);
  }

  forgetTopologies(): void {
    this.#views.length = 0;
  }
}
