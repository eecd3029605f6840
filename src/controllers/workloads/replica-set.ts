// ReplicaSets and ReplicationControllers, which differ only in the form of their selector.
import { findCondition, withoutCondition } from '../../kube/conditions.ts';
import { hasReason } from '../../kube/errors.ts';
import { controllerOf } from '../../kube/owners.ts';
import { isPodActive } from '../../kube/pods.ts';
import { matches, selectorOf, selectorOfLabels } from '../../kube/selectors.ts';
import { timestamp } from '../../kube/time.ts';
import { Pod, ReplicaSet, type ReplicaSetStatus, ReplicationController } from '../../kube/types.ts';
import { type Controller, defineController, type ReconcileContext } from '../controller.ts';
import { Census, type Headcount, type Replicated } from './census.ts';
import { mostExpendableFirst } from './deletion-order.ts';
import { claim, controlledBy, type OwnerKind } from './ownership.ts';
import { hasNewIntent, watchPods } from './pacer.ts';
import { batchLimit, copiesOf, createPods, deletePods, podFromTemplate } from './pod-control.ts';
import { failureOf, omitZero, type Readiness, readinessOf, revisitAt, writeStatus } from './status.ts';

const activePodsOf = (context: ReconcileContext, set: Replicated): Pod[] =>
  controlledBy(context, Pod, set, isPodActive);

function replicate<T extends Replicated>(name: string, component: string, owners: OwnerKind<T>): Controller {
  return defineController({
    name,
    component,
    for: owners.kind,
    cares: hasNewIntent,
    setUp: (context) => ({ census: new Census(context, owners), pacer: watchPods(context, owners) }),
    async reconcile(set, context, { census, pacer }) {
      const { replicas = 1, minReadySeconds } = set.spec;
      const headcount = census.of(set);
      pacer.looking(set, headcount.replicas + headcount.strays);
      const owned = headcount.strays > 0 ? activePodsOf(context, set) : [];
      await claim(context, owners, set, Pod, { owned, belongs: isPodActive });
      let failure: Error | undefined;
      if (headcount.replicas !== replicas && !set.metadata.deletionTimestamp) {
        const count = Math.min(Math.abs(replicas - headcount.replicas), batchLimit(headcount.replicas));
        failure = await failureOf(
          headcount.replicas < replicas
            ? grow(context, set, count)
            : shrink(context, set, count, membersOf(context, owners, set, headcount)),
        );
      }
      const now = context.clock.now();
      const readiness = minReadySeconds
        ? readinessOf(membersOf(context, owners, set, headcount), minReadySeconds, now)
        : { ready: headcount.ready, available: headcount.ready, nextAvailable: Infinity };
      await writeStatus(context, owners.kind, set, statusOf(set, headcount, readiness, failure, now));
      if (failure) throw failure;
      return revisitAt(context, readiness.nextAvailable);
    },
  });
}

/** The pods that count as replicas. */
function membersOf<T extends Replicated>(
  context: ReconcileContext,
  owners: OwnerKind<T>,
  set: T,
  { strays }: Headcount,
): Pod[] {
  const pods = activePodsOf(context, set);
  if (strays === 0) return pods;
  const selector = owners.selector(set);
  return pods.filter(({ metadata }) => matches(selector, metadata.labels));
}

async function grow(context: ReconcileContext, set: Replicated, count: number): Promise<void> {
  const { template } = set.spec;
  if (template) await createPods(context, set, copiesOf(podFromTemplate(set, template), count));
}

async function shrink(context: ReconcileContext, set: Replicated, count: number, pods: readonly Pod[]): Promise<void> {
  const ranked =
    count === pods.length ? pods : mostExpendableFirst(pods, relatedPods(context, set, pods), context.clock.now());
  await deletePods(context, set, ranked.slice(0, count));
}

/** The pods of every ReplicaSet of the same Deployment. */
function relatedPods(context: ReconcileContext, set: Replicated, own: readonly Pod[]): Pod[] {
  const owner = controllerOf(set);
  const siblings = owner ? context.informers.of(ReplicaSet).ownedBy(owner.uid) : [];
  const lists = siblings.map((each) => (each.metadata.uid === set.metadata.uid ? own : activePodsOf(context, each)));
  return ([] as Pod[]).concat(...lists);
}

function statusOf(
  set: Replicated,
  { replicas, fullyLabeled }: Headcount,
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
