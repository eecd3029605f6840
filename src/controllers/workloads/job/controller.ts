import type { Indexer } from '../../../client/cache.ts';
import { isConditionTrue } from '../../../kube/conditions.ts';
import { ignoreNotFound } from '../../../kube/errors.ts';
import { withField } from '../../../kube/json.ts';
import { keyOf } from '../../../kube/kind.ts';
import { controllerOf, isControlledBy } from '../../../kube/owners.ts';
import { isTerminal } from '../../../kube/pods.ts';
import { selectorOf } from '../../../kube/selectors.ts';
import { Job, type JobStatus, Pod } from '../../../kube/types.ts';
import { defineController, type Outcome, type ReconcileContext } from '../../controller.ts';
import { claim, isSettled, type OwnerKind } from '../ownership.ts';
import { hasNewIntent, type Pacer, watchPods } from '../pacer.ts';
import { batchLimit, createPods, deletePods, slowStart, withPodLimitCondition } from '../pod-control.ts';
import { failureOf, revisitAt, writeStatus } from '../status.ts';
import { extendStreak, type FailureStreak, type Plan, planJob } from './plan.ts';
import { isTracked, runsAlike, TRACKING } from './pods.ts';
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

const livePodsAt = ({ informers }: ReconcileContext, key: string): Pod[] => informers.of(Pod).lookup(liveByJob, key);
const livePodsOf = (context: ReconcileContext, job: Job): Pod[] =>
  livePodsAt(context, keyOf(job.metadata)).filter((pod) => isControlledBy(pod, job));

interface State {
  readonly pacer: Pacer;
  /** By the Job's uid. */
  readonly streaks: Map<string, FailureStreak>;
  /** The pods whose finalizers are coming off, in a look that goes on to count them. */
  readonly releasing: Set<Pod>;
}

export const jobController = defineController({
  name: 'job-controller',
  for: Job,
  cares: hasNewIntent,
  setUp(context): State {
    const streaks = new Map<string, FailureStreak>();
    const releasing = new Set<Pod>();
    context.watch(Job, (job, previous) => {
      if (previous && (!job || finalCondition(job))) streaks.delete(previous.metadata.uid);
    });
    context.watch(Pod, (pod) => {
      if (pod && !controllerOf(pod) && isTracked(pod))
        context.enqueue({ namespace: pod.metadata.namespace, name: NO_JOB });
    });
    const matters = (pod: Pod | undefined, previous: Pod): boolean => {
      if (pod === undefined) return true;
      return isLive(pod) ? !runsAlike(pod, previous) : !(isTerminal(previous) && releasing.has(previous));
    };
    return { pacer: watchPods(context, jobs, matters), streaks, releasing };
  },
  reconcile(job, context, state) {
    const live = livePodsAt(context, keyOf(job.metadata));
    state.pacer.looking(job, live.length);
    const foreign = live.filter((pod) => !isControlledBy(pod, job));
    return foreign.length === 0
      ? look(context, job, live, state)
      : untrack(context, foreign).then(() => look(context, job, livePodsOf(context, job), state));
  },
  gone: (ref, context) => untrack(context, livePodsAt(context, keyOf(ref))),
});

function look(context: ReconcileContext, job: Job, owned: Pod[], state: State): Promise<Outcome | void> | undefined {
  if ((job.spec.managedBy ?? BUILT_IN) !== BUILT_IN) return undefined;
  if (finalCondition(job)) return owned.length > 0 ? untrack(context, owned) : undefined;
  if (isSettled(context, jobs, job, Pod, owned)) return advance(context, job, owned, state);
  const claiming = claim(context, jobs, job, Pod, { owned, belongs: isLive, finalizer: TRACKING });
  return claiming.then((pods) => advance(context, job, pods, state));
}

async function advance(context: ReconcileContext, stored: Job, pods: readonly Pod[], state: State): Promise<Outcome> {
  const { pacer, streaks } = state;
  const { clock } = context;
  const now = clock.now();
  const time = clock.timestamp(now);
  const isSuspending = stored.spec.suspend === true;
  let job = isSuspending ? stored : withField(stored, 'status', withSuspension(stored, time));
  const tally = tallyOf(job, pods);
  const verdict = verdictOn(job, tally, now);
  const streak = extendStreak(streaks.get(job.metadata.uid), tally);
  if (isSuspending && !verdict) job = { ...job, status: withSuspension(job, time) };

  const plan = verdict || job.metadata.deletionTimestamp ? {} : planJob(job, tally, streak, now);
  const work = verdict
    ? stop(context, job, tally.active.slice(0, batchLimit(pods.length)))
    : carryOut(context, job, plan);
  const failure = work && (await failureOf(work));
  const conditions = withPodLimitCondition(job.status.conditions, failure, now);
  if (conditions !== job.status.conditions) job = { ...job, status: { ...job.status, conditions } };

  // Pods that ended during those writes wait for the next look, which gives its verdict on them first.
  const presence = work ? presenceOf(livePodsOf(context, job)) : tally;
  const released = podsToRelease(job, pods, tally, verdict);
  let status = recordedStatus(job, tally, presence, released, verdict, time);
  if (released.length > 0 || verdict) await writeStatus(context, Job, job, status, pacer);
  if (streak.length > 0) streaks.set(job.metadata.uid, streak);
  else streaks.delete(job.metadata.uid);
  if (released.length > 0) await release(context, released, state);
  if (awaitsCounting(status, verdict))
    status = countedStatus(status, livePodsOf(context, job), verdict, clock.timestamp());
  await writeStatus(context, Job, job, status, pacer);
  announce(context, stored, status, verdict);
  if (failure) throw failure;
  return revisitAt(context, verdict ? Infinity : Math.min(plan.retryAt ?? Infinity, deadlineOf(job)));
}

function stop(context: ReconcileContext, job: Job, pods: readonly Pod[]): Promise<void> | undefined {
  return pods.length > 0 ? deletePods(context, job, pods) : undefined;
}

function carryOut(context: ReconcileContext, job: Job, { create, remove }: Plan): Promise<void> | undefined {
  // A pod that the Job has no more use for must not count as a failure.
  if (remove) return untrack(context, remove).then(() => deletePods(context, job, remove));
  return create && createPods(context, job, create);
}

async function release(context: ReconcileContext, pods: readonly Pod[], { releasing }: State): Promise<void> {
  for (const pod of pods) releasing.add(pod);
  try {
    await untrack(context, pods);
  } finally {
    for (const pod of pods) releasing.delete(pod);
  }
}

function announce({ events }: ReconcileContext, job: Job, status: JobStatus, verdict: Verdict | undefined): void {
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
