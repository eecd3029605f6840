// Which pods a pod is spread away from when it states no constraints: those behind the same Services and controller.
import type { Indexer } from '../../client/cache.ts';
import { type ComponentContext, onStop } from '../../client/component.ts';
import type { Informers } from '../../client/informers.ts';
import { equal } from '../../kube/json.ts';
import { controllerOf } from '../../kube/owners.ts';
import { type Selector, type SelectorFields, selectorOf, selectorOfLabels } from '../../kube/selectors.ts';
import { type Pod, ReplicaSet, ReplicationController, Service, StatefulSet } from '../../kube/types.ts';
import type { PodInfo } from '../state/node-info.ts';
import type { Template } from '../state/template.ts';

export const SIBLING_KINDS = [Service, ReplicaSet, ReplicationController, StatefulSet];

const labelKey = (namespace: string | undefined, key: string, value: string | undefined): string =>
  `${namespace} ${key}=${value}`;

const selectingIn: Indexer<Service> = ({ metadata, spec }) => (spec.selector ? metadata.namespace : undefined);
const bySelectorLabel: Indexer<Service> = ({ metadata, spec }) =>
  Object.entries(spec.selector ?? {}).map(([key, value]) => labelKey(metadata.namespace, key, value));

function controllerSelector(pod: Pod, informers: Informers): SelectorFields | null | undefined {
  const owner = controllerOf(pod);
  if (owner === undefined) return undefined;
  const { apiVersion, kind, name } = owner;
  const ref = { namespace: pod.metadata.namespace, name };
  if (apiVersion === 'v1' && kind === 'ReplicationController') {
    return { matchLabels: informers.of(ReplicationController).get(ref)?.spec.selector };
  }
  if (apiVersion !== 'apps/v1') return undefined;
  if (kind === 'ReplicaSet') return informers.of(ReplicaSet).get(ref)?.spec.selector;
  return kind === 'StatefulSet' ? informers.of(StatefulSet).get(ref)?.spec.selector : undefined;
}

function selectorOfServices(pod: Pod, informers: Informers): Selector {
  const { namespace, labels = {} } = pod.metadata;
  const services = informers.of(Service);
  if (services.count(selectingIn, namespace ?? '') === 0) return [];
  const keys = Object.entries(labels)
    .map(([key, value]) => labelKey(namespace, key, value))
    .filter((key) => services.count(bySelectorLabel, key) > 0);
  return [...new Set(keys.flatMap((key) => services.lookup(bySelectorLabel, key)))]
    .filter(({ spec }) => Object.entries(spec.selector ?? {}).every(([key, value]) => labels[key] === value))
    .flatMap(({ spec }) => selectorOfLabels(spec.selector));
}

interface Finding {
  readonly ofController: SelectorFields | null | undefined;
  readonly selector: Selector;
}

/** Finds the selector once for the pods of a template, and again when a Service or their controller's has changed. */
export class Siblings {
  readonly #context: ComponentContext;
  #findings: WeakMap<Template, Finding> | undefined;

  constructor(context: ComponentContext) {
    this.#context = context;
  }

  /** Empty if the pod has no siblings. */
  selectorFor({ pod, template }: PodInfo): Selector {
    const { informers } = this.#context;
    const findings = this.#findings ?? this.#watchServices();
    const ofController = controllerSelector(pod, informers);
    const known = findings.get(template);
    if (known && equal(known.ofController, ofController)) return known.selector;
    const selector = [...selectorOfServices(pod, informers), ...(selectorOf(ofController) ?? [])];
    findings.set(template, { ofController, selector });
    return selector;
  }

  /** Not before the first use, since a profile may have the plugin switched off. */
  #watchServices(): WeakMap<Template, Finding> {
    const forget = (): WeakMap<Template, Finding> => (this.#findings = new WeakMap());
    onStop(this.#context, this.#context.informers.of(Service).onLaterChange(forget));
    return forget();
  }
}
