// What the scheduler tells the API.
import type { ComponentContext } from '../client/component.ts';
import { eventName } from '../client/events.ts';
import { findCondition, withCondition } from '../kube/conditions.ts';
import { ignoreNotFound, messageOf } from '../kube/errors.ts';
import { keyOf } from '../kube/kind.ts';
import { microTimestamp } from '../kube/time.ts';
import { EventV1, type ObjectReference, Pod, type PodCondition } from '../kube/types.ts';
import { PREEMPTION_REASON } from './preemption.ts';

const LONGEST_NOTE = 1024;
const HOST = 'kubetwin';

interface Happening {
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly action: string;
  readonly note: string;
  readonly related?: ObjectReference;
}

function referenceTo({ metadata: { namespace, name, uid, resourceVersion } }: Pod): ObjectReference {
  return { kind: 'Pod', namespace, name, uid, apiVersion: 'v1', resourceVersion };
}

export class Writer {
  readonly #context: ComponentContext;
  #latestTime = { now: Number.NaN, text: '' };

  constructor(context: ComponentContext) {
    this.#context = context;
  }

  async bind(pod: Pod, nodeName: string, schedulerName: string): Promise<void> {
    const { name, namespace, uid } = pod.metadata;
    await this.#context.client.subresource('create', Pod, pod.metadata, 'binding', {
      apiVersion: 'v1',
      kind: 'Binding',
      metadata: { name, namespace, uid },
      target: { kind: 'Node', name: nodeName },
    });
    const note = `Successfully assigned ${keyOf(pod.metadata)} to ${nodeName}`;
    await this.#record(pod, schedulerName, { type: 'Normal', reason: 'Scheduled', action: 'Binding', note });
  }

  /** Says why the pod waits, unless it says so already. */
  async explain(
    { metadata }: Pod,
    schedulerName: string,
    why: { readonly reason: 'Unschedulable' | 'SchedulerError'; readonly message: string },
    nominatedNodeName: string | undefined,
  ): Promise<void> {
    const pod = this.#context.informers.of(Pod).get(metadata);
    if (pod?.metadata.uid !== metadata.uid || pod.spec.nodeName) return;
    const said = findCondition(pod.status.conditions, 'PodScheduled');
    const isRenominated = pod.status.nominatedNodeName !== nominatedNodeName;
    if (said?.reason === why.reason && said.message === why.message && !isRenominated) return;
    const note = why.message.length > LONGEST_NOTE ? `${why.message.slice(0, LONGEST_NOTE - 4)} ...` : why.message;
    await Promise.all([
      this.#record(pod, schedulerName, { type: 'Warning', reason: 'FailedScheduling', action: 'Scheduling', note }),
      this.#setCondition(
        pod,
        { type: 'PodScheduled', status: 'False', ...why },
        isRenominated ? { nominatedNodeName: nominatedNodeName ?? null } : {},
      ),
    ]);
  }

  async preempt(victim: Pod, preemptor: Pod, nodeName: string, schedulerName: string): Promise<void> {
    const { client } = this.#context;
    const message = `${schedulerName}: preempting to accommodate a higher priority pod`;
    await this.#setCondition(victim, { type: 'DisruptionTarget', status: 'True', reason: PREEMPTION_REASON, message });
    await client.delete(Pod, victim.metadata, { preconditions: { uid: victim.metadata.uid } }).catch(ignoreNotFound);
    await this.#record(victim, schedulerName, {
      type: 'Normal',
      reason: 'Preempted',
      action: 'Preempting',
      note: `Preempted by pod ${preemptor.metadata.uid} on node ${nodeName}`,
      related: referenceTo(preemptor),
    });
  }

  async #setCondition(
    pod: Pod,
    said: Omit<PodCondition, 'lastProbeTime' | 'lastTransitionTime'>,
    more = {},
  ): Promise<void> {
    const { client, clock } = this.#context;
    const { generation: observedGeneration } = pod.metadata;
    const fresh = { ...said, observedGeneration, lastProbeTime: null, lastTransitionTime: clock.timestamp() };
    const condition = findCondition(withCondition<PodCondition>(pod.status.conditions, fresh), said.type);
    const patch = { status: { conditions: [condition], ...more } };
    await client.patch(Pod, pod.metadata, 'strategic', patch, { subresource: 'status' }).catch(ignoreNotFound);
  }

  /** The Events of a burst share one string. */
  #eventTime(): string {
    const now = this.#context.clock.now();
    if (now !== this.#latestTime.now) this.#latestTime = { now, text: microTimestamp(now) };
    return this.#latestTime.text;
  }

  #record(pod: Pod, schedulerName: string, happening: Happening): Promise<void> | undefined {
    const eventTime = this.#eventTime();
    return this.#context.clock.atLeisure(() => this.#createEvent(pod, schedulerName, happening, eventTime));
  }

  async #createEvent(pod: Pod, schedulerName: string, happening: Happening, eventTime: string): Promise<void> {
    const { client, clock, logger } = this.#context;
    const { name, namespace } = pod.metadata;
    try {
      await client.create(EventV1, {
        apiVersion: EventV1.apiVersion,
        kind: EventV1.kind,
        metadata: { name: eventName(name, clock), namespace },
        eventTime,
        reportingController: schedulerName,
        reportingInstance: `${schedulerName}-${HOST}`,
        regarding: referenceTo(pod),
        ...happening,
      });
    } catch (error) {
      logger.debug(`an Event was dropped: ${messageOf(error)}`);
    }
  }
}
