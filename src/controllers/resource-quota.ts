// Keeps each ResourceQuota's status true. It watches a kind only once some quota counts it.
import type { Informer } from '../client/informer.ts';
import { resourceName } from '../kube/errors.ts';
import { equal, isEmpty, withField } from '../kube/json.ts';
import type { ResourceTotals } from '../kube/pods.ts';
import { addQuantities, formatQuantity, quantityOf, ZERO_QUANTITY } from '../kube/quantity.ts';
import { chargedUntil, consumerOf, isInScope, usageOf } from '../kube/quota.ts';
import { seconds } from '../kube/time.ts';
import { CustomResourceDefinition, type KubeObject, ResourceQuota } from '../kube/types.ts';
import { type Controller, defineController, type ReconcileContext } from './controller.ts';

/** Admission charges for a new object, so counting again only catches one that slipped past while a quota was new. */
const RECOUNT_DELAY = seconds(1);

/** The caches of the kinds that quotas count. */
class Consumers {
  readonly #context: ReconcileContext;
  readonly #informers = new Map<string, Informer<KubeObject>>();
  #watchesDefinitions = false;

  constructor(context: ReconcileContext) {
    this.#context = context;
  }

  /** The filled cache of a resource. Undefined if it is not served. */
  async of(resource: string): Promise<Informer<KubeObject> | undefined> {
    const informer = this.#running(resource) ?? (await this.#watch(resource));
    await informer?.synced;
    return informer;
  }

  #running(resource: string): Informer<KubeObject> | undefined {
    const informer = this.#informers.get(resource);
    return informer?.stopped ? undefined : informer;
  }

  async #watch(resource: string): Promise<Informer<KubeObject> | undefined> {
    const context = this.#context;
    if (!this.#watchesDefinitions) context.watch(CustomResourceDefinition, () => this.#recountAll());
    this.#watchesDefinitions = true;
    const kinds = await context.client.kinds();
    const kind = kinds.find(
      (each) => resourceName(each) === resource && each.namespaced && each.verbs.includes('watch'),
    );
    if (kind && !this.#running(resource)) {
      this.#informers.set(resource, context.informers.of(kind));
      context.watch(kind, (object, previous) => this.#notice(resource, object, previous));
    }
    return this.#running(resource);
  }

  #recountAll(): void {
    for (const { metadata } of this.#context.informers.of(ResourceQuota).list()) this.#context.enqueue(metadata);
  }

  #notice(resource: string, object: KubeObject | undefined, previous: KubeObject | undefined): void {
    const context = this.#context;
    const now = context.clock.now();
    const namespace = (object ?? previous)?.metadata.namespace;
    for (const { metadata, spec } of context.informers.of(ResourceQuota).inNamespace(namespace)) {
      const charge = (each: KubeObject): unknown =>
        isInScope(spec, resource, each) && [...usageOf(resource, each, now)];
      if (!previous) context.enqueue(metadata, RECOUNT_DELAY);
      else if (!object || object.metadata.deletionTimestamp || !equal(charge(object), charge(previous)))
        context.enqueue(metadata);
    }
  }
}

async function reconcile(quota: ResourceQuota, context: ReconcileContext, consumers: Consumers): Promise<void> {
  const { metadata, spec, status } = quota;
  const names = Object.keys(spec.hard ?? {});
  const now = context.clock.now();
  const totals: ResourceTotals = new Map();
  for (const resource of new Set(names.flatMap((name) => consumerOf(name) ?? []))) {
    const objects = (await consumers.of(resource))?.inNamespace(metadata.namespace);
    if (objects === undefined) continue;
    const limited = names.filter((name) => consumerOf(name) === resource);
    for (const name of limited) totals.set(name, ZERO_QUANTITY);
    for (const object of objects.filter((each) => isInScope(spec, resource, each))) {
      const usage = usageOf(resource, object, now);
      for (const name of limited)
        totals.set(name, addQuantities(totals.get(name) ?? ZERO_QUANTITY, usage.get(name) ?? ZERO_QUANTITY));
      const left = chargedUntil(object) - now;
      if (resource === 'pods' && left >= 0 && left < Infinity) context.enqueue(metadata, left + 1);
    }
  }
  const used = Object.fromEntries(
    names.flatMap((name) => {
      const [total, stated] = [totals.get(name), status.used?.[name]];
      // An equal amount keeps its spelling, so that the two writers of `used` do not undo each other.
      if (stated !== undefined && (!total || total.nanos === quantityOf(stated).nanos)) return [[name, stated]];
      return total ? [[name, formatQuantity(total)]] : [];
    }),
  );
  const wanted = withField(
    { hard: spec.hard, used } as ResourceQuota['status'],
    'used',
    isEmpty(used) ? undefined : used,
  );
  if (!equal(wanted, status)) await context.client.updateStatus(ResourceQuota, { ...quota, status: wanted });
}

export const resourceQuotaController: Controller = defineController({
  name: 'resourcequota-controller',
  for: ResourceQuota,
  // Admission writes `used` for each new object, and that needs no second count at once.
  cares: (quota, previous) =>
    !equal(quota.spec, previous?.spec) || !equal(quota.status.hard, quota.spec.hard) || !quota.status.used,
  setUp: (context) => new Consumers(context),
  reconcile,
});
