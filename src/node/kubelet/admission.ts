// The kubelet's own check that a pod fits, which matters for pods that no scheduler has placed.
import { nodeAffinityTest, untoleratedTaint } from '../../kube/fit.ts';
import { own } from '../../kube/json.ts';
import type { Container, ContainerPort, Node, Pod, PodSpec } from '../../kube/types.ts';
import { type Demands, ONE } from './demands.ts';

export interface Refusal {
  readonly reason: string;
  readonly message: string;
}

interface Shortage {
  readonly resource: string;
  /** The figures, as the kubelet's messages give them. */
  readonly detail: string;
  readonly exceedsNode: boolean;
}

const NO_EXECUTE = ['NoExecute'];

const hasHostPorts = ({ ports }: Container): boolean => ports?.some(({ hostPort }) => hostPort) === true;
const hostPortsOf = ({ containers }: PodSpec): ContainerPort[] =>
  containers?.flatMap(({ ports }) => ports?.filter(({ hostPort }) => hostPort) ?? []) ?? [];

const isEverywhere = ({ hostIP }: ContainerPort): boolean => !hostIP || hostIP === '0.0.0.0';
const collide = (a: ContainerPort, b: ContainerPort): boolean =>
  a.hostPort === b.hostPort &&
  a.protocol === b.protocol &&
  (isEverywhere(a) || isEverywhere(b) || a.hostIP === b.hostIP);

const refusal = (reason: string, cause: string): Refusal => ({ reason, message: `Pod was rejected: ${cause}` });
const failed = (plugin: string, cause: string): Refusal => refusal(plugin, `Predicate ${plugin} failed: ${cause}`);

/** What the pods of one node have been given. */
export class Allocations {
  readonly #specs = new Map<string, PodSpec>();
  readonly #used = new Map<string, { nanos: bigint }>();
  readonly #demands: Demands;

  constructor(demands: Demands) {
    this.#demands = demands;
  }

  /** The spec with which the pod was admitted or last resized. */
  of(uid: string): PodSpec | undefined {
    return this.#specs.get(uid);
  }

  grant({ metadata: { uid }, spec }: Pod): void {
    const granted = this.#specs.get(uid);
    this.#specs.set(uid, spec);
    if (granted) this.#count(granted, -1);
    this.#count(spec, 1);
  }

  release(uid: string): void {
    const spec = this.#specs.get(uid);
    if (spec === undefined) return;
    this.#count(spec, -1);
    this.#specs.delete(uid);
  }

  refusalOf({ spec }: Pod, node: Node): Refusal | undefined {
    const shortage = this.#shortage(spec, node);
    if (shortage) {
      const { resource, detail } = shortage;
      return refusal(`OutOf${resource}`, `Node didn't have enough resource: ${resource}, ${detail}`);
    }
    if ((spec.nodeSelector ?? spec.affinity?.nodeAffinity) && !nodeAffinityTest(spec)(node)) {
      return failed('NodeAffinity', "node(s) didn't match Pod's node affinity/selector");
    }
    if (spec.containers?.some(hasHostPorts) && hostPortsOf(spec).some((port) => this.#isTaken(port))) {
      return failed('NodePorts', "node(s) didn't have free ports for the requested pod ports");
    }
    const taint = untoleratedTaint(node.spec.taints, spec.tolerations, NO_EXECUTE);
    return taint && failed('TaintToleration', "node(s) had taints that the pod didn't tolerate");
  }

  /** Grants a pod's new requests, or says why it cannot. */
  resize(pod: Pod, node: Node): Refusal | undefined {
    const granted = this.of(pod.metadata.uid);
    // A deletion raises the generation too, and leaves the spec as it is.
    if (granted === undefined || granted === pod.spec) return undefined;
    this.#count(granted, -1);
    const shortage = this.#shortage(pod.spec, node);
    this.#count(granted, 1);
    if (shortage === undefined) {
      this.grant(pod);
      return undefined;
    }
    const { resource, detail, exceedsNode } = shortage;
    return exceedsNode
      ? {
          reason: 'Infeasible',
          message: `Node didn't have enough capacity: ${resource}, ${detail.replace(/ used.*?,/, '')}`,
        }
      : { reason: 'Deferred', message: `Node didn't have enough resource: ${resource}, ${detail}` };
  }

  #isTaken(port: ContainerPort): boolean {
    return [...this.#specs.values()].some((spec) => hostPortsOf(spec).some((other) => collide(port, other)));
  }

  #count(spec: PodSpec, sign: 1 | -1): void {
    for (const { resource, nanos } of this.#demands.of(spec)) {
      const used = this.#used.get(resource);
      if (used === undefined) this.#used.set(resource, { nanos });
      else if (sign > 0) used.nanos += nanos;
      else used.nanos -= nanos;
    }
  }

  #shortage(spec: PodSpec, { status: { allocatable } }: Node): Shortage | undefined {
    for (const { resource, nanos: wanted } of this.#demands.of(spec)) {
      const stated = own(allocatable, resource);
      // An extended resource that the node does not list may be one that belongs to the whole cluster.
      if (stated === undefined && resource.includes('/')) continue;
      const capacity = this.#demands.nanosIn(stated);
      const used = this.#used.get(resource)?.nanos ?? 0n;
      if (used + wanted <= capacity) continue;
      const unit = resource === 'cpu' ? ONE / 1000n : ONE;
      const detail = `requested: ${wanted / unit}, used: ${used / unit}, capacity: ${capacity / unit}`;
      return { resource, detail, exceedsNode: wanted > capacity };
    }
    return undefined;
  }
}
