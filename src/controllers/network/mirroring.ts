// Copies hand-made Endpoints into EndpointSlices.
import { formatIp, parseIp } from '../../kube/ip.ts';
import { omit, own } from '../../kube/json.ts';
import { Endpoints, Service } from '../../kube/types.ts';
import { defineController } from '../controller.ts';
import { TRIGGER_TIME } from './backends.ts';
import { EndpointGroups } from './slice-plan.ts';
import { SliceWriter } from './slice-writer.ts';

const ADDRESSES_PER_SUBSET = 1000;
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

const isMirrored = ({ metadata }: Endpoints): boolean =>
  own(metadata.labels, 'endpointslice.kubernetes.io/skip-mirror') !== 'true' &&
  own(metadata.annotations, 'control-plane.alpha.kubernetes.io/leader') === undefined;

function groupsOf({ subsets = [] }: Endpoints): EndpointGroups {
  const groups = new EndpointGroups();
  for (const { addresses = [], notReadyAddresses = [], ports = [] } of subsets) {
    const named = ports.map((port) => ({ ...port, name: port.name ?? '' }));
    [...addresses, ...notReadyAddresses].slice(0, ADDRESSES_PER_SUBSET).forEach(({ ip, ...rest }, i) => {
      const address = parseIp(ip);
      const conditions = { ready: i < addresses.length };
      if (address)
        groups.of(address.family, named).endpoints.push({ addresses: [formatIp(address)], conditions, ...rest });
    });
  }
  return groups;
}

export const mirroringController = defineController({
  name: 'endpointslice-mirroring-controller',
  for: Endpoints,
  setUp(context) {
    context.watch(Service, (service, previous) => {
      const changed = service ?? previous;
      if (changed) context.enqueue(changed.metadata);
    });
    return new SliceWriter(context, 'endpointslicemirroring-controller.k8s.io', ADDRESSES_PER_SUBSET);
  },
  reconcile(endpoints, { informers }, writer) {
    const { metadata } = endpoints;
    const service = informers.of(Service).get(metadata);
    if (!service || service.spec.selector || !isMirrored(endpoints)) return writer.remove(writer.slicesOf(metadata));
    const annotations = omit(metadata.annotations ?? {}, TRIGGER_TIME, LAST_APPLIED);
    return writer.write({ owner: endpoints, groups: groupsOf(endpoints), labels: metadata.labels, annotations });
  },
  gone: (ref, _, writer) => writer.remove(writer.slicesOf(ref)),
});
