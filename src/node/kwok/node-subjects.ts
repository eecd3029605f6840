import type { Cache } from '../../client/cache.ts';
import type { Node } from '../../kube/types.ts';
import type { KubeletEndpoint } from '../fleet.ts';
import { isDown } from '../kubelet/host.ts';
import type { Kubelet } from '../kubelet/kubelet.ts';
import { NODE_CHAOS } from './chaos.ts';
import type { Whereabouts } from './host.ts';
import { conditionsIn, type Subjects, statusesIn } from './subjects.ts';
import { internalAddressOf } from './takeover.ts';

export interface Nodes {
  readonly kubelet: Kubelet;
  readonly cache: Cache<Node>;
  readonly isSimulated: (name: string) => boolean;
  /** Of a Node that was taken over, which may not show it yet. */
  readonly endpointOf: (name: string) => KubeletEndpoint | undefined;
}

/** The conditions that the kubelet reports, as they are on a sound node. */
const SOUND: ReadonlyMap<unknown, string> = new Map([
  ['Ready', 'True'],
  ['MemoryPressure', 'False'],
  ['DiskPressure', 'False'],
  ['PIDPressure', 'False'],
]);
const REPORTED_FIELDS = ['phase', 'capacity', 'allocatable', 'addresses', 'daemonEndpoints', 'nodeInfo'];

const isFailure = ({ type, status }: { type?: unknown; status?: unknown }): boolean =>
  status !== undefined && (SOUND.get(type) ?? status) !== status;

export const isStaged = (node: Node | undefined, { isSimulated }: Nodes): boolean =>
  node !== undefined && isSimulated(node.metadata.name) && !isDown(node);

export function whereaboutsOf(node: Node, { endpointOf }: Nodes): Whereabouts {
  const { name } = node.metadata;
  const endpoint = endpointOf(name);
  return {
    nodeAddress: internalAddressOf(node) ?? endpoint?.address,
    // A real API server would dial the name in place of the address.
    hostname: endpoint?.joined ? '' : name,
    kubeletPort: endpoint?.port ?? node.status.daemonEndpoints.kubeletEndpoint.Port,
  };
}

export function nodeSubjects(nodes: Nodes): Subjects<Node> {
  return {
    builtIn: [NODE_CHAOS],
    includes: (node) => isStaged(node, nodes),
    whereabouts: (node) => whereaboutsOf(node, nodes),
    replaceStep: (actions) =>
      statusesIn(actions).some(
        (status) =>
          REPORTED_FIELDS.some((field) => field in status) || conditionsIn(status).some(({ type }) => SOUND.has(type)),
      ),
    /** A failure lasts for as long as its Stage would fail the node again. */
    keepsFailure(node, rehearse) {
      if (!node.status.conditions?.some(isFailure)) return false;
      const conditions = node.status.conditions.map((each) => ({
        ...each,
        status: SOUND.get(each.type) ?? each.status,
      }));
      const mended = { ...node, status: { ...node.status, conditions } };
      return statusesIn(rehearse(mended).flat()).flatMap(conditionsIn).some(isFailure);
    },
    revisit: ({ metadata }) => nodes.kubelet.nodes.revisit(metadata.name),
  };
}
