// The loop: takes the next pod in line, and binds it, makes room for it, or says why it waits.
import { type ComponentContext, onStop } from '../client/component.ts';
import { messageOf, StatusError } from '../kube/errors.ts';
import { isTerminal } from '../kube/pods.ts';
import { seconds } from '../kube/time.ts';
import { Node, Pod, PodDisruptionBudget } from '../kube/types.ts';
import { Attempt } from './attempt.ts';
import { Outbox } from './outbox.ts';
import { type Eviction, Preemption } from './preemption.ts';
import { buildProfile, DEFAULT_PROFILE, type Profile, type ProfileSettings } from './profile.ts';
import { type Group, SchedulingQueue, type Waiting } from './queue.ts';
import { diagnose, NodeSearch } from './search.ts';
import { ClusterState } from './state/cluster-state.ts';
import type { NodeInfo } from './state/node-info.ts';
import { Writer } from './writer.ts';

export interface SchedulerSettings {
  readonly profiles?: readonly ProfileSettings[];
  /** Gives the first profile the pods that name a scheduler which no profile has. */
  readonly adoptsAllPods?: boolean;
}

export async function startScheduler(context: ComponentContext, settings: SchedulerSettings = {}): Promise<void> {
  await new Scheduler(context, settings).start();
}

class Scheduler {
  readonly #context: ComponentContext;
  readonly #state = new ClusterState();
  readonly #queue = new SchedulingQueue();
  readonly #search = new NodeSearch(this.#state);
  readonly #profiles: readonly Profile[];
  readonly #preemption: Preemption;
  readonly #writer: Writer;
  readonly #outbox: Outbox;
  #arrivals = 0;
  #running = true;

  constructor(context: ComponentContext, { profiles = [DEFAULT_PROFILE] }: SchedulerSettings) {
    this.#context = context;
    this.#profiles = profiles.map((each) => buildProfile(each, { ...context, state: this.#state }));
    this.#preemption = new Preemption(this.#state, context.informers.of(PodDisruptionBudget));
    this.#writer = new Writer(context);
    this.#outbox = new Outbox(context);
  }

  async start(): Promise<void> {
    const { informers } = this.#context;
    onStop(this.#context, informers.of(Node).onChange((node, _, name) => {
      if (node) this.#state.setNode(node);
      else this.#state.removeNode(name);
      this.#queue.reopenAll();
      this.#wake();
    }));
    onStop(this.#context, informers.of(Pod).onChange((pod, _, key) => this.#onPod(pod, key)));
    await informers.synced();
    this.#running = false;
    this.#wake();
  }

  #onPod(pod: Pod | undefined, key: string): void {
    if (!pod || isTerminal(pod)) {
      this.#queue.remove(key);
      if (this.#state.remove(key)) this.#queue.reopenAll();
    } else if (pod.spec.nodeName) {
      this.#queue.remove(key);
      if (this.#state.setPod(pod, pod.spec.nodeName)) this.#queue.reopenAll();
    } else if (!this.#state.placement(key) && !this.#queue.get(key) && !pod.spec.schedulingGates) {
      const profile = this.#profiles.find(({ settings }) => settings.schedulerName === pod.spec.schedulerName);
      const info = this.#state.describe(pod);
      if (profile) this.#queue.add({ ...info, key, profile, arrival: this.#arrivals++, nominated: undefined }, info.template.id);
    }
    this.#wake();
  }

  #wake(): void {
    if (!this.#running && this.#queue.hasWork) void this.#context.clock.track(this.#run());
  }

  async #run(): Promise<void> {
    const { clock, signal, random } = this.#context;
    this.#running = true;
    await clock.nextTurn();
    for (let group; !signal.aborted && (group = this.#queue.next(() => this.#state.lowestPriority)); ) {
      const { first } = group;
      const name = first.profile.settings.schedulerName;
      const attempt = new Attempt(first, first.profile, this.#state);
      const best = attempt.best(this.#search.fitting(attempt));
      const node = best[random.below(best.length)];
      if (node) {
        this.#queue.remove(first.key);
        this.#state.place(first, node.name);
        this.#queue.consider({ type: 'pod-placed', other: first });
        this.#outbox.send(first.key, () => this.#writer.bind(first.pod, node.name, name));
      } else {
        const { message, refusers } = diagnose(attempt, this.#state);
        this.#queue.park(group, { refusers, screen: attempt.screen(), mayPreempt: false });
        for (const { key, pod } of group.untold) {
          this.#outbox.send(key, () => this.#writer.explain(pod, name, { reason: 'Unschedulable', message }, undefined));
        }
        group.untold.clear();
      }
      await this.#outbox.room();
      await clock.turn();
    }
    this.#running = false;
  }
}
