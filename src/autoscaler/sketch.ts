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

export function nodeFrom(template: NodeTemplate, name: string): Node {
  const labels = { ...template.metadata.labels, 'kubernetes.io/hostname': name };
  const metadata = { ...template.metadata, name, labels };
  return { apiVersion: 'v1', kind: 'Node', spec: {}, status: {}, ...template, metadata } as Node;
}

/** Adds the node as it will be once it is ready: with a pod of every DaemonSet that wants one there. */
export function sketchNode(scenario: Scenario, node: Node, sets: readonly DaemonSet[]): NodeInfo {
  const { name } = node.metadata;
  scenario.addNode(node);
  const info = scenario.nodes.get(name) as NodeInfo;
  const present = info.pods.slice();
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
  readonly #slots: number[];
  #at = 0;

  /** No node that it is given may be removed while it is in use. */
  constructor(scenario: Scenario, slots: readonly number[] = []) {
    this.#scenario = scenario;
    this.#slots = slots.slice();
  }

  add({ slot }: NodeInfo): void {
    this.#at = this.#slots.push(slot) - 1;
  }

  place(info: PodInfo, closed?: ReadonlySet<string>): boolean {
    return this.#scenario.relocate(info, (attempt) => {
      let chosen: NodeInfo | undefined;
      const take = (node: NodeInfo): boolean => {
        if (!closed?.has(node.name)) chosen = node;
        return chosen !== undefined;
      };
      const end = attempt.search(this.#slots, this.#at, take);
      if (chosen) this.#at = end - 1;
      return chosen;
    });
  }
}
