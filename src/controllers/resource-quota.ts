// Keeps each ResourceQuota's status true. It watches a kind only once some quota counts it.
import type { Informer } from '../client/informer.ts';
import { resourceName } from '../kube/errors.ts';
import { equal, isEmpty, withField } from '../kube/json.ts';
import { keyOf } from '../kube/kind.ts';
import type { ResourceTotals } from '../kube/pods.ts';
import { addQuantities, formatQuantity, quantityOf, ZERO_QUANTITY } from '../kube/quantity.ts';
import { chargedUntil, consumerOf, isInScope, usageOf } from '../kube/quota.ts';
import { minutes, seconds } from '../kube/time.ts';
import { CustomResourceDefinition, type KubeObject, ResourceQuota } from '../kube/types.ts';
import { type Controller, defineController, type ReconcileContext } from './controller.ts';

/** Admission charges for a new object, so counting again only catches one that slipped past while a quota was new. */
const RECOUNT_DELAY = seconds(1);

/** How long a charge for an object that never came to be may stand: the real controller's resync period. */
const RESYNC_PERIOD = minutes(5);

/**
 * When each quota is due for a count that may lower `used`. Any other count only raises it: an object is charged for
 * before a cache shows it, and to free that charge would let one too many in.
 */
class FullCounts {
  readonly #context: ReconcileContext;
  readonly #dueAt = new Map<string, number>();

  constructor(context: ReconcileContext) {
    this.#context = context;
    context.watch(ResourceQuota, (quota, previous, key) => {
      if (quota) this.request(key, isUncounted(quota, previous) ? 0 : RESYNC_PERIOD);
      else this.#dueAt.delete(key);
    });
  }

  request(key: string, delay = 0): void {
    this.#dueAt.set(key, Math.min(this.#dueAt.get(key) ?? Infinity, this.#context.clock.now() + delay));
    this.#context.enqueue(key, delay);
  }

  /** Tells `count` whether it is a full one. One that fails stays due. */
  async run(key: string, count: (isFull: boolean) => Promise<void>): Promise<void> {
    const left = (this.#dueAt.get(key) ?? Infinity) - this.#context.clock.now();
    if (left > 0) {
      // The queue keeps only a key's earliest delay.
      if (left < Infinity) this.#context.enqueue(key, left);
      return count(false);
    }
    this.#dueAt.delete(key);
    await count(true).catch((error: unknown) => {
      if (this.#context.informers.of(ResourceQuota).getByKey(key)) this.#dueAt.set(key, 0);
      throw error;
    });
  }
}

const isUncounted = ({ spec, status }: ResourceQuota, previous: ResourceQuota | undefined): boolean =>
  !equal(spec, previous?.spec) || !equal(status.hard, spec.hard) || !status.used;

/** The caches of the kinds that quotas count. */
class Consumers {
  readonly #context: ReconcileContext;
  readonly #fullCounts: FullCounts;
  readonly #informers = new Map<string, Informer<KubeObject>>();
  #watchesDefinitions = false;

  constructor(context: ReconcileContext, fullCounts: FullCounts) {
    this.#context = context;
    this.#fullCounts = fullCounts;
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
    // A definition is named as its resource is.
    if (!this.#watchesDefinitions) context.watch(CustomResourceDefinition, (_, __, name) => this.#recount(name));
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

  #recount(resource: string): void {
    for (const { metadata, spec } of this.#context.informers.of(ResourceQuota).list())
      if (Object.keys(spec.hard ?? {}).some((name) => consumerOf(name) === resource))
        this.#fullCounts.request(keyOf(metadata));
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
        this.#fullCounts.request(keyOf(metadata));
    }
  }
}

interface State {
  readonly consumers: Consumers;
  readonly fullCounts: FullCounts;
}

async function count(
  quota: ResourceQuota,
  context: ReconcileContext,
  { consumers, fullCounts }: State,
  isFull: boolean,
): Promise<void> {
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
      if (resource === 'pods' && left >= 0 && left < Infinity) fullCounts.request(keyOf(metadata), left + 1);
    }
  }
  const used = Object.fromEntries(
    names.flatMap((name) => {
      const [total, stated] = [totals.get(name), status.used?.[name]];
      const excess = total && stated !== undefined ? quantityOf(stated).nanos - total.nanos : 0n;
      // An equal amount keeps its spelling, so that the two writers of `used` do not undo each other.
      if (stated !== undefined && (excess === 0n || (excess > 0n && !isFull))) return [[name, stated]];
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
  // FullCounts watches the quotas, and asks for each look.
  cares: () => false,
  setUp(context): State {
    const fullCounts = new FullCounts(context);
    return { consumers: new Consumers(context, fullCounts), fullCounts };
  },
  reconcile: (quota, context, state) =>
    state.fullCounts.run(keyOf(quota.metadata), (isFull) => count(quota, context, state, isFull)),
});
