// Asks the scheduler's own filters about a cluster that differs from the real one.
import { type ComponentContext, onStop } from '../client/component.ts';
import { withField } from '../kube/json.ts';
import { keyOf } from '../kube/kind.ts';
import { isTerminal } from '../kube/pods.ts';
import { Node, Pod } from '../kube/types.ts';
import { Attempt } from './attempt.ts';
import { Attempts } from './attempts.ts';
import { type Profile, Profiles, type SchedulerSettings } from './profile.ts';
import { ClusterState } from './state/cluster-state.ts';
import type { NodeInfo, PodInfo } from './state/node-info.ts';

/** Picks a node for a pod, or none. */
export type Chooser = (attempt: Pick<Attempt, 'fits' | 'search'>) => NodeInfo | undefined;

function unbound({ key, pod, template }: PodInfo): PodInfo {
  return { key, pod: withField(pod, 'spec', withField(pod.spec, 'nodeName', undefined)), template };
}

/** The cluster as it is, plus the changes made here. Each change, and undoing it, costs only what it touches. */
export class Scenario {
  readonly #state: ClusterState;
  readonly #profiles: Profiles;
  readonly #attempts: Attempts;
  readonly #undo: (() => void)[] = [];

  constructor(state: ClusterState, profiles: Profiles, attempts: Attempts) {
    this.#state = state;
    this.#profiles = profiles;
    this.#attempts = attempts;
  }

  /** Each with its pods and the totals of their requests. */
  get nodes(): ReadonlyMap<string, NodeInfo> {
    return this.#state.nodes;
  }

  /** Those of `nodes`, in the same order, for `Attempt.search`. */
  get slots(): readonly number[] {
    return this.#state.table.byAge;
  }

  /** Of any pod on a node. */
  get lowestPriority(): number {
    return this.#state.lowestPriority;
  }

  /** Adds a node, or replaces the one of that name and keeps its pods. */
  addNode(node: Node): void {
    this.#rememberNode(node.metadata.name);
    this.#state.setNode(node);
  }

  /** Its pods no longer count anywhere, until they are added to another node. */
  removeNode(name: string): void {
    this.#rememberNode(name);
    this.#state.removeNode(name);
  }

  describe(pod: Pod): PodInfo {
    return this.#state.describe(pod);
  }

  /** Puts the pod on the node whether or not it fits, moving it if it is elsewhere. */
  addPod(pod: Pod, nodeName: string): void {
    this.removePod(pod);
    this.#place(this.describe(pod), nodeName);
  }

  /** Moves the pod to the node that `choose` picks while the pod is on none. If it picks none, the pod stays. */
  relocate(info: PodInfo, choose: Chooser): boolean {
    const state = this.#state;
    const placement = state.placement(info.key);
    if (placement === undefined) {
      const node = this.#choose(info, choose);
      if (node) this.#place(info, node.name);
      return node !== undefined;
    }
    const home = placement.nodeName;
    const moveBack = (): void => {
      state.lift(placement);
      state.settle(placement, home);
    };
    let node: NodeInfo | undefined;
    state.lift(placement);
    try {
      node = this.#choose(info, choose);
    } finally {
      state.settle(placement, node?.name ?? home);
    }
    if (node) this.#undo.push(moveBack);
    return node !== undefined;
  }

  removePod(pod: Pod): void {
    const placement = this.#state.remove(keyOf(pod.metadata));
    if (placement) this.#undo.push(() => this.#state.restore(placement));
  }

  /** For reasons and scores. The node that the pod is bound to, if any, is ignored. */
  attempt(pod: Pod): Attempt {
    return new Attempt(unbound(this.describe(pod)), this.#profileOf(pod), this.#state);
  }

  /** Gives the function that undoes every change made after this call. */
  checkpoint(): () => void {
    const { length } = this.#undo;
    return () => {
      while (this.#undo.length > length) this.#undo.pop()?.();
    };
  }

  #choose(info: PodInfo, choose: Chooser): NodeInfo | undefined {
    const profile = this.#profileOf(info.pod);
    // Of the filters that are asked again, only a custom one could tell that the pod has a node.
    const reused = this.#attempts.reuse(profile.groupsPods ? info : unbound(info));
    const attempt = reused ?? this.#attempts.make(unbound(info), profile);
    return attempt.veto ? undefined : choose(attempt);
  }

  #profileOf(pod: Pod): Profile {
    return this.#profiles.for(pod) ?? this.#profiles.first;
  }

  #place(info: PodInfo, nodeName: string): void {
    this.#state.place(info, nodeName);
    this.#undo.push(() => this.#state.remove(info.key));
  }

  #rememberNode(name: string): void {
    const node = this.nodes.get(name)?.node;
    this.#undo.push(() => (node ? this.#state.setNode(node) : this.#state.removeNode(name)));
  }
}

/** Follows the cluster through the informers until the context's signal aborts. It writes nothing. */
export class WhatIf {
  readonly profiles: Profiles;
  readonly #context: ComponentContext;
  readonly #state = new ClusterState();
  readonly #attempts = new Attempts(this.#state);
  /** Once is enough: every informer that the plugins read is started by the constructor. */
  #synced: Promise<void> | undefined;

  constructor(context: ComponentContext, settings: SchedulerSettings = {}) {
    const { informers } = context;
    const state = this.#state;
    this.#context = context;
    this.profiles = new Profiles({ ...context, state }, settings);
    for (const kind of this.profiles.kinds) informers.of(kind);
    const onNode = (node: Node | undefined, _: unknown, name: string): void => {
      if (node) state.setNode(node);
      else state.removeNode(name);
    };
    const onPod = (pod: Pod | undefined, previous: Pod | undefined, key: string): void => {
      if (pod?.spec.nodeName && !isTerminal(pod)) state.setPod(key, pod, pod.spec.nodeName);
      else if (previous?.spec.nodeName && !isTerminal(previous)) state.remove(key);
    };
    onStop(context, informers.of(Node).onChange(onNode));
    onStop(context, informers.of(Pod).onChange(onPod));
  }

  /** Runs `explore`, which must not wait for anything, on the present cluster, and undoes all that it changed. */
  async imagine<T>(explore: (scenario: Scenario) => T): Promise<T> {
    await (this.#synced ??= this.#context.informers.synced());
    await this.profiles.loading();
    const scenario = new Scenario(this.#state, this.profiles, this.#attempts);
    const undo = scenario.checkpoint();
    try {
      return explore(scenario);
    } finally {
      undo();
    }
  }
}
