import { isConflict, messageOf } from '../../kube/errors.ts';
import { keyOf } from '../../kube/kind.ts';
import { isPodReady } from '../../kube/pods.ts';
import { type Endpoint, Node, Pod, Service } from '../../kube/types.ts';
import { defineController, type ReconcileContext } from '../controller.ts';
import { byNodeName } from '../../client/indexes.ts';
import { addressOf, Backends, hostnameOf, inheritedLabels, portsOf, selectsPods, targetOf } from './backends.ts';
import { distributionHints, isTopologyAware, takesTraffic, zoneAssignments, zoneOf } from './hints.ts';
import { EndpointGroups } from './slice-plan.ts';
import { SliceWriter } from './slice-writer.ts';

const ENDPOINTS_PER_SLICE = 100;

const topologyAware = (service: Service): string | undefined => (isTopologyAware(service) ? 'yes' : undefined);

function endpointOf(pod: Pod, address: string, service: Service, node: Node | undefined): Endpoint {
  const serving = isPodReady(pod);
  const terminating = Boolean(pod.metadata.deletionTimestamp);
  const ready = service.spec.publishNotReadyAddresses || (serving && !terminating);
  const { nodeName } = pod.spec;
  const zone = zoneOf(node);
  return {
    addresses: [address],
    conditions: { ready, serving, terminating },
    hostname: hostnameOf(pod, service),
    targetRef: targetOf(pod),
    nodeName,
    zone,
    hints: ready && !isTopologyAware(service) ? distributionHints(service, zone, nodeName) : undefined,
  };
}

function addZoneHints(groups: EndpointGroups, family: string, nodes: readonly Node[]): void {
  const lists = [...groups.values()]
    .filter(({ addressType }) => addressType === family)
    .map(({ endpoints }) => endpoints);
  const zones = zoneAssignments(lists.flat(), nodes);
  for (const list of lists) {
    list.forEach((endpoint, i) => {
      const name = zones.get(endpoint);
      if (name) list[i] = { ...endpoint, hints: { forZones: [{ name }] } };
    });
  }
}

function groupsOf({ informers }: ReconcileContext, service: Service, pods: readonly Pod[]): EndpointGroups {
  const nodes = informers.of(Node);
  const groups = new EndpointGroups();
  const { ipFamilies = ['IPv4'], publishNotReadyAddresses, ports = [] } = service.spec;
  const hasNamedPorts = ports.some(({ targetPort }) => typeof targetPort === 'string');
  for (const family of ipFamilies) {
    let endpoints: Endpoint[] | undefined;
    for (const pod of pods) {
      const address = addressOf(pod, family);
      const node = nodes.getByKey(pod.spec.nodeName ?? '');
      if (!address || (!node && !publishNotReadyAddresses)) continue;
      if (hasNamedPorts || endpoints === undefined) {
        ({ endpoints } = groups.of(
          family,
          portsOf(pod, service).map((port) => ({ ...port, name: port.name ?? '' })),
        ));
      }
      endpoints.push(endpointOf(pod, address, service, node));
    }
    if (endpoints === undefined) groups.of(family, []);
    else if (isTopologyAware(service)) addZoneHints(groups, family, nodes.list());
  }
  return groups;
}

function watchNodes(context: ReconcileContext, backends: Backends): void {
  const { informers } = context;
  context.follow(Node, (node, previous) => {
    const moved = !node || !previous || zoneOf(node) !== zoneOf(previous);
    const name = (node ?? previous)?.metadata.name ?? '';
    if (moved) for (const pod of informers.of(Pod).lookup(byNodeName, name)) backends.touch(pod);
    if (moved || takesTraffic(node) !== takesTraffic(previous)) {
      for (const { metadata } of informers.of(Service).lookup(topologyAware, 'yes')) context.enqueue(metadata);
    }
  });
}

export const endpointSliceController = defineController({
  name: 'endpointslice-controller',
  component: 'endpoint-slice-controller',
  for: Service,
  setUp(context) {
    const backends = new Backends(context);
    watchNodes(context, backends);
    return { backends, writer: new SliceWriter(context, 'endpointslice-controller.k8s.io', ENDPOINTS_PER_SLICE) };
  },
  async reconcile(service, context, { backends, writer }) {
    if (!selectsPods(service)) return;
    const { metadata } = service;
    const pods = backends.podsOf(service);
    const trigger = backends.takeTrigger(keyOf(metadata));
    try {
      await writer.write({
        owner: service,
        groups: groupsOf(context, service, pods),
        labels: inheritedLabels(service),
        triggerTime: writer.slicesOf(metadata).length === 0 ? metadata.creationTimestamp : trigger,
      });
    } catch (error) {
      const message = `Error updating Endpoint Slices for Service ${keyOf(metadata)}: ${messageOf(error)}`;
      if (!isConflict(error)) context.events.warning(service, 'FailedToUpdateEndpointSlices', message);
      throw error;
    }
    await backends.rest(keyOf(metadata), pods.length);
  },
  gone: (ref, _, { backends }) => void backends.takeTrigger(keyOf(ref)),
});
