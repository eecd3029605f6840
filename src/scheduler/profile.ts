// Which plugins a scheduler runs, in what order and with what weight.
import type { NodeAffinity, TopologySpreadConstraint } from '../kube/types.ts';
import type { Plugin, PluginContext } from './plugin.ts';
import { imageLocality } from './plugins/image-locality.ts';
import { interPodAffinity, type InterPodAffinityArgs } from './plugins/inter-pod-affinity.ts';
import { nodeAffinity, nodeName, nodePorts, nodeUnschedulable, schedulingGates, taintToleration } from './plugins/node-rules.ts';
import { balancedAllocation, type FitArgs, nodeResourcesFit, type ResourceWeight } from './plugins/resources.ts';
import { topologySpread } from './plugins/topology-spread.ts';

export const DEFAULT_SCHEDULER = 'default-scheduler';

export interface PreemptionArgs {
  readonly minCandidateNodesPercentage?: number;
  readonly minCandidateNodesAbsolute?: number;
}

/** As in `pluginConfig`. */
export interface PluginArgs {
  readonly NodeAffinity?: { readonly addedAffinity?: NodeAffinity };
  readonly NodeResourcesFit?: FitArgs;
  readonly NodeResourcesBalancedAllocation?: { readonly resources?: readonly ResourceWeight[] };
  readonly PodTopologySpread?: { readonly defaultConstraints?: readonly TopologySpreadConstraint[] };
  readonly InterPodAffinity?: InterPodAffinityArgs;
  readonly DefaultPreemption?: PreemptionArgs;
  readonly VolumeBinding?: { readonly bindTimeoutSeconds?: number };
}

/** Plugins by name at each point where they can be switched off. */
export interface PluginChoice {
  readonly preEnqueue: readonly string[];
  readonly filter: readonly string[];
  readonly postFilter: readonly string[];
  readonly score: readonly { readonly name: string; readonly weight: number }[];
}

export interface ProfileSettings {
  readonly schedulerName: string;
  /** Zero lets it shrink as the cluster grows. */
  readonly percentageOfNodesToScore: number;
  readonly plugins: PluginChoice;
  readonly args: PluginArgs;
}

export const DEFAULT_PROFILE: ProfileSettings = {
  schedulerName: DEFAULT_SCHEDULER,
  percentageOfNodesToScore: 0,
  args: {},
  plugins: {
    preEnqueue: ['SchedulingGates', 'DynamicResources'],
    filter: [
      'NodeUnschedulable',
      'NodeName',
      'TaintToleration',
      'NodeAffinity',
      'NodePorts',
      'NodeResourcesFit',
      'VolumeRestrictions',
      'NodeVolumeLimits',
      'VolumeBinding',
      'VolumeZone',
      'PodTopologySpread',
      'InterPodAffinity',
      'DynamicResources',
    ],
    postFilter: ['DynamicResources', 'DefaultPreemption'],
    score: [
      { name: 'TaintToleration', weight: 3 },
      { name: 'NodeAffinity', weight: 2 },
      { name: 'NodeResourcesFit', weight: 1 },
      { name: 'PodTopologySpread', weight: 2 },
      { name: 'InterPodAffinity', weight: 2 },
      { name: 'NodeResourcesBalancedAllocation', weight: 1 },
      { name: 'ImageLocality', weight: 1 },
    ],
  },
};

export interface Profile {
  readonly settings: ProfileSettings;
  readonly gates: readonly Plugin[];
  readonly filters: readonly Plugin[];
  readonly scorers: readonly { readonly plugin: Plugin; readonly weight: number }[];
}

function builtInPlugins(context: PluginContext, args: PluginArgs): Plugin[] {
  return [
    schedulingGates,
    nodeUnschedulable,
    nodeName,
    taintToleration,
    nodeAffinity(args.NodeAffinity?.addedAffinity),
    nodePorts,
    nodeResourcesFit(args.NodeResourcesFit),
    topologySpread(context, args.PodTopologySpread?.defaultConstraints),
    interPodAffinity(context, args.InterPodAffinity),
    balancedAllocation(args.NodeResourcesBalancedAllocation?.resources),
    imageLocality(context),
  ];
}

export function buildProfile(settings: ProfileSettings, context: PluginContext): Profile {
  const all = builtInPlugins(context, settings.args);
  for (const kind of all.flatMap(({ reads }) => reads ?? [])) context.informers.of(kind);
  const named = (name: string): Plugin[] => all.filter((plugin) => plugin.name === name);
  const { preEnqueue, filter, score } = settings.plugins;
  return {
    settings,
    gates: preEnqueue.flatMap(named),
    filters: filter.flatMap(named),
    scorers: score.flatMap(({ name, weight }) => named(name).map((plugin) => ({ plugin, weight }))),
  };
}
