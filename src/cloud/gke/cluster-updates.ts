// UpdateCluster, whose request holds a `desired…` field for each thing that can change.
import { z } from 'zod';
import { isEmpty, own, withValueAt } from '../../kube/json.ts';
import { bodyOf, opaque, overlaid } from '../http/body.ts';
import type { Call } from '../http/operation.ts';
import { invalid, notImplemented } from '../model/errors.ts';
import { type Cluster, type ClusterDocument, clustersOf, NewCluster, settledClusterIn } from './cluster-document.ts';
import { versionOf } from './common.ts';
import { recordOperation } from './operations.ts';
import { Autoscaling, changePool, Locations, movedTo, poolsOf } from './pool-document.ts';

/** Fields that are only recorded, under their own name without `desired`. */
const RECORDED = [
  'authenticatorGroupsConfig',
  'binaryAuthorization',
  'controlPlaneEndpointsConfig',
  'costManagementConfig',
  'databaseEncryption',
  'fleet',
  'identityServiceConfig',
  'loggingConfig',
  'loggingService',
  'masterAuthorizedNetworksConfig',
  'meshCertificates',
  'monitoringConfig',
  'monitoringService',
  'notificationConfig',
  'privateClusterConfig',
  'releaseChannel',
  'resourceUsageExportConfig',
  'secretManagerConfig',
  'securityPostureConfig',
  'shieldedNodes',
  'verticalPodAutoscaling',
  'workloadIdentityConfig',
];

const PLACES: Readonly<Record<string, readonly string[]>> = {
  ...Object.fromEntries(RECORDED.map((field) => [`desired${field.charAt(0).toUpperCase()}${field.slice(1)}`, [field]])),
  desiredClusterAutoscaling: ['autoscaling'],
  desiredDatapathProvider: ['networkConfig', 'datapathProvider'],
  desiredDefaultSnatStatus: ['networkConfig', 'defaultSnatStatus'],
  desiredDnsConfig: ['networkConfig', 'dnsConfig'],
  desiredGatewayApiConfig: ['networkConfig', 'gatewayApiConfig'],
};

const Update = z.looseObject({
  etag: z.string().optional(),
  desiredMasterVersion: z.string().optional(),
  desiredLocations: Locations.optional(),
  desiredNodePoolId: z.string().optional(),
  desiredNodeVersion: z.string().optional(),
  desiredImageType: z.string().optional(),
  desiredNodePoolAutoscaling: Autoscaling.optional(),
  desiredAddonsConfig: opaque.optional(),
  desiredReleaseChannel: NewCluster.shape.releaseChannel,
});
type Update = z.infer<typeof Update>;

function withRecorded(document: ClusterDocument, [field, value]: [string, unknown]): ClusterDocument {
  const place = own(PLACES, field);
  if (place === undefined) throw notImplemented(`updating ${field}`);
  return withValueAt(document, place, value);
}

function onlyPoolOf(call: Call, cluster: Cluster): string {
  const [pool, ...others] = poolsOf(call, cluster).list();
  if (pool === undefined || others.length > 0) throw invalid('Node_pool_id must be specified.');
  return pool.name;
}

export function applyUpdate(call: Call, update: Update): object {
  const cluster = settledClusterIn(call);
  const { document } = cluster;
  const {
    etag: _,
    desiredMasterVersion: master,
    desiredAddonsConfig: addons,
    desiredLocations: locations = [],
    desiredNodePoolId: poolId,
    desiredNodeVersion: nodeVersion,
    desiredImageType: imageType,
    desiredNodePoolAutoscaling: autoscaling,
    ...recorded
  } = update;
  if (isEmpty(update)) throw invalid('Must specify a field to update.');
  if (nodeVersion || imageType || autoscaling) {
    changePool(call, cluster, poolId || onlyPoolOf(call, cluster), (pool) => ({
      version: nodeVersion ? versionOf(nodeVersion, document.currentMasterVersion) : pool.version,
      config: overlaid(pool.config, { imageType }),
      autoscaling: autoscaling ?? pool.autoscaling,
    }));
  }
  for (const { name } of locations.length > 0 ? poolsOf(call, cluster).list() : []) {
    changePool(call, cluster, name, (pool) => movedTo(pool, locations));
  }
  clustersOf(call).update(cluster.name, {
    ...Object.entries(recorded).reduce(withRecorded, document),
    // A request names only the add-ons that change, but the whole of any other setting.
    addonsConfig: { ...document.addonsConfig, ...addons },
    currentMasterVersion: versionOf(master, document.currentMasterVersion),
    locations: locations.length > 0 ? locations : document.locations,
  });
  return recordOperation(
    call,
    master ? 'UPGRADE_MASTER' : nodeVersion ? 'UPGRADE_NODES' : 'UPDATE_CLUSTER',
    document.selfLink,
  );
}

export const updateCluster = (call: Call): object =>
  applyUpdate(call, bodyOf(call, z.object({ update: Update })).update);
