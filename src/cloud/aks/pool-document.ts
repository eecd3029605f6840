import { z } from 'zod';
import { equal, omit } from '../../kube/json.ts';
import type { Taint } from '../../kube/types.ts';
import { count, textMap, texts } from '../http/body.ts';
import type { Call } from '../http/operation.ts';
import { checkedPool, checkNodeVersion, checkSize } from '../model/checks.ts';
import { CloudError, invalid, notImplemented } from '../model/errors.ts';
import { Collection } from '../model/inventory.ts';
import type { Bounds, NodePool, Resource, Site } from '../model/resource.ts';
import type { Cluster, ClusterDocument } from './cluster-document.ts';
import { fullVersion, missingChild, provisioningStateOf } from './common.ts';

export const DEFAULT_VM_SIZE = 'Standard_DS2_v2';
export const POOL_NAME = /^[a-z][a-z\d]{0,11}$/;
export const POOL_NAME_RULE = 'at most 12 lower-case letters and digits, starting with a letter';

const SPOT = 'kubernetes.azure.com/scalesetpriority';

export const PoolProperties = z.looseObject({
  count: count.optional(),
  vmSize: z.string().optional(),
  osDiskSizeGB: count.optional(),
  maxPods: count.optional(),
  osType: z.string().optional(),
  mode: z.string().optional(),
  orchestratorVersion: z.string().optional(),
  enableAutoScaling: z.boolean().optional(),
  minCount: count.optional(),
  maxCount: count.optional(),
  availabilityZones: z.array(z.string().regex(/^\d$/)).optional(),
  scaleSetPriority: z.string().optional(),
  nodeLabels: textMap.optional(),
  nodeTaints: texts.optional(),
  powerState: z.looseObject({ code: z.string().optional() }).optional(),
});
type PoolProperties = z.infer<typeof PoolProperties>;

export interface PoolDocument extends PoolProperties {
  readonly name: string;
  readonly count: number;
  readonly vmSize: string;
  readonly osDiskSizeGB: number;
  readonly osType: string;
  readonly mode: string;
  readonly orchestratorVersion: string;
}
export type Pool = Resource<PoolDocument>;

const DEFAULTS = {
  count: 3,
  osType: 'Linux',
  osSKU: 'Ubuntu',
  osDiskType: 'Managed',
  kubeletDiskType: 'OS',
  mode: 'User',
  type: 'VirtualMachineScaleSets',
  scaleSetPriority: 'Regular',
  enableAutoScaling: false,
  enableFIPS: false,
  enableNodePublicIP: false,
  upgradeSettings: {},
};

/** A client sends back what it read, these included. */
const REPORTED = ['provisioningState', 'powerState', 'currentOrchestratorVersion'];

/** `az` sends an empty text or a zero to ask for the default. */
function completed(
  cluster: Cluster,
  name: string,
  sent: PoolProperties,
  present: PoolDocument | undefined,
): PoolDocument {
  const { minCount, maxCount, ...earlier } = present ?? {};
  const bounds = (sent.enableAutoScaling ?? present?.enableAutoScaling) ? { minCount, maxCount } : {};
  return {
    ...DEFAULTS,
    ...earlier,
    ...bounds,
    ...omit(sent, ...REPORTED),
    name,
    vmSize: sent.vmSize || present?.vmSize || DEFAULT_VM_SIZE,
    osDiskSizeGB: sent.osDiskSizeGB || present?.osDiskSizeGB || 128,
    maxPods: sent.maxPods || present?.maxPods || 110,
    orchestratorVersion:
      sent.orchestratorVersion || present?.orchestratorVersion || cluster.document.properties.kubernetesVersion,
  };
}

function taintOf(text: string): Taint {
  const [, key, value, effect] = /^([^=:]+)(?:=([^:]*))?:(\w+)$/.exec(text) ?? [];
  if (key && (effect === 'NoSchedule' || effect === 'PreferNoSchedule' || effect === 'NoExecute'))
    return { key, value, effect };
  throw invalid(`The node taint '${text}' is not of the form key=value:Effect.`);
}

function boundsOf({ enableAutoScaling, minCount: min, maxCount: max }: PoolDocument): Bounds | undefined {
  if (!enableAutoScaling) return undefined;
  if (min === undefined || max === undefined)
    throw invalid('minCount and maxCount are required when enableAutoScaling is true.');
  return { min, max };
}

/** A node outside any availability zone is labelled with its fault domain. */
export const siteOf = ({ id, location, properties }: ClusterDocument, zones: readonly string[] = []): Site => ({
  owner: `${id.split('/', 3).join('/')}/resourceGroups/${properties.nodeResourceGroup.toLowerCase()}`,
  region: location,
  zones: zones.length > 0 ? zones.map((zone) => `${location}-${zone}`) : ['0'],
});

function poolOf({ document: cluster }: Cluster, pool: PoolDocument): NodePool {
  const isSpot = pool.scaleSetPriority === 'Spot';
  checkNodeVersion(pool.orchestratorVersion, cluster.properties.kubernetesVersion);
  return checkedPool({
    type: 'nodePool',
    clusterId: cluster.properties.resourceUID,
    name: pool.name,
    count: pool.count,
    autoscaling: boundsOf(pool),
    machineType: pool.vmSize,
    diskGiB: pool.osDiskSizeGB,
    maxPods: pool.maxPods,
    site: siteOf(cluster, pool.availabilityZones),
    labels: {
      ...pool.nodeLabels,
      agentpool: pool.name,
      'kubernetes.azure.com/agentpool': pool.name,
      'kubernetes.azure.com/cluster': cluster.properties.nodeResourceGroup
        .replace(/[^\w.-]/g, '')
        .slice(0, 63)
        .replace(/^[_.-]+|[_.-]+$/g, ''),
      'kubernetes.azure.com/mode': pool.mode.toLowerCase(),
      'kubernetes.azure.com/role': 'agent',
      'kubernetes.io/os': pool.osType.toLowerCase(),
      ...(isSpot && { [SPOT]: 'spot' }),
    },
    taints: [...new Set([...(pool.nodeTaints ?? []), ...(isSpot ? [`${SPOT}=spot:NoSchedule`] : [])])].map(taintOf),
  });
}

export const poolsOf = (call: Call, cluster: Cluster): Collection<PoolDocument> =>
  new Collection(call.inventory, {
    path: `${cluster.path}/agentPools`,
    noun: 'agent pool',
    ignoreCase: true,
    missing: missingChild('agent pool'),
    backingOf: (document) => poolOf(cluster, document),
  });

/** With the size that the autoscaler has chosen. */
const presentPool = ({ clusters }: Call, pool: Pool): PoolDocument => ({
  ...pool.document,
  count: clusters.sizeOf(pool),
});

/** Creates or changes a pool. A PUT of a whole cluster holds every pool, so one that is the same is left alone. */
export function savePool(call: Call, cluster: Cluster, name: string, sent: PoolProperties): Pool {
  if (sent.powerState?.code === 'Stopped') throw notImplemented('stopping an agent pool');
  const pools = poolsOf(call, cluster);
  const pool = pools.find(name);
  const present = pool && presentPool(call, pool);
  const document = completed(cluster, name, sent, present);
  if (present && present.vmSize.toLowerCase() !== document.vmSize.toLowerCase()) {
    throw new CloudError(
      'invalid',
      "Changing property 'properties.vmSize' is not allowed.",
      'PropertyChangeNotAllowed',
    );
  }
  if (present && document.count !== present.count) checkSize(document.count, boundsOf(document));
  return pool && equal(document, present) ? pool : pools.save(name, document);
}

/** As a cluster lists it. As a resource, all but the name are under `properties`. */
export const profileOf = (call: Call, pool: Pool): PoolDocument => ({
  ...presentPool(call, pool),
  currentOrchestratorVersion: fullVersion(pool.document.orchestratorVersion),
  provisioningState: provisioningStateOf(pool),
  powerState: { code: 'Running' },
});
