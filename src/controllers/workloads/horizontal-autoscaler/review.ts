import { withCondition } from '../../../kube/conditions.ts';
import { messageOf } from '../../../kube/errors.ts';
import { quote } from '../../../kube/json.ts';
import { type Kind, type ObjectRef, splitApiVersion } from '../../../kube/kind.ts';
import { matches, parseLabelSelector, type Selector } from '../../../kube/selectors.ts';
import { timestamp } from '../../../kube/time.ts';
import {
  type HorizontalPodAutoscaler,
  type HorizontalPodAutoscalerStatus,
  Pod,
  type Scale,
} from '../../../kube/types.ts';
import type { ReconcileContext } from '../../controller.ts';
import { scalableKind } from '../scalable.ts';
import { omitZero } from '../status.ts';
import { limit, type Note, stabilise, WITHIN_RANGE } from './behavior.ts';
import { readMetrics, type Reading } from './metrics.ts';

/** What is remembered of an autoscaler between looks. */
export interface Memory {
  recommendations: Note[];
  changes: Note[];
  /** Of the target's pods, once known. */
  selector?: Selector;
}

interface Decision {
  readonly replicas: number;
  readonly why: string;
}

/** One look at an autoscaler: it reads the scale and the metrics, rescales, and collects the status on the way. */
export class Review {
  readonly #context: ReconcileContext;
  readonly #autoscaler: HorizontalPodAutoscaler;
  readonly #memory: Memory;
  readonly #neighbours: ReadonlyMap<string, Memory>;
  readonly #now: number;
  #status: HorizontalPodAutoscalerStatus;

  /** `neighbours` has the memories of every autoscaler of the namespace, this one included, by name. */
  constructor(
    context: ReconcileContext,
    autoscaler: HorizontalPodAutoscaler,
    memory: Memory,
    neighbours: ReadonlyMap<string, Memory>,
  ) {
    this.#context = context;
    this.#autoscaler = autoscaler;
    this.#memory = memory;
    this.#neighbours = neighbours;
    this.#now = context.clock.now();
    this.#status = autoscaler.status;
  }

  async run(): Promise<HorizontalPodAutoscalerStatus> {
    const target = await this.#readScale();
    if (target) {
      const current = target.scale.spec.replicas ?? 0;
      if (this.#memory.recommendations.length === 0)
        this.#memory.recommendations.push({ time: this.#now, replicas: current });
      this.#status = { ...this.#status, currentReplicas: omitZero(current), currentMetrics: null };
      const decision = await this.#decide(current, target.scale.status.selector);
      if (decision?.replicas === current) this.#status = { ...this.#status, desiredReplicas: current };
      else if (decision) await this.#rescale(target.kind, target.scale, decision);
    }
    // A condition that was set twice during this look has changed only if it ends up different.
    const conditions = this.#status.conditions?.reduce(
      (all, each) => withCondition(all, each),
      this.#autoscaler.status.conditions ?? [],
    );
    return { ...this.#status, conditions };
  }

  get #target(): ObjectRef {
    return { namespace: this.#autoscaler.metadata.namespace, name: this.#autoscaler.spec.scaleTargetRef.name };
  }

  async #readScale(): Promise<{ kind: Kind; scale: Scale } | undefined> {
    const { client } = this.#context;
    const { apiVersion = '', kind: name } = this.#autoscaler.spec.scaleTargetRef;
    const { group } = splitApiVersion(apiVersion);
    try {
      const kind = scalableKind(apiVersion, name) ?? (await client.kindFor(apiVersion, name));
      if (kind === undefined) throw new Error(`no matches for kind ${quote(name)} in group ${quote(group)}`);
      const scale = await client.subresource<Scale>('get', kind, this.#target, 'scale');
      this.#state(
        'AbleToScale',
        true,
        'SucceededGetScale',
        "the HPA controller was able to get the target's current scale",
      );
      return { kind, scale };
    } catch (error) {
      const cause = messageOf(error);
      this.#warn('FailedGetScale', cause);
      this.#state(
        'AbleToScale',
        false,
        'FailedGetScale',
        `the HPA controller was unable to get the target's current scale: ${cause}`,
      );
      return undefined;
    }
  }

  async #decide(current: number, selector: string | undefined): Promise<Decision | undefined> {
    const { spec } = this.#autoscaler;
    const { minReplicas = 1, maxReplicas } = spec;
    if (current === 0 && minReplicas !== 0) {
      this.#state(
        'ScalingActive',
        false,
        'ScalingDisabled',
        'scaling is disabled since the replica count of the target is zero',
      );
      return { replicas: 0, why: '' };
    }
    if (current > maxReplicas)
      return { replicas: maxReplicas, why: 'Current number of replicas above Spec.MaxReplicas' };
    if (current < minReplicas)
      return { replicas: minReplicas, why: 'Current number of replicas below Spec.MinReplicas' };

    const highest = await this.#highestReading(current, selector);
    if (highest === undefined) return undefined;
    const stable = stabilise(spec, current, highest.replicas, this.#memory, this.#now);
    const { replicas, reason, message } = limit(spec, current, stable.replicas, this.#memory, this.#now);
    this.#memory.recommendations.push({ time: this.#now, replicas: highest.replicas });
    this.#state('AbleToScale', true, stable.reason, stable.message);
    this.#state('ScalingLimited', reason !== WITHIN_RANGE, reason, message);
    return { replicas, why: highest.replicas > current ? `${highest.title} above target` : 'All metrics below target' };
  }

  /** With some metrics missing, the rest may scale the target up but never down. */
  async #highestReading(current: number, selectorText: string | undefined): Promise<Reading | undefined> {
    const selector = this.#selectorFrom(selectorText);
    if (selector === undefined) return undefined;
    const all = await readMetrics(this.#context, this.#autoscaler, selector, current);
    const failures = all.filter((each) => 'reason' in each);
    const [highest] = all.filter((each) => 'replicas' in each).sort((a, b) => b.replicas - a.replicas);
    this.#status = {
      ...this.#status,
      currentMetrics: all.map((each) => ('status' in each ? each.status : { type: '' })),
    };
    for (const { reason, message } of failures) this.#warn(reason, message);
    const [first] = failures;
    if (first && (highest === undefined || highest.replicas < current)) {
      const count = `${failures.length} invalid out of ${all.length}`;
      this.#warn(
        'FailedComputeMetricsReplicas',
        `invalid metrics (${count}), first error is: ${first.context}: ${first.message}`,
      );
      this.#state(
        'ScalingActive',
        false,
        first.reason,
        `the HPA was unable to compute the replica count: ${first.message}`,
      );
      return undefined;
    }
    if (highest)
      this.#state(
        'ScalingActive',
        true,
        'ValidMetricFound',
        `the HPA was able to successfully calculate a replica count from ${highest.title}`,
      );
    return highest;
  }

  #selectorFrom(text: string | undefined): Selector | undefined {
    if (!text) {
      this.#warn('SelectorRequired', 'selector is required');
      this.#state('ScalingActive', false, 'InvalidSelector', "the HPA target's scale is missing a selector");
      return undefined;
    }
    const selector = (this.#memory.selector = parseLabelSelector(text));
    const pods = this.#context.informers.of(Pod).select(this.#target.namespace, selector);
    const sharing = [...this.#neighbours]
      .filter(([, other]) => pods.some(({ metadata }) => matches(other.selector, metadata.labels)))
      .map(([name]) => `{${name} ${this.#target.namespace}}`);
    if (sharing.length <= 1) return selector;
    const message = `pods by selector ${text} are controlled by multiple HPAs: [${sharing.join(' ')}]`;
    this.#warn('AmbiguousSelector', message);
    this.#state('ScalingActive', false, 'AmbiguousSelector', message);
    return undefined;
  }

  async #rescale(kind: Kind, scale: Scale, { replicas, why }: Decision): Promise<void> {
    const { client, events } = this.#context;
    const summary = `New size: ${replicas}; reason: ${why}`;
    try {
      await client.subresource('update', kind, this.#target, 'scale', { ...scale, spec: { replicas } });
    } catch (error) {
      this.#warn('FailedRescale', `${summary}; error: ${messageOf(error)}`);
      this.#state(
        'AbleToScale',
        false,
        'FailedUpdateScale',
        `the HPA controller was unable to update the target scale: ${messageOf(error)}`,
      );
      return;
    }
    events.normal(this.#autoscaler, 'SuccessfulRescale', summary);
    this.#memory.changes.push({ time: this.#now, replicas: replicas - (scale.spec.replicas ?? 0) });
    this.#state(
      'AbleToScale',
      true,
      'SucceededRescale',
      `the HPA controller was able to update the target scale to ${replicas}`,
    );
    this.#status = { ...this.#status, desiredReplicas: replicas, lastScaleTime: timestamp(this.#now) };
  }

  #warn(reason: string, message: string): void {
    this.#context.events.warning(this.#autoscaler, reason, message);
  }

  #state(type: string, holds: boolean, reason: string, message: string): void {
    const condition = {
      type,
      status: holds ? 'True' : 'False',
      lastTransitionTime: timestamp(this.#now),
      reason,
      message,
    };
    this.#status = { ...this.#status, conditions: withCondition(this.#status.conditions, condition) };
  }
}
