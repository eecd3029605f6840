// Which plugins a scheduler runs, in what order and with what weight.
import type { Kind } from '../kube/kind.ts';
import type { KubeObject, NodeAffinity, Pod, TopologySpreadConstraint } from '../kube/types.ts';
import { adaptPlugin, type SchedulerPlugin } from './custom-plugins.ts';
import { dynamicResources } from './plugins/devices/dynamic-resources.ts';
import { volumeBinding } from './plugins/volumes/binding.ts';
import { nodeVolumeLimits, volumeRestrictions, volumeZone } from './plugins/volumes/rules.ts';
import type { Plugin, PluginContext } from './plugin.ts';
import { imageLocality } from './plugins/image-locality.ts';
import { interPodAffinity, type InterPodAffinityArgs } from './plugins/inter-pod-affinity.ts';
import {
  nodeAffinity,
  nodeName,
  nodePorts,
  nodeUnschedulable,
  schedulingGates,
  taintToleration,
} from './plugins/node-rules.ts';
import { balancedAllocation, type FitArgs, nodeResourcesFit, type ResourceWeight } from './plugins/resources.ts';
import { topologySpread } from './plugins/topology-spread.ts';

const DEFAULT_SCHEDULER = 'default-scheduler';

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
  /** False if a filter may tell apart pods that share a template. */
  readonly groupsPods: boolean;
  readonly gates: readonly Plugin[];
  readonly remedies: readonly Plugin[];
  readonly filters: readonly Plugin[];
  /** The filters that are not `local`. */
  readonly wideFilters: readonly Plugin[];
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
    volumeRestrictions(context),
    nodeVolumeLimits(context),
    volumeBinding(context),
    volumeZone(context),
    dynamicResources(context),
    topologySpread(context, args.PodTopologySpread?.defaultConstraints),
    interPodAffinity(context, args.InterPodAffinity),
    balancedAllocation(args.NodeResourcesBalancedAllocation?.resources),
    imageLocality(context),
  ];
}

function buildProfile(settings: ProfileSettings, context: PluginContext, custom: readonly SchedulerPlugin[]): Profile {
  const builtIn = builtInPlugins(context, settings.args);
  const named = (name: string): Plugin[] => builtIn.filter((plugin) => plugin.name === name);
  const added = custom.map((each) => ({ plugin: adaptPlugin(each), weight: each.weight ?? 1 }));
  const { preEnqueue, filter, postFilter, score } = settings.plugins;
  const filters = [...filter.flatMap(named), ...added.map(({ plugin }) => plugin)];
  return {
    settings,
    groupsPods: custom.every((plugin) => plugin.filter === undefined),
    gates: preEnqueue.flatMap(named),
    filters,
    wideFilters: filters.filter(({ local }) => !local),
    remedies: postFilter.flatMap(named),
    scorers: [...score.flatMap(({ name, weight }) => named(name).map((plugin) => ({ plugin, weight }))), ...added],
  };
}

export interface SchedulerSettings {
  readonly profiles?: readonly [ProfileSettings, ...ProfileSettings[]];
  readonly plugins?: readonly SchedulerPlugin[];
  /** Gives the first profile the pods that name a scheduler which no profile has. */
  readonly adoptsAllPods?: boolean;
}

export class Profiles {
  readonly first: Profile;
  readonly gates: readonly Plugin[];
  /** Besides nodes and pods: what the plugins read. */
  readonly kinds: readonly Kind<KubeObject>[];
  readonly #byName: ReadonlyMap<string | undefined, Profile>;
  readonly #loaders: readonly Plugin[];
  readonly #adoptsAllPods: boolean;

  constructor(
    context: PluginContext,
    { profiles: [first, ...rest] = [DEFAULT_PROFILE], plugins = [], adoptsAllPods = false }: SchedulerSettings,
  ) {
    this.first = buildProfile(first, context, plugins);
    const all = [this.first, ...rest.map((settings) => buildProfile(settings, context, plugins))];
    const used = all.flatMap(({ gates, filters, scorers }) => [
      ...gates,
      ...filters,
      ...scorers.map(({ plugin }) => plugin),
    ]);
    this.gates = all.flatMap(({ gates }) => gates);
    this.kinds = [...new Set(used.flatMap(({ reads }) => reads ?? []))];
    this.#byName = new Map(all.map((profile) => [profile.settings.schedulerName, profile]));
    this.#loaders = used.filter((plugin) => plugin.load !== undefined);
    this.#adoptsAllPods = adoptsAllPods;
  }

  /** Undefined if the pod is another scheduler's. */
  for({ spec }: Pod): Profile | undefined {
    return this.#byName.get(spec.schedulerName) ?? (this.#adoptsAllPods ? this.first : undefined);
  }

  /** Await this right before making an attempt. */
  loading(): Promise<unknown> | undefined {
    let loads: Promise<void>[] | undefined;
    for (const plugin of this.#loaders) {
      const load = plugin.load?.();
      if (load) (loads ??= []).push(load);
    }
    return loads && Promise.all(loads);
  }
}
