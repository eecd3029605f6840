import type { Node, Pod, Taint } from '../../kube/types.ts';
import { Resources } from './resources.ts';
import type { HostPort, Template } from './template.ts';

export interface PodInfo {
  /** Replaced by later versions for as long as they keep the template. */
  pod: Pod;
  readonly template: Template;
}

/** A node, with running totals of the pods on it. */
export class NodeInfo {
  readonly name: string;
  /** A small number that no other present node has, for keeping facts about nodes in arrays. */
  readonly slot: number;
  readonly pods = new Set<PodInfo>();
  readonly requested = new Resources();
  readonly nominallyRequested = new Resources();
  /** Pods that have preempted others here, and wait for them to leave. */
  readonly nominees: PodInfo[] = [];
  hostPorts: readonly HostPort[] = [];
  node: Node;
  // Copied out of `node`, since the filters read them for every pod and node objects come in many shapes.
  allocatable = new Resources();
  maxPods = 0;
  taints: readonly Taint[] | undefined;
  cordoned = false;
  /** Grows with every change to the node or its pods. */
  version = 0;
  /** The profile and `nodeRules` of the latest pod that all steady filters have let onto the Node as it is now. */
  passedProfile: object | undefined;
  passedRules: number | undefined;

  constructor(node: Node, slot: number) {
    this.name = node.metadata.name;
    this.slot = slot;
    this.node = node;
    this.update(node);
  }

  update(node: Node): void {
    this.version++;
    this.passedRules = undefined;
    this.node = node;
    this.allocatable = new Resources(node.status.allocatable);
    this.maxPods = this.allocatable.get('pods');
    this.taints = node.spec.taints;
    this.cordoned = node.spec.unschedulable === true;
  }

  count(info: PodInfo, sign: 1 | -1): void {
    const { requests, nominalRequests, hostPorts } = info.template;
    this.version++;
    if (sign > 0) this.pods.add(info);
    else this.pods.delete(info);
    this.requested.add(requests, sign);
    this.nominallyRequested.add(nominalRequests, sign);
    if (hostPorts.length > 0) this.hostPorts = [...this.pods].flatMap(({ template }) => template.hostPorts);
  }
}
