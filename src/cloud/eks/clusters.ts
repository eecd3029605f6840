import { z } from 'zod';
import { omit } from '../../kube/json.ts';
import { bodyOf, overlaid } from '../http/body.ts';
import { type Call, type Operation, operation } from '../http/operation.ts';
import { CloudError, invalid } from '../model/errors.ts';
import { admitCreator } from './access-entries.ts';
import {
  ClusterConfig,
  clusterIn,
  clustersOf,
  clusterView,
  loggingAfter,
  NewCluster,
  newCluster,
} from './cluster-document.ts';
import { createOnce, namesPage } from './common.ts';
import { fargateProfilesOf } from './fargate-profiles.ts';
import { nodegroupsOf } from './nodegroup-document.ts';
import { addonsOf } from './addon-document.ts';
import { recordUpdate } from './updates.ts';

/** For each field that an update may hold: the update's type, and the name of its parameter. */
const CONFIG_UPDATES = [
  ['resourcesVpcConfig', 'EndpointAccessUpdate', 'EndpointPublicAccess'],
  ['logging', 'LoggingUpdate', 'ClusterLogging'],
  ['accessConfig', 'AccessConfigUpdate', 'AuthenticationMode'],
  ['upgradePolicy', 'UpgradePolicyUpdate', 'UpgradePolicy'],
  ['zonalShiftConfig', 'ZonalShiftConfigUpdate', 'ZonalShiftConfig'],
  ['computeConfig', 'AutoModeUpdate', 'ComputeConfig'],
  ['storageConfig', 'AutoModeUpdate', 'StorageConfig'],
  ['kubernetesNetworkConfig', 'AutoModeUpdate', 'KubernetesNetworkConfig'],
  ['remoteNetworkConfig', 'RemoteNetworkConfigUpdate', 'RemoteNetworkConfig'],
  ['deletionProtection', 'DeletionProtectionUpdate', 'DeletionProtection'],
  ['controlPlaneScalingConfig', 'ControlPlaneScalingConfigUpdate', 'UpdatedTier'],
] as const;

function createCluster(call: Call): object {
  const document = newCluster(call, bodyOf(call, NewCluster));
  const cluster = createOnce(clustersOf(call), document.name, document);
  if (cluster.document === document) admitCreator(call, cluster);
  return clusterView(call, cluster);
}

function deleteCluster(call: Call): object {
  const cluster = clusterIn(call);
  if (cluster.document.deletionProtection) {
    throw new CloudError('precondition', 'Cluster has deletion protection enabled');
  }
  const parts = { nodegroups: nodegroupsOf, 'Fargate profiles': fargateProfilesOf, addons: addonsOf };
  for (const [what, partsOf] of Object.entries(parts)) {
    if (partsOf(call, cluster).list().length > 0) throw new CloudError('precondition', `Cluster has ${what} attached`);
  }
  return clusterView(call, clustersOf(call).delete(cluster.name));
}

function updateConfig(call: Call): object {
  const cluster = clusterIn(call);
  const sent = bodyOf(call, ClusterConfig);
  const updates = CONFIG_UPDATES.filter(([field]) => sent[field] !== undefined);
  if (updates[0] === undefined) throw invalid('The request names nothing to update.');
  const changes = Object.fromEntries(updates.map(([field]) => [field, sent[field]]));
  const logging = loggingAfter(cluster.document.logging, sent.logging);
  clustersOf(call).update(cluster.name, { ...overlaid(cluster.document, omit(changes, 'logging')), logging });
  const params = {
    ...Object.fromEntries(updates.map(([field, , param]) => [param, sent[field]])),
    EndpointPublicAccess: sent.resourcesVpcConfig?.endpointPublicAccess,
    EndpointPrivateAccess: sent.resourcesVpcConfig?.endpointPrivateAccess,
  };
  return recordUpdate(call, cluster, updates[0][1], params);
}

function updateVersion(call: Call): object {
  const cluster = clusterIn(call);
  const { version } = bodyOf(call, z.object({ version: z.string() }));
  clustersOf(call).update(cluster.name, { ...cluster.document, version });
  return recordUpdate(call, cluster, 'VersionUpdate', { Version: version, PlatformVersion: 'eks.1' });
}

export const CLUSTER_OPERATIONS: readonly Operation[] = [
  operation('CreateCluster', 'POST /clusters', createCluster),
  operation('ListClusters', 'GET /clusters', (call) => namesPage(call, 'clusters', clustersOf(call).list())),
  operation('DescribeCluster', 'GET /clusters/{cluster}', (call) => clusterView(call, clusterIn(call))),
  operation('DeleteCluster', 'DELETE /clusters/{cluster}', deleteCluster),
  operation('UpdateClusterConfig', 'POST /clusters/{cluster}/update-config', updateConfig),
  operation('UpdateClusterVersion', 'POST /clusters/{cluster}/updates', updateVersion),
];
