// The nodes that run inside a cluster's own process.
import type { Lifetime } from '../../kube/lifetime.ts';
import { ATTACHED_BY_CONTROLLER } from '../../kube/storage.ts';
import { seconds } from '../../kube/time.ts';
import type { Waivers } from '../../kube/waivers.ts';
import type { Fleet } from '../../node/fleet.ts';
import type { NodeDirectory } from '../../node/pod-access.ts';
import type { Components } from '../components/components.ts';
import type { DockerLink } from './docker.ts';
import { createFleet, type FleetPlan, planFleet } from './fleet.ts';
import type { ClusterOptions } from '../options.ts';

/** Who answers for the nodes. The leader puts its kubelet here. */
export interface OwnNodes {
  directory?: NodeDirectory;
}

/** Only a cluster's own nodes ask for attachments: in someone else's cluster that would move real disks. */
export async function planNodes(options: ClusterOptions): Promise<FleetPlan> {
  const plan = await planFleet(options, options.bare ? 0 : undefined);
  const groups = plan.groups.map((group) => ({
    ...group,
    annotations: { [ATTACHED_BY_CONTROLLER]: 'true', ...group.annotations },
  }));
  return { ...plan, groups };
}

export const hasOwnNodes = (plan: FleetPlan, { apiOnly, bare }: ClusterOptions): boolean =>
  !apiOnly && !(bare && plan.groups.length === 0);

/** Undefined where there are to be no nodes of ours at all. */
export function createNodes(
  components: Components,
  plan: FleetPlan,
  { apiOnly, bare, speed = 1, behaviourOf }: ClusterOptions,
  { waivers, docker, lifetime }: { waivers: Waivers; docker: DockerLink; lifetime: Lifetime },
): Fleet | undefined {
  if (!hasOwnNodes(plan, { apiOnly, bare })) return undefined;
  // These nodes are known to be alive, so a fast clock need not spend its time on their leases.
  const leaseInterval = seconds(Math.max(10, speed));
  const wiring = { waivers, docker, behaviourOf, leaseInterval, claimant: bare ? undefined : 'cluster' };
  return createFleet(components.contextFor('kubelet'), plan, wiring, lifetime);
}
