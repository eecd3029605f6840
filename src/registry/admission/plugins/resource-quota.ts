// A quota's `used` is raised in the transaction of the object that uses it, so concurrent writes cannot overspend.
import { forbidden, resourceName } from '../../../kube/errors.ts';
import { type JsonObject, own } from '../../../kube/json.ts';
import { keyOf } from '../../../kube/kind.ts';
import type { ResourceTotals } from '../../../kube/pods.ts';
import {
  addQuantities,
  formatQuantity,
  quantityOf,
  subtractQuantities,
  ZERO_QUANTITY,
} from '../../../kube/quantity.ts';
import { consumerOf, isInScope, usageOf } from '../../../kube/quota.ts';
import { timestamp } from '../../../kube/time.ts';
import { type KubeObject, type Pod, type PodSpec, ResourceQuota } from '../../../kube/types.ts';
import type { Write } from '../../../store/store.ts';
import type { RequestContext } from '../../context.ts';
import type { Resource } from '../../resource.ts';
import type { Plugin, Route } from '../plugin.ts';

/** The subresources through which an object that exists can come to use more. */
const GROWS_THROUGH: Readonly<Record<string, readonly string[]>> = {
  pods: ['', 'resize'],
  services: [''],
  persistentvolumeclaims: ['', 'status'],
};

function isCharged({ namespaced, operation, group, plural, subresource }: Route): boolean {
  if (operation === 'CREATE') return namespaced && subresource === '';
  return operation === 'UPDATE' && group === '' && own(GROWS_THROUGH, plural)?.includes(subresource) === true;
}

/** A quota on CPU or memory needs every container to state its share. */
function unstatedAmounts(spec: PodSpec, limited: readonly string[]): string[] {
  if (spec.resources?.requests ?? spec.resources?.limits) return [];
  return limited.flatMap((name) => {
    const [, side, resource] = /^(?:(requests|limits)\.)?(cpu|memory)$/.exec(name) ?? [];
    if (resource === undefined) return [];
    const silent = [...(spec.containers ?? []), ...(spec.initContainers ?? [])]
      .filter(({ resources }) => resources[side === 'limits' ? side : 'requests']?.[resource] === undefined)
      .map((container) => container.name);
    return silent.length > 0 ? [`${name} for: ${silent.sort().join(',')}`] : [];
  });
}

/** The quota with the growth added. Throws what `refuse` makes if it does not fit. */
function grown(quota: ResourceQuota, growth: ResourceTotals, refuse: (cause: string) => Error): ResourceQuota {
  const { hard = {}, used = {} } = quota.status;
  const sums = Array.from(growth, ([name, amount]) => ({
    name,
    amount,
    sum: addQuantities(quantityOf(used[name]), amount),
  }));
  const over = sums.filter(({ name, sum }) => sum.nanos > quantityOf(hard[name]).nanos);
  if (over.length > 0) {
    const requested = over.map(({ name, amount }) => `${name}=${formatQuantity(amount)}`);
    const [spent, limited] = [used, hard].map((list) => over.map(({ name }) => `${name}=${list[name]}`).join(','));
    throw refuse(
      `exceeded quota: ${quota.metadata.name}, requested: ${requested.join(',')}, used: ${spent}, limited: ${limited}`,
    );
  }
  const raised = Object.fromEntries(sums.map(({ name, sum }) => [name, formatQuantity(sum)]));
  return { ...quota, status: { hard, used: { ...used, ...raised } } };
}

function charges(
  { services, call }: RequestContext,
  object: KubeObject,
  old: KubeObject | undefined,
): Write<KubeObject>[] {
  const quotas = services.objects.list(ResourceQuota, call.namespace);
  if (quotas.length === 0) return [];
  const resource = resourceName(call);
  const now = services.clock.now();
  const refuse = (cause: string): Error => forbidden(call, object.metadata.name, cause);
  const applicable = quotas.flatMap((quota) => {
    const { metadata, spec, status } = quota;
    const limited = Object.keys(status.hard ?? {})
      .filter((name) => consumerOf(name) === resource)
      .sort();
    if (limited.length === 0 || !isInScope(spec, resource, object)) return [];
    const counted = old && isInScope(spec, resource, old) ? old : undefined;
    // A pod that the quota has already let in is not held to rules that came later.
    if (resource === 'pods' && counted && call.subresource === '') return [];
    const unstated = resource === 'pods' ? unstatedAmounts((object as Pod).spec, limited) : [];
    if (unstated.length > 0) throw refuse(`failed quota: ${metadata.name}: must specify ${unstated.join('; ')}`);
    if (limited.some((name) => status.used?.[name] === undefined)) {
      throw refuse(`status unknown for quota: ${metadata.name}, resources: ${limited.join(',')}`);
    }
    return [{ quota, limited, before: counted && usageOf(resource, counted, now) }];
  });

  const after = usageOf(resource, object, now);
  const served = services.resources.find(ResourceQuota) as Resource;
  return applicable.flatMap(({ quota, limited, before }) => {
    const changes = limited.map(
      (name) =>
        [name, subtractQuantities(after.get(name) ?? ZERO_QUANTITY, before?.get(name) ?? ZERO_QUANTITY)] as const,
    );
    const growth = new Map(changes.filter(([, amount]) => amount.nanos > 0n));
    if (growth.size === 0) return [];
    const raised: JsonObject = grown(quota, growth, refuse);
    const value = served.fieldManager('status').update(quota, raised, 'kube-apiserver', timestamp(now)) as KubeObject;
    const key = keyOf(quota.metadata);
    return [{ collection: served.collection.name, key, value, expect: served.collection.get(key)?.modRevision }];
  });
}

export const resourceQuota: Plugin = {
  name: 'ResourceQuota',
  configuredBy: ResourceQuota,
  validate: [
    {
      covers: isCharged,
      run: ({ context, object, oldObject }) => void charges(context, object as KubeObject, oldObject),
    },
  ],
  charge: { covers: isCharged, run: charges },
};
