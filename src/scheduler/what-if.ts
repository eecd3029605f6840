// Asks the scheduler's own filters about a cluster that differs from the real one.
import { type ComponentContext, onStop } from '../client/component.ts';
import { withField } from '../kube/json.ts';
import { keyOf } from '../kube/kind.ts';
import { isTerminal } from '../kube/pods.ts';
import { Node, Pod } from '../kube/types.ts';
import { Attempt } from './attempt.ts';
import { Profiles, type SchedulerSettings } from './profile.ts';
import { ClusterState } from './state/cluster-state.ts';
import type { NodeInfo, PodInfo } from './state/node-info.ts';

/** The cluster as it is, plus the changes made here. Each change, and undoing it, costs only what it touches. */
export class Scenario {
  readonly #state: ClusterState;
  readonly #profiles: Profiles;
  readonly #undo: (() => void)[] = [];

  constructor(state: ClusterState, profiles: Profiles) {
    this.#state = state;
    this.#profiles = profiles;
  }

  /** Each with its pods and the totals of their requests. */
  get nodes(): ReadonlyMap<string, NodeInfo> {
    return this.#state.nodes;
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
  relocate(info: PodInfo, choose: (attempt: Attempt) => NodeInfo | undefined): boolean {
    const putBack = this.checkpoint();
    this.removePod(info.pod);
    const attempt = this.#attemptFor(info);
    const node = attempt.veto ? undefined : choose(attempt);
    if (node) this.#place(info, node.name);
    else putBack();
    return node !== undefined;
  }

  removePod(pod: Pod): void {
    const placement = this.#state.remove(keyOf(pod.metadata));
    if (placement) this.#undo.push(() => this.#state.place(placement, placement.nodeName));
  }

  /** For reasons and scores. The node that the pod is bound to, if any, is ignored. */
  attempt(pod: Pod): Attempt {
    return this.#attemptFor(this.describe(pod));
  }

  /** Gives the function that undoes every change made after this call. */
  checkpoint(): () => void {
    const { length } = this.#undo;
    return () => {
      while (this.#undo.length > length) this.#undo.pop()?.();
    };
  }

  #attemptFor({ pod, template }: PodInfo): Attempt {
    const unbound = withField(pod, 'spec', withField(pod.spec, 'nodeName', undefined));
    return new Attempt({ pod: unbound, template }, this.#profiles.for(pod) ?? this.#profiles.first, this.#state);
  }

  #place(info: PodInfo, nodeName: string): void {
    this.#state.place(info, nodeName);
    this.#undo.push(() => this.#state.remove(keyOf(info.pod.metadata)));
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
    const onPod = (pod: Pod | undefined, _: unknown, key: string): void => {
      if (pod?.spec.nodeName && !isTerminal(pod)) state.setPod(pod, pod.spec.nodeName);
      else state.remove(key);
    };
    onStop(context, informers.of(Node).onChange(onNode));
    onStop(context, informers.of(Pod).onChange(onPod));
  }

  /** Runs `explore`, which must not wait for anything, on the present cluster, and undoes all that it changed. */
  async imagine<T>(explore: (scenario: Scenario) => T): Promise<T> {
    await this.#context.informers.synced();
    await this.profiles.loading();
    const scenario = new Scenario(this.#state, this.profiles);
    const undo = scenario.checkpoint();
    try {
      return explore(scenario);
    } finally {
      undo();
    }
  }
}
