import { createHash } from 'node:crypto';
import { z } from 'zod';
import { canonicalJson, omit } from '../../kube/json.ts';
import { count, opaque, overlaid, textMap } from '../http/body.ts';
import { base64, type Call } from '../http/operation.ts';
import type { Collection } from '../model/inventory.ts';
import type { Resource } from '../model/resource.ts';
import {
  DEFAULT_VERSION,
  enumOf,
  isZone,
  linkTo,
  located,
  locationIn,
  Name,
  parentName,
  regionOf,
  statusOf,
  versionOf,
} from './common.ts';
import { Locations, MaxPods, NewPool, NodeConfig, poolsOf, poolView, withConfigDefaults } from './pool-document.ts';

export const NewCluster = z.looseObject({
  name: Name,
  initialNodeCount: count.optional(),
  initialClusterVersion: z.string().optional(),
  nodeConfig: NodeConfig.optional(),
  nodePools: z.array(NewPool).default([]),
  locations: Locations.optional(),
  network: z.string().optional(),
  subnetwork: z.string().optional(),
  masterAuth: opaque.optional(),
  addonsConfig: opaque.optional(),
  autopilot: opaque.optional(),
  resourceLabels: textMap.optional(),
  defaultMaxPodsConstraint: MaxPods.optional(),
  releaseChannel: z
    .object({ channel: enumOf(['UNSPECIFIED', 'RAPID', 'REGULAR', 'STABLE', 'EXTENDED']).optional() })
    .optional(),
});
type NewCluster = z.infer<typeof NewCluster>;

export interface ClusterDocument
  extends Pick<
    NewCluster,
    'name' | 'nodeConfig' | 'masterAuth' | 'addonsConfig' | 'resourceLabels' | 'defaultMaxPodsConstraint'
  > {
  readonly [field: string]: unknown;
  readonly id: string;
  /** Relative to the API's address. */
  readonly selfLink: string;
  readonly location: string;
  readonly locations: string[];
  readonly currentMasterVersion: string;
}
export type Cluster = Resource<ClusterDocument>;

const POD_RANGE = '10.244.0.0/14';
const SERVICE_RANGE = '10.96.0.0/16';

const DEFAULTS = {
  loggingService: 'logging.googleapis.com/kubernetes',
  monitoringService: 'monitoring.googleapis.com/kubernetes',
  loggingConfig: { componentConfig: { enableComponents: ['SYSTEM_COMPONENTS', 'WORKLOADS'] } },
  monitoringConfig: { componentConfig: { enableComponents: ['SYSTEM_COMPONENTS'] } },
  addonsConfig: {
    kubernetesDashboard: { disabled: true },
    networkPolicyConfig: { disabled: true },
    gcePersistentDiskCsiDriverConfig: { enabled: true },
  },
  clusterIpv4Cidr: POD_RANGE,
  servicesIpv4Cidr: SERVICE_RANGE,
  ipAllocationPolicy: {
    useIpAliases: true,
    clusterIpv4CidrBlock: POD_RANGE,
    servicesIpv4CidrBlock: SERVICE_RANGE,
    stackType: 'IPV4',
  },
  legacyAbac: {},
  autoscaling: { autoscalingProfile: 'BALANCED' },
  defaultMaxPodsConstraint: { maxPodsPerNode: '110' },
  databaseEncryption: { state: 'DECRYPTED' },
  shieldedNodes: { enabled: true },
  releaseChannel: { channel: 'REGULAR' },
  notificationConfig: { pubsub: {} },
};

const lastSegment = (name: string): string => name.slice(name.lastIndexOf('/') + 1);

export function newCluster(call: Call, sent: NewCluster): ClusterDocument {
  const location = locationIn(call);
  const project = `projects/${call.param('project')}`;
  const network = sent.network || 'default';
  const subnetwork = sent.subnetwork || lastSegment(network);
  const networkConfig = {
    network: `${project}/global/networks/${lastSegment(network)}`,
    subnetwork: `${project}/regions/${regionOf(location)}/subnetworks/${lastSegment(subnetwork)}`,
    defaultSnatStatus: {},
  };
  const zones = isZone(location) ? [location] : ['a', 'b', 'c'].map((letter) => `${location}-${letter}`);
  const version = versionOf(sent.initialClusterVersion, DEFAULT_VERSION);
  return {
    ...overlaid({ ...DEFAULTS, networkConfig }, omit(sent, 'nodePools')),
    name: sent.name,
    id: call.random.hex(32),
    selfLink: `${parentName(call)}/clusters/${sent.name}`,
    location,
    zone: location,
    locations: sent.locations?.length ? sent.locations : zones,
    network,
    subnetwork,
    initialClusterVersion: version,
    currentMasterVersion: version,
    createTime: new Date(call.inventory.now).toISOString().replace(/\.\d+Z/, '+00:00'),
  };
}

export const clustersOf = (call: Call): Collection<ClusterDocument> =>
  located(call, 'clusters', {
    noun: 'cluster',
    backingOf: ({ id, name, currentMasterVersion, location, locations }) => ({
      type: 'controlPlane',
      cloud: 'gke',
      clusterId: id,
      name,
      version: currentMasterVersion,
      site: { owner: call.param('project'), region: regionOf(location), zones: locations },
    }),
  });

/** The cluster that the path names. */
export const clusterIn = (call: Call): Cluster => clustersOf(call).get(call.param('cluster'));
export const settledClusterIn = (call: Call): Cluster => clustersOf(call).getSettled(call.param('cluster'));

export const labelFingerprintOf = ({ resourceLabels = {} }: ClusterDocument): string =>
  createHash('sha256').update(canonicalJson(resourceLabels)).digest('hex').slice(0, 8);

export function clusterView(call: Call, cluster: Cluster): object {
  const { document } = cluster;
  const pools = poolsOf(call, cluster).list();
  const first = pools[0]?.document;
  return {
    ...document,
    selfLink: linkTo(call, document.selfLink),
    status: statusOf(cluster),
    // gcloud puts the scheme in front.
    endpoint: call.clusters.urlOf(document.id).replace('https://', ''),
    masterAuth: { ...document.masterAuth, clusterCaCertificate: base64(call.clusters.ca) },
    labelFingerprint: labelFingerprintOf(document),
    nodeConfig: first?.config ?? withConfigDefaults(document.nodeConfig),
    nodePools: pools.map((pool) => poolView(call, cluster, pool)),
    currentNodeVersion: first?.version ?? document.currentMasterVersion,
    currentNodeCount: pools.reduce((sum, pool) => sum + call.clusters.sizeOf(pool), 0),
  };
}
