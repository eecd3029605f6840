import { z } from 'zod';
import { overlaid, texts } from '../http/body.ts';
import { base64, type Call } from '../http/operation.ts';
import { checkedVersion, minorOf, PATCH_VERSION } from '../model/checks.ts';
import { Collection, segment } from '../model/inventory.ts';
import type { Resource } from '../model/resource.ts';
import { arnOf, Creation, epochSeconds, nameOfAtMost, signatureOf, siteOf, statusOf } from './common.ts';

const LOG_TYPES = ['api', 'audit', 'authenticator', 'controllerManager', 'scheduler'] as const;

const Logging = z.object({
  clusterLogging: z
    .array(z.object({ types: z.array(z.enum(LOG_TYPES)).default([]), enabled: z.boolean().default(false) }))
    .default([]),
});
type Logging = z.infer<typeof Logging>;

/** What both a create and an update of the configuration may set. */
export const ClusterConfig = z.looseObject({
  resourcesVpcConfig: z.looseObject({ subnetIds: texts.optional() }).optional(),
  logging: Logging.optional(),
  accessConfig: z
    .looseObject({ authenticationMode: z.enum(['CONFIG_MAP', 'API_AND_CONFIG_MAP', 'API']).optional() })
    .optional(),
  deletionProtection: z.boolean().optional(),
});

export const NewCluster = z.looseObject({
  ...Creation.shape,
  ...ClusterConfig.shape,
  name: nameOfAtMost(100),
  version: z.string().default(minorOf(PATCH_VERSION)),
  roleArn: z.string().min(1),
});
type NewCluster = z.infer<typeof NewCluster>;

export interface ClusterDocument extends NewCluster {
  readonly id: string;
  readonly arn: string;
}
export type Cluster = Resource<ClusterDocument>;

/** The service lists the types that are on, then those that are off, however they were sent. */
export function loggingAfter(...changes: readonly (Logging | undefined)[]): Logging {
  const settings = changes.flatMap((change) => change?.clusterLogging ?? []);
  const isOn = (type: (typeof LOG_TYPES)[number]): boolean =>
    settings.findLast(({ types }) => types.includes(type))?.enabled ?? false;
  const groups = [true, false].map((enabled) => ({
    types: LOG_TYPES.filter((type) => isOn(type) === enabled),
    enabled,
  }));
  return { clusterLogging: groups.filter(({ types }) => types.length > 0) };
}

export function newCluster(call: Call, sent: NewCluster): ClusterDocument {
  const { random } = call;
  const id = random.uid();
  const defaults = {
    platformVersion: 'eks.1',
    resourcesVpcConfig: {
      subnetIds: [],
      securityGroupIds: [],
      clusterSecurityGroupId: `sg-${random.hex(17)}`,
      vpcId: `vpc-${random.hex(17)}`,
      endpointPublicAccess: true,
      endpointPrivateAccess: false,
      publicAccessCidrs: ['0.0.0.0/0'],
    },
    kubernetesNetworkConfig: {
      serviceIpv4Cidr: '10.96.0.0/16',
      ipFamily: 'ipv4',
      elasticLoadBalancing: { enabled: false },
    },
    accessConfig: { authenticationMode: 'CONFIG_MAP' },
    upgradePolicy: { supportType: 'EXTENDED' },
    deletionProtection: false,
    health: { issues: [] },
  };
  const issuer = `https://oidc.eks.${signatureOf(call).region}.amazonaws.com/id/${random.hex(32).toUpperCase()}`;
  return {
    ...overlaid(defaults, sent),
    id,
    arn: arnOf(call, 'cluster', sent.name),
    createdAt: epochSeconds(call),
    logging: loggingAfter(sent.logging),
    identity: { oidc: { issuer } },
  };
}

export const clustersOf = (call: Call): Collection<ClusterDocument> =>
  new Collection(call.inventory, {
    path: `eks/regions/${segment(signatureOf(call).region)}/clusters`,
    noun: 'cluster',
    taken: (name) => `Cluster already exists with name: ${name}`,
    backingOf: ({ id, name, version }) => ({
      type: 'controlPlane',
      cloud: 'eks',
      clusterId: id,
      name,
      version: checkedVersion(version),
      site: siteOf(signatureOf(call).region),
    }),
  });

/** The cluster that the path names. */
export const clusterIn = (call: Call): Cluster => clustersOf(call).get(call.param('cluster'));
export const settledClusterIn = (call: Call): Cluster => clustersOf(call).getSettled(call.param('cluster'));

export function clusterView({ clusters }: Call, cluster: Cluster): object {
  // The service gives an `id` only to clusters on an Outpost.
  const { id, ...document } = cluster.document;
  const access =
    cluster.change?.kind === 'creating'
      ? { certificateAuthority: {} }
      : { endpoint: clusters.urlOf(id), certificateAuthority: { data: base64(clusters.ca) } };
  return { cluster: { ...document, ...access, status: statusOf(cluster) } };
}
