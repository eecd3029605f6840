// Node groups, and the Nodes that they stand for.
import { createHash } from 'node:crypto';
import { own } from '../kube/json.ts';
import type { Draft } from '../kube/kind.ts';
import type { ResourceList } from '../kube/pods.ts';
import { addQuantities, formatQuantity, quantityOf } from '../kube/quantity.ts';
import type { Node, NodeAddress, Taint } from '../kube/types.ts';
import { KUBERNETES_VERSION } from '../kube/version.ts';

export const GROUP_LABEL = 'kubetwin.dev/node-group';
export const INDEX_ANNOTATION = 'kubetwin.dev/node-index';
/** On a Node whose kubelet runs outside the cluster's process. Each kind of fleet leaves the other's Nodes alone. */
const JOINED_ANNOTATION = 'kubetwin.dev/joined';
export const ZONE_LABEL = 'topology.kubernetes.io/zone';

export const DEFAULT_GROUP_NAME = 'sim-node';
export const DEFAULT_RESOURCES: ResourceList = { cpu: '16', memory: '64Gi', 'ephemeral-storage': '100Gi', pods: '110' };
export const DEFAULT_ZONES: readonly string[] = ['zone-a', 'zone-b', 'zone-c'];
export const KUBELET_PORT = 10_250;
/** Keeps a real cluster's pods off simulated nodes. It is KWOK's, so workloads made for that already tolerate it. */
export const GUEST_TAINT: Taint = { key: 'kwok.x-k8s.io/node', value: 'fake', effect: 'NoSchedule' };
const REGION = 'sim-region';

export interface Accelerator {
  readonly resourceType: string;
  readonly model?: string;
  /** A quantity. */
  readonly available: string;
}

/** A Node as its kubelet registers it. */
export interface NodeTemplate {
  readonly metadata: Draft<Node['metadata']> & { readonly name: string };
  readonly spec?: Draft<Node['spec']>;
  readonly status?: Draft<Node['status']>;
}

export interface NodeGroup {
  /** Its nodes are `NAME-1`, `NAME-2` and so on. */
  readonly name: string;
  /** The size. With `min` and `max` it is only the size at the start, and by default `min`. */
  readonly count?: number;
  readonly min?: number;
  readonly max?: number;
  /** On top of `DEFAULT_RESOURCES`. */
  readonly resources?: ResourceList;
  /** Where pods may take less than all of a resource. */
  readonly allocatable?: ResourceList;
  readonly accelerators?: readonly Accelerator[];
  readonly zones?: readonly string[];
  readonly labels?: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
  readonly taints?: readonly Taint[];
  /** Milliseconds from asking for a further node until it registers. */
  readonly bootTime?: number;
  readonly hourlyCost?: number;
  /** What runs its pods. By default, `simulated`. */
  readonly provider?: string;
  /** The last word on a Node, its name included. It must give the same answer for the same index each time. */
  customise?(node: NodeTemplate, index: number): NodeTemplate;
}

export interface NodePlace {
  /** From 1. */
  readonly index: number;
  readonly zone: string;
  readonly address: string;
  readonly kubeletPort: number;
  /** Whether its kubelet runs outside the cluster's process, at a real address. */
  readonly joined?: boolean;
}

/** Which kind of fleet made a Node, if any did: a cluster's `own` has simulated addresses. */
export function fleetKindOf({ metadata: { labels, annotations } }: Node): 'own' | 'joined' | undefined {
  if (own(labels, GROUP_LABEL) === undefined) return undefined;
  return own(annotations, JOINED_ANNOTATION) === undefined ? 'own' : 'joined';
}

export const isAutoscaled = ({ min, max }: NodeGroup): boolean => min !== undefined || max !== undefined;

/** `nvidia.com/gpu` gives `nvidia-gpu-type`. */
const modelLabel = (resourceType: string): string => `${resourceType.replace(/\.[^/]*\/|\//, '-')}-type`;

/** Counts add up for each resource type, and a sum of nothing is left out. */
export function acceleratorResources(accelerators: readonly Accelerator[] = []): ResourceList {
  const totals = new Map<string, string>();
  for (const { resourceType, available } of accelerators) {
    const sum = addQuantities(quantityOf(totals.get(resourceType)), quantityOf(available));
    if (sum.nanos > 0n) totals.set(resourceType, formatQuantity(sum));
  }
  return Object.fromEntries(totals);
}

export function acceleratorLabels(accelerators: readonly Accelerator[] = []): Record<string, string> {
  const valueOf = (model: string): string =>
    model
      .toLowerCase()
      .replace(/[^a-z\d_.-]+/g, '-')
      .slice(0, 63)
      .replace(/^[_.-]+|[_.-]+$/g, '');
  return Object.fromEntries(
    accelerators.flatMap(({ resourceType, model }) => (model ? [[modelLabel(resourceType), valueOf(model)]] : [])),
  );
}

export function capacityOf({ resources, accelerators }: NodeGroup): ResourceList {
  return { ...DEFAULT_RESOURCES, ...acceleratorResources(accelerators), ...resources };
}

export function systemInfo(nodeName: string): Draft<Node['status']['nodeInfo']> {
  const digest = createHash('sha256').update(nodeName).digest('hex');
  const uuidOf = (hex: string): string =>
    [hex.slice(0, 8), hex.slice(8, 12), hex.slice(12, 16), hex.slice(16, 20), hex.slice(20)].join('-');
  return {
    machineID: digest.slice(0, 32),
    systemUUID: uuidOf(digest.slice(0, 32)),
    bootID: uuidOf(digest.slice(32)),
    kernelVersion: '6.12.0',
    osImage: 'kubetwin',
    kubeletVersion: KUBERNETES_VERSION,
    operatingSystem: 'linux',
    architecture: 'amd64',
  };
}

export function nodeOf(group: NodeGroup, { index, zone, address, kubeletPort, joined }: NodePlace): NodeTemplate {
  const name = `${group.name}-${index}`;
  const capacity = capacityOf(group);
  const os = group.labels?.['kubernetes.io/os'] ?? 'linux';
  const arch = group.labels?.['kubernetes.io/arch'] ?? 'amd64';
  const addresses: NodeAddress[] = [
    { type: 'InternalIP', address },
    // A real API server dials a node's host name first, and only the address is sure to lead to us.
    ...(joined ? [] : [{ type: 'Hostname', address: name }]),
  ];
  const node: NodeTemplate = {
    metadata: {
      name,
      labels: {
        'beta.kubernetes.io/arch': arch,
        'beta.kubernetes.io/os': os,
        'kubernetes.io/arch': arch,
        'kubernetes.io/hostname': name,
        'kubernetes.io/os': os,
        'topology.kubernetes.io/region': REGION,
        [ZONE_LABEL]: zone,
        ...acceleratorLabels(group.accelerators),
        ...group.labels,
        [GROUP_LABEL]: group.name,
      },
      annotations: {
        ...group.annotations,
        [INDEX_ANNOTATION]: String(index),
        ...(joined && { [JOINED_ANNOTATION]: 'true' }),
      },
    },
    spec: { taints: group.taints },
    status: {
      capacity,
      allocatable: { ...capacity, ...group.allocatable },
      addresses,
      daemonEndpoints: { kubeletEndpoint: { Port: kubeletPort } },
      nodeInfo: { ...systemInfo(name), operatingSystem: os, architecture: arch },
    },
  };
  return group.customise?.(node, index) ?? node;
}
