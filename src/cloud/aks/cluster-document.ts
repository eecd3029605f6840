import { z } from 'zod';
import { omit } from '../../kube/json.ts';
import { opaque, overlaid, textMap } from '../http/body.ts';
import type { Call } from '../http/operation.ts';
import { minorOf, PATCH_VERSION } from '../model/checks.ts';
import { CloudError } from '../model/errors.ts';
import { Collection, segment } from '../model/inventory.ts';
import type { Resource } from '../model/resource.ts';
import { fullVersion, Location, PROVIDER, provisioningStateOf, subscriptionPath, TENANT_ID } from './common.ts';
import { POOL_NAME, POOL_NAME_RULE, PoolProperties, poolsOf, profileOf, siteOf } from './pool-document.ts';
import { newTokens, type Tokens } from './tokens.ts';

export const SentCluster = z.looseObject({
  location: Location,
  tags: textMap.optional(),
  identity: opaque.optional(),
  properties: z
    .looseObject({
      kubernetesVersion: z.string().optional(),
      dnsPrefix: z.string().optional(),
      nodeResourceGroup: z.string().optional(),
      disableLocalAccounts: z.boolean().optional(),
      servicePrincipalProfile: opaque.optional(),
      windowsProfile: opaque.optional(),
      agentPoolProfiles: z
        .array(PoolProperties.extend({ name: z.string().regex(POOL_NAME, `must be ${POOL_NAME_RULE}`) }))
        .optional(),
    })
    .default({}),
});
type SentCluster = z.infer<typeof SentCluster>;

export interface ClusterDocument {
  readonly id: string;
  readonly name: string;
  readonly location: string;
  readonly tags?: Readonly<Record<string, string>>;
  readonly identity?: object;
  readonly properties: {
    readonly resourceUID: string;
    readonly kubernetesVersion: string;
    readonly dnsPrefix: string;
    readonly nodeResourceGroup: string;
    readonly disableLocalAccounts?: boolean;
  };
  /** Ours, and never shown. */
  readonly tokens: Tokens;
}
export type Cluster = Resource<ClusterDocument>;

const DEFAULT_PROPERTIES = {
  enableRBAC: true,
  maxAgentPools: 100,
  supportPlan: 'KubernetesOfficial',
  // `az aks list` fails without it.
  servicePrincipalProfile: { clientId: 'msi' },
  networkProfile: {
    networkPlugin: 'azure',
    loadBalancerSku: 'standard',
    outboundType: 'loadBalancer',
    podCidr: '10.244.0.0/16',
    serviceCidr: '10.96.0.0/16',
    dnsServiceIP: '10.96.0.10',
    ipFamilies: ['IPv4'],
  },
  oidcIssuerProfile: { enabled: false },
  securityProfile: {},
  storageProfile: {
    diskCSIDriver: { enabled: true },
    fileCSIDriver: { enabled: true },
    snapshotController: { enabled: true },
  },
};

function newCluster(call: Call, group: Resource, name: string, { location, identity }: SentCluster): ClusterDocument {
  const { random } = call;
  const defaults = { sku: { name: 'Base', tier: 'Free' }, type: `${PROVIDER}/ManagedClusters` };
  return {
    ...defaults,
    id: `/subscriptions/${call.param('subscription')}/resourceGroups/${group.name}/providers/${PROVIDER}/managedClusters/${name}`,
    name,
    location,
    identity: identity?.type === 'SystemAssigned' ? { principalId: random.uid(), tenantId: TENANT_ID } : undefined,
    properties: {
      ...DEFAULT_PROPERTIES,
      resourceUID: random.hex(24),
      kubernetesVersion: minorOf(PATCH_VERSION),
      dnsPrefix: `${name}-dns`,
      nodeResourceGroup: `MC_${group.name}_${name}_${location}`,
    },
    tokens: newTokens(),
  };
}

/** The cluster after a PUT. Pools are resources of their own, and the service never gives a password back. */
export function clusterAfter(call: Call, group: Resource, name: string, sent: SentCluster): ClusterDocument {
  const before = clustersOf(call).find(name)?.document ?? newCluster(call, group, name, sent);
  if (before.location !== sent.location) {
    const message = `The resource '${name}' already exists in location '${before.location}'.`;
    throw new CloudError('exists', message, 'InvalidResourceLocation');
  }
  const { kubernetesVersion, dnsPrefix, nodeResourceGroup, servicePrincipalProfile, windowsProfile } = sent.properties;
  const properties = {
    ...omit(sent.properties, 'agentPoolProfiles', 'resourceUID'),
    kubernetesVersion: kubernetesVersion || before.properties.kubernetesVersion,
    dnsPrefix: dnsPrefix || before.properties.dnsPrefix,
    nodeResourceGroup: nodeResourceGroup || before.properties.nodeResourceGroup,
    servicePrincipalProfile: servicePrincipalProfile && omit(servicePrincipalProfile, 'secret'),
    windowsProfile: windowsProfile && omit(windowsProfile, 'adminPassword'),
  };
  const { id, tokens } = before;
  return { ...overlaid(before, { ...sent, properties }), id, name: before.name, tokens, tags: sent.tags };
}

export function clustersOf(call: Call): Collection<ClusterDocument> {
  const group = call.param('group');
  return new Collection(call.inventory, {
    path: `${subscriptionPath(call)}/groups/${segment(group.toLowerCase())}/clusters`,
    noun: 'managed cluster',
    ignoreCase: true,
    missing: (name) =>
      new CloudError(
        'notFound',
        `The Resource '${PROVIDER}/managedClusters/${name}' under resource group '${group}' was not found.`,
      ),
    backingOf: (document) => ({
      type: 'controlPlane',
      cloud: 'aks',
      clusterId: document.properties.resourceUID,
      name: document.name,
      version: fullVersion(document.properties.kubernetesVersion),
      site: siteOf(document),
    }),
  });
}

/** The cluster that the path names. */
export const clusterIn = (call: Call): Cluster => clustersOf(call).get(call.param('cluster'));
export const settledClusterIn = (call: Call): Cluster => clustersOf(call).getSettled(call.param('cluster'));

export function clusterView(call: Call, cluster: Cluster): object {
  const { properties, ...document } = omit(cluster.document, 'tokens');
  return {
    ...document,
    properties: {
      ...properties,
      provisioningState: provisioningStateOf(cluster),
      powerState: { code: 'Running' },
      currentKubernetesVersion: fullVersion(properties.kubernetesVersion),
      fqdn: new URL(call.clusters.urlOf(properties.resourceUID)).hostname,
      agentPoolProfiles: poolsOf(call, cluster)
        .list()
        .map((pool) => profileOf(call, pool)),
    },
  };
}
