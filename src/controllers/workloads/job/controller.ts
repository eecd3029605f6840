import type { Indexer } from '../../../client/cache.ts';
import { isConditionTrue } from '../../../kube/conditions.ts';
import { ignoreNotFound } from '../../../kube/errors.ts';
import { withField } from '../../../kube/json.ts';
import { keyOf, type ObjectRef } from '../../../kube/kind.ts';
import { controllerOf, isControlledBy } from '../../../kube/owners.ts';
import { isTerminal } from '../../../kube/pods.ts';
import { selectorOf } from '../../../kube/selectors.ts';
import { Job, type JobStatus, Pod } from '../../../kube/types.ts';
import { defineController, type Outcome, type ReconcileContext, settled } from '../../controller.ts';
import { claim, type OwnerKind } from '../ownership.ts';
import { hasNewIntent, watchPods } from '../pacer.ts';
import { batchLimit, createPods, deletePods, slowStart, withPodLimitCondition } from '../pod-control.ts';
import { failureOf, revisitAt, writeStatus } from '../status.ts';
import { extendStreak, type FailureStreak, type Plan, planJob } from './plan.ts';
import { isTracked, TRACKING } from './pods.ts';
import { awaitsCounting, countedStatus, podsToRelease, recordedStatus, withSuspension } from './status.ts';
import { presenceOf, tallyOf } from './tally.ts';
import { deadlineOf, finalCondition, type Verdict, verdictOn } from './verdict.ts';

const BUILT_IN = 'kubernetes.io/job-controller';
/** No Job has this name, so a look at it tidies up the tracked pods that have no controller. */
const NO_JOB = '';
const UNTRACK = { metadata: { '$deleteFromPrimitiveList/finalizers': [TRACKING] } };

const jobs: OwnerKind<Job> = { kind: Job, selector: ({ spec }) => selectorOf(spec.selector) };

const isLive = (pod: Pod): boolean => !isTerminal(pod) || isTracked(pod);

/** Leaves out the pods that are over and counted, so that a look costs a Job's parallelism, not its completions. */
const liveByJob: Indexer<Pod> = (pod) => {
  const owner = controllerOf(pod);
  const isListed = owner ? owner.kind === 'Job' && isLive(pod) : isTracked(pod);
  return isListed ? keyOf({ namespace: pod.metadata.namespace, name: owner?.name ?? NO_JOB }) : undefined;
};

const livePodsAt = ({ informers }: ReconcileContext, ref: ObjectRef): Pod[] =>
  informers.of(Pod).lookup(liveByJob, keyOf(ref));
const livePodsOf = (context: ReconcileContext, job: Job): Pod[] =>
  livePodsAt(context, job.metadata).filter((pod) => isControlledBy(pod, job));

export const jobController = defineController({
  name: 'job-controller',
  for: Job,
  cares: hasNewIntent,
  setUp(context) {
    const streaks = new Map<string, FailureStreak>();
    context.watch(Job, (job, previous) => {
      if (previous && (!job || finalCondition(job))) streaks.delete(previous.metadata.uid);
    });
    context.watch(Pod, (pod) => {
      if (pod && !controllerOf(pod) && isTracked(pod))
        context.enqueue({ namespace: pod.metadata.namespace, name: NO_JOB });
    });
    return { pacer: watchPods(context, jobs), streaks };
  },
  async reconcile(job, context, { pacer, streaks }) {
    const live = livePodsAt(context, job.metadata);
    pacer.looking(job, live.length);
    await untrack(
      context,
      live.filter((pod) => !isControlledBy(pod, job)),
    );
    if ((job.spec.managedBy ?? BUILT_IN) !== BUILT_IN) return settled;
    return finalCondition(job) ? untrack(context, livePodsOf(context, job)) : advance(context, job, streaks);
  },
  gone: (ref, context) => untrack(context, livePodsAt(context, ref)),
});

async function advance(context: ReconcileContext, stored: Job, streaks: Map<string, FailureStreak>): Promise<Outcome> {
  const now = context.clock.now();
  const isSuspending = stored.spec.suspend === true;
  const time = context.clock.timestamp(now);
  const pods = await claim(context, jobs, stored, Pod, {
    owned: livePodsOf(context, stored),
    belongs: isLive,
    finalizer: TRACKING,
  });
  let job = isSuspending ? stored : withField(stored, 'status', withSuspension(stored, time));
  const tally = tallyOf(job, pods);
  const verdict = verdictOn(job, tally, now);
  const streak = extendStreak(streaks.get(job.metadata.uid), tally);
  if (isSuspending && !verdict) job = { ...job, status: withSuspension(job, time) };

  const plan = verdict || job.metadata.deletionTimestamp ? {} : planJob(job, tally, streak, now);
  const stopped = verdict ? tally.active.slice(0, batchLimit(pods.length)) : [];
  const failure = await failureOf(verdict ? deletePods(context, job, stopped) : carryOut(context, job, plan));
  const conditions = withPodLimitCondition(job.status.conditions, failure, now);
  if (conditions !== job.status.conditions) job = { ...job, status: { ...job.status, conditions } };

  // Pods that ended during those writes wait for the next look, which gives its verdict on them first.
  const presence = presenceOf(livePodsOf(context, job));
  const released = podsToRelease(job, pods, tally, verdict);
  const status = recordedStatus(job, tally, presence, released, verdict, time);
  if (released.length > 0 || verdict) await writeStatus(context, Job, job, status);
  if (streak.length > 0) streaks.set(job.metadata.uid, streak);
  else streaks.delete(job.metadata.uid);
  await untrack(context, released);
  await conclude(context, stored, status, verdict);
  if (failure) throw failure;
  return revisitAt(context, verdict ? Infinity : Math.min(plan.retryAt ?? Infinity, deadlineOf(job)));
}

async function carryOut(context: ReconcileContext, job: Job, { create = [], remove = [] }: Plan): Promise<void> {
  // A pod that the Job has no more use for must not count as a failure.
  await untrack(context, remove);
  await deletePods(context, job, remove);
  await createPods(context, job, create);
}

async function conclude(
  context: ReconcileContext,
  job: Job,
  recorded: JobStatus,
  verdict: Verdict | undefined,
): Promise<void> {
  const { events, clock } = context;
  const status = awaitsCounting(recorded, verdict)
    ? countedStatus(recorded, livePodsOf(context, job), verdict, clock.timestamp())
    : recorded;
  await writeStatus(context, Job, job, status);

  const isSuspended = isConditionTrue(status.conditions, 'Suspended');
  if (isSuspended !== isConditionTrue(job.status.conditions, 'Suspended')) {
    events.normal(job, isSuspended ? 'Suspended' : 'Resumed', isSuspended ? 'Job suspended' : 'Job resumed');
  }
  if (verdict === undefined || !finalCondition({ status })) return;
  if (verdict.type === 'FailureTarget') events.warning(job, verdict.reason, verdict.message);
  else events.normal(job, 'Completed', 'Job completed');
}

function untrack(context: ReconcileContext, pods: readonly Pod[]): Promise<void> {
  return slowStart(context, pods.filter(isTracked), ({ metadata }) =>
    context.client.patch(Pod, metadata, 'strategic', UNTRACK).catch(ignoreNotFound),
  );
}
