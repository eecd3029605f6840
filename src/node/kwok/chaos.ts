// KWOK's three chaos stages, which a label on the object switches on.
import { findCondition } from '../../kube/conditions.ts';
import { isPodActive, statusOf } from '../../kube/pods.ts';
import { seconds } from '../../kube/time.ts';
import { type Container, type ContainerStatus, type KubeObject, Node, Pod } from '../../kube/types.ts';
import { waitingStatus } from '../kubelet/status.ts';
import { annotatedDelay, asksFor, CHAOS, settingOf } from './annotations.ts';
import { answerOf } from './host.ts';
import { type Stage, statusPatch } from './stage.ts';

const WEIGHT = 10_000;

function timing(name: string): Pick<Stage, 'name' | 'weight' | 'delay'> {
  return {
    name,
    weight: (object) => wholeNumber(object, name, 'weight') ?? WEIGHT,
    delay: (object) => annotatedDelay(object, name) ?? [seconds(1), seconds(1)],
  };
}

function wholeNumber(object: KubeObject, stage: string, setting: string): number | undefined {
  const text = settingOf(object, stage, setting) ?? '';
  return /^\d{1,9}$/.test(text) ? Number(text) : undefined;
}

function ended(pod: Pod, container: Container, now: string, how: object): ContainerStatus {
  const status = statusOf(pod, container.name) ?? waitingStatus(container, '');
  const startedAt = status.state.running?.startedAt ?? now;
  const terminated = { exitCode: 0, reason: 'Completed', startedAt, finishedAt: now, ...how };
  return { ...status, ready: false, started: false, state: { terminated } };
}

function podFailure(name: string, list: 'containers' | 'initContainers', reason: string, message: string): Stage<Pod> {
  const isInit = list === 'initContainers';
  return {
    ...timing(name),
    target: Pod,
    matches: (pod) => asksFor(pod, name) && isPodActive(pod) && pod.status.phase === (isInit ? 'Pending' : 'Running'),
    actions(pod, host) {
      const now = answerOf(host, 'Now');
      const chosen = settingOf(pod, name, 'container-name');
      const failure = {
        exitCode: wholeNumber(pod, name, 'exit-code') ?? 1,
        reason: settingOf(pod, name, 'reason') ?? reason,
        message: settingOf(pod, name, 'message') ?? message,
      };
      const statuses = pod.spec[list]?.map((each) => {
        if ((chosen ?? each.name) === each.name) return ended(pod, each, now, failure);
        return isInit ? ended(pod, each, now, {}) : statusOf(pod, each.name);
      });
      const unstarted = pod.spec.containers?.map((each) => waitingStatus(each, 'PodInitializing'));
      const unmet = [...(isInit ? ['Initialized'] : []), 'Ready', 'ContainersReady'];
      return [
        statusPatch({
          phase: 'Failed',
          startTime: pod.status.startTime ?? now,
          conditions: unmet.map((type) => ({ type, status: 'False', reason: 'PodFailed', lastTransitionTime: now })),
          ...(isInit && { initContainerStatuses: statuses }),
          containerStatuses: isInit ? unstarted : statuses,
        }),
      ];
    },
  };
}

export const POD_CHAOS: readonly Stage<Pod>[] = [
  podFailure(CHAOS.container, 'containers', 'containerFailed', 'container failed'),
  podFailure(CHAOS.initContainer, 'initContainers', 'initContainerError', 'initContainer reported errors'),
];

/** It goes on matching a node that it has failed, so that its weight keeps other Stages from mending that. */
export const NODE_CHAOS: Stage<Node> = {
  ...timing(CHAOS.node),
  target: Node,
  matches: (node) => asksFor(node, CHAOS.node) && findCondition(node.status.conditions, 'Ready') !== undefined,
  actions(node, host) {
    const now = answerOf(host, 'Now');
    const reason = settingOf(node, CHAOS.node, 'reason') ?? 'nodeFailed';
    const message = settingOf(node, CHAOS.node, 'message') ?? 'node failed';
    const types = new Set(['Ready', settingOf(node, CHAOS.node, 'type') ?? 'Ready']);
    const conditions = [...types].map((type) => {
      const status = type === 'Ready' ? 'False' : 'True';
      const stands = findCondition(node.status.conditions, type)?.status === status;
      return { type, status, reason, message, ...(!stands && { lastHeartbeatTime: now, lastTransitionTime: now }) };
    });
    return [statusPatch({ conditions })];
  },
};
