// The `kubernetes` Service, through which pods find the API server, and the objects that go with it.
import { formatIp, type Ip, parseIp } from '../../kube/ip.ts';
import { EndpointSlice, Endpoints, Service, ServiceCIDR } from '../../kube/types.ts';
import { byServer, conditionBy, leaves, ownedLabels, type Seed, seed } from './seed.ts';

export interface ServerAddress {
  readonly address: string;
  readonly port: number;
}

export const KUBERNETES_SERVICE = { name: 'kubernetes', namespace: 'default' };

export function defaultServiceCidr(cidr: string, time: string): Seed {
  const managedFields = [
    conditionBy('kubernetes-service-cidr-controller', ServiceCIDR, time, 'Ready'),
    ...byServer(ServiceCIDR, time, { 'f:spec': leaves('cidrs') }),
  ];
  const message = 'Kubernetes default Service CIDR is ready';
  const ready = { type: 'Ready', status: 'True', lastTransitionTime: time, reason: '', message };
  return seed(
    ServiceCIDR,
    { name: 'kubernetes', managedFields },
    { spec: { cidrs: [cidr] }, status: { conditions: [ready] } },
  );
}

export function kubernetesService(ip: Ip, targetPort: number, time: string): Seed {
  const labels = { component: 'apiserver', provider: 'kubernetes' };
  const clusterIP = formatIp(ip);
  const managedFields = byServer(Service, time, {
    ...ownedLabels(labels),
    'f:spec': {
      ...leaves('clusterIP', 'internalTrafficPolicy', 'ipFamilyPolicy'),
      'f:ports': { '.': {}, 'k:{"port":443,"protocol":"TCP"}': leaves('.', 'name', 'port', 'protocol', 'targetPort') },
      ...leaves('sessionAffinity', 'type'),
    },
  });
  const spec = {
    ports: [{ name: 'https', protocol: 'TCP', port: 443, targetPort }],
    clusterIP,
    clusterIPs: [clusterIP],
    type: 'ClusterIP',
    sessionAffinity: 'None',
    ipFamilies: [ip.family],
    ipFamilyPolicy: 'SingleStack',
    internalTrafficPolicy: 'Cluster',
  };
  return seed(Service, { ...KUBERNETES_SERVICE, labels, managedFields }, { spec, status: { loadBalancer: {} } });
}

/** None if the server is advertised by name, since endpoints hold addresses. */
export function kubernetesEndpoints({ address, port }: ServerAddress, time: string): Seed[] {
  const addressType = parseIp(address)?.family;
  if (addressType === undefined) return [];
  const ports = [{ name: 'https', port, protocol: 'TCP' }];
  const unmirrored = { 'endpointslice.kubernetes.io/skip-mirror': 'true' };
  const ofService = { 'kubernetes.io/service-name': KUBERNETES_SERVICE.name };
  const sliceFields = { ...leaves('addressType', 'endpoints'), ...ownedLabels(ofService), ...leaves('ports') };
  return [
    seed(
      Endpoints,
      {
        ...KUBERNETES_SERVICE,
        labels: unmirrored,
        managedFields: byServer(Endpoints, time, { ...ownedLabels(unmirrored), ...leaves('subsets') }),
      },
      { subsets: [{ addresses: [{ ip: address }], ports }] },
    ),
    seed(
      EndpointSlice,
      {
        ...KUBERNETES_SERVICE,
        generation: 1,
        labels: ofService,
        managedFields: byServer(EndpointSlice, time, sliceFields),
      },
      { addressType, endpoints: [{ addresses: [address], conditions: { ready: true } }], ports },
    ),
  ];
}
