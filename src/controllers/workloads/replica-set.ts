// ReplicaSets and ReplicationControllers, which differ only in the form of their selector.
import { findCondition, withoutCondition } from '../../kube/conditions.ts';
import { hasReason } from '../../kube/errors.ts';
import { controllerOf } from '../../kube/owners.ts';
import { isPodActive } from '../../kube/pods.ts';
import { selectorOf, selectorOfLabels } from '../../kube/selectors.ts';
import { timestamp } from '../../kube/time.ts';
import { Pod, ReplicaSet, type ReplicaSetStatus, ReplicationController } from '../../kube/types.ts';
import { type Controller, defineController, type ReconcileContext } from '../controller.ts';
import { type Headcount, Headcounts, type Replicated } from './headcounts.ts';
import { mostExpendableFirst, type Place } from './deletion-order.ts';
import { claim, controlledBy, hasOrphans, type OwnerKind } from './ownership.ts';
import { hasNewIntent, watchPods } from './pacer.ts';
import { batchLimit, copiesOf, createPods, deletePods, podFromTemplate } from './pod-control.ts';
import { failureOf, omitZero, type Readiness, readinessOf, revisitAt, writeStatus } from './status.ts';

const podsOf = ({ informers }: ReconcileContext, set: Replicated): Pod[] => informers.of(Pod).ownedBy(set.metadata.uid);
const activePodsOf = (context: ReconcileContext, set: Replicated): Pod[] =>
  controlledBy(context, Pod, set, isPodActive);

function replicate<T extends Replicated>(name: string, component: string, owners: OwnerKind<T>): Controller {
  return defineController({
    name,
    component,
    for: owners.kind,
    cares: hasNewIntent,
    setUp(context) {
      const headcounts = new Headcounts(context, owners);
      return { headcounts, pacer: watchPods(context, owners, (pod, previous) => headcounts.matters(pod, previous)) };
    },
    async reconcile(set, context, { headcounts, pacer }) {
      const { replicas = 1, minReadySeconds } = set.spec;
      const headcount = headcounts.of(set);
      pacer.looking(set, headcount.replicas + headcount.strays);
      if (headcount.strays > 0 || hasOrphans(context, Pod, set)) {
        const owned = headcount.strays > 0 ? activePodsOf(context, set) : [];
        await claim(context, owners, set, Pod, { owned, belongs: isPodActive });
      }
      let failure: Error | undefined;
      if (headcount.replicas !== replicas && !set.metadata.deletionTimestamp) {
        const count = Math.min(Math.abs(replicas - headcount.replicas), batchLimit(headcount.replicas));
        failure = await failureOf(
          headcount.replicas < replicas ? grow(context, set, count) : shrink(context, set, count, headcount),
        );
      }
      const now = context.clock.now();
      const readiness = minReadySeconds
        ? readinessOf(
            podsOf(context, set).filter((pod) => headcount.isReplica(pod)),
            minReadySeconds,
            now,
          )
        : { ready: headcount.ready, available: headcount.ready, nextAvailable: Infinity };
      await writeStatus(context, owners.kind, set, statusOf(set, headcount, readiness, failure, now), pacer);
      if (failure) throw failure;
      return revisitAt(context, readiness.nextAvailable);
    },
  });
}

async function grow(context: ReconcileContext, set: Replicated, count: number): Promise<void> {
  const { template } = set.spec;
  if (template) await createPods(context, set, copiesOf(podFromTemplate(set, template), count));
}

async function shrink<T extends Replicated>(
  context: ReconcileContext,
  set: T,
  count: number,
  headcount: Headcount<T>,
): Promise<void> {
  const own = headcount.standingsOf(podsOf(context, set));
  const ranked =
    count === own.length ? own : mostExpendableFirst(own, relatedPlaces(context, set, own), context.clock.now());
  await deletePods(
    context,
    set,
    ranked.slice(0, count).map(({ pod }) => pod),
  );
}

/** Where the pods of every ReplicaSet of the same Deployment are. */
function relatedPlaces(context: ReconcileContext, set: Replicated, own: readonly Place[]): Place[] {
  const owner = controllerOf(set);
  const siblings = owner ? context.informers.of(ReplicaSet).ownedBy(owner.uid) : [];
  const lists = siblings.map((each) =>
    each.metadata.uid === set.metadata.uid ? own : activePodsOf(context, each).map(({ spec }) => spec),
  );
  return ([] as Place[]).concat(...lists);
}

function statusOf<T extends Replicated>(
  set: T,
  { replicas, fullyLabeled }: Headcount<T>,
  { ready, available }: Readiness,
  failure: Error | undefined,
  now: number,
): ReplicaSetStatus {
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
    replicas,
    fullyLabeledReplicas: omitZero(fullyLabeled),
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
