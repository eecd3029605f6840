// Why an APIService that nothing real backs is not available, in the real server's words.
import type { ObjectReader } from '../../auth/objects.ts';
import { quote } from '../../kube/json.ts';
import { type APIServiceCondition, EndpointSlice, Service } from '../../kube/types.ts';
import type { ServiceAddress } from '../../registry/backends.ts';

export type Availability = Pick<APIServiceCondition, 'status' | 'reason' | 'message'>;

export const PASSED: Availability = { status: 'True', reason: 'Passed', message: 'all checks passed' };

export const unavailable = (reason: string, message: string): Availability => ({ status: 'False', reason, message });

export const serviceNameOf = ({ metadata }: EndpointSlice): string | undefined =>
  metadata.labels?.['kubernetes.io/service-name'];

export function diagnose(objects: ObjectReader, { name, namespace, port }: ServiceAddress): Availability {
  const title = `service/${name} in ${quote(namespace)}`;
  const service = objects.get(Service, name, namespace);
  if (!service) return unavailable('ServiceNotFound', `${title} is not present`);
  if (service.spec.type === 'ClusterIP') {
    const listening = service.spec.ports?.find((each) => each.port === port);
    if (!listening) return unavailable('ServicePortError', `${title} is not listening on port ${port}`);
    const { name: portName = '' } = listening;
    const slices = objects.list(EndpointSlice, namespace).filter((slice) => serviceNameOf(slice) === name);
    if (slices.length === 0) return unavailable('EndpointsNotFound', `cannot find endpointslices for ${title}`);
    const isServed = slices.some(
      ({ endpoints, ports }) =>
        endpoints?.some(({ conditions }) => conditions.ready !== false) &&
        ports?.some((each) => (each.name ?? '') === portName),
    );
    if (!isServed) {
      return unavailable(
        'MissingEndpoints',
        `endpointslices for ${title} have no addresses with port name ${quote(portName)}`,
      );
    }
  }
  return unavailable(
    'FailedDiscoveryCheck',
    `failing or missing response from ${title}: no route leads to a real process`,
  );
}
