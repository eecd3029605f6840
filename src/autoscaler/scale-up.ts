// Adds nodes for the pods that the scheduler has found no place for.
import { onStop } from '../client/component.ts';
import { findCondition } from '../kube/conditions.ts';
import { isPodActive } from '../kube/pods.ts';
import { parseDuration, seconds } from '../kube/time.ts';
import { DaemonSet, type Node, Pod } from '../kube/types.ts';
import type { Member } from '../node/fleet.ts';
import { capacityOf, DEFAULT_ZONES, isAutoscaled, type NodeGroup, type NodeTemplate } from '../node/groups.ts';
import type { PodInfo } from '../scheduler/state/node-info.ts';
import { Resources } from '../scheduler/state/resources.ts';
import type { Scenario } from '../scheduler/what-if.ts';
import type { Arrivals } from './arrivals.ts';
import { type Estimate, estimate, type Offer } from './estimate.ts';
import { chooseOption, type PriorityOf } from './expanders.ts';
import { maxOf, Totals } from './limits.ts';
import { annotationOf, gpusIn, isDaemonPod, isExpendable } from './marks.ts';
import type { Scope } from './scope.ts';
import { nodeFrom, Packer, sketchNode } from './sketch.ts';

/** Pods tend to come in bursts, and one larger step packs better than several small ones. */
const BURST = seconds(2);
const GPU_BURST = seconds(30);

interface Waiting {
  readonly since: number;
  pod: Pod;
  /** Of the version of the pod that the latest scan saw. */
  info?: PodInfo;
  /** What its latest `NotTriggerScaleUp` Event said. */
  told?: string;
}

export interface Growth {
  readonly group: NodeGroup;
  /** For each new node. Undefined leaves the choice to the fleet. */
  readonly zones: readonly (string | undefined)[];
  readonly pods: readonly PodInfo[];
}

const isUnschedulable = (pod: Pod): boolean =>
  !pod.spec.nodeName &&
  isPodActive(pod) &&
  findCondition(pod.status.conditions, 'PodScheduled')?.reason === 'Unschedulable';

function tally(reasons: readonly string[]): string {
  const counts = new Map<string, number>();
  for (const reason of reasons) counts.set(reason, (counts.get(reason) ?? 0) + 1);
  return [...counts].map(([reason, count]) => `${count} ${reason}`).join(', ');
}

export class ScaleUp {
  readonly #scope: Scope;
  readonly #arrivals: Arrivals;
  readonly #priorities: PriorityOf;
  readonly #waiting = new Map<string, Waiting>();
  /** Every scan sketches them. A group that changes is a new object. */
  readonly #comingNodes = new WeakMap<Member, { readonly group: NodeGroup; readonly node: Node }>();
  /** By zone: a node like a group's next. */
  readonly #samples = new WeakMap<NodeGroup, Map<string, NodeTemplate>>();

  constructor(scope: Scope, arrivals: Arrivals, priorities: PriorityOf) {
    this.#scope = scope;
    this.#arrivals = arrivals;
    this.#priorities = priorities;
    const { context, settings } = scope;
    const onPod = (pod: Pod | undefined, previous: Pod | undefined, key: string): void => {
      if (previous?.spec.nodeName && (pod ?? previous).spec.nodeName) return;
      if (!pod || !isUnschedulable(pod) || isDaemonPod(pod) || isExpendable(pod, settings)) {
        return void this.#waiting.delete(key);
      }
      const known = this.#waiting.get(key);
      if (known) known.pod = pod;
      else this.#waiting.set(key, { pod, since: Date.parse(pod.metadata.creationTimestamp) });
      scope.wake();
    };
    onStop(context, context.informers.of(Pod).onChange(onPod));
    onStop(
      context,
      context.informers.of(DaemonSet).onChange(() => scope.wake()),
    );
  }

  /** Leaves in the scenario the nodes that are on their way, and the waiting pods that have a place to come. */
  plan(scenario: Scenario): Growth | undefined {
    if (this.#waiting.size === 0) return this.#towardsMinimum();
    const { context, settings } = this.#scope;
    const daemonSets = context.informers.of(DaemonSet).list();
    this.#sketchArrivals(scenario, daemonSets);
    const homeless = this.#withoutPlace(scenario).filter((info) => this.#hasWaited(info, this.#delayFor(info.pod)));
    const hasGpus = homeless.some(({ template }) => gpusIn(template.requests) > 0);
    if (!homeless.some((info) => this.#hasWaited(info, hasGpus ? GPU_BURST : BURST))) return this.#towardsMinimum();

    const totals = new Totals(scenario.nodes, settings);
    if (totals.isFull) {
      this.#scope.announce(
        'Warning',
        'MaxNodesTotalReached',
        `Max total nodes in cluster reached: ${settings.maxNodesTotal}`,
      );
    }
    const offers = this.#groups().map((group) => this.#offerOf(group, totals));
    const estimates = offers.flatMap((offer) =>
      typeof offer === 'string' ? [] : estimate(scenario, offer, homeless, daemonSets),
    );
    this.#explain(
      homeless,
      estimates,
      offers.filter((offer) => typeof offer === 'string'),
    );
    const options = estimates.filter(({ pods }) => pods.length > 0);
    const best = chooseOption(options, settings.expander, this.#priorities, context.random);
    return best ? { group: best.offer.group, zones: best.zones, pods: best.pods } : this.#towardsMinimum();
  }

  carryOut({ group, zones, pods }: Growth): void {
    const { fleet, events } = this.#scope;
    const from = fleet.sizeOf(group.name);
    const [to, max] = [from + zones.length, maxOf(group)];
    for (const zone of zones) fleet.grow(group.name, zone);
    const message = `Scale-up: group ${group.name} size set to ${to} instead of ${from} (max: ${max})`;
    this.#scope.announce('Normal', 'ScaledUpGroup', message);
    for (const { pod } of pods) {
      events.normal(pod, 'TriggeredScaleUp', `pod triggered scale-up: [{${group.name} ${from}->${to} (max: ${max})}]`);
    }
  }

  #groups(): NodeGroup[] {
    return this.#scope.fleet.groups().filter(isAutoscaled);
  }

  #sketchArrivals(scenario: Scenario, daemonSets: readonly DaemonSet[]): void {
    const { fleet } = this.#scope;
    const groups = new Map(fleet.groups().map((group) => [group.name, group]));
    for (const member of this.#arrivals.coming.values()) {
      const group = groups.get(member.group);
      if (group) sketchNode(scenario, this.#nodeOf(group, member), daemonSets);
    }
  }

  #nodeOf(group: NodeGroup, member: Member): Node {
    const known = this.#comingNodes.get(member);
    if (known?.group === group) return known.node;
    const node = nodeFrom(this.#scope.fleet.templateOf(group, member), member.name);
    this.#comingNodes.set(member, { group, node });
    return node;
  }

  /** A pod that has preempted others has its place. Of the rest, the most important, then the largest, get what room there is. */
  #withoutPlace(scenario: Scenario): PodInfo[] {
    const unplaced: PodInfo[] = [];
    for (const waiting of this.#waiting.values()) {
      const { pod } = waiting;
      if (waiting.info?.pod !== pod) waiting.info = scenario.describe(pod);
      const { nominatedNodeName } = pod.status;
      if (nominatedNodeName && scenario.nodes.has(nominatedNodeName)) scenario.addPod(pod, nominatedNodeName);
      else unplaced.push(waiting.info);
    }
    const packer = new Packer(scenario, scenario.slots);
    const hopeless = new Set<string>();
    return unplaced
      .sort(
        ({ template: a }, { template: b }) =>
          b.priority - a.priority || b.requests.cpu - a.requests.cpu || b.requests.memory - a.requests.memory,
      )
      .filter((info) => (hopeless.has(info.template.id) || !packer.place(info)) && hopeless.add(info.template.id));
  }

  #delayFor(pod: Pod): number {
    const stated = annotationOf(pod, 'pod-scale-up-delay');
    const own = stated === undefined ? 0 : (parseDuration(stated) ?? 0);
    return Math.max(own, this.#scope.settings.newPodScaleUpDelay);
  }

  #hasWaited({ key }: PodInfo, time: number): boolean {
    return this.#scope.hasCome((this.#waiting.get(key)?.since ?? 0) + time);
  }

  /** Or else the reason why the group cannot grow. */
  #offerOf(group: NodeGroup, totals: Totals): Offer | string {
    const { fleet, settings } = this.#scope;
    const members = fleet.members(group.name);
    const capacity = new Resources(capacityOf(group));
    const limits = [[maxOf(group) - members.length, 'max node group size reached'] as const, ...totals.room(capacity)];
    const reached = limits.find(([room]) => room <= 0);
    if (reached) return reached[1];
    if (this.#arrivals.isBackedOff(group.name)) return 'in backoff after failed scale-up';
    const zones = (group.zones?.length ? group.zones : DEFAULT_ZONES).map((name) => ({
      name,
      size: members.filter(({ zone }) => zone === name).length,
      template: this.#sampleOf(group, name),
    }));
    return { group, capacity, zones, room: Math.min(settings.maxNodesPerScaleUp, ...limits.map(([room]) => room)) };
  }

  #sampleOf(group: NodeGroup, zone: string): NodeTemplate {
    const byZone = this.#samples.get(group) ?? new Map<string, NodeTemplate>();
    const sample = byZone.get(zone) ?? this.#scope.fleet.templateOf(group, { index: 1, zone, address: '0.0.0.0' });
    this.#samples.set(group, byZone.set(zone, sample));
    return sample;
  }

  /** Tells each pod that no group can help why that is, once for each reason. */
  #explain(pods: readonly PodInfo[], estimates: readonly Estimate[], closed: readonly string[]): void {
    const helped = new Set(estimates.flatMap((each) => each.pods));
    for (const info of pods) {
      const refusals = estimates.map((each) => each.refusals.get(info.template.id));
      const waiting = this.#waiting.get(info.key);
      if (waiting === undefined || helped.has(info) || refusals.includes(undefined)) continue;
      const message = `pod didn't trigger scale-up: ${tally([...refusals.flatMap((each) => each ?? []), ...closed])}`;
      if (waiting.told !== message) this.#scope.events.normal(info.pod, 'NotTriggerScaleUp', message);
      waiting.told = message;
    }
  }

  #towardsMinimum(): Growth | undefined {
    const { fleet, settings } = this.#scope;
    if (!settings.enforceNodeGroupMinSize) return undefined;
    const lackOf = ({ name, min = 0 }: NodeGroup): number => min - fleet.sizeOf(name);
    const group = this.#groups().find((each) => lackOf(each) > 0 && !this.#arrivals.isBackedOff(each.name));
    return group && { group, zones: Array.from({ length: lackOf(group) }, () => undefined), pods: [] };
  }
}
