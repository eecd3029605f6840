// How fast failed nodes are emptied. When many fail at once the network is the likelier culprit, so it slows or stops.
import { own } from '../../kube/json.ts';
import { seconds } from '../../kube/time.ts';
import { Node } from '../../kube/types.ts';
import type { ReconcileContext } from '../controller.ts';
import { isNodeReady } from './health.ts';

const NORMAL_INTERVAL = seconds(10);
const SLOW_INTERVAL = seconds(100);
const UNHEALTHY_SHARE = 0.55;
const LARGE_ZONE = 50;

interface Zone {
  size: number;
  unready: number;
  /** The nodes that await their turn, in order. Only the first has a timer. */
  readonly line: Set<string>;
  lastTurn: number;
}

const zoneKey = ({ metadata: { labels } }: Node): string =>
  `${own(labels, 'topology.kubernetes.io/region')} ${own(labels, 'topology.kubernetes.io/zone')}`;
const counts = ({ metadata }: Node): boolean =>
  own(metadata.labels, 'node.kubernetes.io/exclude-disruption') === undefined;

function intervalOf({ size, unready }: Zone): number {
  if (unready === size || unready <= 2 || unready / size < UNHEALTHY_SHARE) return NORMAL_INTERVAL;
  return size > LARGE_ZONE ? SLOW_INTERVAL : Infinity;
}

export class EvictionPace {
  readonly #context: ReconcileContext;
  readonly #zones = new Map<string, Zone>();
  #ready = 0;

  constructor(context: ReconcileContext) {
    this.#context = context;
    context.watch(Node, (node, previous) => {
      if (
        node?.metadata.labels === previous?.metadata.labels &&
        node &&
        previous &&
        isNodeReady(node) === isNodeReady(previous)
      )
        return;
      const wasSuspended = this.suspended;
      if (previous) this.#count(previous, -1);
      if (node) this.#count(node, 1);
      if (previous && (!node || isNodeReady(node) || zoneKey(node) !== zoneKey(previous)))
        this.#zoneOf(previous).line.delete(previous.metadata.name);
      for (const each of [node, previous]) if (each) this.#callNext(this.#zoneOf(each));
      if (wasSuspended !== this.suspended)
        for (const { metadata } of context.informers.of(Node).list()) context.enqueue(metadata);
    });
  }

  /** With no node ready, pods have nowhere better to go. */
  get suspended(): boolean {
    return this.#ready === 0;
  }

  /** How long the node must still wait; Infinity if it will be called. */
  wait(node: Node): number {
    const zone = this.#zoneOf(node);
    const { name } = node.metadata;
    const [first] = zone.line.add(name);
    const interval = intervalOf(zone);
    if (first !== name || interval === Infinity) return Infinity;
    return Math.max(0, zone.lastTurn + interval - this.#context.clock.now());
  }

  /** Tells that the node has its taint, so that the wait of the next one begins. */
  served(node: Node): void {
    const zone = this.#zoneOf(node);
    if (!zone.line.delete(node.metadata.name)) return;
    zone.lastTurn = this.#context.clock.now();
    this.#callNext(zone);
  }

  #callNext({ line: [name] }: Zone): void {
    if (name) this.#context.enqueue({ name });
  }

  #count(node: Node, change: number): void {
    if (!counts(node)) return;
    const zone = this.#zoneOf(node);
    zone.size += change;
    if (isNodeReady(node)) this.#ready += change;
    else zone.unready += change;
  }

  #zoneOf(node: Node): Zone {
    const key = zoneKey(node);
    const zone = this.#zones.get(key) ?? { size: 0, unready: 0, line: new Set(), lastTurn: -Infinity };
    this.#zones.set(key, zone);
    return zone;
  }
}
