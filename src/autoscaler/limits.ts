// How far the cluster as a whole may grow and shrink.
import type { NodeGroup } from '../node/groups.ts';
import type { NodeInfo } from '../scheduler/state/node-info.ts';
import { Resources } from '../scheduler/state/resources.ts';
import type { Settings } from './settings.ts';

/** As many as a config can ask for. */
const LARGEST_GROUP = 100_000;

export const maxOf = ({ max = LARGEST_GROUP }: NodeGroup): number => max;

export class Totals {
  readonly #settings: Settings;
  readonly #capacity = new Resources();
  readonly #nodes: number;

  /** Leaves out the nodes with the names in `absent`. */
  constructor(nodes: ReadonlyMap<string, NodeInfo>, settings: Settings, absent: readonly string[] = []) {
    this.#settings = settings;
    this.#nodes = nodes.size - absent.filter((name) => nodes.has(name)).length;
    const { coresTotal, memoryTotal } = settings;
    if ((coresTotal.min ?? coresTotal.max ?? memoryTotal.min ?? memoryTotal.max) === undefined) return;
    for (const { name, node } of nodes.values()) {
      if (!absent.includes(name)) this.#capacity.add(new Resources(node.status.capacity), 1);
    }
  }

  get isFull(): boolean {
    return this.#nodes >= (this.#settings.maxNodesTotal || Infinity);
  }

  /** How many more nodes of this capacity each limit allows, with what to say when that is none. */
  room({ cpu, memory }: Resources): [nodes: number, reason: string][] {
    const { maxNodesTotal, coresTotal, memoryTotal } = this.#settings;
    const fitting = (most = Infinity, present: number, each: number): number =>
      each === 0 ? Infinity : Math.floor((most - present) / each);
    return [
      [fitting(maxNodesTotal || undefined, this.#nodes, 1), 'max total nodes in cluster reached'],
      [fitting(coresTotal.max && coresTotal.max * 1000, this.#capacity.cpu, cpu), 'max cluster cpu limit reached'],
      [fitting(memoryTotal.max, this.#capacity.memory, memory), 'max cluster memory limit reached'],
    ];
  }

  /** Counts a node out, unless that would breach a minimum. */
  release({ node }: NodeInfo): boolean {
    const { coresTotal, memoryTotal } = this.#settings;
    const capacity = new Resources(node.status.capacity);
    const keeps = (least: number | undefined, left: number): boolean => least === undefined || left >= least;
    const isAllowed =
      keeps(coresTotal.min, (this.#capacity.cpu - capacity.cpu) / 1000) &&
      keeps(memoryTotal.min, this.#capacity.memory - capacity.memory);
    if (isAllowed) this.#capacity.add(capacity, -1);
    return isAllowed;
  }
}
