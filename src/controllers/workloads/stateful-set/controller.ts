import { ignoreNotFound, messageOf, StatusError } from '../../../kube/errors.ts';
import { equal } from '../../../kube/json.ts';
import { keyOf } from '../../../kube/kind.ts';
import { controllerOf } from '../../../kube/owners.ts';
import { selectorOf } from '../../../kube/selectors.ts';
import { ControllerRevision, PersistentVolumeClaim, Pod, StatefulSet } from '../../../kube/types.ts';
import { defineController, type ReconcileContext, settled } from '../../controller.ts';
import { deleteRevisions, type History, recordTemplate, surplusRevisions } from '../history.ts';
import { claim, controlledBy, type OwnerKind } from '../ownership.ts';
import { hasNewIntent, watchPods } from '../pacer.ts';
import { roomForPods, slowStart, submitPod, withPodLimitCondition } from '../pod-control.ts';
import { failureOf, readinessOf, revisitAt, writeStatus } from '../status.ts';
import {
  claimName,
  claimOwners,
  identityLabels,
  newClaim,
  ordinalOf,
  podName,
  revisionOf,
  statefulPod,
} from './identity.ts';
import { isRunningAndReady, planStatefulSet, revisionFor, statefulSetStatus } from './plan.ts';

const statefulSets: OwnerKind<StatefulSet> = { kind: StatefulSet, selector: ({ spec }) => selectorOf(spec.selector) };

export const statefulSetController = defineController({
  name: 'statefulset-controller',
  for: StatefulSet,
  reads: [ControllerRevision],
  cares: hasNewIntent,
  setUp(context) {
    const pacer = watchPods(context, statefulSets);
    // A pod waits for its old claim to go.
    context.watch(PersistentVolumeClaim, (present, previous) => {
      if (present || !previous) return;
      for (const { metadata } of context.informers.of(StatefulSet).inNamespace(previous.metadata.namespace)) {
        if (previous.metadata.name.includes(`-${metadata.name}-`)) pacer.changed(keyOf(metadata));
      }
    });
    return pacer;
  },
  async reconcile(set, context, pacer) {
    const owned = controlledBy(context, Pod, set);
    pacer.looking(set, owned.length);
    if (set.metadata.deletionTimestamp) return settled;
    const history = await recordTemplate(context, statefulSets, set, 'controller.kubernetes.io/hash');
    const belongs = (pod: Pod): boolean => ordinalOf(set, pod) >= 0;
    const members = await claim(context, statefulSets, set, Pod, { owned, belongs });
    const failure = await failureOf(manage(context, set, members, history));

    const now = context.clock.now();
    const pods = controlledBy(context, Pod, set);
    const readiness = readinessOf(pods.filter(isRunningAndReady), set.spec.minReadySeconds, now);
    const status = statefulSetStatus(set, pods, history, readiness);
    await writeStatus(context, StatefulSet, set, {
      ...status,
      conditions: withPodLimitCondition(set.status.conditions, failure, now),
    });
    if (failure) throw failure;

    const inUse = new Set(pods.map(revisionOf)).add(status.currentRevision);
    const unused = history.old.filter(({ metadata }) => !inUse.has(metadata.name));
    await deleteRevisions(context, unused.slice(0, surplusRevisions(set, unused.length)));
    return revisitAt(context, readiness.nextAvailable);
  },
});

async function manage(
  context: ReconcileContext,
  set: StatefulSet,
  pods: readonly Pod[],
  history: History,
): Promise<void> {
  const { client, clock } = context;
  // Claims learn their owners before any pod goes, or a scale-down would leave them behind.
  for (const pod of pods) {
    const isMislabelled = pod.metadata.labels?.['statefulset.kubernetes.io/pod-name'] !== pod.metadata.name;
    // An ordered set waits for a pod before it changes it.
    if (isMislabelled && (set.spec.podManagementPolicy === 'Parallel' || isRunningAndReady(pod)))
      await restoreIdentity(context, set, pod);
    if (set.spec.volumeClaimTemplates) await maintainClaims(context, set, pod);
  }
  const { create = [], remove = [] } = planStatefulSet(set, pods, history, clock.now());
  await slowStart(context, remove, ({ metadata }) =>
    reporting(context, set, 'Delete', `Pod ${metadata.name}`, client.delete(Pod, metadata).catch(ignoreNotFound)),
  );
  // With no room left, one attempt is still made, so that its refusal is reported.
  await slowStart(context, create.slice(0, Math.max(roomForPods(context), 1)), async (ordinal) => {
    const name = podName(set, ordinal);
    // A claim that belongs to the pod's predecessor is about to be collected.
    if (claimsOf(context, set, name).some((each) => controllerOf(each)?.name === name)) return;
    const pod = statefulPod(set, revisionFor(set, history, ordinal), ordinal);
    const creation = createClaims(context, set, name).then(() => submitPod(context, pod));
    await reporting(context, set, 'Create', `Pod ${name}`, creation);
  });
}

function claimsOf({ informers }: ReconcileContext, set: StatefulSet, pod: string): PersistentVolumeClaim[] {
  const claims = informers.of(PersistentVolumeClaim);
  const { namespace } = set.metadata;
  return (set.spec.volumeClaimTemplates ?? []).flatMap(
    (template) => claims.get({ namespace, name: claimName(template, pod) }) ?? [],
  );
}

async function createClaims(context: ReconcileContext, set: StatefulSet, pod: string): Promise<void> {
  const present = claimsOf(context, set, pod);
  for (const template of set.spec.volumeClaimTemplates ?? []) {
    const name = claimName(template, pod);
    const existing = present.find(({ metadata }) => metadata.name === name);
    if (existing?.metadata.deletionTimestamp) throw new StatusError(409, 'Conflict', `pvc ${name} is being deleted`);
    if (existing) continue;
    const creation = context.client.create(PersistentVolumeClaim, newClaim(set, template, pod));
    await reporting(context, set, 'Create', `Claim ${name} Pod ${pod}`, creation, 'success');
  }
}

async function maintainClaims(context: ReconcileContext, set: StatefulSet, pod: Pod): Promise<void> {
  const { name, deletionTimestamp } = pod.metadata;
  const claims = claimsOf(context, set, name);
  const isShort = claims.length < (set.spec.volumeClaimTemplates?.length ?? 0);
  if (isShort && pod.status.phase === 'Pending' && !deletionTimestamp) await createClaims(context, set, name);
  for (const each of claims) {
    const ownerReferences = claimOwners(set, pod, each);
    if (equal(ownerReferences, each.metadata.ownerReferences ?? [])) continue;
    await context.clock.turn();
    await context.client.update(PersistentVolumeClaim, { ...each, metadata: { ...each.metadata, ownerReferences } });
  }
}

function restoreIdentity(context: ReconcileContext, set: StatefulSet, pod: Pod): Promise<void> {
  const patch = { metadata: { labels: identityLabels(set, ordinalOf(set, pod)) } };
  return reporting(
    context,
    set,
    'Update',
    `Pod ${pod.metadata.name}`,
    context.client.patch(Pod, pod.metadata, 'merge', patch),
  );
}

/** Awaits a write, and tells of its outcome in an Event. */
async function reporting(
  { events }: ReconcileContext,
  set: StatefulSet,
  verb: 'Create' | 'Update' | 'Delete',
  subject: string,
  write: Promise<unknown>,
  success = 'successful',
): Promise<void> {
  const attempt = `${verb.toLowerCase()} ${subject} in StatefulSet ${set.metadata.name}`;
  try {
    await write;
    events.normal(set, `Successful${verb}`, `${attempt} ${success}`);
  } catch (error) {
    events.warning(set, `Failed${verb}`, `${attempt} failed error: ${messageOf(error)}`);
    throw error;
  }
}
