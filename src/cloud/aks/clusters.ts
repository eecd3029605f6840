import { z } from 'zod';
import { formatKubeconfig } from '../../client/format-kubeconfig.ts';
import { bodyOf, textMap } from '../http/body.ts';
import { base64, type Call, type Operation, operation } from '../http/operation.ts';
import { CloudError } from '../model/errors.ts';
import {
  type ClusterDocument,
  clusterAfter,
  clusterIn,
  clustersOf,
  clusterView,
  SentCluster,
} from './cluster-document.ts';
import {
  accepted,
  CLUSTER,
  deleting,
  GROUP,
  nameIn,
  PROVIDER,
  SUBSCRIPTION,
  saved,
  subscriptionPath,
  valuePage,
} from './common.ts';
import { savePool } from './pool-document.ts';
import { ensureGroup } from './resource-groups.ts';
import { newTokens, ROLES, type Tokens } from './tokens.ts';

function saveCluster(call: Call): object {
  const sent = bodyOf(call, SentCluster);
  const name = nameIn(
    call,
    'cluster',
    /^[a-z\d]([\w-]{0,61}[a-z\d])?$/i,
    'at most 63 letters, digits, hyphens and underscores',
  );
  const group = ensureGroup(call, sent.location);
  const cluster = clustersOf(call).save(name, clusterAfter(call, group, name, sent));
  for (const profile of sent.properties.agentPoolProfiles ?? []) savePool(call, cluster, profile.name, profile);
  return saved(call, cluster, clusterView(call, cluster));
}

function credentialsOf(call: Call, role: keyof Tokens): object {
  const { name, document } = clusterIn(call);
  if (role === 'Admin' && document.properties.disableLocalAccounts) {
    const message = 'Getting static credential is not allowed because this cluster is set to disable local accounts.';
    throw new CloudError('invalid', message, 'BadRequest');
  }
  const kubeconfig = formatKubeconfig({
    name,
    // From this name `az` tells an administrator's kubeconfig from a user's.
    user: `cluster${role}_${call.param('group')}_${name}`,
    server: call.clusters.urlOf(document.properties.resourceUID),
    ca: call.clusters.ca,
    token: document.tokens[role],
  });
  return { kubeconfigs: [{ name: `cluster${role}`, value: base64(kubeconfig) }] };
}

export const CLUSTER_OPERATIONS: readonly Operation[] = [
  operation('ManagedClusters_CreateOrUpdate', `PUT ${CLUSTER}`, saveCluster),
  operation('ManagedClusters_Get', `GET ${CLUSTER}`, (call) => clusterView(call, clusterIn(call))),
  operation('ManagedClusters_List', `GET ${SUBSCRIPTION}/providers/${PROVIDER}/managedClusters`, (call) => {
    const all = call.inventory.matching<ClusterDocument>(
      new RegExp(`^${subscriptionPath(call)}/groups/[^/]+/clusters/[^/]+$`),
    );
    return valuePage(call, all, (cluster) => clusterView(call, cluster));
  }),
  operation('ManagedClusters_ListByResourceGroup', `GET ${GROUP}/providers/${PROVIDER}/managedClusters`, (call) =>
    valuePage(call, clustersOf(call).list(), (cluster) => clusterView(call, cluster)),
  ),
  operation('ManagedClusters_UpdateTags', `PATCH ${CLUSTER}`, (call) => {
    const { name, document } = clusterIn(call);
    const { tags } = bodyOf(call, z.object({ tags: textMap.optional() }));
    return clusterView(call, clustersOf(call).amend(name, { ...document, tags }));
  }),
  operation('ManagedClusters_Delete', `DELETE ${CLUSTER}`, (call) =>
    deleting(call, clustersOf(call), call.param('cluster')),
  ),
  ...ROLES.map((role) =>
    operation(`ManagedClusters_ListCluster${role}Credentials`, `POST ${CLUSTER}/listCluster${role}Credential`, (call) =>
      credentialsOf(call, role),
    ),
  ),
  operation('ManagedClusters_RotateClusterCertificates', `POST ${CLUSTER}/rotateClusterCertificates`, (call) => {
    const { name, document } = clusterIn(call);
    clustersOf(call).update(name, { ...document, tokens: newTokens() });
    return accepted(call);
  }),
];
