// Does for the pods of a replay on a shared cluster what SimKube's webhook does, by watching them.
import { type ComponentContext, onStop } from '../../client/component.ts';
import { Informer } from '../../client/informer.ts';
import { WorkQueue } from '../../client/work-queue.ts';
import { ignoreAlreadyExists, ignoreNotFound } from '../../kube/errors.ts';
import { omit } from '../../kube/json.ts';
import type { Draft } from '../../kube/kind.ts';
import { controllerOf } from '../../kube/owners.ts';
import { formatDuration, timestamp } from '../../kube/time.ts';
import { Pod } from '../../kube/types.ts';
import { RUN_FOR_ANNOTATION, type RunTimes } from '../play/run-times.ts';
import { labelValue, SIMULATION_LABEL, UNTIL_DELETED } from './venue.ts';

const COMPLETE_LABEL = 'simkube.io/kwok-stage-complete';
const COMPLETE_TIME = 'simkube.io/kwok-stage-complete-time';
const ORIGINAL_OWNER = 'static.simkube.io/original-owner';

export interface PodKeeping {
  readonly name: string;
  readonly speed: number;
  readonly runTimes: RunTimes;
  /** Whether a bare pod that someone else deleted while it ran should run again. */
  readonly shouldReschedule: (pod: Pod) => boolean;
}

/** Our nodes read the first annotation, and SimKube's KWOK stages the label and the second. */
function endingAfter(duration: number, now: number): object {
  const annotations = {
    [RUN_FOR_ANNOTATION]: formatDuration(Math.round(duration)),
    [COMPLETE_TIME]: timestamp(now + duration),
  };
  return { metadata: { labels: { [COMPLETE_LABEL]: 'true' }, annotations } };
}

function cloneOf({
  metadata: { name, namespace, labels = {}, annotations = {}, ownerReferences },
  spec,
}: Pod): Draft<Pod> {
  const original = annotations[ORIGINAL_OWNER] ?? name;
  const number = original === name ? 1 : Number(name.slice(name.lastIndexOf('-') + 1)) + 1;
  const untimed = COMPLETE_TIME in annotations ? { [RUN_FOR_ANNOTATION]: UNTIL_DELETED } : {};
  return {
    metadata: {
      name: `${original}-clone-${number}`,
      namespace,
      ownerReferences,
      labels: omit(labels, COMPLETE_LABEL),
      annotations: { ...omit(annotations, COMPLETE_TIME), ...untimed, [ORIGINAL_OWNER]: original },
    },
    spec: omit(spec, 'nodeName'),
  };
}

/** The name under which the trace knows a pod or its clones. */
export const originalNameOf = ({ metadata }: Pod): string => metadata.annotations?.[ORIGINAL_OWNER] ?? metadata.name;

export function keepPods(context: ComponentContext, { name, speed, runTimes, shouldReschedule }: PodKeeping): void {
  const { client, clock, logger } = context;
  const pods = new Informer(Pod, { ...context, labelSelector: `${SIMULATION_LABEL}=${labelValue(name)}` });
  const interrupted = new Map<string, Pod>();
  const queue = new WorkQueue({
    name: 'replay',
    clock,
    logger,
    async process(key) {
      const lost = interrupted.get(key);
      if (lost) await client.create(Pod, cloneOf(lost)).catch(ignoreAlreadyExists);
      interrupted.delete(key);
      const pod = pods.getByKey(key);
      if (pod?.status.phase !== 'Running' || pod.metadata.labels?.[COMPLETE_LABEL]) return;
      const runTime = runTimes.of(pod) ?? Infinity;
      if (runTime === Infinity) return;
      await client.patch(Pod, pod.metadata, 'merge', endingAfter(runTime / speed, clock.now())).catch(ignoreNotFound);
    },
  });
  pods.onChange((pod, previous, key) => {
    const wasRunning = previous?.status.phase === 'Running' && !previous.metadata.deletionTimestamp;
    const isGoing = pod === undefined || pod.metadata.deletionTimestamp !== undefined;
    if (wasRunning && isGoing && !controllerOf(previous) && shouldReschedule(previous)) interrupted.set(key, previous);
    queue.add(key);
  });
  queue.start();
  onStop(context, () => {
    queue.stop();
    pods.stop();
  });
}
