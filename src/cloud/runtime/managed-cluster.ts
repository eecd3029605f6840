// One running cluster, kept in line with what its cloud says it has.
import { MASTERS } from '../../auth/users.ts';
import type { Mount } from '../../cluster/serving/endpoint.ts';
import type { ClusterOptions } from '../../cluster/options.ts';
import { type RunningCluster, startCluster } from '../../cluster/start.ts';
import { own } from '../../kube/json.ts';
import type { Logger } from '../../kube/logger.ts';
import { Node, Pod } from '../../kube/types.ts';
import type { Fleet } from '../../node/fleet.ts';
import { fleetKindOf, GROUP_LABEL } from '../../node/groups.ts';
import type { Exchange, Upgrade } from '../../transport/exchange.ts';
import type { Adapter } from '../adapter.ts';
import { minorOf, PATCH_VERSION } from '../model/checks.ts';
import { DEFAULT_MACHINE } from '../model/machines.ts';
import type { Backing, ControlPlane, NodePool } from '../model/resource.ts';
import { Fargate } from './fargate.ts';
import { groupNameOf, nodeGroupOf } from './node-group.ts';

export interface ManagedClusterOptions {
  readonly settings: ClusterOptions;
  /** Whether its data directory is from an earlier run. */
  readonly restored: boolean;
  readonly plane: ControlPlane;
  readonly adapter: Adapter;
  readonly mount: Mount;
  readonly defaultNodes: number;
  readonly logger: Logger;
  /** Whoever it names is an administrator. */
  usernameOf(token: string): string | undefined;
}

const standInPool = ({ plane: { clusterId, site }, adapter, defaultNodes }: ManagedClusterOptions): NodePool => ({
  type: 'nodePool',
  name: 'defaultnodes',
  clusterId,
  count: defaultNodes,
  machineType: adapter.defaultMachineType,
  diskGiB: 100,
  site,
  labels: {},
  taints: [],
});

export class ManagedCluster {
  readonly #options: ManagedClusterOptions;
  readonly #cluster: RunningCluster;
  readonly #fleet: Fleet;
  readonly #fargate: Fargate;
  readonly #standIn: readonly NodePool[];
  /** The pools that the fleet has, by the name of their group. */
  readonly #pools = new Map<string, NodePool>();
  /** Changes that ask for the size that their pool had when they began, and so leave it to the autoscaler. */
  readonly #unresized = new WeakSet<NodePool>();
  readonly #hangUps = new Set<() => void>();
  #version = PATCH_VERSION;
  #restoring: boolean;

  private constructor(options: ManagedClusterOptions, cluster: RunningCluster, fargate: Fargate) {
    this.#options = options;
    if (cluster.fleet === undefined) throw new Error('a managed cluster needs a fleet');
    this.#cluster = cluster;
    this.#fleet = cluster.fleet;
    this.#fargate = fargate;
    this.#restoring = options.restored;
    this.#standIn = options.defaultNodes > 0 ? [standInPool(options)] : [];
  }

  static async start(options: ManagedClusterOptions): Promise<ManagedCluster> {
    const { mount, settings, logger } = options;
    const fargate = new Fargate();
    const cluster = await startCluster({ ...settings, nodes: 0, logger }, { mount, plugins: [fargate.plugin] });
    cluster.api.services.authenticator.addTokenSource((token) => {
      const username = options.usernameOf(token);
      return username === undefined ? undefined : { username, groups: [MASTERS] };
    });
    return new ManagedCluster(options, cluster, fargate);
  }

  serve(exchange: Exchange, upgrade?: Upgrade): Promise<void> {
    // The connection is shared with other clusters, so only this request may end when the cluster does.
    const hangUp = (): void => void (upgrade?.socket ?? exchange).destroy();
    const forget = (): void => void this.#hangUps.delete(hangUp);
    this.#hangUps.add(hangUp);
    if (upgrade) upgrade.socket.once('close', forget);
    else exchange.onClose(forget);
    return this.#cluster.server.handle(exchange, upgrade, exchange.url.slice(this.#options.mount.pathPrefix.length));
  }

  /** Undefined unless the autoscaler decides the size of this very pool. */
  sizeOf(pool: NodePool): number | undefined {
    const name = groupNameOf(pool);
    const applies = this.#pools.get(name) === pool || this.#unresized.has(pool);
    return pool.autoscaling && applies ? this.#fleet.sizeOf(name) : undefined;
  }

  /** Notes what a pool will become when a change that takes time has ended. */
  foresee(pool: NodePool): void {
    const present = this.#pools.get(groupNameOf(pool));
    if (present && this.sizeOf(present) === pool.count) this.#unresized.add(pool);
  }

  async match(backings: readonly Backing[]): Promise<void> {
    const fleet = this.#fleet;
    const { components } = this.#cluster;
    const pools = backings.filter((each) => each.type === 'nodePool');
    const wanted = new Map((pools.length > 0 ? pools : this.#standIn).map((pool) => [groupNameOf(pool), pool]));
    // New nodes first, so that pods from the old ones have somewhere to go.
    for (const [name, pool] of wanted) if (this.#pools.get(name) !== pool) await this.#setPool(name, pool);
    for (const name of this.#pools.keys()) {
      if (wanted.has(name)) continue;
      await fleet.removeGroup(name);
      this.#pools.delete(name);
    }
    const profiles = backings.filter((each) => each.type === 'fargateProfile');
    this.#fargate.setProfiles(profiles, () => ({ ...components.contextFor('fargate-scheduler'), fleet }));
    if (this.#restoring) await this.#removeStrayNodes();
    this.#noteVersion(backings.find((each) => each.type === 'controlPlane'));
    this.#restoring = false;
  }

  async stop(): Promise<void> {
    for (const hangUp of this.#hangUps) hangUp();
    await this.#cluster.lifetime.end();
  }

  async #setPool(name: string, pool: NodePool): Promise<void> {
    const { adapter, plane, logger } = this.#options;
    const fleet = this.#fleet;
    const machine = adapter.machineOf(pool.machineType);
    if (machine === undefined && !this.#pools.has(name)) {
      const { cpu, memoryGiB } = DEFAULT_MACHINE;
      logger.warn(
        `cluster ${plane.name}: machine type ${pool.machineType} is not known, so its nodes get ${cpu} CPUs and ${memoryGiB}Gi`,
      );
    }
    this.#pools.set(name, pool);
    const group = nodeGroupOf(adapter, plane.name, pool, machine ?? DEFAULT_MACHINE);
    const { autoscaling } = pool;
    const keepsSize = this.#restoring || this.#unresized.has(pool);
    // The Nodes that are there give the size that the autoscaler has chosen, even if there are none.
    await fleet.setGroup(autoscaling && keepsSize ? { ...group, count: autoscaling.min } : group);
    // The fleet leaves the size of a group that scales as it is, which does not suit a caller who names a size.
    if (autoscaling && !keepsSize) {
      await fleet.resize(name, Math.min(Math.max(pool.count, autoscaling.min), autoscaling.max));
    }
  }

  /** An earlier run may have been killed while it removed a group, or have had other default nodes. */
  async #removeStrayNodes(): Promise<void> {
    const { client } = this.#cluster;
    const [nodes, pods] = await Promise.all([client.list(Node), client.list(Pod)]);
    const groups = new Set([...this.#pools.keys(), ...this.#fargate.groupsFor(pods.items)]);
    const isStray = (node: Node): boolean =>
      fleetKindOf(node) === 'own' && !groups.has(own(node.metadata.labels, GROUP_LABEL) ?? '');
    await this.#fleet.removeNodes(nodes.items.filter(isStray).map(({ metadata }) => metadata.name));
  }

  #noteVersion(plane: ControlPlane | undefined): void {
    if (plane === undefined || minorOf(plane.version) === minorOf(this.#version)) return;
    this.#version = plane.version;
    if (minorOf(plane.version) === minorOf(PATCH_VERSION)) return;
    this.#options.logger.warn(
      `cluster ${plane.name}: version ${plane.version} is only recorded; the cluster runs ${PATCH_VERSION}`,
    );
  }
}
