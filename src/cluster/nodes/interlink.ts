// A virtual node whose pods run at a remote site, as a fleet of one.
import type { ComponentContext } from '../../client/component.ts';
import { UsageError } from '../../kube/errors.ts';
import type { Lifetime } from '../../kube/lifetime.ts';
import { Node } from '../../kube/types.ts';
import { Fleet, type FleetOptions } from '../../node/fleet.ts';
import type { NodeGroup } from '../../node/groups.ts';
import { type InterlinkConfig, readInterlinkConfig } from '../../node/providers/interlink/config.ts';
import { readKeyPair, readTls } from '../../node/providers/interlink/credentials.ts';
import { isVirtualNode, templateOf } from '../../node/providers/interlink/node.ts';
import { InterlinkProvider } from '../../node/providers/interlink/provider.ts';
import type { KeyPair } from '../../transport/certificates.ts';
import type { JoinOptions } from './join.ts';

type Wiring = Pick<FleetOptions, 'endpoint' | 'onNodeDeleted'>;

export interface InterlinkPlan {
  readonly nodeName: string;
  readonly group: NodeGroup;
  /** For the kubelet API. */
  readonly servingCertificate: KeyPair | undefined;
  createFleet(context: ComponentContext, wiring: Wiring, lifetime: Lifetime): Promise<Fleet>;
}

const FLEET_FLAGS = {
  nodes: '--nodes',
  nodeCpu: '--node-cpu',
  nodeMemory: '--node-memory',
  nodePods: '--node-pods',
  zones: '--zones',
  provider: '--provider',
};

async function createFleet(
  config: InterlinkConfig,
  context: ComponentContext,
  wiring: Wiring,
  lifetime: Lifetime,
): Promise<Fleet> {
  const { name } = config.node;
  const holder = await context.client.find(Node, { name });
  if (holder && !isVirtualNode(holder)) throw new UsageError(`the cluster has a node ${name} that is not interLink's`);
  const provider = new InterlinkProvider(context, config);
  lifetime.defer(() => provider.close());
  return new Fleet({ ...context, signal: lifetime.signal() }, { ...wiring, providerFor: () => provider });
}

/** Undefined if the file is not interLink's. A preview reads no other file, and only warns of what would stop a run. */
export async function planInterlink(
  path: string,
  options: JoinOptions,
  isPreview: boolean,
): Promise<InterlinkPlan | undefined> {
  const config = await readInterlinkConfig(path, options);
  if (config === undefined) return undefined;
  const { node, site, servingFiles, warnings, obstacles } = config;
  const given = new Map(Object.entries(options));
  const flag = Object.entries(FLEET_FLAGS).find(([key]) => given.get(key) !== undefined)?.[1];
  if (flag !== undefined) throw new UsageError(`${flag} does not go with ${path}, which describes one interLink node`);
  if (obstacles[0] !== undefined && !isPreview) throw new UsageError(obstacles[0]);
  for (const warning of [...warnings, ...obstacles]) options.logger.warn(warning);
  if (!isPreview) await readTls(site);
  return {
    nodeName: node.name,
    // No label can hold this name, so the group adopts no other's Nodes.
    group: { name: `interlink/${node.name}`, count: 1, customise: (placed) => templateOf(node, placed) },
    servingCertificate: servingFiles && !isPreview ? await readKeyPair(servingFiles) : undefined,
    createFleet: (...rest) => createFleet(config, ...rest),
  };
}
