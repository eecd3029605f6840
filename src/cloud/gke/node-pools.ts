import { z } from 'zod';
import { bodyOf, count, opaque, textMap, texts } from '../http/body.ts';
import { type Call, type Operation, operation } from '../http/operation.ts';
import { checkSize } from '../model/checks.ts';
import { clusterIn, settledClusterIn } from './cluster-document.ts';
import { CLUSTER, listOf, versionOf } from './common.ts';
import { recordOperation } from './operations.ts';
import {
  Autoscaling,
  boundsOf,
  changePool,
  Locations,
  movedTo,
  NewPool,
  NodeConfig,
  newPool,
  type PoolDocument,
  poolName,
  poolsOf,
  poolView,
  Taints,
} from './pool-document.ts';

const POOL = `${CLUSTER}/nodePools/{pool}`;

/** The request is flat. What it holds beyond the fields named here belongs in the pool's `config`. */
const PoolUpdate = z.looseObject({
  ...NodeConfig.shape,
  diskSizeGb: z.coerce.number().int().min(0).optional(),
  nodeVersion: z.string().optional(),
  locations: Locations.optional(),
  upgradeSettings: opaque.optional(),
  nodeNetworkConfig: opaque.optional(),
  labels: z.object({ labels: textMap.default({}) }).optional(),
  resourceLabels: z.object({ labels: textMap.default({}) }).optional(),
  taints: z.object({ taints: Taints.default([]) }).optional(),
  tags: z.object({ tags: texts.default([]) }).optional(),
});

const ADDRESSING = ['name', 'projectId', 'zone', 'clusterId', 'nodePoolId', 'etag'];

/** In protocol buffers, an empty value is one that was not set. */
const whereSet = (fields: object): object =>
  Object.fromEntries(Object.entries(fields).filter(([key, value]) => value && !ADDRESSING.includes(key)));

function updated(call: Call, pool: PoolDocument): Partial<PoolDocument> {
  const {
    nodeVersion,
    locations,
    upgradeSettings,
    nodeNetworkConfig,
    labels,
    resourceLabels,
    taints,
    tags,
    ...config
  } = bodyOf(call, PoolUpdate);
  const lists = {
    labels: labels?.labels,
    resourceLabels: resourceLabels?.labels,
    taints: taints?.taints,
    tags: tags?.tags,
  };
  return {
    ...whereSet({ upgradeSettings, networkConfig: nodeNetworkConfig }),
    ...(locations?.length ? movedTo(pool, locations) : {}),
    version: versionOf(nodeVersion, nodeVersion === '-' ? clusterIn(call).document.currentMasterVersion : pool.version),
    config: { ...pool.config, ...whereSet({ ...config, ...lists }) },
  };
}

function resized(call: Call, pool: PoolDocument): Partial<PoolDocument> {
  const size = bodyOf(call, z.object({ nodeCount: count.default(0) })).nodeCount * pool.locations.length;
  checkSize(size, boundsOf(pool));
  return { size };
}

const changing =
  (type: string, change: (call: Call, pool: PoolDocument) => Partial<PoolDocument>) =>
  (call: Call): object => {
    const cluster = settledClusterIn(call);
    changePool(call, cluster, call.param('pool'), (pool) => change(call, pool));
    return recordOperation(call, type, poolName(cluster, call.param('pool')));
  };

export const NODE_POOL_OPERATIONS: readonly Operation[] = [
  operation('CreateNodePool', `POST ${CLUSTER}/nodePools`, (call) => {
    const cluster = settledClusterIn(call);
    const { nodePool } = bodyOf(call, z.object({ nodePool: NewPool }));
    poolsOf(call, cluster).create(nodePool.name, newPool(cluster, nodePool));
    return recordOperation(call, 'CREATE_NODE_POOL', poolName(cluster, nodePool.name));
  }),
  operation('ListNodePools', `GET ${CLUSTER}/nodePools`, (call) => {
    const cluster = clusterIn(call);
    return listOf(
      'nodePools',
      poolsOf(call, cluster)
        .list()
        .map((pool) => poolView(call, cluster, pool)),
    );
  }),
  operation('GetNodePool', `GET ${POOL}`, (call) => {
    const cluster = clusterIn(call);
    return poolView(call, cluster, poolsOf(call, cluster).get(call.param('pool')));
  }),
  operation('DeleteNodePool', `DELETE ${POOL}`, (call) => {
    const cluster = settledClusterIn(call);
    const { name } = poolsOf(call, cluster).delete(call.param('pool'));
    return recordOperation(call, 'DELETE_NODE_POOL', poolName(cluster, name));
  }),
  ...[`PUT ${POOL}`, `POST ${POOL}/update`].map((route) =>
    operation('UpdateNodePool', route, changing('UPGRADE_NODES', updated)),
  ),
  operation('SetNodePoolSize', `POST ${POOL}[:/]setSize`, changing('SET_NODE_POOL_SIZE', resized)),
  operation(
    'SetNodePoolAutoscaling',
    `POST ${POOL}(:setAutoscaling|/autoscaling)`,
    changing('UPDATE_CLUSTER', (call) => bodyOf(call, z.object({ autoscaling: Autoscaling }))),
  ),
  operation(
    'SetNodePoolManagement',
    `POST ${POOL}[:/]setManagement`,
    changing('SET_NODE_POOL_MANAGEMENT', (call) => bodyOf(call, z.object({ management: opaque }))),
  ),
  // Only a failed upgrade can be rolled back, and ours never fail. The service then changes nothing either.
  operation(
    'RollbackNodePoolUpgrade',
    `POST ${POOL}:rollback`,
    changing('UPGRADE_NODES', () => ({})),
  ),
];
