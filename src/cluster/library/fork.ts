// Snapshots that stay in memory, and the clusters that start from them.
import type { RandomState } from '../../clock/random.ts';
import { UsageError } from '../../kube/errors.ts';
import { omit } from '../../kube/json.ts';
import { imageOf } from '../../store/store.ts';
import type { FleetPlan } from '../nodes/fleet.ts';
import type { ClusterOptions } from '../options.ts';
import type { RunningCluster } from '../start.ts';
import type { ClusterImage } from '../storage/storage.ts';

/** What a fork starts from. */
export interface Origin {
  readonly image: ClusterImage;
  readonly lastNanos: bigint;
  /** These two are absent where the fork's own options replace them. */
  readonly random?: RandomState;
  readonly plan?: FleetPlan;
}

const FLEET_OPTIONS = [
  'config',
  'nodes',
  'nodeCpu',
  'nodeMemory',
  'nodePods',
  'zones',
  'provider',
  'nodeGroups',
  'podRules',
  'autoscaler',
] as const;
/** Two clusters cannot share these, and faults belong to the test that asked for them. */
const NOT_INHERITED = ['port', 'dataDir', 'etcdServers', 'etcdListen', 'auditLog', 'faults'] as const;

/** A cluster at one moment. It shares memory with the cluster, never changes, and can be forked any number of times. */
export class Snapshot {
  readonly #origin: Origin;
  readonly #options: ClusterOptions;

  /** @internal */
  constructor({ api, clock, plan, fleet }: RunningCluster, options: ClusterOptions) {
    const { store, random } = api.services;
    // A node that was deleted must not come back in the fork.
    const groups = plan.groups.map((group) => ({
      ...group,
      count: fleet?.members(group.name).filter(({ boot }) => !boot).length ?? group.count,
    }));
    this.#origin = {
      image: imageOf(store),
      lastNanos: clock.lastNanos,
      random: random.state,
      plan: { ...plan, groups, faults: undefined },
    };
    this.#options = { ...omit(options, ...NOT_INHERITED), startTime: new Date(clock.now()) };
  }

  /** @internal */
  forkWith(given: ClusterOptions): [ClusterOptions, Origin] {
    const own: ClusterOptions = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
    if ((own.dataDir ?? own.etcdServers) !== undefined) {
      throw new UsageError('from: a fork lives in memory, so it takes neither dataDir nor etcdServers');
    }
    const { random, plan, ...rest } = this.#origin;
    const inherited = own.clock === 'virtual' ? omit(this.#options, 'speed') : this.#options;
    const keepsFleet = FLEET_OPTIONS.every((key) => own[key] === undefined);
    return [
      { ...inherited, ...own },
      { ...rest, ...(own.seed === undefined && { random }), ...(keepsFleet && { plan }) },
    ];
  }
}
