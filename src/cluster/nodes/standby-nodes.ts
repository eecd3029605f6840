// Logs, exec and usage on a replica that does not run the nodes. What a simulated pod answers follows from its status.
import type { ComponentContext } from '../../client/component.ts';
import { own } from '../../kube/json.ts';
import { Node, Pod } from '../../kube/types.ts';
import { fleetKindOf, GROUP_LABEL } from '../../node/groups.ts';
import { isKwokNode } from '../../node/kwok/takeover.ts';
import { type NodeDirectory, PodAccess } from '../../node/pod-access.ts';
import { SimulatedProvider } from '../../node/providers/simulated/provider.ts';
import type { FleetPlan } from './fleet.ts';

export function standbyNodes(context: ComponentContext, { groups, podRules }: FleetPlan): NodeDirectory {
  const [nodes, pods] = [context.informers.of(Node), context.informers.of(Pod)];
  const simulated = new SimulatedProvider(context, { rules: podRules });
  const isSimulated = (node: Node): boolean =>
    isKwokNode(node) ||
    groups.some(
      ({ name, provider = 'simulated' }) => name === own(node.metadata.labels, GROUP_LABEL) && provider === 'simulated',
    );
  return {
    accessTo(name) {
      const node = nodes.getByKey(name);
      return node && fleetKindOf(node) !== 'joined' && isSimulated(node)
        ? new PodAccess(name, simulated, pods)
        : undefined;
    },
  };
}
