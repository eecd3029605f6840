// The labels and annotations with which KWOK's users steer its stock stages. They work here without those stages.
import { own } from '../../kube/json.ts';
import { controllerOf } from '../../kube/owners.ts';
import { parseDuration, seconds } from '../../kube/time.ts';
import type { KubeObject, Pod } from '../../kube/types.ts';
import type { Behaviour, Span } from '../providers/simulated/behaviour.ts';

const DOMAIN = '.stage.kwok.x-k8s.io';
const START_STAGES = ['pod-create', 'pod-ready'];
const INIT_STAGES = ['pod-init-container-running', 'pod-init-container-completed'];

export const CHAOS = {
  container: 'pod-container-running-failed',
  initContainer: 'pod-init-container-running-failed',
  node: 'node-not-ready',
} as const;
const CHAOS_LABELS = Object.values(CHAOS).map((stage) => stage + DOMAIN);

export const asksFor = ({ metadata }: KubeObject, stage: string): boolean =>
  own(metadata.labels, stage + DOMAIN) === 'true';

export const asksForChaos = ({ metadata: { labels } }: KubeObject): boolean =>
  labels !== undefined && CHAOS_LABELS.some((label) => labels[label] === 'true');

export const settingOf = ({ metadata }: KubeObject, stage: string, setting: string): string | undefined =>
  own(metadata.annotations, `${stage}${DOMAIN}/${setting}`) || undefined;

/** Jitter is the upper bound of a wait, and wins where it is the shorter. */
export function spanOf(duration: number, jitter = duration): Span {
  return [Math.max(Math.min(duration, jitter), 0), Math.max(jitter, 0)];
}

/** Undefined if the object says nothing about the stage's delay. */
export function annotatedDelay(object: KubeObject, stage: string): Span | undefined {
  const [delay, jitter] = ['delay', 'jitter-delay'].map((key) => parseDuration(settingOf(object, stage, key) ?? ''));
  return (delay ?? jitter) === undefined ? undefined : spanOf(delay ?? seconds(1), jitter);
}

function hasSettings({ metadata: { annotations } }: Pod): boolean {
  for (const key in annotations) if (key.includes(DOMAIN)) return true;
  return false;
}

/** The delays of the stages that the user has not defined, as times of the built-in steps. */
export function annotatedBehaviour(pod: Pod, isDefined: (stage: string) => boolean): Behaviour | undefined {
  if (!hasSettings(pod)) return undefined;
  const total = (stages: readonly string[]): Span | undefined => {
    const spans = stages.map((stage) => (isDefined(stage) ? undefined : annotatedDelay(pod, stage)));
    return spans.reduce((sum, span) => (sum && span ? [sum[0] + span[0], sum[1] + span[1]] : (sum ?? span)));
  };
  const starting = pod.spec.initContainers ? [...START_STAGES, ...INIT_STAGES] : START_STAGES;
  const startAfter = pod.status.phase === 'Pending' ? total(starting) : undefined;
  const runFor = controllerOf(pod)?.kind === 'Job' ? total(['pod-complete']) : undefined;
  const stopAfter = total(['pod-delete']);
  return { ...(startAfter && { startAfter }), ...(runFor && { runFor }), ...(stopAfter && { stopAfter }) };
}
