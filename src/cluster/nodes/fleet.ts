// From the fleet's options and config file to running nodes.
import type { ComponentContext } from '../../client/component.ts';
import { UsageError } from '../../kube/errors.ts';
import type { Lifetime } from '../../kube/lifetime.ts';
import { labelValueProblems } from '../../kube/names.ts';
import { canonicalQuantity } from '../../kube/quantity.ts';
import { Fleet, type FleetOptions } from '../../node/fleet.ts';
import { DEFAULT_GROUP_NAME, type NodeGroup } from '../../node/groups.ts';
import { Kwok, type KwokOptions } from '../../node/kwok/kwok.ts';
import type { Provider } from '../../node/provider.ts';
import { type SimulatedOptions, SimulatedProvider } from '../../node/providers/simulated/provider.ts';
import type { Configuration } from '../config/schema.ts';
import type { FleetConfig } from '../config/config.ts';
import type { DockerLink } from './docker.ts';

/** The config file's keys, with the groups that the options add. */
export interface FleetPlan extends Omit<Configuration, 'nodeGroups'> {
  readonly groups: readonly NodeGroup[];
}

const DEFAULT_NODES = 3;
const MOST_NODES = 100_000;

function amountOf(option: string, value: string | number): string {
  const amount = canonicalQuantity(String(value));
  if (amount === undefined || amount.startsWith('-')) {
    throw new UsageError(`${option}: "${value}" is not a quantity such as 16, 500m or 64Gi`);
  }
  return amount;
}

function zonesOf(zones: FleetConfig['zones']): readonly string[] | undefined {
  if (typeof zones === 'number') {
    if (!Number.isInteger(zones) || zones < 1 || zones > 26)
      throw new UsageError(`zones: ${zones} is not from 1 to 26`);
    return Array.from({ length: zones }, (_, at) => `zone-${String.fromCharCode(97 + at)}`);
  }
  const wrong = zones?.find((zone) => zone === '' || labelValueProblems(zone).length > 0);
  if (wrong !== undefined) throw new UsageError(`zones: "${wrong}" cannot be the value of a label`);
  return zones;
}

async function configurationOf({ config, nodeGroups, podRules, autoscaler }: FleetConfig): Promise<Configuration> {
  if ((config ?? nodeGroups ?? podRules ?? autoscaler) === undefined) return {};
  const { parseConfiguration, readConfiguration } = await import('../config/schema.ts');
  const file = config === undefined ? {} : await readConfiguration([config].flat());
  return { ...file, ...parseConfiguration({ nodeGroups, podRules, autoscaler }, 'options') };
}

/** The `node…` options and `zones` are also the defaults of configured groups. */
export async function planFleet(options: FleetConfig, defaultNodes = DEFAULT_NODES): Promise<FleetPlan> {
  const { nodeGroups, ...rest } = await configurationOf(options);
  const { nodes = nodeGroups ? 0 : defaultNodes, nodeCpu, nodeMemory, nodePods, provider } = options;
  if (!Number.isInteger(nodes) || nodes < 0 || nodes > MOST_NODES) {
    throw new UsageError(`nodes: ${nodes} is not a whole number from 0 to ${MOST_NODES}`);
  }
  const zones = zonesOf(options.zones);
  const resources = {
    ...(nodeCpu !== undefined && { cpu: amountOf('nodeCpu', nodeCpu) }),
    ...(nodeMemory !== undefined && { memory: amountOf('nodeMemory', nodeMemory) }),
    ...(nodePods !== undefined && { pods: amountOf('nodePods', nodePods) }),
  };
  const configured: readonly NodeGroup[] = nodeGroups ?? [];
  const hasOwnDefault = configured.some(({ name }) => name === DEFAULT_GROUP_NAME);
  if (hasOwnDefault && nodes > 0) throw new UsageError(`nodes: the config already has a group "${DEFAULT_GROUP_NAME}"`);
  const needsDefault = !hasOwnDefault && (nodes > 0 || (nodeGroups === undefined && defaultNodes > 0));
  const all = needsDefault ? [{ name: DEFAULT_GROUP_NAME, count: nodes }, ...configured] : configured;
  return {
    ...rest,
    groups: all.map((group) => ({ zones, provider, ...group, resources: { ...resources, ...group.resources } })),
  };
}

export type FleetWiring = Omit<FleetOptions, 'providerFor'> &
  KwokOptions &
  Pick<SimulatedOptions, 'standIn' | 'behaviourOf'> & { readonly docker: DockerLink };

/** A fleet with no group yet. Groups share one provider of each kind. */
export function createFleet(
  context: ComponentContext,
  plan: FleetPlan,
  wiring: FleetWiring,
  lifetime: Lifetime,
): Fleet {
  const kwok = new Kwok(context, plan.kwok, wiring);
  const simulated = new SimulatedProvider(context, {
    ...wiring,
    rules: plan.podRules,
    behaviourOf: (pod) => wiring.behaviourOf?.(pod) ?? kwok.behaviourOf(pod),
    usageOf: (pod, container) => kwok.usageOf(pod, container),
  });
  const providerFor = async ({ name, provider = 'simulated' }: NodeGroup): Promise<Provider> => {
    // No pod may start before the Stages are known.
    await kwokStarted;
    if (provider === 'simulated') return simulated;
    if (provider === 'docker') return wiring.docker.providerFor(fleet, kubeletContext);
    throw new UsageError(`node group ${name}: there is no provider "${provider}"`);
  };
  // The kubelet stops first, or it would report the containers that a closing provider ends.
  lifetime.defer(() => fleet.kubelet.closeProviders());
  const kubeletContext = { ...context, signal: lifetime.signal() };
  const fleet: Fleet = new Fleet(kubeletContext, { ...wiring, ...kwok.kubeletOptions, providerFor });
  const kwokStarted = context.clock.track(kwok.start(fleet, simulated));
  return fleet;
}

export async function fillFleet(fleet: Fleet, { groups }: FleetPlan): Promise<void> {
  for (const group of groups) await fleet.setGroup(group);
}
