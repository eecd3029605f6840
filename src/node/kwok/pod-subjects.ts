import { isConditionTrue } from '../../kube/conditions.ts';
import { type JsonObject, omit, valueAt } from '../../kube/json.ts';
import { Latest } from '../../kube/latest.ts';
import { isPodActive, isPodReady, isTerminal } from '../../kube/pods.ts';
import { timestamp } from '../../kube/time.ts';
import { type Container, type ContainerStatus, Pod, type PodStatus } from '../../kube/types.ts';
import { OWN_CONDITIONS, podStatus, waitingStatus } from '../kubelet/status.ts';
import { POD_CHAOS } from './chaos.ts';
import { ANY_ADDRESS, answerOf, type Whereabouts } from './host.ts';
import { isStaged, type Nodes, whereaboutsOf } from './node-subjects.ts';
import { FIELD_MANAGER } from './player.ts';
import { type Action, type Stage, statusPatch } from './stage.ts';
import { conditionsIn, type Subjects, statusesIn } from './subjects.ts';

const USUAL_WAITS = ['ContainerCreating', 'PodInitializing'];
/** The states of a pod's start that KWOK's stages tell apart, in order. */
const MILESTONES = ['created', 'initializing', 'initialized'] as const;
type Milestone = (typeof MILESTONES)[number];

const writesKubeletStatus = (actions: readonly Action[]): boolean =>
  statusesIn(actions).some(
    (status) =>
      Object.keys(status).some((field) => field !== 'conditions') ||
      conditionsIn(status).some(({ type }) => OWN_CONDITIONS.some((each) => each === type)),
  );

/** A Stage that would match the pod whether or not it was deleted is not about its termination. */
function replaceStep(actions: readonly Action[], pod: Pod, matches: (state: Pod) => boolean): boolean {
  if (!pod.metadata.deletionTimestamp) return writesKubeletStatus(actions);
  const acts = actions.some(({ kind }) => kind === 'delete') || (writesKubeletStatus(actions) && !isTerminal(pod));
  return acts && !matches({ ...pod, metadata: omit(pod.metadata, 'deletionTimestamp', 'deletionGracePeriodSeconds') });
}

const isTroubled = ({ state: { waiting, terminated } }: ContainerStatus): boolean =>
  waiting ? !USUAL_WAITS.includes(waiting.reason ?? '') : Boolean(terminated?.exitCode);

/** Field ownership tells a Stage's failure from the kubelet's own, and does so after a restart too. */
function keepsFailure(pod: Pod): boolean {
  const entry = pod.metadata.managedFields?.find(
    ({ manager, subresource }) => manager === FIELD_MANAGER && subresource === 'status',
  );
  if (entry === undefined || !isPodActive(pod)) return false;
  const wrote = (...path: string[]): boolean => valueAt(entry.fieldsV1, ['f:status', ...path]) !== undefined;
  const { phase, containerStatuses: main = [], initContainerStatuses: init = [] } = pod.status;
  const isRunning = phase === 'Running' && !main.some(({ state }) => state.waiting);
  return (
    phase === 'Unknown' ||
    wrote('f:reason') ||
    wrote('f:message') ||
    (wrote('f:initContainerStatuses') && init.some(isTroubled)) ||
    (wrote('f:containerStatuses') && main.some((each) => isTroubled(each) || (isRunning && !each.ready))) ||
    (wrote('f:conditions', 'k:{"type":"Ready"}', 'f:status') && isRunning && !isPodReady(pod))
  );
}

function milestonesAhead({ spec, status }: Pod): readonly Milestone[] {
  if (status.phase !== 'Pending' || isConditionTrue(status.conditions, 'Initialized')) return [];
  if (!spec.initContainers?.length) return ['initialized'];
  if (status.initContainerStatuses?.some(({ state }) => !state.waiting)) return ['initialized'];
  return MILESTONES.slice(status.podIP === undefined ? 0 : 1);
}

function statusAt(milestone: Milestone, pod: Pod, where: Whereabouts, now: string): PodStatus {
  const initStatusOf = (container: Container): ContainerStatus => {
    const status = waitingStatus(container, 'PodInitializing');
    if (milestone === 'created') return status;
    if (milestone === 'initializing' || container.restartPolicy === 'Always') {
      return { ...status, started: true, state: { running: { startedAt: now } } };
    }
    const terminated = { exitCode: 0, reason: 'Completed', startedAt: now, finishedAt: now };
    return { ...status, ready: true, state: { terminated } };
  };
  const reason = milestone === 'initialized' ? 'ContainerCreating' : 'PodInitializing';
  const state = {
    init: pod.spec.initContainers?.map(initStatusOf) ?? [],
    main: pod.spec.containers?.map((each) => waitingStatus(each, reason)) ?? [],
    ephemeral: [],
    hasSandbox: true,
    finished: false,
    failure: undefined,
    resizeRefusal: undefined,
    startTime: pod.status.startTime ?? now,
    podIP: where.podAddress?.(),
    hostIPs: where.nodeAddress === undefined ? undefined : [{ ip: where.nodeAddress }],
  };
  return podStatus(pod, state, now, new Latest());
}

export function podSubjects(nodes: Nodes): Subjects<Pod> {
  const { kubelet, cache } = nodes;
  const whereabouts = ({ spec, status }: Pod): Whereabouts => {
    const node = cache.getByKey(spec.nodeName ?? '');
    if (node === undefined) return {};
    const where = whereaboutsOf(node, nodes);
    const fresh = (): string | undefined => (spec.hostNetwork ? where.nodeAddress : kubelet.pods.allocateAddress(node));
    return { ...where, podAddress: () => status.podIP ?? fresh() };
  };
  const stepTo = (milestone: Milestone, now: string): Stage<Pod> => ({
    name: `pod-${milestone}`,
    target: Pod,
    matches: () => true,
    weight: () => 0,
    delay: () => undefined,
    actions: (pod, host) => {
      const where = { ...whereabouts(pod), podAddress: () => answerOf(host, 'PodIP') };
      // A patch is plain JSON, in which nothing is undefined.
      return [statusPatch(JSON.parse(JSON.stringify(statusAt(milestone, pod, where, now))) as JsonObject)];
    },
  });

  return {
    builtIn: POD_CHAOS,
    includes: ({ spec }) => isStaged(cache.getByKey(spec.nodeName ?? ''), nodes),
    whereabouts,
    replaceStep,
    keepsFailure,
    overtakes: (pod, matched) => isPodActive(matched) && !isPodActive(pod),
    leadIn(pod, rehearse, time) {
      const now = timestamp(time);
      const anywhere = { nodeAddress: ANY_ADDRESS, podAddress: () => ANY_ADDRESS };
      const milestone = (isPodActive(pod) ? milestonesAhead(pod) : []).find((each) => {
        const later = { ...pod, status: statusAt(each, pod, anywhere, now) };
        return rehearse(later).some(writesKubeletStatus);
      });
      return milestone && stepTo(milestone, now);
    },
    revisit: ({ spec }) => kubelet.pods.revisit(spec.nodeName ?? ''),
  };
}
