// From a cloud's pool to a group of the fleet.
import { createHash } from 'node:crypto';
import { canonicalJson } from '../../kube/json.ts';
import { type NodeGroup, type NodeTemplate, ZONE_LABEL } from '../../node/groups.ts';
import type { Adapter } from '../adapter.ts';
import type { Machine } from '../model/machines.ts';
import type { NodePool } from '../model/resource.ts';

/** It covers what a Node cannot change, so that a pool whose machines change becomes a new group, with new nodes. */
const digestOf = ({ clusterId, name, machineType, accelerator, diskGiB, maxPods, site }: NodePool): string =>
  createHash('sha256')
    .update(canonicalJson([clusterId, name, machineType, accelerator, diskGiB, maxPods, site.zones]))
    .digest('hex');

/** A pool's own name may have capitals and underscores, which a group's cannot. */
export const groupNameOf = (pool: NodePool): string =>
  `${pool.name
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '-')
    .slice(0, 40)}-${digestOf(pool).slice(0, 6)}`;

export const addressOf = ({ status }: NodeTemplate): string =>
  status?.addresses?.find(({ type }) => type === 'InternalIP')?.address ?? '';

export function renamed(
  node: NodeTemplate,
  name: string,
  providerID: string,
  labels: Readonly<Record<string, string>>,
): NodeTemplate {
  const addresses = node.status?.addresses?.map((each) =>
    each.type === 'Hostname' ? { ...each, address: name } : each,
  );
  return {
    metadata: {
      ...node.metadata,
      name,
      labels: { ...labels, ...node.metadata.labels, 'kubernetes.io/hostname': name },
    },
    spec: { ...node.spec, providerID },
    status: { ...node.status, addresses },
  };
}

export function nodeGroupOf(adapter: Adapter, clusterName: string, pool: NodePool, machine: Machine): NodeGroup {
  const { site, machineType, accelerator = machine.accelerator } = pool;
  const poolDigest = digestOf(pool);
  return {
    name: groupNameOf(pool),
    count: pool.count,
    ...pool.autoscaling,
    resources: {
      cpu: String(machine.cpu),
      memory: `${Math.round(machine.memoryGiB * 1024)}Mi`,
      'ephemeral-storage': `${pool.diskGiB}Gi`,
      pods: String(pool.maxPods ?? 110),
    },
    accelerators: accelerator && [
      { resourceType: 'nvidia.com/gpu', model: accelerator.model, available: String(accelerator.count) },
    ],
    zones: site.zones,
    labels: {
      'kubernetes.io/arch': machine.arch ?? 'amd64',
      'beta.kubernetes.io/instance-type': machineType,
      'node.kubernetes.io/instance-type': machineType,
      'topology.kubernetes.io/region': site.region,
      ...pool.labels,
    },
    taints: pool.taints.length > 0 ? pool.taints : undefined,
    customise(node, index) {
      const seat = {
        clusterName,
        index,
        zone: node.metadata.labels?.[ZONE_LABEL] ?? '',
        address: addressOf(node),
        poolDigest,
      };
      const { name, providerID, labels } = adapter.identityOf(pool, machine, seat);
      return renamed(node, name, providerID, labels);
    },
  };
}
