import { z } from 'zod';
import { omit } from '../../kube/json.ts';
import { count, overlaid, textMap } from '../http/body.ts';
import type { Call } from '../http/operation.ts';
import { checkedPool, checkNodeVersion } from '../model/checks.ts';
import { invalid } from '../model/errors.ts';
import { Collection } from '../model/inventory.ts';
import type { Bounds, NodePool, Resource } from '../model/resource.ts';
import type { Cluster } from './cluster-document.ts';
import { enumOf, linkTo, Name, namedErrors, regionOf, statusOf, versionOf } from './common.ts';

const EFFECTS = {
  EFFECT_UNSPECIFIED: 'NoSchedule',
  NO_SCHEDULE: 'NoSchedule',
  PREFER_NO_SCHEDULE: 'PreferNoSchedule',
  NO_EXECUTE: 'NoExecute',
} as const;

export const DEFAULT_MACHINE_TYPE = 'e2-medium';

/** A 64-bit integer, which is a string in Google's JSON. */
const int64 = z.preprocess(
  (value) => (typeof value === 'number' ? String(value) : value),
  z.string().regex(/^\d{1,9}$/),
);

export const Taints = z.array(
  z.object({
    key: z.string(),
    value: z.string().optional(),
    effect: enumOf(['EFFECT_UNSPECIFIED', 'NO_SCHEDULE', 'PREFER_NO_SCHEDULE', 'NO_EXECUTE']).default(
      'EFFECT_UNSPECIFIED',
    ),
  }),
);

export const NodeConfig = z.looseObject({
  machineType: z.string().optional(),
  diskSizeGb: count.optional(),
  labels: textMap.optional(),
  taints: Taints.optional(),
  accelerators: z.array(z.looseObject({ acceleratorCount: int64, acceleratorType: z.string() })).optional(),
  spot: z.boolean().optional(),
  preemptible: z.boolean().optional(),
});
type NodeConfig = z.infer<typeof NodeConfig>;

export const Autoscaling = z.looseObject({
  enabled: z.boolean().optional(),
  minNodeCount: count.optional(),
  maxNodeCount: count.optional(),
  totalMinNodeCount: count.optional(),
  totalMaxNodeCount: count.optional(),
});

export const Locations = z.array(z.string().regex(/^[a-z]{1,20}-[a-z]{1,20}\d{1,2}-[a-z]$/, 'must be a zone'));
export const MaxPods = z.object({ maxPodsPerNode: int64 });

export const NewPool = z.looseObject({
  name: Name,
  initialNodeCount: count.optional(),
  config: NodeConfig.optional(),
  autoscaling: Autoscaling.optional(),
  locations: Locations.optional(),
  maxPodsConstraint: MaxPods.optional(),
  version: z.string().optional(),
});
export type NewPool = z.infer<typeof NewPool>;

export interface PoolDocument extends NewPool {
  readonly config: NodeConfig;
  readonly locations: string[];
  readonly version: string;
  /** Over all zones. Ours: the service keeps it in Compute Engine's instance groups. */
  readonly size: number;
}
export type Pool = Resource<PoolDocument>;

const SCOPES = [
  'devstorage.read_only',
  'logging.write',
  'monitoring',
  'service.management.readonly',
  'servicecontrol',
  'trace.append',
];

export function withConfigDefaults(sent: NodeConfig = {}): NodeConfig {
  const defaults = {
    diskType: 'pd-balanced',
    imageType: 'COS_CONTAINERD',
    serviceAccount: 'default',
    oauthScopes: SCOPES.map((scope) => `https://www.googleapis.com/auth/${scope}`),
    metadata: { 'disable-legacy-endpoints': 'true' },
    shieldedInstanceConfig: { enableIntegrityMonitoring: true },
  };
  return {
    ...overlaid(defaults, sent),
    machineType: sent.machineType || DEFAULT_MACHINE_TYPE,
    diskSizeGb: sent.diskSizeGb || 100,
  };
}

/** Counts in a request are for each zone. */
export function newPool({ document: cluster }: Cluster, sent: NewPool): PoolDocument {
  const { initialNodeCount = sent.autoscaling?.enabled ? 0 : 1 } = sent;
  const locations = sent.locations?.length ? sent.locations : cluster.locations;
  const defaults = {
    management: { autoUpgrade: true, autoRepair: true },
    maxPodsConstraint: cluster.defaultMaxPodsConstraint,
    upgradeSettings: { maxSurge: 1, strategy: 'SURGE' },
    networkConfig: { podIpv4CidrBlock: cluster.clusterIpv4Cidr },
    podIpv4CidrSize: 24,
  };
  return {
    ...defaults,
    ...sent,
    initialNodeCount,
    config: withConfigDefaults(sent.config),
    locations,
    version: versionOf(sent.version, cluster.currentMasterVersion),
    size: initialNodeCount * locations.length,
  };
}

export function boundsOf({ autoscaling, locations }: PoolDocument): Bounds | undefined {
  if (!autoscaling?.enabled) return undefined;
  const { minNodeCount = 0, maxNodeCount = 0, totalMinNodeCount = 0, totalMaxNodeCount } = autoscaling;
  if (totalMaxNodeCount) return { min: totalMinNodeCount, max: totalMaxNodeCount };
  if (maxNodeCount === 0) throw invalid('Node pool autoscaling needs a maximum node count above 0.');
  return { min: minNodeCount * locations.length, max: maxNodeCount * locations.length };
}

function poolOf(call: Call, { document: cluster }: Cluster, pool: PoolDocument): NodePool {
  const {
    machineType = DEFAULT_MACHINE_TYPE,
    diskSizeGb = 100,
    labels,
    taints = [],
    accelerators,
    spot,
    preemptible,
  } = pool.config;
  const [gpu] = accelerators ?? [];
  checkNodeVersion(pool.version, cluster.currentMasterVersion);
  return checkedPool({
    type: 'nodePool',
    clusterId: cluster.id,
    name: pool.name,
    count: pool.size,
    autoscaling: boundsOf(pool),
    machineType,
    accelerator: gpu && { model: gpu.acceleratorType, count: Number(gpu.acceleratorCount) },
    diskGiB: diskSizeGb,
    maxPods: Number(pool.maxPodsConstraint?.maxPodsPerNode) || undefined,
    site: { owner: call.param('project'), region: regionOf(cluster.location), zones: pool.locations },
    labels: {
      ...labels,
      'cloud.google.com/gke-nodepool': pool.name,
      'cloud.google.com/gke-os-distribution': 'cos',
      'cloud.google.com/gke-container-runtime': 'containerd',
      ...(gpu && { 'cloud.google.com/gke-accelerator': gpu.acceleratorType }),
      ...(spot && { 'cloud.google.com/gke-spot': 'true' }),
      ...(preemptible && { 'cloud.google.com/gke-preemptible': 'true' }),
    },
    taints: taints.map((taint) => ({ ...taint, effect: EFFECTS[taint.effect] })),
  });
}

export const poolName = (cluster: Cluster, name: string): string => `${cluster.document.selfLink}/nodePools/${name}`;

export const poolsOf = (call: Call, cluster: Cluster): Collection<PoolDocument> =>
  new Collection(call.inventory, {
    path: `${cluster.path}/nodePools`,
    noun: 'node pool',
    ...namedErrors(`${cluster.document.selfLink}/nodePools`),
    backingOf: (document) => poolOf(call, cluster, document),
  });

/** Changes a pool, starting from the size that the autoscaler has chosen. */
export function changePool(
  call: Call,
  cluster: Cluster,
  name: string,
  change: (pool: PoolDocument) => Partial<PoolDocument>,
): void {
  const pools = poolsOf(call, cluster);
  const pool = pools.get(name);
  const present = { ...pool.document, size: call.clusters.sizeOf(pool) };
  pools.update(name, { ...present, ...change(present) });
}

/** A pool keeps its size in each zone when its zones change. */
export const movedTo = ({ size, locations: before }: PoolDocument, locations: string[]): Partial<PoolDocument> => ({
  locations,
  size: Math.ceil(size / before.length) * locations.length,
});

export const poolView = (call: Call, cluster: Cluster, pool: Pool): object => ({
  ...omit(pool.document, 'size'),
  selfLink: linkTo(call, poolName(cluster, pool.name)),
  status: statusOf(pool),
});
