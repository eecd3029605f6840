import { findCondition, withCondition } from '../../../kube/conditions.ts';
import { equal, isEmpty, own } from '../../../kube/json.ts';
import { keyOf } from '../../../kube/kind.ts';
import { controllerOf } from '../../../kube/owners.ts';
import { isPodReady, isTerminal } from '../../../kube/pods.ts';
import { formatAsGoStruct, matches, selectorOf } from '../../../kube/selectors.ts';
import { minutes, timestamp } from '../../../kube/time.ts';
import { type LabelSelector, Pod, PodDisruptionBudget, type PodDisruptionBudgetStatus } from '../../../kube/types.ts';
import { type Controller, defineController, type ReconcileContext, settled } from '../../controller.ts';
import { isStaying } from '../ownership.ts';
import { hasNewIntent, Pacer } from '../pacer.ts';
import { SCALABLE_KINDS } from '../scalable.ts';
import { revisitAt } from '../status.ts';
import { expectationOf, needsControllers, UncountableError } from './expected-pods.ts';

const NAME = 'disruption-controller';
/** How long a pod that was to be disrupted may stay before the disruption counts as called off. */
const PATIENCE = minutes(2);

type Disrupted = Readonly<Record<string, string>>;

const budgets = defineController({
  name: NAME,
  component: 'controllermanager',
  for: PodDisruptionBudget,
  reads: SCALABLE_KINDS,
  cares: hasNewIntent,
  setUp(context) {
    const pacer = new Pacer(context, PodDisruptionBudget);
    const all = context.informers.of(PodDisruptionBudget);
    context.follow(Pod, (pod, previous) => {
      if (all.size === 0 || (pod && previous && countsAlike(pod, previous))) return;
      for (const { metadata, spec } of all.inNamespace((pod ?? previous)?.metadata.namespace)) {
        const selector = selectorOf(spec.selector);
        if ([pod, previous].some((each) => each && matches(selector, each.metadata.labels)))
          pacer.changed(keyOf(metadata));
      }
    });
    return pacer;
  },
  async reconcile(budget, context, pacer) {
    const { client, clock, events, informers } = context;
    const selector = selectorOf(budget.spec.selector);
    const pods = selector ? informers.of(Pod).select(budget.metadata.namespace, selector) : [];
    pacer.looking(budget, pods.length);
    if (pods.length === 0) events.normal(budget, 'NoPods', 'No matching pods found');
    const status = await assess(context, budget, pods);
    // This must fail if an eviction has used the budget in the meantime.
    if (!equal(status, budget.status)) await client.updateStatus(PodDisruptionBudget, { ...budget, status });
    const expiries = Object.values(status.disruptedPods ?? {}).map((time) => Date.parse(time) + PATIENCE);
    return revisitAt(context, Math.min(...expiries.filter((time) => time > clock.now())));
  },
});

function countsAlike(a: Pod, b: Pod): boolean {
  return (
    isPodReady(a) === isPodReady(b) &&
    a.metadata.deletionTimestamp === b.metadata.deletionTimestamp &&
    equal(a.metadata.labels, b.metadata.labels) &&
    equal(a.metadata.ownerReferences, b.metadata.ownerReferences)
  );
}

async function assess(
  context: ReconcileContext,
  budget: PodDisruptionBudget,
  pods: readonly Pod[],
): Promise<PodDisruptionBudgetStatus> {
  const { events, clock } = context;
  const allowing = (status: PodDisruptionBudgetStatus, reason: string, message = ''): PodDisruptionBudgetStatus => ({
    ...status,
    conditions: withCondition(budget.status.conditions, {
      type: 'DisruptionAllowed',
      status: status.disruptionsAllowed > 0 ? 'True' : 'False',
      observedGeneration: status.observedGeneration,
      lastTransitionTime: clock.timestamp(),
      reason,
      message,
    }),
  });
  try {
    const { expectedPods, desiredHealthy } = await expectationOf(context, budget, pods);
    if (needsControllers(budget) && !pods.every(controllerOf))
      events.warning(budget, 'UnmanagedPods', unmanagedMessage(budget.spec.selector));
    const staying = pods.filter(isStaying);
    const disruptedPods = stillDisrupted(context, budget, staying);
    const currentHealthy = staying.filter((pod) => isPodReady(pod) && !own(disruptedPods, pod.metadata.name)).length;
    const disruptionsAllowed = expectedPods > 0 ? Math.max(currentHealthy - desiredHealthy, 0) : 0;
    const status = {
      observedGeneration: budget.metadata.generation,
      disruptedPods,
      disruptionsAllowed,
      currentHealthy,
      desiredHealthy,
      expectedPods,
    };
    return allowing(status, disruptionsAllowed > 0 ? 'SufficientPods' : 'InsufficientPods');
  } catch (error) {
    if (!(error instanceof UncountableError)) throw error;
    events.warning(
      budget,
      'CalculateExpectedPodCountFailed',
      `Failed to calculate the number of expected pods: ${error.message}`,
    );
    return allowing({ ...budget.status, disruptionsAllowed: 0 }, 'SyncFailed', error.message);
  }
}

/** The pods whose eviction has been granted, and whose deletion has yet to show. */
function stillDisrupted(
  { events, clock }: ReconcileContext,
  budget: PodDisruptionBudget,
  staying: readonly Pod[],
): Disrupted | undefined {
  const { disruptedPods } = budget.status;
  if (isEmpty(disruptedPods)) return undefined;
  const entries = staying.flatMap((pod) => {
    const time = own(disruptedPods, pod.metadata.name);
    if (time === undefined) return [];
    if (Date.parse(time) + PATIENCE > clock.now()) return [[pod.metadata.name, time] as const];
    events.warning(pod, 'NotDeleted', `Pod was expected by PDB ${keyOf(budget.metadata)} to be deleted but it wasn't`);
    return [];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function unmanagedMessage(selector: LabelSelector | undefined): string {
  return (
    `Pods selected by this PodDisruptionBudget (selector: ${formatAsGoStruct(selector)}) were found to be unmanaged. As a result, the ` +
    'status of the PDB cannot be calculated correctly, which may result in undefined behavior. To account for these ' +
    'pods please set ".spec.minAvailable" field of the PDB to an integer value.'
  );
}

/** When a pod's `DisruptionTarget` condition goes stale, or Infinity. */
function reprieveTime(pod: Pod): number {
  const { status, reason, lastTransitionTime } = findCondition(pod.status.conditions, 'DisruptionTarget') ?? {};
  if (status !== 'True' || reason === 'TerminationByKubelet' || pod.metadata.deletionTimestamp || isTerminal(pod))
    return Infinity;
  return (lastTransitionTime ? Date.parse(lastTransitionTime) : 0) + PATIENCE;
}

const reprieves = defineController({
  name: NAME,
  for: Pod,
  cares: (pod) => reprieveTime(pod) < Infinity,
  async reconcile(pod, context) {
    const now = context.clock.now();
    if (reprieveTime(pod) > now) return revisitAt(context, reprieveTime(pod));
    const conditions = withCondition(pod.status.conditions, {
      type: 'DisruptionTarget',
      status: 'False',
      lastTransitionTime: timestamp(now),
    });
    await context.client.updateStatus(Pod, { ...pod, status: { ...pod.status, conditions } });
    return settled;
  },
});

export const disruptionController: Controller = {
  name: NAME,
  async start(context) {
    await Promise.all([budgets.start(context), reprieves.start(context)]);
  },
};
