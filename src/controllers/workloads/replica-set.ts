// ReplicaSets and ReplicationControllers, which differ only in the form of their selector.
import { findCondition, withoutCondition } from '../../kube/conditions.ts';
import { hasReason } from '../../kube/errors.ts';
import { controllerOf } from '../../kube/owners.ts';
import { isPodActive } from '../../kube/pods.ts';
import { selectorOf, selectorOfLabels } from '../../kube/selectors.ts';
import { timestamp } from '../../kube/time.ts';
import { Pod, ReplicaSet, type ReplicaSetStatus, ReplicationController } from '../../kube/types.ts';
import { type Controller, defineController, type ReconcileContext } from '../controller.ts';
import { mostExpendableFirst } from './deletion-order.ts';
import { claim, controlledBy, memoisedMatch, type OwnerKind } from './ownership.ts';
import { hasNewIntent, watchPods } from './pacer.ts';
import { batchLimit, createPods, deletePods, type NewPod, podFromTemplate } from './pod-control.ts';
import { failureOf, omitZero, type Readiness, readinessOf, revisitAt, writeStatus } from './status.ts';

type Replicated = ReplicaSet | ReplicationController;

const activePodsOf = (context: ReconcileContext, set: Replicated): Pod[] =>
  controlledBy(context, Pod, set).filter(isPodActive);

function replicate<T extends Replicated>(name: string, component: string, owners: OwnerKind<T>): Controller {
  return defineController({
    name,
    component,
    for: owners.kind,
    cares: hasNewIntent,
    setUp: (context) => watchPods(context, owners),
    async reconcile(set, context, pacer) {
      const owned = activePodsOf(context, set);
      pacer.looking(set, owned.length);
      let pods = await claim(context, owners, set, Pod, { owned, belongs: isPodActive });
      let failure: Error | undefined;
      if (pods.length !== set.spec.replicas && !set.metadata.deletionTimestamp) {
        failure = await failureOf(resize(context, set, pods));
        pods = activePodsOf(context, set);
      }
      const now = context.clock.now();
      const readiness = readinessOf(pods, set.spec.minReadySeconds, now);
      await writeStatus(context, owners.kind, set, statusOf(set, pods, readiness, failure, now));
      if (failure) throw failure;
      return revisitAt(context, readiness.nextAvailable);
    },
  });
}

async function resize(context: ReconcileContext, set: Replicated, pods: readonly Pod[]): Promise<void> {
  const { replicas = 1, template } = set.spec;
  const count = Math.min(Math.abs(replicas - pods.length), batchLimit(pods.length));
  if (replicas < pods.length) {
    const ranked =
      count === pods.length ? pods : mostExpendableFirst(pods, relatedPods(context, set), context.clock.now());
    await deletePods(context, set, ranked.slice(0, count));
  } else if (template) {
    await createPods(context, set, Array.from<NewPod>({ length: count }).fill(podFromTemplate(set, template)));
  }
}

/** The pods of every ReplicaSet of the same Deployment. */
function relatedPods(context: ReconcileContext, set: Replicated): Pod[] {
  const owner = controllerOf(set);
  const siblings = owner ? context.informers.of(ReplicaSet).ownedBy(owner.uid) : [];
  return siblings.flatMap((sibling) => activePodsOf(context, sibling));
}

function statusOf(
  set: Replicated,
  pods: readonly Pod[],
  { ready, available }: Readiness,
  failure: Error | undefined,
  now: number,
): ReplicaSetStatus {
  const hasAllLabels = memoisedMatch(selectorOfLabels(set.spec.template?.metadata.labels));
  let { conditions } = set.status;
  if (failure === undefined) conditions = withoutCondition(conditions, 'ReplicaFailure');
  else if (!findCondition(conditions, 'ReplicaFailure')) {
    const reason = hasReason(failure, 'FailedDelete') ? 'FailedDelete' : 'FailedCreate';
    const { message } = failure;
    conditions = [
      ...(conditions ?? []),
      { type: 'ReplicaFailure', status: 'True', lastTransitionTime: timestamp(now), reason, message },
    ];
  }
  return {
    replicas: pods.length,
    fullyLabeledReplicas: omitZero(pods.filter(({ metadata }) => hasAllLabels(metadata.labels)).length),
    readyReplicas: omitZero(ready),
    availableReplicas: omitZero(available),
    observedGeneration: set.metadata.generation,
    conditions,
  };
}

export const replicaSetController = replicate('replicaset-controller', 'replicaset-controller', {
  kind: ReplicaSet,
  selector: ({ spec }) => selectorOf(spec.selector),
});

export const replicationController = replicate('replicationcontroller-controller', 'replication-controller', {
  kind: ReplicationController,
  selector: ({ spec }) => selectorOfLabels(spec.selector),
});
