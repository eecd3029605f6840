// Which pods a pod is spread away from when it states no constraints: those behind the same Services and controller.
import type { Indexer } from '../../client/cache.ts';
import type { Informers } from '../../client/informers.ts';
import { controllerOf } from '../../kube/owners.ts';
import { type Selector, selectorOf, selectorOfLabels } from '../../kube/selectors.ts';
import { type Pod, ReplicaSet, ReplicationController, Service, StatefulSet } from '../../kube/types.ts';

export const SIBLING_KINDS = [Service, ReplicaSet, ReplicationController, StatefulSet];

const labelKey = (namespace: string | undefined, key: string, value: string | undefined): string =>
  `${namespace} ${key}=${value}`;

const bySelectorLabel: Indexer<Service> = ({ metadata, spec }) =>
  Object.entries(spec.selector ?? {}).map(([key, value]) => labelKey(metadata.namespace, key, value));

function controllerSelector(pod: Pod, informers: Informers): Selector | undefined {
  const owner = controllerOf(pod);
  if (owner === undefined) return undefined;
  const ref = { namespace: pod.metadata.namespace, name: owner.name };
  switch (`${owner.apiVersion} ${owner.kind}`) {
    case 'v1 ReplicationController':
      return selectorOfLabels(informers.of(ReplicationController).get(ref)?.spec.selector);
    case 'apps/v1 ReplicaSet':
      return selectorOf(informers.of(ReplicaSet).get(ref)?.spec.selector);
    case 'apps/v1 StatefulSet':
      return selectorOf(informers.of(StatefulSet).get(ref)?.spec.selector);
    default:
      return undefined;
  }
}

/** Empty if the pod has no siblings. */
export function siblingSelector(pod: Pod, informers: Informers): Selector {
  const { namespace, labels = {} } = pod.metadata;
  const services = informers.of(Service);
  const keys = Object.entries(labels)
    .map(([key, value]) => labelKey(namespace, key, value))
    .filter((key) => services.count(bySelectorLabel, key) > 0);
  const ofServices = [...new Set(keys.flatMap((key) => services.lookup(bySelectorLabel, key)))]
    .filter(({ spec }) => Object.entries(spec.selector ?? {}).every(([key, value]) => labels[key] === value))
    .flatMap(({ spec }) => selectorOfLabels(spec.selector));
  return [...ofServices, ...(controllerSelector(pod, informers) ?? [])];
}
