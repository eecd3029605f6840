// Keeps the cluster's state and the queue in step with the API: which pods wait, and what might let them in.
import { type ComponentContext, onStop } from '../client/component.ts';
import type { Timer } from '../clock/clock.ts';
import { equal } from '../kube/json.ts';
import { isTerminal } from '../kube/pods.ts';
import { seconds } from '../kube/time.ts';
import { Node, Pod } from '../kube/types.ts';
import type { Profiles } from './profile.ts';
import { type Group, SchedulingQueue, type Waiting } from './queue.ts';
import type { ClusterState, Placement } from './state/cluster-state.ts';
import type { NodeInfo } from './state/node-info.ts';

export interface BacklogListener {
  /** There may be work in the queue. */
  wake(): void;
  /** A pod, or an object that a plugin reads, has changed or gone. */
  changed(uid: string): void;
}

/** Up to this many pairs of a stuck group and a node, a change to a node brings every message up to date. */
const CHEAP_RETRY = 5000;
const FIRST_RETRY = seconds(1);
const LONGEST_RETRY = seconds(1000);

export class Backlog {
  readonly queue = new SchedulingQueue();
  readonly #context: ComponentContext;
  readonly #state: ClusterState;
  readonly #profiles: Profiles;
  readonly #listener: BacklogListener;
  /** By plugin name: the pods that it holds back. */
  readonly #held = new Map<string, Set<string>>();
  readonly #failures = new Map<string, { readonly count: number; timer: Timer | undefined }>();
  #arrivals = 0;

  constructor(context: ComponentContext, state: ClusterState, profiles: Profiles, listener: BacklogListener) {
    this.#context = context;
    this.#state = state;
    this.#profiles = profiles;
    this.#listener = listener;
  }

  watch(): void {
    const { informers } = this.#context;
    const unwatch = [
      informers.of(Node).onChange((node, _, name) => this.#onNode(node, name)),
      informers.of(Pod).onChange((pod, previous, key) => this.#onPod(pod, previous, key)),
      ...this.#profiles.kinds.map((kind) =>
        informers.of(kind).onChange((object, previous) => {
          this.queue.consider({ type: 'object', kind, object, previous });
          if (previous) this.#listener.changed(previous.metadata.uid);
          for (const plugin of this.#profiles.gates) {
            if (plugin.reads?.includes(kind)) for (const key of this.#held.get(plugin.name) ?? []) this.#readmit(key);
          }
          this.#listener.wake();
        }),
      ),
    ];
    onStop(this.#context, () => {
      for (const stop of unwatch) stop();
      for (const { timer } of this.#failures.values()) timer?.cancel();
    });
  }

  /** Counts the pod on the node at once, so that the next pod need not wait for the binding. */
  assume(waiting: Waiting, node: NodeInfo): void {
    this.#withdraw(waiting.key);
    this.queue.consider({ type: 'pod-placed', other: this.#state.place(waiting, node.name) });
  }

  /** Takes a pod that met an error out of the queue, or off the node that it was assumed on, for a while. */
  retryLater(key: string, uid: string): void {
    const { clock, informers, signal } = this.#context;
    const pod = informers.of(Pod).getByKey(key);
    if (signal.aborted || pod?.metadata.uid !== uid || pod.spec.nodeName) return;
    this.#withdraw(key);
    this.#vacate(key);
    const earlier = this.#failures.get(key);
    earlier?.timer?.cancel();
    const count = earlier?.count ?? 0;
    const timer = clock.after(Math.min(FIRST_RETRY * 2 ** count, LONGEST_RETRY), () => {
      this.#failures.set(key, { count: count + 1, timer: undefined });
      this.#readmit(key);
      this.#listener.wake();
    });
    this.#failures.set(key, { count, timer });
    this.#listener.wake();
  }

  /** Promises a node to a waiting pod, or takes the promise back. The pod moves to a group of its own. */
  nominate(waiting: Waiting, node: NodeInfo | undefined): Group {
    this.#withdraw(waiting.key);
    return this.#enqueue({ ...waiting, nominated: node });
  }

  #onNode(node: Node | undefined, name: string): void {
    const improved = node && this.#state.setNode(node);
    if (node && !improved) return;
    if (improved) this.queue.improve(improved);
    else this.#state.removeNode(name);
    if (this.queue.stuckGroups * this.#state.nodes.size <= CHEAP_RETRY) this.queue.reopenAll();
    else this.queue.consider({ type: 'node' });
    this.#listener.wake();
  }

  #onPod(pod: Pod | undefined, previous: Pod | undefined, key: string): void {
    if (pod === undefined || isTerminal(pod)) {
      if (previous?.spec.nodeName && isTerminal(previous)) return;
      this.#forget(key);
      this.#vacate(key);
    } else if (pod.spec.nodeName) {
      if (!previous?.spec.nodeName) this.#forget(key);
      this.#onBoundPod(pod, pod.spec.nodeName, key);
    } else if (pod.metadata.deletionTimestamp) this.#forget(key);
    else this.#admit(pod, key);
    if (previous && !previous.spec.nodeName) this.#listener.changed(previous.metadata.uid);
    this.#listener.wake();
  }

  #onBoundPod(pod: Pod, nodeName: string, key: string): void {
    const before = this.#state.placement(key);
    const after = this.#state.setPod(key, pod, nodeName);
    if (after === undefined) return;
    if (before?.nodeName === nodeName && before.template.id === after.template.id) {
      this.queue.consider({ type: 'pod-leaving', other: after });
      return;
    }
    if (before) this.#onLeft(before);
    this.queue.consider({ type: 'pod-placed', other: after });
  }

  #vacate(key: string): void {
    const placement = this.#state.remove(key);
    if (placement) this.#onLeft(placement);
  }

  #onLeft(placement: Placement): void {
    const node = this.#state.nodes.get(placement.nodeName);
    if (node) this.queue.improve(node);
    this.queue.consider({ type: 'pod-left', other: placement });
  }

  #readmit(key: string): void {
    const pod = this.#context.informers.of(Pod).getByKey(key);
    if (pod) this.#onPod(pod, undefined, key);
  }

  #admit(pod: Pod, key: string): void {
    const profile = this.#profiles.for(pod);
    if (profile === undefined || this.#state.placement(key) || this.#failures.get(key)?.timer) return;
    const info = this.#state.describe(pod, key);
    const known = this.queue.get(key);
    const isAlike = known?.template.id === info.template.id;
    if (isAlike && (profile.groupsPods || equal(known.pod.metadata.annotations, pod.metadata.annotations))) {
      known.pod = pod;
      return;
    }
    const gate = profile.gates.find((plugin) => plugin.holdsBack?.(info));
    if (gate && this.#held.get(gate.name)?.has(key)) return;
    this.#withdraw(key);
    if (gate) this.#held.set(gate.name, (this.#held.get(gate.name) ?? new Set<string>()).add(key));
    else {
      const nominated = known ? known.nominated : this.#state.nodes.get(pod.status.nominatedNodeName ?? '');
      this.#enqueue({
        key,
        pod,
        template: info.template,
        profile,
        nominated,
        arrival: known?.arrival ?? this.#arrivals++,
      });
    }
  }

  #enqueue(waiting: Waiting): Group {
    const { nominated, profile, template, key } = waiting;
    nominated?.nominees.push(waiting);
    if (nominated) this.#state.nominated++;
    return this.queue.add(waiting, nominated || !profile.groupsPods ? key : template.id);
  }

  #withdraw(key: string): void {
    if (this.#held.size > 0) for (const keys of this.#held.values()) keys.delete(key);
    const waiting = this.queue.remove(key);
    if (waiting?.nominated === undefined) return;
    const { nominees } = waiting.nominated;
    nominees.splice(nominees.indexOf(waiting), 1);
    this.#state.nominated--;
    this.queue.improve(waiting.nominated);
    this.queue.consider({ type: 'pod-left', other: waiting });
  }

  #forget(key: string): void {
    this.#withdraw(key);
    if (this.#failures.size === 0) return;
    this.#failures.get(key)?.timer?.cancel();
    this.#failures.delete(key);
  }
}
