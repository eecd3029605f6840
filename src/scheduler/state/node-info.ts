import { own } from '../../kube/json.ts';
import type { Node, Pod, Taint } from '../../kube/types.ts';
import { Resources } from './resources.ts';
import type { HostPort, Template } from './template.ts';
import { REGION_LABEL, ZONE_LABEL } from './topology.ts';

export interface PodInfo {
  /** As `keyOf` gives it. */
  readonly key: string;
  /** Replaced by later versions for as long as they keep the template. */
  pod: Pod;
  readonly template: Template;
}

const isSoft = ({ effect }: Taint): boolean => effect === 'PreferNoSchedule';

/** Keeps the order. Unlike `splice`, it allocates nothing. */
function removeFrom(pods: PodInfo[], info: PodInfo): void {
  const found = pods.indexOf(info);
  if (found < 0) return;
  for (let i = found + 1; i < pods.length; i++) pods[i - 1] = pods[i] as PodInfo;
  pods.pop();
}

/**
 * A node, with running totals of the pods on it. Each pod is tried on hundreds of nodes, where following a reference
 * costs more than any sum does. So what is read every time comes first, and is copied out of the objects that hold it.
 */
export class NodeInfo {
  /** A small number that no other present node has, for keeping facts about nodes in arrays. */
  readonly slot: number;
  /** Grows with every change to the node or its pods, and from one holder of the slot to the next. */
  version: number;
  /** The taints that only ask pods to stay away. Undefined if there are none. */
  softTaints: readonly Taint[] | undefined;
  freeCpu = 0;
  freeMemory = 0;
  freePods = 0;
  taints: readonly Taint[] | undefined;
  cordoned = false;
  readonly name: string;
  /** With its region. */
  zone = '';
  /** In the order in which they were counted in. */
  readonly pods: PodInfo[] = [];
  readonly requested = new Resources();
  readonly nominallyRequested = new Resources();
  /** Pods that have preempted others here, and wait for them to leave. */
  readonly nominees: PodInfo[] = [];
  hostPorts: readonly HostPort[] = [];
  node: Node;
  allocatable: Resources;
  #mostPods = 0;

  constructor(node: Node, { slot, version }: Pick<NodeInfo, 'slot' | 'version'>) {
    this.slot = slot;
    this.version = version;
    this.name = node.metadata.name;
    this.node = node;
    this.allocatable = new Resources(node.status.allocatable);
    this.update(node);
  }

  /** In pods, CPU and memory. Other resources may still be short. */
  hasRoomFor(cpu: number, memory: number): boolean {
    return this.freePods > 0 && (cpu <= this.freeCpu || cpu <= 0) && (memory <= this.freeMemory || memory <= 0);
  }

  update(node: Node): void {
    const { metadata, spec, status } = node;
    if (status.allocatable !== this.node.status.allocatable) this.allocatable = new Resources(status.allocatable);
    this.version++;
    this.node = node;
    this.zone = `${own(metadata.labels, REGION_LABEL)}/${own(metadata.labels, ZONE_LABEL)}`;
    this.#mostPods = this.allocatable.get('pods');
    this.taints = spec.taints;
    this.softTaints = spec.taints?.some(isSoft) ? spec.taints.filter(isSoft) : undefined;
    this.cordoned = spec.unschedulable === true;
    this.#findRoom();
  }

  count(info: PodInfo, sign: 1 | -1): void {
    const { requests, nominalRequests, hostPorts } = info.template;
    this.version++;
    if (sign > 0) this.pods.push(info);
    else removeFrom(this.pods, info);
    this.requested.add(requests, sign);
    this.nominallyRequested.add(nominalRequests, sign);
    this.#findRoom();
    if (hostPorts.length > 0) this.hostPorts = this.pods.flatMap(({ template }) => template.hostPorts);
  }

  #findRoom(): void {
    this.freeCpu = this.allocatable.cpu - this.requested.cpu;
    this.freeMemory = this.allocatable.memory - this.requested.memory;
    this.freePods = this.#mostPods - this.pods.length;
  }
}
