// Where Services and their names lead, counting only the pods that really run.
import { isIPv4 } from 'node:net';
import type { Indexer } from '../../../../client/cache.ts';
import type { Informer } from '../../../../client/informer.ts';
import type { Informers } from '../../../../client/informers.ts';
import { equal } from '../../../../kube/json.ts';
import { keyOf } from '../../../../kube/kind.ts';
import { EndpointSlice, Service, type ServicePort } from '../../../../kube/types.ts';
import type { HostPort, ServiceAddress } from '../../../../registry/backends.ts';
import type { DnsRecord } from './dns.ts';
import type { Route } from './nftables.ts';

export const CLUSTER_DOMAIN = 'cluster.local';
const API_SERVICE = 'default/kubernetes';
/** A closed port of the caller's own, so that it is refused at once and no packet leaves for a simulated address. */
const NOWHERE: HostPort = { host: '127.0.0.1', port: 9 };

interface Backend {
  readonly ip: string;
  readonly hostname: string;
  readonly ports: EndpointSlice['ports'];
}

const byService: Indexer<EndpointSlice> = ({ metadata: { namespace, labels } }) =>
  keyOf({ namespace, name: labels?.['kubernetes.io/service-name'] ?? '' });

const clusterIpOf = ({ spec: { clusterIP = '' } }: Service): string | undefined =>
  isIPv4(clusterIP) ? clusterIP : undefined;

const portOf = ({ ports }: Backend, { name = '' }: ServicePort): number | undefined =>
  ports?.find((each) => (each.name ?? '') === name)?.port;

export class ServiceDirectory {
  readonly #services: Informer<Service>;
  readonly #slices: Informer<EndpointSlice>;
  readonly #isReal: (ip: string) => boolean;

  constructor(informers: Informers, isReal: (ip: string) => boolean) {
    this.#services = informers.of(Service);
    this.#slices = informers.of(EndpointSlice);
    this.#isReal = isReal;
  }

  /** Calls back when the routes may have changed, until the result is called. Simulated pods cause no call. */
  onChange(listener: () => void): () => void {
    const matters = (slice: EndpointSlice | undefined): boolean =>
      slice?.endpoints?.some(({ addresses }) => this.#isReal(addresses?.[0] ?? '')) === true;
    const subscriptions = [
      this.#services.onChange((service, previous) => equal(service?.spec, previous?.spec) || listener()),
      this.#slices.onChange((slice, previous) => (matters(slice) || matters(previous)) && listener()),
    ];
    return () => subscriptions.forEach((unsubscribe) => unsubscribe());
  }

  routes(apiServer: HostPort | undefined): Route[] {
    return this.#services.list().flatMap((service) => {
      const ip = clusterIpOf(service);
      if (ip === undefined) return [];
      const isApi = keyOf(service.metadata) === API_SERVICE;
      const open = (service.spec.ports ?? []).map((port) => ({
        ip,
        port: { number: port.port, protocol: port.protocol ?? 'TCP' },
        targets: isApi && apiServer ? [apiServer] : this.#targetsOf(service, port),
      }));
      return [...open, { ip, targets: [NOWHERE] }];
    });
  }

  find({ port: wanted = 443, ...ref }: ServiceAddress): HostPort | undefined {
    const service = this.#services.get(ref);
    const port = service?.spec.ports?.find(({ port, protocol }) => port === wanted && protocol === 'TCP');
    return service && port && this.#targetsOf(service, port)[0];
  }

  /** For a name under the cluster's domain. Undefined if there is no such name. */
  recordsOf(fullName: string): DnsRecord[] | undefined {
    const [kind, namespace, name = '', ...below] = fullName.split('.').slice(0, -2).reverse();
    const podIp = name.replaceAll('-', '.');
    if (kind === 'pod') return isIPv4(podIp) && below.length === 0 ? [{ type: 'A', ip: podIp }] : undefined;
    const service = kind === 'svc' ? this.#services.get({ namespace, name }) : undefined;
    if (service === undefined) return undefined;
    const records =
      below.length === 0
        ? this.#recordsOfService(service)
        : below.length === 1
          ? this.#backendsOf(service).flatMap(({ hostname, ip }): DnsRecord[] =>
              hostname === below[0] ? [{ type: 'A', ip }] : [],
            )
          : this.#recordsOfPort(service, below.reverse().join('.'));
    return records.length > 0 ? records : undefined;
  }

  #recordsOfService(service: Service): DnsRecord[] {
    const { type, externalName = '' } = service.spec;
    if (type === 'ExternalName') return [{ type: 'CNAME', target: externalName.replace(/\.$/, '') }];
    const clusterIp = clusterIpOf(service);
    const ips = clusterIp ? [clusterIp] : this.#backendsOf(service).map(({ ip }) => ip);
    return [...ips.map((ip): DnsRecord => ({ type: 'A', ip })), ...this.#recordsOfPort(service)];
  }

  /** `label` is such as `_http._tcp`. Without it, every port counts. */
  #recordsOfPort(service: Service, label?: string): DnsRecord[] {
    const { metadata, spec } = service;
    const target = `${metadata.name}.${metadata.namespace}.svc.${CLUSTER_DOMAIN}`;
    return (spec.ports ?? [])
      .filter(({ name, protocol }) => label === undefined || label === `_${name}._${protocol?.toLowerCase()}`)
      .flatMap((port): DnsRecord[] =>
        clusterIpOf(service)
          ? [{ type: 'SRV', target, port: port.port }]
          : this.#backendsOf(service).map((backend) => ({
              type: 'SRV',
              target: `${backend.hostname}.${target}`,
              port: portOf(backend, port) ?? port.port,
            })),
      );
  }

  #targetsOf(service: Service, servicePort: ServicePort): HostPort[] {
    return this.#backendsOf(service).flatMap((backend) => {
      const port = portOf(backend, servicePort);
      return port === undefined ? [] : [{ host: backend.ip, port }];
    });
  }

  #backendsOf({ metadata }: Service): Backend[] {
    return this.#slices.lookup(byService, keyOf(metadata)).flatMap(({ endpoints, ports }) =>
      (endpoints ?? []).flatMap(({ addresses, conditions, hostname }) => {
        const ip = addresses?.[0] ?? '';
        const serves = conditions?.ready !== false && this.#isReal(ip);
        return serves ? [{ ip, ports, hostname: hostname ?? ip.replaceAll('.', '-') }] : [];
      }),
    );
  }
}
