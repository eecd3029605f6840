// Which pods are where, by selector and by affinity term. A count is made when first asked for, and kept up from then on.
import { own } from '../../kube/json.ts';
import { formatSelector, matches, type Selector } from '../../kube/selectors.ts';
import type { Pod } from '../../kube/types.ts';
import type { NodeInfo, PodInfo } from './node-info.ts';
import { isEquality, SelectorIndex } from './selector-index.ts';
import type { AffinityTerm, Template } from './template.ts';
import { type Scope, Tally, Topology } from './topology.ts';

export interface PodQuery {
  /** Equal for queries that mean the same. */
  readonly id: string;
  readonly selector: Selector;
  /** Undefined for all of them. */
  readonly namespaces: readonly string[] | undefined;
  readonly skipsTerminating: boolean;
}

export function podQuery({ selector, namespaces, skipsTerminating }: Omit<PodQuery, 'id'>): PodQuery {
  const id = `${namespaces?.join() ?? '*'} ${skipsTerminating} ${formatSelector(selector)}`;
  return { id, selector, namespaces, skipsTerminating };
}

/** The placed pods that have one affinity term. */
export interface TermHolders {
  readonly selector: Selector;
  readonly term: AffinityTerm;
  readonly tally: Tally;
}

type Count = PodQuery & { readonly tally: Tally };
type LabelIndex = Map<string, Map<PodInfo, NodeInfo>>;

const MOST_TOPOLOGIES = 256;
const FIRST_SWEEP = 64;

const covers = ({ namespaces, skipsTerminating }: PodQuery, { metadata }: Pod): boolean =>
  (namespaces?.includes(metadata.namespace ?? '') ?? true) && !(skipsTerminating && metadata.deletionTimestamp);

export class Census {
  readonly #nodes: ReadonlyMap<string, NodeInfo>;
  readonly #topologies = new Map<string, Topology>();
  readonly #queries = new SelectorIndex<Count>();
  /** The queries whose selector matches each template's labels. Forgotten whenever the queries change. */
  #matching = new WeakMap<Template, readonly Count[]>();
  readonly #holders = new SelectorIndex<TermHolders>();
  readonly #podsByLabel = new Map<string, LabelIndex>();
  #sweepAt = FIRST_SWEEP;
  #sweeps = 0;

  constructor(nodes: ReadonlyMap<string, NodeInfo>) {
    this.#nodes = nodes;
  }

  /** Grows when a pod brings a term that no other has. */
  get termCount(): number {
    return this.#holders.size;
  }

  /** Tallies and topologies that were handed out stay valid for as long as this stays the same. */
  get sweeps(): number {
    return this.#sweeps;
  }

  topology(key: string, scope?: Scope): Topology {
    const id = scope ? `${key} ${scope.id}` : key;
    let topology = this.#topologies.get(id);
    if (topology === undefined) {
      topology = new Topology(key, scope);
      for (const node of this.#nodes.values()) topology.add(node);
      this.#topologies.set(id, topology);
    }
    return topology;
  }

  tally(query: PodQuery): Tally {
    const { id } = query;
    const known = this.#queries.get(id);
    if (known) return known.tally;
    const tally = new Tally();
    for (const [{ pod }, node] of this.#candidatesFor(query.selector)) {
      if (covers(query, pod) && matches(query.selector, pod.metadata.labels)) tally.add(node, 1);
    }
    this.#matching = new WeakMap();
    return this.#queries.add(id, { ...query, tally }).tally;
  }

  /** The terms of placed pods whose label selector matches this pod. */
  termsSelecting({ metadata }: Pod): TermHolders[] {
    return this.#holders.size === 0 ? [] : this.#holders.matching(metadata.labels);
  }

  count(info: PodInfo, node: NodeInfo, sign: 1 | -1): void {
    const { pod, template } = info;
    if (template.terms.length === 0 && this.#queries.size === 0 && this.#podsByLabel.size === 0) return;
    for (const query of this.#queriesMatching(info)) {
      if (covers(query, pod)) query.tally.add(node, sign);
    }
    for (const term of template.terms) {
      const { id, selector } = term;
      if (selector === undefined) continue;
      (this.#holders.get(id) ?? this.#holders.add(id, { selector, term, tally: new Tally() })).tally.add(node, sign);
    }
    for (const [key, index] of this.#podsByLabel) {
      const value = own(pod.metadata.labels, key);
      if (value === undefined) continue;
      if (sign > 0) file(index, value, info, node);
      else if (index.get(value)?.delete(info) && index.get(value)?.size === 0) index.delete(value);
    }
  }

  /** False if a change to the node has moved it to another domain, or into or out of a scope. */
  isCurrentFor(node: NodeInfo): boolean {
    for (const topology of this.#topologies.values()) if (!topology.isCurrentFor(node)) return false;
    return true;
  }

  /** The node must have no pods counted, here and in `removeNode`. */
  addNode(node: NodeInfo): void {
    for (const topology of this.#topologies.values()) topology.add(node);
  }

  removeNode(node: NodeInfo): void {
    for (const topology of this.#topologies.values()) topology.remove(node);
  }

  /** Drops what has piled up. */
  sweep(): void {
    if (this.#topologies.size > MOST_TOPOLOGIES) {
      this.#sweeps++;
      this.#topologies.clear();
      for (const { tally } of [...this.#queries.values(), ...this.#holders.values()]) tally.forgetTopologies();
    }
    if (this.#queries.size + this.#holders.size < this.#sweepAt) return;
    this.#sweeps++;
    this.#matching = new WeakMap();
    this.#queries.retain(({ tally }) => !tally.isEmpty);
    this.#holders.retain(({ tally }) => !tally.isEmpty);
    this.#sweepAt = FIRST_SWEEP + 2 * (this.#queries.size + this.#holders.size);
  }

  #queriesMatching({ pod, template }: PodInfo): readonly Count[] {
    let queries = this.#matching.get(template);
    if (queries === undefined) {
      queries = this.#queries.matching(pod.metadata.labels);
      this.#matching.set(template, queries);
    }
    return queries;
  }

  #candidatesFor(selector: Selector): Iterable<readonly [PodInfo, NodeInfo]> {
    const choices = selector.filter(isEquality).map(({ key, values }) => {
      const index = this.#labelIndex(key);
      const groups = [...new Set(values)].flatMap((value) => index.get(value) ?? []);
      return { groups, size: groups.reduce((sum, { size }) => sum + size, 0) };
    });
    const [fewest] = choices.sort((a, b) => a.size - b.size);
    return fewest ? fewest.groups.flatMap((group) => [...group]) : this.#placements();
  }

  #labelIndex(key: string): LabelIndex {
    let index = this.#podsByLabel.get(key);
    if (index === undefined) {
      index = new Map();
      for (const [info, node] of this.#placements()) {
        const value = own(info.pod.metadata.labels, key);
        if (value !== undefined) file(index, value, info, node);
      }
      this.#podsByLabel.set(key, index);
    }
    return index;
  }

  *#placements(): Iterable<readonly [PodInfo, NodeInfo]> {
    for (const node of this.#nodes.values()) for (const info of node.pods) yield [info, node];
  }
}

function file(index: LabelIndex, value: string, info: PodInfo, node: NodeInfo): void {
  const group = index.get(value);
  if (group) group.set(info, node);
  else index.set(value, new Map([[info, node]]));
}
