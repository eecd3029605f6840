// The recorded cluster's nodes and DaemonSets, as a `kubetwin.yaml` to replay on and to vary.
import { isEmpty, type JsonObject, omit } from '../../kube/json.ts';
import type { ResourceList } from '../../kube/pods.ts';
import { quantityValue } from '../../kube/quantity.ts';
import type { Container, DaemonSet, Node, Taint } from '../../kube/types.ts';
import { GROUP_LABEL, ZONE_LABEL } from '../../node/groups.ts';
import type { NodeCount } from '../trace.ts';

const POOL_LABELS = [
  GROUP_LABEL,
  'eks.amazonaws.com/nodegroup',
  'cloud.google.com/gke-nodepool',
  'kubernetes.azure.com/agentpool',
  'karpenter.sh/nodepool',
];
const TYPE_LABEL = 'node.kubernetes.io/instance-type';
/** A group's nodes get these afresh. */
const OWN_LABELS = [GROUP_LABEL, ZONE_LABEL, 'kubernetes.io/hostname', 'failure-domain.beta.kubernetes.io/zone'];
/** Taints for a node's condition, or for its joining and leaving. */
const PASSING_TAINT = /^node\.(cloudprovider\.)?kubernetes\.io\/|ClusterAutoscaler$|^karpenter\.sh\/|agent-not-ready$/;

interface Group {
  readonly name: string;
  readonly taints: readonly Taint[];
  readonly zones: Set<string>;
  /** Those that all of its nodes have. */
  labels: Readonly<Record<string, string>>;
  model: Node;
  size: number;
}

const lastingTaintsOf = ({ spec }: Node): Taint[] =>
  (spec.taints ?? [])
    .filter(({ key }) => !PASSING_TAINT.test(key))
    .map(({ key, value, effect }) => ({ key, value, effect }));

const nonZero = (list: ResourceList = {}): ResourceList =>
  Object.fromEntries(Object.entries(list).filter(([, amount]) => amount !== '0'));

/** Sorts nodes into groups by pool, shape and taints, and keeps count. */
export class NodeCensus {
  readonly #groups = new Map<string, Group>();
  readonly #members = new Map<string, Group>();

  /** Whether the counts have changed. */
  nodeChanged(name: string, node: Node | undefined): boolean {
    const before = this.#members.get(name);
    const after = node?.status.capacity ? this.#groupFor(node) : undefined;
    if (before) before.size--;
    if (after) after.size++;
    if (after) this.#members.set(name, after);
    else this.#members.delete(name);
    return before !== after;
  }

  counts(): NodeCount['groups'] {
    return Object.fromEntries([...this.#groups.values()].map(({ name, size }) => [name, size]));
  }

  /** A group whose size never changed keeps it; any other is autoscaled between the sizes that were seen. */
  nodeGroups(history: readonly NodeCount[]): JsonObject[] {
    return [...this.#groups.values()].flatMap(({ name, model, zones, labels, taints }) => {
      const sizes = [...new Set(history.map(({ groups }) => (Object.hasOwn(groups, name) ? (groups[name] ?? 0) : 0)))];
      const [min, max] = [Math.min(...sizes), Math.max(...sizes)];
      if (max <= 0) return [];
      return {
        name,
        count: sizes[0],
        ...(min === max ? {} : { min, max }),
        resources: nonZero(model.status.allocatable ?? model.status.capacity),
        zones: zones.size > 0 ? [...zones].sort() : undefined,
        labels: isEmpty(labels) ? undefined : labels,
        taints: taints.length > 0 ? taints : undefined,
      };
    });
  }

  #groupFor(node: Node): Group {
    const { labels = {} } = node.metadata;
    const { cpu, memory } = node.status.capacity ?? {};
    const pool = POOL_LABELS.map((label) => labels[label]).find(Boolean);
    const taints = lastingTaintsOf(node);
    // Machines of one type differ by a few pages of memory.
    const key = JSON.stringify([pool, labels[TYPE_LABEL], cpu, Math.round(quantityValue(memory) / 2 ** 30), taints]);
    const group = this.#groups.get(key) ?? {
      name: this.#freeName(pool ?? labels[TYPE_LABEL] ?? 'nodes'),
      taints,
      zones: new Set<string>(),
      labels: omit(labels, ...OWN_LABELS),
      model: node,
      size: 0,
    };
    this.#groups.set(key, group);
    // Devices show up in a node's status some time after it has joined.
    const kindsOfResource = ({ status }: Node): number => Object.keys(nonZero(status.allocatable)).length;
    if (kindsOfResource(node) > kindsOfResource(group.model)) group.model = node;
    const isAlone =
      group.size === 1 &&
      this.#members.get(node.metadata.name) === group &&
      group.model.metadata.name === node.metadata.name;
    const candidates = isAlone ? omit(labels, ...OWN_LABELS) : group.labels;
    group.labels = Object.fromEntries(Object.entries(candidates).filter(([label, value]) => labels[label] === value));
    if (labels[ZONE_LABEL]) group.zones.add(labels[ZONE_LABEL]);
    return group;
  }

  #freeName(wish: string): string {
    const stem =
      wish
        .toLowerCase()
        .slice(0, 45)
        .replace(/[^a-z\d]+/g, '-')
        .replace(/^-|-$/g, '') || 'nodes';
    const taken = new Set([...this.#groups.values()].map(({ name }) => name));
    let name = stem;
    for (let number = 2; taken.has(name); number++) name = `${stem}-v${number}`;
    return name;
  }
}

/** Only what decides where its pods go and how much room they take, so that it needs nothing else and discloses nothing. */
export function footprintOf({ metadata: { name, namespace }, spec }: DaemonSet): JsonObject {
  const { containers, initContainers, nodeSelector, affinity, tolerations, priorityClassName } = spec.template.spec;
  const sized = ({ name, image, resources, restartPolicy }: Container): object => ({
    name,
    image,
    resources,
    restartPolicy,
  });
  const fullName = namespace === 'kube-system' ? name : `${namespace}.${name}`;
  const labels = { 'kubetwin.dev/daemon-set': fullName.slice(0, 63).replace(/[.-]+$/, '') };
  return {
    apiVersion: 'apps/v1',
    kind: 'DaemonSet',
    metadata: { name: fullName, namespace: 'kube-system' },
    spec: {
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: {
          containers: containers?.map(sized),
          initContainers: initContainers?.map(sized),
          nodeSelector,
          affinity: affinity?.nodeAffinity && { nodeAffinity: affinity.nodeAffinity },
          tolerations,
          priorityClassName: priorityClassName?.startsWith('system-') ? priorityClassName : undefined,
        },
      },
    },
  };
}
