import { z } from 'zod';
import { count, opaque, overlaid, textMap, texts } from '../http/body.ts';
import type { Call } from '../http/operation.ts';
import { checkedPool, checkedVersion, checkNodeVersion, minorOf } from '../model/checks.ts';
import { invalid } from '../model/errors.ts';
import { Collection } from '../model/inventory.ts';
import type { NodePool, Resource } from '../model/resource.ts';
import type { Cluster } from './cluster-document.ts';
import { arnOf, Creation, epochSeconds, nameOfAtMost, siteOf, statusOf } from './common.ts';

const EFFECTS = { NO_SCHEDULE: 'NoSchedule', NO_EXECUTE: 'NoExecute', PREFER_NO_SCHEDULE: 'PreferNoSchedule' } as const;
export const DEFAULT_INSTANCE_TYPE = 't3.medium';
const DEFAULT_DISK_GIB = 20;

export const Taints = z.array(
  z.object({
    key: z.string(),
    value: z.string().optional(),
    effect: z.enum(['NO_SCHEDULE', 'NO_EXECUTE', 'PREFER_NO_SCHEDULE']),
  }),
);
export const Scaling = z.object({ minSize: count, maxSize: count.min(1), desiredSize: count });
type Scaling = z.infer<typeof Scaling>;

export const NewNodegroup = z.looseObject({
  ...Creation.shape,
  nodegroupName: nameOfAtMost(63),
  nodeRole: z.string().min(1),
  subnets: texts,
  scalingConfig: Scaling.partial().default({}),
  instanceTypes: texts.optional(),
  capacityType: z.enum(['ON_DEMAND', 'SPOT', 'CAPACITY_BLOCK']).default('ON_DEMAND'),
  diskSize: count.min(1).optional(),
  labels: textMap.default({}),
  taints: Taints.optional(),
  launchTemplate: opaque.optional(),
  updateConfig: opaque.default({ maxUnavailable: 1 }),
  version: z.string().optional(),
});
type NewNodegroup = z.infer<typeof NewNodegroup>;

export interface NodegroupDocument extends NewNodegroup {
  readonly version: string;
  readonly scalingConfig: Scaling;
}
export type Nodegroup = Resource<NodegroupDocument>;

export const releaseOf = (version: string): string => `${minorOf(checkedVersion(version))}.0-20251001`;
const regionOf = ({ document }: Resource<{ readonly arn: string }>): string => document.arn.split(':')[3] ?? '';

export function newNodegroup(call: Call, cluster: Cluster, sent: NewNodegroup): NodegroupDocument {
  const { nodegroupName, version = cluster.document.version, launchTemplate } = sent;
  const {
    desiredSize,
    minSize = Math.min(1, desiredSize ?? 1),
    maxSize = Math.max(2, minSize, desiredSize ?? 0),
  } = sent.scalingConfig;
  const id = call.random.uid();
  // A launch template decides the machine and its disk, and the service then reports neither.
  const machine = launchTemplate ? {} : { instanceTypes: [DEFAULT_INSTANCE_TYPE], diskSize: DEFAULT_DISK_GIB };
  const defaults = { ...machine, amiType: 'AL2023_x86_64_STANDARD', releaseVersion: releaseOf(version) };
  return {
    ...overlaid(defaults, sent),
    nodegroupArn: arnOf(call, 'nodegroup', cluster.name, nodegroupName, id),
    clusterName: cluster.name,
    version,
    scalingConfig: { minSize, maxSize, desiredSize: desiredSize ?? Math.min(maxSize, Math.max(minSize, 2)) },
    resources: { autoScalingGroups: [{ name: `eks-${nodegroupName}-${id}` }] },
    health: { issues: [] },
    createdAt: epochSeconds(call),
    modifiedAt: epochSeconds(call),
  };
}

function poolOf(cluster: Cluster, document: NodegroupDocument): NodePool {
  const { nodegroupName: name, scalingConfig, instanceTypes, capacityType, labels, taints = [] } = document;
  const { minSize: min, maxSize: max, desiredSize } = scalingConfig;
  if (min > desiredSize) throw invalid(`Minimum capacity ${min} can't be greater than desired size ${desiredSize}`);
  if (desiredSize > max) throw invalid(`Desired capacity ${desiredSize} can't be greater than max size ${max}`);
  checkNodeVersion(document.version, cluster.document.version);
  return checkedPool({
    type: 'nodePool',
    clusterId: cluster.document.id,
    name,
    count: desiredSize,
    autoscaling: min < max ? { min, max } : undefined,
    machineType: instanceTypes?.[0] ?? DEFAULT_INSTANCE_TYPE,
    diskGiB: document.diskSize ?? DEFAULT_DISK_GIB,
    site: siteOf(regionOf(cluster), document.subnets),
    labels: { ...labels, 'eks.amazonaws.com/nodegroup': name, 'eks.amazonaws.com/capacityType': capacityType },
    taints: taints.map((taint) => ({ ...taint, effect: EFFECTS[taint.effect] })),
  });
}

export const nodegroupsOf = ({ inventory }: Call, cluster: Cluster): Collection<NodegroupDocument> =>
  new Collection(inventory, {
    path: `${cluster.path}/nodegroups`,
    noun: 'node group',
    taken: (name) => `NodeGroup already exists with name ${name} and cluster name ${cluster.name}`,
    backingOf: (document) => poolOf(cluster, document),
  });

/** With the size that the autoscaler has chosen. */
export const presentNodegroup = ({ clusters }: Call, nodegroup: Nodegroup): NodegroupDocument =>
  overlaid(nodegroup.document, { scalingConfig: { desiredSize: clusters.sizeOf(nodegroup) } });

export const nodegroupView = (call: Call, nodegroup: Nodegroup): object => ({
  nodegroup: { ...presentNodegroup(call, nodegroup), status: statusOf(nodegroup) },
});
