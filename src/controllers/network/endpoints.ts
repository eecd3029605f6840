import { ignoreNotFound, isConflict, isNamespaceGoing, messageOf } from '../../kube/errors.ts';
import { equal, isEmpty, withValueAt } from '../../kube/json.ts';
import { keyOf } from '../../kube/kind.ts';
import { Endpoints, type Pod, Service } from '../../kube/types.ts';
import { defineController, type ReconcileContext } from '../controller.ts';
import { Backends, inheritedLabels, selectsPods, TRIGGER_TIME } from './backends.ts';
import { subsetsOf } from './subsets.ts';

const OVER_CAPACITY = 'endpoints.kubernetes.io/over-capacity';
const MANAGED = { 'endpoints.kubernetes.io/managed-by': 'endpoint-controller' };

async function publish(
  { client, informers, events }: ReconcileContext,
  service: Service,
  pods: readonly Pod[],
  trigger: string | undefined,
): Promise<void> {
  const { name, namespace, creationTimestamp } = service.metadata;
  const old = informers.of(Endpoints).get(service.metadata);
  const { subsets, truncated } = subsetsOf(service, pods);
  const labels = { ...inheritedLabels(service), ...MANAGED };
  const noted = withValueAt(old?.metadata.annotations ?? {}, [OVER_CAPACITY], truncated ? 'truncated' : undefined);
  const isCurrent =
    old &&
    equal(old.subsets, subsets) &&
    equal(old.metadata.labels, labels) &&
    equal(noted, old.metadata.annotations ?? {});
  if (isCurrent) return;

  const annotations = withValueAt(noted, [TRIGGER_TIME], old ? trigger : creationTimestamp);
  const metadata = {
    ...old?.metadata,
    name,
    namespace,
    labels,
    annotations: isEmpty(annotations) ? undefined : annotations,
  };
  try {
    await (old
      ? client.update(Endpoints, { ...old, metadata, subsets })
      : client.create(Endpoints, { metadata, subsets }));
  } catch (error) {
    if (!old && isNamespaceGoing(error)) return;
    const cause = `${keyOf(metadata)}: ${messageOf(error)}`;
    if (!old) events.warning(service, 'FailedToCreateEndpoint', `Failed to create endpoint for service ${cause}`);
    else if (!isConflict(error)) events.warning(old, 'FailedToUpdateEndpoint', `Failed to update endpoint ${cause}`);
    throw error;
  }
}

export const endpointsController = defineController({
  name: 'endpoints-controller',
  component: 'endpoint-controller',
  for: Service,
  setUp(context) {
    context.watch(Endpoints, (endpoints, previous) => {
      const service = !endpoints && previous && context.informers.of(Service).get(previous.metadata);
      if (service) context.enqueue(service.metadata);
    });
    return new Backends(context);
  },
  async reconcile(service, context, backends) {
    if (!selectsPods(service)) return;
    const pods = backends.podsOf(service);
    await publish(context, service, pods, backends.takeTrigger(keyOf(service.metadata)));
    await backends.rest(keyOf(service.metadata), pods.length);
  },
  async gone(ref, { client, informers }, backends) {
    backends.takeTrigger(keyOf(ref));
    if (informers.of(Endpoints).get(ref)) await client.delete(Endpoints, ref).catch(ignoreNotFound);
  },
});
