// Addresses for LoadBalancer Services and Ingresses, as a cloud would give them. Nothing answers at them.
import type { Indexer } from '../../client/cache.ts';
import { serviceUnavailable } from '../../kube/errors.ts';
import { type Cidr, formatIp, ipAt, parseIp } from '../../kube/ip.ts';
import { Ingress, Service } from '../../kube/types.ts';
import { defineController } from '../controller.ts';

/** 198.18.0.0/16 and the address after it are reserved for tests, and are never routed. */
const POOL: Cidr = { family: 'IPv4', value: 0xc6_12_00_00n, prefixLength: 16 };
const POOL_SIZE = 65_534;
const INGRESS_ADDRESS = '198.19.0.1';

const byAddress: Indexer<Service> = ({ status }) => status.loadBalancer.ingress?.[0]?.ip;

/** A Service with a class is some other controller's, and so is an address that is already there. */
const needsAddress = ({ metadata, spec, status }: Service): boolean =>
  spec.type === 'LoadBalancer' &&
  !spec.loadBalancerClass &&
  !status.loadBalancer.ingress &&
  !metadata.deletionTimestamp;

export const loadBalancerController = defineController({
  name: 'service-lb-controller',
  component: 'service-controller',
  addOn: true,
  for: Service,
  cares: needsAddress,
  setUp({ informers }) {
    let cursor = 0;
    return (): string => {
      for (let tried = 0; tried < POOL_SIZE; tried++) {
        const ip = formatIp(ipAt(POOL, 1 + (cursor++ % POOL_SIZE)));
        if (informers.of(Service).count(byAddress, ip) === 0) return ip;
      }
      throw serviceUnavailable('every load balancer address is taken');
    };
  },
  async reconcile(service, { client, events }, nextAddress) {
    if (!needsAddress(service)) return;
    events.normal(service, 'EnsuringLoadBalancer', 'Ensuring load balancer');
    const asked = parseIp(service.spec.loadBalancerIP ?? '');
    const ingress = [{ ip: asked ? formatIp(asked) : nextAddress(), ipMode: 'VIP' }];
    await client.updateStatus(Service, { ...service, status: { ...service.status, loadBalancer: { ingress } } });
    events.normal(service, 'EnsuredLoadBalancer', 'Ensured load balancer');
  },
});

export const ingressAddressController = defineController({
  name: 'ingress-address-controller',
  addOn: true,
  for: Ingress,
  async reconcile(ingress, { client }) {
    if (ingress.status.loadBalancer.ingress) return;
    await client.updateStatus(Ingress, {
      ...ingress,
      status: { loadBalancer: { ingress: [{ ip: INGRESS_ADDRESS }] } },
    });
  },
});
