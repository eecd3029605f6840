// A Job's pods: how they are made, and what the end of one means.
import { findCondition } from '../../../kube/conditions.ts';
import { equal } from '../../../kube/json.ts';
import { keyOf } from '../../../kube/kind.ts';
import { isPodActive, isPodReady } from '../../../kube/pods.ts';
import { seconds } from '../../../kube/time.ts';
import type { Container, ContainerStatus, Job, Pod, PodFailurePolicyRule } from '../../../kube/types.ts';
import { type NewPod, podFromTemplate } from '../pod-control.ts';

/** Keeps a pod in being until its end has been counted. */
export const TRACKING = 'batch.kubernetes.io/job-tracking';
const INDEX = 'batch.kubernetes.io/job-completion-index';
const FAILURES = 'batch.kubernetes.io/job-index-failure-count';
const IGNORED_FAILURES = 'batch.kubernetes.io/job-index-ignored-failure-count';
const LONGEST_PREFIX = 58;
const INDEX_VARIABLE = {
  name: 'JOB_COMPLETION_INDEX',
  valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: `metadata.labels['${INDEX}']` } },
};

export const isTracked = ({ metadata }: Pod): boolean => metadata.finalizers?.includes(TRACKING) === true;
export const isIndexed = ({ spec }: Job): boolean => spec.completionMode === 'Indexed';

/** Whether a terminating pod is waited for, instead of counting as failed at once. */
export const awaitsTermination = ({ spec }: Job): boolean =>
  spec.podReplacementPolicy === 'Failed' || spec.podFailurePolicy !== undefined;

export function hasFailed(job: Job, { metadata, status: { phase } }: Pod): boolean {
  return (
    phase === 'Failed' || (phase !== 'Succeeded' && metadata.deletionTimestamp !== undefined && !awaitsTermination(job))
  );
}

/** NaN unless the pod has an index that the Job still has. */
export function indexOf({ spec }: Job, { metadata }: Pod): number {
  const text = metadata.annotations?.[INDEX] ?? '';
  return /^\d+$/.test(text) && Number(text) < (spec.completions ?? 0) ? Number(text) : NaN;
}

const restartsIn = (statuses: readonly ContainerStatus[] | undefined): number =>
  statuses?.reduce((sum, { restartCount }) => sum + restartCount, 0) ?? 0;

export const restartsOf = ({ status }: Pod): number =>
  restartsIn(status.initContainerStatuses) + restartsIn(status.containerStatuses);

/** Whether both are active, and alike in all that decides their Job's status and what it does. */
export function runsAlike(pod: Pod, previous: Pod): boolean {
  const { labels, annotations, finalizers } = previous.metadata;
  return (
    isPodActive(pod) &&
    isPodActive(previous) &&
    isPodReady(pod) === isPodReady(previous) &&
    restartsOf(pod) === restartsOf(previous) &&
    equal(pod.metadata.labels, labels) &&
    equal(pod.metadata.annotations, annotations) &&
    equal(pod.metadata.finalizers, finalizers)
  );
}

export function finishTime({ metadata, status }: Pod): number {
  const ends = (status.containerStatuses ?? []).map(({ state }) => Date.parse(state.terminated?.finishedAt ?? ''));
  if (ends.length > 0 && ends.every(Number.isFinite)) return Math.max(...ends);
  const ready = findCondition(status.conditions, 'Ready');
  if (ready?.status === 'False' && ready.lastTransitionTime) return Date.parse(ready.lastTransitionTime);
  if (metadata.deletionTimestamp)
    return Date.parse(metadata.deletionTimestamp) - seconds(metadata.deletionGracePeriodSeconds ?? 0);
  return Date.parse(metadata.creationTimestamp);
}

/** What the pod failure policy makes of a failed pod. */
export function judgeFailure({ spec }: Job, pod: Pod): { readonly action: string; readonly message?: string } {
  for (const [position, rule] of (spec.podFailurePolicy?.rules ?? []).entries()) {
    const match = describeMatch(rule, pod);
    if (match) return { action: rule.action, message: `${match} matching ${rule.action} rule at index ${position}` };
  }
  return { action: 'Count' };
}

function describeMatch(
  { onExitCodes, onPodConditions }: PodFailurePolicyRule,
  { metadata, status }: Pod,
): string | undefined {
  if (!onExitCodes) {
    const met = status.conditions?.find((each) =>
      onPodConditions?.some(({ type, status }) => type === each.type && status === each.status),
    );
    return met && `Pod ${keyOf(metadata)} has condition ${met.type}`;
  }
  const { containerName, operator, values } = onExitCodes;
  for (const { name, state } of [...(status.containerStatuses ?? []), ...(status.initContainerStatuses ?? [])]) {
    const code = state.terminated?.exitCode;
    if (!code || (containerName ?? name) !== name || values?.includes(code) !== (operator === 'In')) continue;
    return `Container ${name} for pod ${keyOf(metadata)} failed with exit code ${code}`;
  }
  return undefined;
}

/** How often a pod's index had failed before it was made. */
export function earlierFailures({ metadata: { annotations } }: Pod): {
  readonly counted: number;
  readonly ignored: number;
} {
  return { counted: Number(annotations?.[FAILURES]) || 0, ignored: Number(annotations?.[IGNORED_FAILURES]) || 0 };
}

export function jobPod(job: Job): NewPod {
  const pod = podFromTemplate(job, job.spec.template);
  const finalizers = [...new Set(pod.metadata.finalizers).add(TRACKING)];
  return { ...pod, metadata: { ...pod.metadata, finalizers } };
}

/** `lastFailures` holds the pods that these replace, whose counts they carry on. */
export function indexedPods(job: Job, indexes: readonly number[], lastFailures: ReadonlyMap<number, Pod>): NewPod[] {
  const pod = jobPod(job);
  const { name } = job.metadata;
  const told = (container: Container): Container =>
    container.env?.some((each) => each.name === INDEX_VARIABLE.name)
      ? container
      : { ...container, env: [...(container.env ?? []), INDEX_VARIABLE] };
  const spec = {
    ...pod.spec,
    initContainers: pod.spec.initContainers?.map(told),
    containers: pod.spec.containers.map(told),
  };
  return indexes.map((index) => {
    const suffix = `-${index}-`;
    const counts =
      job.spec.backoffLimitPerIndex === undefined ? undefined : failureAnnotations(job, lastFailures.get(index));
    const metadata = {
      ...pod.metadata,
      generateName: name.slice(0, LONGEST_PREFIX - suffix.length) + suffix,
      labels: { ...pod.metadata.labels, [INDEX]: String(index) },
      annotations: { ...pod.metadata.annotations, [INDEX]: String(index), ...counts },
    };
    return { ...pod, metadata, spec: { ...spec, hostname: `${name}-${index}` } };
  });
}

function failureAnnotations(job: Job, replaced: Pod | undefined): Record<string, string> {
  if (replaced === undefined) return { [FAILURES]: '0' };
  let { counted, ignored } = earlierFailures(replaced);
  if (judgeFailure(job, replaced).action === 'Ignore') ignored++;
  else counted++;
  return { [FAILURES]: String(counted), ...(ignored > 0 && { [IGNORED_FAILURES]: String(ignored) }) };
}
