// Nodes that do not exist yet, and first-fit searches, in a what-if scenario.
import { daemonPods, placementsOf } from '../controllers/workloads/daemon-set/placement.ts';
import type { NewPod } from '../controllers/workloads/pod-control.ts';
import { isControlledBy } from '../kube/owners.ts';
import type { DaemonSet, Node, Pod } from '../kube/types.ts';
import type { NodeTemplate } from '../node/groups.ts';
import type { NodeInfo, PodInfo } from '../scheduler/state/node-info.ts';
import type { Scenario } from '../scheduler/what-if.ts';

/** The API gives a pod, but not a template, requests where it has only limits. */
function asCreated(pod: NewPod, name: string): Pod {
  const containers = pod.spec.containers?.map((container) => {
    const { limits, requests } = container.resources;
    return { ...container, resources: { requests: { ...limits, ...requests } } };
  });
  return {
    ...pod,
    metadata: { ...pod.metadata, name, uid: name },
    spec: { ...pod.spec, containers },
    status: {},
  } as Pod;
}

/** Adds the node as it will be once it is ready: with a pod of every DaemonSet that wants one there. */
export function sketchNode(
  scenario: Scenario,
  template: NodeTemplate,
  name: string,
  sets: readonly DaemonSet[],
): NodeInfo {
  const labels = { ...template.metadata.labels, 'kubernetes.io/hostname': name };
  const metadata = { ...template.metadata, name, labels };
  const node = { apiVersion: 'v1', kind: 'Node', spec: {}, status: {}, ...template, metadata } as Node;
  scenario.addNode(node);
  const info = scenario.nodes.get(name) as NodeInfo;
  const present = [...info.pods];
  for (const set of sets) {
    if (present.some(({ pod }) => isControlledBy(pod, set)) || placementsOf(set, [node], [])[0]?.fit !== 'wanted')
      continue;
    for (const pod of daemonPods(set, '', [name]))
      scenario.addPod(asCreated(pod, `${set.metadata.name} on ${name}`), name);
  }
  return info;
}

/** Places pods on the first node that takes them. Each search starts where the last one ended, so that few are long. */
export class Packer {
  readonly #scenario: Scenario;
  readonly #nodes: NodeInfo[];
  #at = 0;

  constructor(scenario: Scenario, nodes: Iterable<NodeInfo> = []) {
    this.#scenario = scenario;
    this.#nodes = [...nodes];
  }

  add(node: NodeInfo): void {
    this.#at = this.#nodes.push(node) - 1;
  }

  place(info: PodInfo, closed?: ReadonlySet<string>): boolean {
    const nodes = this.#nodes;
    return this.#scenario.relocate(info, (attempt) => {
      for (let tried = 0; tried < nodes.length; tried++, this.#at = (this.#at + 1) % nodes.length) {
        const node = nodes[this.#at] as NodeInfo;
        if (attempt.fits(node) && !closed?.has(node.name)) return node;
      }
      return undefined;
    });
  }
}
