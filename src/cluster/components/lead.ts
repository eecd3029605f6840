import type { Api } from '../../api/api.ts';
import { Client } from '../../client/client.ts';
import type { ControllerSettings } from '../../controllers/settings.ts';
import type { Lifetime } from '../../kube/lifetime.ts';
import type { Waivers } from '../../kube/waivers.ts';
import type { Fleet } from '../../node/fleet.ts';
import { applyManifests } from '../library/manifests.ts';
import { autoscale } from '../nodes/autoscaling.ts';
import type { DockerLink } from '../nodes/docker.ts';
import { type FleetPlan, fillFleet } from '../nodes/fleet.ts';
import { createNodes, type OwnNodes } from '../nodes/nodes.ts';
import type { ClusterOptions } from '../options.ts';
import type { Connector } from '../serving/connector.ts';
import { type Components, startControllers } from './components.ts';
import { startClusterScheduler } from './scheduler.ts';

/** What a leader works with, which is the same in every term. */
export interface Leadership extends Pick<ControllerSettings, 'rootCa' | 'signer' | 'forkedAt'> {
  readonly api: Api;
  readonly options: ClusterOptions;
  readonly plan: FleetPlan;
  readonly ownNodes: OwnNodes;
  readonly waivers: Waivers;
  readonly docker: DockerLink;
  readonly connect: Connector['connect'];
}

/** Starts what only one process may run at a time. It all ends with `term`. */
export async function lead(leadership: Leadership, components: Components, term: Lifetime): Promise<Fleet | undefined> {
  const { api, options, plan, ownNodes, waivers, docker, connect, rootCa, signer, forkedAt } = leadership;
  const fleet = createNodes(components, plan, options, { waivers, docker, lifetime: term });
  ownNodes.directory = fleet?.kubelet;
  // Before the controllers, which must find the nodes of a restarted cluster alive.
  if (fleet) await fillFleet(fleet, plan);
  if (!options.apiOnly) {
    await startControllers(components, options, {
      rootCa,
      signer,
      forkedAt,
      isNodeAlive: (node) => fleet?.kubelet.nodes.isAlive(node) === true,
      legacyToken: (account, secretName) => api.services.tokens.issueLegacy(account, secretName),
    });
    const scheduling = { ...options, schedulerConfig: options.schedulerConfig ?? plan.schedulerConfig };
    await startClusterScheduler(components, scheduling);
    if (fleet) await autoscale(components.contextFor('cluster-autoscaler'), fleet, plan, scheduling);
  }
  if (plan.daemonSets) {
    await applyManifests(new Client(connect('kubetwin', term)), plan.daemonSets, () => api.services.clock.settle());
  }
  return fleet;
}
