import { BoundedMap } from '../../../kube/bounded-map.ts';
import { equal } from '../../../kube/json.ts';
import { keyOf } from '../../../kube/kind.ts';
import { selectorOf } from '../../../kube/selectors.ts';
import { minutes, seconds } from '../../../kube/time.ts';
import { ControllerRevision, DaemonSet, Node, Pod } from '../../../kube/types.ts';
import { defineController, type ReconcileContext, settled } from '../../controller.ts';
import { deleteRevisions, recordTemplate, REVISION_LABEL, surplusRevisions } from '../history.ts';
import { claim, controlledBy, type OwnerKind } from '../ownership.ts';
import { hasNewIntent, watchPods } from '../pacer.ts';
import { batchLimit, createPods, deletePods, withPodLimitCondition } from '../pod-control.ts';
import { failureOf, readinessOf, revisitAt, writeStatus } from '../status.ts';
import { daemonPods, placementsOf } from './placement.ts';
import { daemonSetStatus, endedPods, type Fleet, planDaemonSet } from './plan.ts';

/** By DaemonSet and node: when an ended pod was last replaced, and how long the next must wait. */
type Backoffs = BoundedMap<string, { readonly since: number; readonly delay: number }>;

const LONGEST_BACKOFF = minutes(15);
const REMEMBERED_BACKOFFS = 20_000;

const daemonSets: OwnerKind<DaemonSet> = { kind: DaemonSet, selector: ({ spec }) => selectorOf(spec.selector) };

export const daemonSetController = defineController({
  name: 'daemonset-controller',
  for: DaemonSet,
  owns: [ControllerRevision],
  cares: hasNewIntent,
  setUp(context) {
    const pacer = watchPods(context, daemonSets);
    context.watch(Node, (node, previous) => {
      if (
        node &&
        previous &&
        equal(node.metadata.labels, previous.metadata.labels) &&
        equal(node.spec.taints, previous.spec.taints)
      )
        return;
      for (const { metadata } of context.informers.of(DaemonSet).list()) pacer.changed(keyOf(metadata));
    });
    const backoffs: Backoffs = new BoundedMap(REMEMBERED_BACKOFFS);
    return { pacer, backoffs };
  },
  async reconcile(set, context, { pacer, backoffs }) {
    const nodes = context.informers.of(Node);
    pacer.looking(set, nodes.size);
    if (set.metadata.deletionTimestamp) return settled;
    const { latest, old, collisionCount } = await recordTemplate(context, daemonSets, set, REVISION_LABEL);
    const hash = latest.metadata.labels?.[REVISION_LABEL] ?? '';
    const survey = (pods: readonly Pod[]): Fleet => ({
      set,
      hash,
      placements: placementsOf(set, nodes.list(), pods),
      now: context.clock.now(),
    });
    const failure = await failureOf(manage(context, survey(await claim(context, daemonSets, set, Pod)), backoffs));

    const pods = controlledBy(context, Pod, set);
    const fleet = survey(pods);
    const conditions = withPodLimitCondition(set.status.conditions, failure, fleet.now);
    await writeStatus(context, DaemonSet, set, { ...daemonSetStatus(fleet), collisionCount, conditions });
    if (failure) throw failure;

    const inUse = new Set(pods.map(({ metadata }) => metadata.labels?.[REVISION_LABEL]));
    const unused = old.filter(({ metadata }) => !inUse.has(metadata.labels?.[REVISION_LABEL]));
    await deleteRevisions(context, unused.slice(0, surplusRevisions(set, old.length)));
    return revisitAt(context, readinessOf(pods, set.spec.minReadySeconds, fleet.now).nextAvailable);
  },
});

async function manage(context: ReconcileContext, fleet: Fleet, backoffs: Backoffs): Promise<void> {
  const { set, hash, placements } = fleet;
  const { create, remove } = planDaemonSet(fleet);
  const limit = batchLimit(placements.length);
  const ended = endedPods(fleet).filter((pod) => clearForReplacement(context, fleet, pod, backoffs));
  await deletePods(context, set, [...ended, ...remove.slice(0, limit)]);
  await createPods(context, set, daemonPods(set, hash, create.slice(0, limit)));
}

/** Whether an ended pod may be replaced now. Without a back-off, a node that refuses the pod would get it for ever. */
function clearForReplacement(context: ReconcileContext, { set, now }: Fleet, pod: Pod, backoffs: Backoffs): boolean {
  const { nodeName } = pod.spec;
  const key = `${set.metadata.uid}/${set.metadata.generation}/${nodeName}`;
  const { since = -Infinity, delay = 0 } = backoffs.get(key) ?? {};
  if (now < since + delay) {
    context.enqueue(set.metadata, since + delay - now);
    return false;
  }
  backoffs.set(key, {
    since: now,
    delay: now - since > 2 * LONGEST_BACKOFF ? seconds(1) : Math.min(2 * delay, LONGEST_BACKOFF),
  });
  const subject = `daemon pod ${keyOf(pod.metadata)} on node ${nodeName}`;
  if (pod.status.phase === 'Failed')
    context.events.warning(set, 'FailedDaemonPod', `Found failed ${subject}, will try to kill it`);
  else context.events.normal(set, 'SucceededDaemonPod', `Found succeeded ${subject}, will try to delete it`);
  return true;
}
