// The `eviction` subresource: a deletion that respects the pod's disruption budget.
import { withCondition } from '../../../kube/conditions.ts';
import { badRequest, forbidden, isConflict, notFound, StatusError } from '../../../kube/errors.ts';
import { isPodReady, isTerminal } from '../../../kube/pods.ts';
import { matches, selectorOf } from '../../../kube/selectors.ts';
import { type Eviction, Pod, PodDisruptionBudget } from '../../../kube/types.ts';
import type { RequestContext, Services } from '../../context.ts';
import { CREATED } from './binding.ts';

const MAX_UNCONFIRMED_EVICTIONS = 2000;

function violation({ metadata }: PodDisruptionBudget, why: string, retryAfterSeconds?: number): StatusError {
  return new StatusError(429, 'TooManyRequests', "Cannot evict pod as it would violate the pod's disruption budget.", {
    causes: [{ reason: 'DisruptionBudget', message: `The disruption budget ${metadata.name} ${why}` }],
    retryAfterSeconds,
  });
}

/** The budget after one more disruption. Throws if it has none to give. */
function spend(budget: PodDisruptionBudget, podName: string, now: string): PodDisruptionBudget {
  const { metadata, status } = budget;
  const { observedGeneration = 0, disruptionsAllowed, disruptedPods = {}, conditions } = status;
  if (observedGeneration < (metadata.generation ?? 0))
    throw violation(budget, 'is still being processed by the server.', 10);
  if (Object.keys(disruptedPods).length > MAX_UNCONFIRMED_EVICTIONS) {
    const cause = 'DisruptedPods map too big - too many evictions not confirmed by PDB controller';
    throw forbidden({ group: 'policy', plural: 'poddisruptionbudget' }, metadata.name, cause);
  }
  if (disruptionsAllowed <= 0) {
    throw violation(budget, `needs ${status.desiredHealthy} healthy pods and has ${status.currentHealthy} currently`);
  }
  const spent = {
    ...status,
    disruptionsAllowed: disruptionsAllowed - 1,
    disruptedPods: { ...disruptedPods, [podName]: now },
  };
  if (spent.disruptionsAllowed > 0) return { ...budget, status: spent };
  const exhausted = {
    type: 'DisruptionAllowed',
    status: 'False',
    observedGeneration,
    lastTransitionTime: now,
    reason: 'InsufficientPods',
    message: '',
  };
  return { ...budget, status: { ...spent, conditions: withCondition(conditions, exhausted) } };
}

/** The budget that evicting this pod would count against, if any. */
function budgetToCharge(pod: Pod, { objects }: Services): PodDisruptionBudget | undefined {
  const { namespace, labels, deletionTimestamp } = pod.metadata;
  if (isTerminal(pod) || pod.status.phase === 'Pending' || deletionTimestamp) return undefined;
  const [budget, another] = objects
    .list(PodDisruptionBudget, namespace)
    .filter(({ spec }) => matches(selectorOf(spec.selector), labels));
  if (another) {
    throw new StatusError(
      500,
      '',
      'This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.',
    );
  }
  if (!budget || isPodReady(pod)) return budget;
  // A pod that is not ready adds nothing to the healthy count, so it may go as long as that count is enough.
  const { currentHealthy, desiredHealthy } = budget.status;
  const isFree =
    budget.spec.unhealthyPodEvictionPolicy === 'AlwaysAllow' ||
    (desiredHealthy > 0 && currentHealthy >= desiredHealthy);
  return isFree ? undefined : budget;
}

/** Evictions race for a budget, so the loser looks at it again. */
async function charge(pod: Pod, dryRun: boolean, services: Services): Promise<void> {
  for (;;) {
    const budget = budgetToCharge(pod, services);
    if (budget === undefined) return;
    const { name, namespace } = budget.metadata;
    const body = spend(budget, pod.metadata.name, services.clock.timestamp());
    try {
      if (!dryRun)
        await services.writes.perform(PodDisruptionBudget, {
          verb: 'update',
          subresource: 'status',
          namespace,
          name,
          body,
        });
      return;
    } catch (error) {
      if (!isConflict(error)) throw error;
    }
  }
}

function asDisruptionTarget(pod: Pod, now: string): Pod {
  const conditions = withCondition(pod.status.conditions, {
    type: 'DisruptionTarget',
    status: 'True',
    lastProbeTime: null,
    lastTransitionTime: now,
    reason: 'EvictionByEvictionAPI',
    message: 'Eviction API: evicting',
  });
  return conditions === pod.status.conditions ? pod : { ...pod, status: { ...pod.status, conditions } };
}

export async function evict({ metadata, deleteOptions = {} }: Eviction, context: RequestContext): Promise<object> {
  const { call, services } = context;
  const { objects, writes, clock } = services;
  if (metadata.name !== call.name) throw badRequest('name in URL does not match name in Eviction object');
  const pod = objects.get(Pod, call.name, call.namespace);
  if (pod === undefined) throw notFound(Pod, call.name);
  const dryRun = context.dryRun || deleteOptions.dryRun !== undefined;

  await charge(pod, dryRun, services);
  // The trial reports a failed precondition before the pod is marked. The mark then outdates the version asked for.
  await writes.remove(Pod, pod.metadata, { ...deleteOptions, dryRun: ['All'] });
  if (dryRun) return CREATED;
  await writes.change(Pod, pod.metadata, (old) => asDisruptionTarget(old, clock.timestamp()));
  await writes.remove(Pod, pod.metadata, { ...deleteOptions, preconditions: { uid: pod.metadata.uid } });
  return CREATED;
}
