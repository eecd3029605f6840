// What a real API server creates by itself when it starts.
import type { Awaitable } from '../kube/awaitable.ts';
import { bootstrapPolicy } from '../auth/bootstrap-policy.ts';
import { ipAt } from '../kube/ip.ts';
import { equal, omit } from '../kube/json.ts';
import { joinApiVersion, keyOf } from '../kube/kind.ts';
import type { KubeObject } from '../kube/types.ts';
import { flowControlDefaults } from './bootstrap/flow-control.ts';
import {
  defaultServiceCidr,
  KUBERNETES_SERVICE,
  kubernetesEndpoints,
  kubernetesService,
  type ServerAddress,
} from './bootstrap/kubernetes-service.ts';
import type { Seed } from './bootstrap/seed.ts';
import { systemConfigMap, systemNamespaces, systemPriorityClasses } from './bootstrap/system.ts';
import type { Services } from './context.ts';
import { collectionOf } from './keys.ts';
import { addressClaim, primaryRange } from './kinds/core/services/cluster-ips.ts';

export interface BootstrapOptions extends ServerAddress {
  /** The PEM of the authority that signs client certificates, which extension API servers read. */
  readonly clientCa?: string;
}

/** Creates what is absent. What describes this run of the server, such as its port, is also brought up to date. */
export async function bootstrap(services: Services, options: BootstrapOptions): Promise<void> {
  const { catalog, clock, random, settings, store } = services;
  const time = clock.timestamp();
  const serviceIp = ipAt(primaryRange(services), 1);
  const lasting = [
    ...systemNamespaces(time),
    systemConfigMap('kube-apiserver-legacy-service-account-token-tracking', 'since', time.slice(0, 10), time),
    defaultServiceCidr(settings.serviceCidr, time),
    addressClaim(serviceIp, KUBERNETES_SERVICE, services),
    ...systemPriorityClasses(time),
    ...flowControlDefaults(time),
    ...(bootstrapPolicy(time) as readonly Seed[]),
  ];
  const current = [kubernetesService(serviceIp, options.port, time), ...kubernetesEndpoints(options, time)];
  if (options.clientCa)
    current.push(systemConfigMap('extension-apiserver-authentication', 'client-ca-file', options.clientCa, time));

  const collections = new Map(
    catalog.resources.map((each) => [`${joinApiVersion(each.group, each.version)} ${each.kind}`, each]),
  );
  const plant = (seed: Seed, refresh: boolean): Awaitable<unknown> => {
    const resource = collections.get(`${seed.apiVersion} ${seed.kind}`);
    if (resource === undefined) return undefined;
    const collection = collectionOf(resource);
    const key = keyOf(seed.metadata);
    const old = store.collection(collection).get(key);
    if (old && (!refresh || equal(omit(old.value, 'metadata'), omit(seed, 'metadata')))) return undefined;
    const metadata = old?.value.metadata ?? {
      ...seed.metadata,
      uid: random.uid(),
      resourceVersion: '',
      creationTimestamp: time,
    };
    const value: KubeObject = { ...seed, metadata };
    // A refusal means that another server on the same store got there first.
    return store.commit([{ collection, key, value, expect: old?.modRevision ?? 0 }]);
  };
  await Promise.all([...lasting.map((seed) => plant(seed, false)), ...current.map((seed) => plant(seed, true))]);
}
