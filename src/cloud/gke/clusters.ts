import { z } from 'zod';
import { bodyOf, opaque, textMap } from '../http/body.ts';
import { type Call, type Operation, operation } from '../http/operation.ts';
import { CloudError, notImplemented } from '../model/errors.ts';
import {
  type ClusterDocument,
  clusterIn,
  clustersOf,
  clusterView,
  labelFingerprintOf,
  NewCluster,
  newCluster,
} from './cluster-document.ts';
import { applyUpdate, updateCluster } from './cluster-updates.ts';
import { CLUSTER, DEFAULT_VERSION, listed, listOf, PARENT } from './common.ts';
import { recordOperation } from './operations.ts';
import { Locations, newPool, poolsOf } from './pool-document.ts';

function createCluster(call: Call): object {
  const sent = bodyOf(call, z.object({ cluster: NewCluster })).cluster;
  const { nodePools, initialNodeCount, nodeConfig } = sent;
  if (sent.autopilot?.enabled) throw notImplemented('Autopilot clusters');
  const cluster = clustersOf(call).create(sent.name, newCluster(call, sent));
  const pools = nodePools.length > 0 ? nodePools : [{ name: 'default-pool', initialNodeCount, config: nodeConfig }];
  for (const pool of pools) poolsOf(call, cluster).create(pool.name, newPool(cluster, pool));
  return recordOperation(call, 'CREATE_CLUSTER', cluster.document.selfLink);
}

/** An operation that records what its request holds. */
function setter(
  name: string,
  route: string,
  type: string,
  change: (call: Call, cluster: ClusterDocument) => object,
): Operation {
  return operation(name, `POST ${CLUSTER}${route}`, (call) => {
    const { document } = clusterIn(call);
    clustersOf(call).update(document.name, { ...document, ...change(call, document) });
    return recordOperation(call, type, document.selfLink);
  });
}

const copying =
  (shape: z.ZodRawShape) =>
  (call: Call): object =>
    bodyOf(call, z.object(shape));

function relabelled(call: Call, cluster: ClusterDocument): object {
  const { resourceLabels, labelFingerprint } = bodyOf(
    call,
    z.object({ resourceLabels: textMap.default({}), labelFingerprint: z.string().optional() }),
  );
  if (labelFingerprint && labelFingerprint !== labelFingerprintOf(cluster)) {
    throw new CloudError('precondition', 'Labels could not be set due to fingerprint mismatch.');
  }
  return { resourceLabels };
}

export const CLUSTER_OPERATIONS: readonly Operation[] = [
  operation('CreateCluster', `POST ${PARENT}/clusters`, createCluster),
  operation('ListClusters', `GET ${PARENT}/clusters`, (call) =>
    listOf(
      'clusters',
      listed<ClusterDocument>(call, 'clusters').map((cluster) => clusterView(call, cluster)),
    ),
  ),
  operation('GetCluster', `GET ${CLUSTER}`, (call) => clusterView(call, clusterIn(call))),
  operation('UpdateCluster', `PUT ${CLUSTER}`, updateCluster),
  operation('DeleteCluster', `DELETE ${CLUSTER}`, (call) =>
    recordOperation(call, 'DELETE_CLUSTER', clustersOf(call).delete(call.param('cluster')).document.selfLink),
  ),
  operation('UpdateMaster', `POST ${CLUSTER}(:updateMaster|/master)`, (call) =>
    applyUpdate(call, { desiredMasterVersion: bodyOf(call, z.object({ masterVersion: z.string() })).masterVersion }),
  ),
  operation('SetLocations', `POST ${CLUSTER}(:setLocations|/locations)`, (call) =>
    applyUpdate(call, { desiredLocations: bodyOf(call, z.object({ locations: Locations })).locations }),
  ),
  operation('SetAddonsConfig', `POST ${CLUSTER}(:setAddons|/addons)`, (call) =>
    applyUpdate(call, { desiredAddonsConfig: bodyOf(call, z.object({ addonsConfig: opaque })).addonsConfig }),
  ),
  setter('SetLoggingService', '(:setLogging|/logging)', 'UPDATE_CLUSTER', copying({ loggingService: z.string() })),
  setter(
    'SetMonitoringService',
    '(:setMonitoring|/monitoring)',
    'UPDATE_CLUSTER',
    copying({ monitoringService: z.string() }),
  ),
  setter('SetNetworkPolicy', ':setNetworkPolicy', 'SET_NETWORK_POLICY', copying({ networkPolicy: opaque })),
  setter(
    'SetMaintenancePolicy',
    ':setMaintenancePolicy',
    'SET_MAINTENANCE_POLICY',
    copying({ maintenancePolicy: opaque.default({}) }),
  ),
  setter('SetLabels', '(:setResourceLabels|/resourceLabels)', 'SET_LABELS', relabelled),
  setter('SetLegacyAbac', '(:setLegacyAbac|/legacyAbac)', 'UPDATE_CLUSTER', (call) => ({
    legacyAbac: bodyOf(call, z.object({ enabled: z.boolean().optional() })),
  })),
  setter('SetMasterAuth', ':setMasterAuth', 'SET_MASTER_AUTH', (call, { masterAuth }) => ({
    masterAuth: { ...masterAuth, ...bodyOf(call, z.object({ update: opaque.optional() })).update },
  })),
  // A cluster's address is that of this process, so a rotation ends where it began.
  setter('StartIPRotation', ':startIpRotation', 'UPDATE_CLUSTER', () => ({})),
  setter('CompleteIPRotation', ':completeIpRotation', 'UPDATE_CLUSTER', () => ({})),
  operation('GetServerConfig', `GET ${PARENT}/serverConfig`, () => ({
    defaultClusterVersion: DEFAULT_VERSION,
    validMasterVersions: [DEFAULT_VERSION],
    validNodeVersions: [DEFAULT_VERSION],
    defaultImageType: 'COS_CONTAINERD',
    validImageTypes: ['COS_CONTAINERD', 'UBUNTU_CONTAINERD'],
    channels: ['RAPID', 'REGULAR', 'STABLE'].map((channel) => ({
      channel,
      defaultVersion: DEFAULT_VERSION,
      validVersions: [DEFAULT_VERSION],
    })),
  })),
];
