// Keeps the EndpointSlices that one controller manages for each Service.
import type { Indexer } from '../../client/cache.ts';
import { ignoreNotFound, isNamespaceGoing } from '../../kube/errors.ts';
import { equal, isEmpty, omit, own } from '../../kube/json.ts';
import { keyOf, type ObjectRef, refOf } from '../../kube/kind.ts';
import { controllerReference, isControlledBy } from '../../kube/owners.ts';
import type { Labels } from '../../kube/selectors.ts';
import { EndpointSlice, type KubeObject } from '../../kube/types.ts';
import type { ReconcileContext } from '../controller.ts';
import { orNull } from '../metadata.ts';
import { TRIGGER_TIME } from './backends.ts';
import { type EndpointGroups, planSlices } from './slice-plan.ts';

const SERVICE_NAME = 'kubernetes.io/service-name';
const MANAGED_BY = 'endpointslice.kubernetes.io/managed-by';

export interface WantedSlices {
  /** A Service or an Endpoints object, whose name is the Service's either way. */
  readonly owner: KubeObject;
  readonly groups: EndpointGroups;
  readonly labels: Labels | undefined;
  /** Without these, a slice keeps those that it has. */
  readonly annotations?: Labels;
  readonly triggerTime?: string;
}

export class SliceWriter {
  readonly #context: ReconcileContext;
  readonly #manager: string;
  readonly #capacity: number;
  /** The Services whose slices are being written. News of those writes needs no further look. */
  readonly #writing = new Set<string>();

  constructor(context: ReconcileContext, manager: string, capacity: number) {
    this.#context = context;
    this.#manager = manager;
    this.#capacity = capacity;
    context.watch(EndpointSlice, (slice, previous) => {
      for (const each of [slice, previous]) {
        const key = each && this.#serviceKey(each);
        if (key && !(slice && this.#writing.has(key))) context.enqueue(refOf(key));
      }
    });
  }

  readonly #serviceKey = (({ metadata: { namespace, labels } }) => {
    const name = own(labels, MANAGED_BY) === this.#manager ? own(labels, SERVICE_NAME) : undefined;
    return name && keyOf({ namespace, name });
  }) satisfies Indexer<EndpointSlice>;

  slicesOf(service: ObjectRef): EndpointSlice[] {
    const slices = this.#context.informers.of(EndpointSlice).lookup(this.#serviceKey, keyOf(service));
    return slices.filter(({ metadata }) => !metadata.deletionTimestamp);
  }

  async remove(slices: readonly EndpointSlice[]): Promise<void> {
    for (const { metadata } of slices) await this.#context.client.delete(EndpointSlice, metadata).catch(ignoreNotFound);
  }

  async write(wanted: WantedSlices): Promise<void> {
    const key = keyOf(wanted.owner.metadata);
    this.#writing.add(key);
    try {
      await this.#write(wanted);
    } catch (error) {
      if (!isNamespaceGoing(error)) throw error;
    } finally {
      this.#writing.delete(key);
    }
  }

  async #write({ owner, groups, triggerTime, ...wanted }: WantedSlices): Promise<void> {
    const { client, clock } = this.#context;
    const { name, namespace, deletionTimestamp } = owner.metadata;
    const existing = this.slicesOf(owner.metadata);
    const owned = existing.filter((slice) => isControlledBy(slice, owner));
    const { slices, obsolete } = planSlices(groups, owned, this.#capacity);
    const labels = { ...wanted.labels, [SERVICE_NAME]: name, [MANAGED_BY]: this.#manager };

    for (const { old, changed, addressType, ports, endpoints } of slices) {
      const had = omit(old?.metadata.annotations ?? {}, TRIGGER_TIME);
      const kept = wanted.annotations ?? had;
      if (old ? !changed && equal(old.metadata.labels, labels) && equal(had, kept) : deletionTimestamp) continue;
      const stamped = triggerTime ? { ...kept, [TRIGGER_TIME]: triggerTime } : kept;
      const marks = { labels, annotations: isEmpty(stamped) ? undefined : stamped };
      const content = { addressType, endpoints: orNull(endpoints), ports: orNull(ports) };
      if (old) {
        await client.update(EndpointSlice, { ...old, ...content, metadata: { ...old.metadata, ...marks } });
      } else {
        const ownerReferences = [controllerReference(owner)];
        await client.create(EndpointSlice, {
          ...content,
          metadata: { generateName: `${name}-`, namespace, ownerReferences, ...marks },
        });
      }
      await clock.turn();
    }
    await this.remove([...obsolete, ...existing.filter((slice) => !isControlledBy(slice, owner))]);
  }
}
