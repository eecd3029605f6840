// The loop: takes the next pod in line, and binds it, makes room for it, or says why it waits.
import type { ComponentContext } from '../client/component.ts';
import { messageOf } from '../kube/errors.ts';
import { Node, Pod, PodDisruptionBudget } from '../kube/types.ts';
import type { Attempt } from './attempt.ts';
import { Attempts } from './attempts.ts';
import { Backlog } from './backlog.ts';
import { Binder } from './binder.ts';
import { Outbox } from './outbox.ts';
import { type Eviction, isPreempted, Preemption } from './preemption.ts';
import { Profiles, type SchedulerSettings } from './profile.ts';
import type { Group, Setback, Waiting } from './queue.ts';
import { NodeSearch } from './search.ts';
import { ClusterState } from './state/cluster-state.ts';
import type { NodeInfo } from './state/node-info.ts';
import { Writer } from './writer.ts';

/** How many pods at the front of a group have their message brought up to date when the group fails again. */
const REMINDED = 10;

/** Resolves once the scheduler is at work. It stops when the context's signal aborts. */
export async function startScheduler(context: ComponentContext, settings: SchedulerSettings = {}): Promise<void> {
  await new Scheduler(context, settings).start();
}

class Scheduler {
  readonly #context: ComponentContext;
  readonly #state = new ClusterState();
  readonly #search = new NodeSearch(this.#state);
  readonly #attempts = new Attempts(this.#state);
  readonly #profiles: Profiles;
  readonly #backlog: Backlog;
  readonly #preemption: Preemption;
  readonly #writer: Writer;
  readonly #outbox: Outbox;
  readonly #binder: Binder;
  #running = false;

  constructor(context: ComponentContext, settings: SchedulerSettings) {
    this.#context = context;
    this.#profiles = new Profiles({ ...context, state: this.#state }, settings);
    this.#preemption = new Preemption(this.#state, context.informers.of(PodDisruptionBudget));
    this.#writer = new Writer(context);
    this.#outbox = new Outbox(context);
    this.#binder = new Binder(context, this.#writer, this.#outbox, (waiting, error) => this.#fail(waiting, error));
    this.#backlog = new Backlog(context, this.#state, this.#profiles, {
      wake: () => this.#wake(),
      changed: (uid) => this.#binder.notice(uid),
    });
  }

  async start(): Promise<void> {
    const { informers } = this.#context;
    for (const kind of [Node, Pod, ...this.#profiles.kinds]) informers.of(kind);
    await informers.synced();
    this.#backlog.watch();
  }

  #wake(): void {
    if (!this.#running && this.#backlog.queue.hasWork) void this.#context.clock.track(this.#run());
  }

  async #run(): Promise<void> {
    const { clock, signal, logger } = this.#context;
    this.#running = true;
    await clock.nextTurn();
    while (!signal.aborted) {
      const pause = this.#outbox.room() ?? clock.turn();
      if (pause) await pause;
      const loading = this.#profiles.loading();
      if (loading) await loading;
      const group = this.#backlog.queue.next(this.#state.lowestPriority);
      if (group === undefined) break;
      const { first } = group;
      try {
        const turningAway = this.#schedule(group);
        if (turningAway) await turningAway;
      } catch (error) {
        logger.debug(`cannot schedule ${first.key}: ${messageOf(error)}`);
        this.#fail(first, error);
      }
    }
    this.#running = false;
  }

  #schedule(group: Group): Promise<void> | undefined {
    const { first, setback } = group;
    const attempt = this.#attempts.reuse(first) ?? this.#attempts.make(first, first.profile);
    const leads = setback && [...group.leads].filter((node) => this.#state.has(node));
    const node = this.#choose(attempt, first.nominated, leads);
    if (node) {
      this.#backlog.assume(first, node);
      this.#binder.start(first, node);
    } else if (!setback || leads?.some((lead) => this.#isNews(attempt, setback, lead))) {
      return this.#turnAway(group, attempt);
    } else this.#backlog.queue.park(group);
    return undefined;
  }

  /** `leads`, if given, are the only nodes that could fit. */
  #choose(
    attempt: Attempt,
    nominated: NodeInfo | undefined,
    leads: readonly NodeInfo[] | undefined,
  ): NodeInfo | undefined {
    if (nominated && this.#state.has(nominated) && attempt.fits(nominated)) return nominated;
    const best = attempt.best(leads?.filter((node) => attempt.fits(node)) ?? this.#search.fitting(attempt));
    return best.length > 1 ? best[this.#context.random.below(best.length)] : best[0];
  }

  /** Whether a node that still refuses the pod does so in a way that calls for a fresh look at the whole cluster. */
  #isNews(attempt: Attempt, { refusers, mayPreempt }: Setback, node: NodeInfo): boolean {
    const verdict = attempt.verdictOn(node);
    if (verdict?.plugin.mayHelp && !refusers.has(verdict.plugin)) return true;
    return mayPreempt && verdict?.refusal.preemptionMayHelp === true && 'victims' in this.#preemption.on(attempt, node);
  }

  async #turnAway(group: Group, attempt: Attempt): Promise<void> {
    const { first } = group;
    const { pod, profile } = first;
    const { message, refusers, crowded } = this.#search.diagnose(attempt);
    const preempts = profile.settings.plugins.postFilter.includes('DefaultPreemption');
    const setback = {
      refusers,
      screen: attempt.screen(),
      mayPreempt: preempts && pod.spec.preemptionPolicy !== 'Never',
    };
    const park = (why: string): Promise<void> => this.#park(group, setback, why);
    if (this.#state.nodes.size === 0) return park('no nodes available to schedule pods');

    const remedies = profile.remedies.flatMap((plugin) => plugin.remedy?.(first, attempt.veto?.plugin) ?? []);
    const noted = (...more: string[]): string =>
      `${message} ${[...remedies.map(({ note }) => note), ...more].join(', ')}`.trimEnd();
    for (const { apply } of remedies) if (apply) this.#outbox.send(first.key, apply);
    if (!preempts || remedies.some(({ final }) => final)) return park(noted());

    const obstacle = this.#preemption.obstacle(attempt, first.nominated);
    if (obstacle) return park(noted(`preemption: ${obstacle}`));
    const plan = this.#preemption.plan(attempt, crowded, this.#context.random);
    if (typeof plan === 'string') {
      // Without its nomination the pod joins its like again, and is tried with them.
      if (first.nominated) this.#backlog.nominate(first, undefined);
      else await park(noted(`preemption: ${plan}`));
      return;
    }
    await Promise.all([
      this.#park(this.#backlog.nominate(first, plan.node), setback, message),
      this.#evict(first, plan),
    ]);
  }

  async #park(group: Group, setback: Setback, message: string): Promise<void> {
    this.#backlog.queue.park(group, setback);
    for (const { key, pod, profile, nominated } of this.#backlog.queue.takeAudience(group, REMINDED)) {
      const why = { reason: 'Unschedulable', message } as const;
      this.#outbox.send(key, () => this.#writer.explain(pod, profile.settings.schedulerName, why, nominated?.name));
      await (this.#outbox.room() ?? this.#context.clock.turn());
    }
  }

  /** The loop waits for this, so that the next pod sees which pods are already leaving. */
  async #evict({ pod, template, profile }: Waiting, { node, victims }: Eviction): Promise<void> {
    for (const outranked of node.nominees.filter((other) => other.template.priority < template.priority)) {
      const waiting = this.#backlog.queue.get(outranked.key);
      if (waiting) this.#backlog.nominate(waiting, undefined);
    }
    const { schedulerName } = profile.settings;
    const staying = victims.filter((victim) => !isPreempted(victim.pod));
    await Promise.all(staying.map((victim) => this.#writer.preempt(victim.pod, pod, node.name, schedulerName)));
  }

  #fail({ key, pod, profile }: Waiting, error: unknown): void {
    this.#backlog.retryLater(key, pod.metadata.uid);
    const why = { reason: 'SchedulerError', message: messageOf(error) } as const;
    this.#outbox.send(key, () => this.#writer.explain(pod, profile.settings.schedulerName, why, undefined));
  }
}
