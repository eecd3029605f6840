import { z } from 'zod';
import { bodyOf } from '../http/body.ts';
import { type Call, type Operation, operation } from '../http/operation.ts';
import { type Cluster, clusterIn, settledClusterIn } from './cluster-document.ts';
import { CLUSTER, deleting, nameIn, PROVIDER, saved, valuePage } from './common.ts';
import { POOL_NAME, POOL_NAME_RULE, type Pool, PoolProperties, poolsOf, profileOf, savePool } from './pool-document.ts';

const POOL = `${CLUSTER}/agentPools/{pool}`;

function view(call: Call, cluster: Cluster, pool: Pool): object {
  const { name, ...properties } = profileOf(call, pool);
  return {
    id: `${cluster.document.id}/agentPools/${name}`,
    name,
    type: `${PROVIDER}/managedClusters/agentPools`,
    properties,
  };
}

export const AGENT_POOL_OPERATIONS: readonly Operation[] = [
  operation('AgentPools_CreateOrUpdate', `PUT ${POOL}`, (call) => {
    const cluster = settledClusterIn(call);
    const { properties } = bodyOf(call, z.object({ properties: PoolProperties.default({}) }));
    const pool = savePool(call, cluster, nameIn(call, 'pool', POOL_NAME, POOL_NAME_RULE), properties);
    return saved(call, pool, view(call, cluster, pool));
  }),
  operation('AgentPools_Get', `GET ${POOL}`, (call) => {
    const cluster = clusterIn(call);
    return view(call, cluster, poolsOf(call, cluster).get(call.param('pool')));
  }),
  operation('AgentPools_List', `GET ${CLUSTER}/agentPools`, (call) => {
    const cluster = clusterIn(call);
    return valuePage(call, poolsOf(call, cluster).list(), (pool) => view(call, cluster, pool));
  }),
  operation('AgentPools_Delete', `DELETE ${POOL}`, (call) =>
    deleting(call, poolsOf(call, settledClusterIn(call)), call.param('pool')),
  ),
];
