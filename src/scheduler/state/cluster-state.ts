import { equal } from '../../kube/json.ts';
import { keyOf } from '../../kube/kind.ts';
import { isResizing } from '../../kube/resize.ts';
import type { Node, Pod, PodSpec } from '../../kube/types.ts';
import { Census } from './census.ts';
import { NodeInfo, type PodInfo } from './node-info.ts';
import { NodeTable } from './node-table.ts';
import { Templates } from './template.ts';
import { bump } from './topology.ts';

export interface Placement extends PodInfo {
  nodeName: string;
  /** Whether its template shows what it holds during a resize, and not just its spec. */
  isResizing: boolean;
}

/** In the parts of a template that can change in a pod's life. */
const isSameSpec = (a: PodSpec, b: PodSpec): boolean =>
  a === b ||
  (a.containers === b.containers &&
    a.initContainers === b.initContainers &&
    a.resources === b.resources &&
    a.tolerations === b.tolerations &&
    a.affinity === b.affinity &&
    a.nodeSelector === b.nodeSelector);

/** Nodes and the pods on them, bound or about to be, with every total that the plugins read. */
export class ClusterState {
  /** How many waiting pods have been promised a node. */
  nominated = 0;
  readonly #nodes = new Map<string, NodeInfo>();
  readonly census = new Census(this.#nodes);
  readonly table = new NodeTable();
  readonly #templates = new Templates();
  readonly #placements = new Map<string, Placement>();
  /** By node name: pods whose node is not there, yet or any more. */
  readonly #strays = new Map<string, Set<PodInfo>>();
  readonly #freeSlots: Pick<NodeInfo, 'slot' | 'version'>[] = [];
  readonly #priorities = new Map<number, number>();
  readonly #images = new Map<string, Map<NodeInfo, number>>();
  readonly #claimUsers = new Map<string, number>();
  #lowestPriority: number | undefined;

  get nodes(): ReadonlyMap<string, NodeInfo> {
    return this.#nodes;
  }

  /** Of any pod on a node. */
  get lowestPriority(): number {
    return (this.#lowestPriority ??= Math.min(...this.#priorities.keys()));
  }

  /** False once the node has been removed. */
  has(node: NodeInfo): boolean {
    return this.#nodes.get(node.name) === node;
  }

  describe(pod: Pod, key = keyOf(pod.metadata)): PodInfo {
    return { key, pod, template: this.#templates.of(pod) };
  }

  placement(key: string): Placement | undefined {
    return this.#placements.get(key);
  }

  /** The nodes that have an image, with its size on each. */
  nodesWithImage(name: string): ReadonlyMap<NodeInfo, number> | undefined {
    return this.#images.get(name);
  }

  get hasImages(): boolean {
    return this.#images.size > 0;
  }

  isClaimInUse(key: string): boolean {
    return this.#claimUsers.has(key);
  }

  /** Gives the node's record if the change could let a pod fit that did not. */
  setNode(node: Node): NodeInfo | undefined {
    const info = this.#nodes.get(node.metadata.name);
    if (info === undefined) return this.#addNode(node);
    const old = info.node;
    const moved = !equal(old.metadata.labels, node.metadata.labels) || !equal(old.spec, node.spec);
    info.update(node);
    this.table.update(info);
    if (moved && !this.census.isCurrentFor(info)) this.#attach(info, this.#detach(info));
    if (old.status.images !== node.status.images) this.#indexImages(info, old, node);
    return moved || !equal(old.status.allocatable, node.status.allocatable) ? info : undefined;
  }

  removeNode(name: string): void {
    const info = this.#nodes.get(name);
    if (info === undefined) return;
    const pods = this.#detach(info);
    if (pods.length > 0) this.#strays.set(name, new Set(pods));
    this.#indexImages(info, info.node, undefined);
    this.#nodes.delete(name);
    this.#freeSlots.push({ slot: info.slot, version: info.version });
    this.table.remove(info);
  }

  /** Puts a pod on a node, in place of any pod of that name. */
  place({ key, pod, template }: PodInfo, nodeName: string): Placement {
    this.remove(key);
    const placement = { key, pod, template, nodeName, isResizing: isResizing(pod) };
    this.restore(placement);
    return placement;
  }

  /** Takes in the latest version of a bound pod. Gives its placement if that is new or counts differently now. */
  setPod(key: string, pod: Pod, nodeName: string): Placement | undefined {
    const known = this.#placements.get(key);
    if (known?.nodeName !== nodeName) return this.place(this.describe(pod, key), nodeName);
    const { metadata, spec } = known.pod;
    const resizes = isResizing(pod);
    const isUntouched =
      !known.isResizing &&
      !resizes &&
      metadata.uid === pod.metadata.uid &&
      metadata.labels === pod.metadata.labels &&
      isSameSpec(spec, pod.spec);
    const template = isUntouched ? known.template : this.#templates.of(pod);
    if (template.id !== known.template.id || !metadata.deletionTimestamp !== !pod.metadata.deletionTimestamp) {
      return this.place({ key, pod, template }, nodeName);
    }
    known.pod = pod;
    known.isResizing = resizes;
    return undefined;
  }

  remove(key: string): Placement | undefined {
    const placement = this.#placements.get(key);
    if (placement === undefined) return undefined;
    this.#placements.delete(key);
    this.lift(placement);
    return placement;
  }

  /** Puts back what `remove` gave. */
  restore(placement: Placement): void {
    this.#placements.set(placement.key, placement);
    this.settle(placement, placement.nodeName);
  }

  /** Takes a pod off its node. The caller must `settle` it before yielding. */
  lift(placement: Placement): void {
    const node = this.#nodes.get(placement.nodeName);
    if (node) return this.count(placement, node, -1);
    const strays = this.#strays.get(placement.nodeName);
    if (strays?.delete(placement) && strays.size === 0) this.#strays.delete(placement.nodeName);
  }

  settle(placement: Placement, nodeName: string): void {
    placement.nodeName = nodeName;
    const node = this.#nodes.get(nodeName);
    if (node) this.count(placement, node, 1);
    else this.#strays.set(nodeName, (this.#strays.get(nodeName) ?? new Set<PodInfo>()).add(placement));
  }

  /** Counts a pod in or out of every total. Whoever calls it to try something must reverse it before yielding. */
  count(info: PodInfo, node: NodeInfo, sign: 1 | -1): void {
    node.count(info, sign);
    this.census.count(info, node, sign);
    this.table.note(node);
    const { priority, volumes } = info.template;
    if (bump(this.#priorities, priority, sign) <= 1) this.#lowestPriority = undefined;
    for (const { persistentVolumeClaim: claim } of volumes) {
      if (claim) bump(this.#claimUsers, keyOf({ namespace: info.pod.metadata.namespace, name: claim.claimName }), sign);
    }
  }

  #addNode(node: Node): NodeInfo {
    const info = new NodeInfo(node, this.#freeSlots.pop() ?? { slot: this.#nodes.size, version: 0 });
    this.table.add(info);
    this.#nodes.set(info.name, info);
    this.#attach(info, this.#strays.get(info.name) ?? []);
    this.#strays.delete(info.name);
    this.#indexImages(info, undefined, node);
    return info;
  }

  #attach(node: NodeInfo, pods: Iterable<PodInfo>): void {
    this.census.addNode(node);
    for (const pod of pods) this.count(pod, node, 1);
  }

  #detach(node: NodeInfo): PodInfo[] {
    const pods = [...node.pods];
    for (const pod of pods) this.count(pod, node, -1);
    this.census.removeNode(node);
    return pods;
  }

  #indexImages(info: NodeInfo, before: Node | undefined, after: Node | undefined): void {
    for (const name of before?.status.images?.flatMap(({ names }) => names ?? []) ?? []) {
      const holders = this.#images.get(name);
      if (holders?.delete(info) && holders.size === 0) this.#images.delete(name);
    }
    for (const { names, sizeBytes = 0 } of after?.status.images ?? []) {
      for (const name of names ?? []) {
        this.#images.set(name, (this.#images.get(name) ?? new Map<NodeInfo, number>()).set(info, sizeBytes));
      }
    }
  }
}
