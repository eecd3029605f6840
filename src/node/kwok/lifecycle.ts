// Moves the objects of one kind through their Stages.
import type { ComponentContext } from '../../client/component.ts';
import type { Informer } from '../../client/informer.ts';
import { type Outcome, revisitIn, settled, WorkQueue } from '../../client/work-queue.ts';
import { Random } from '../../clock/random.ts';
import { messageOf, StatusError } from '../../kube/errors.ts';
import { keyOf } from '../../kube/kind.ts';
import { minutes, seconds } from '../../kube/time.ts';
import type { KubeObject } from '../../kube/types.ts';
import { ANY_ADDRESS, hostOf } from './host.ts';
import type { Player } from './player.ts';
import type { Action, Moment, Stage } from './stage.ts';
import type { Subjects } from './subjects.ts';

export interface LifecycleContext extends ComponentContext {
  readonly player: Player;
  readonly startTime: number;
}

interface Pending<T extends KubeObject> {
  readonly stage: Stage<T>;
  readonly matched: T;
  /** Whether the kubelet waits for it. */
  readonly holds: boolean;
  due: number;
  failures: number;
  /** What is left to do, once it has begun. */
  actions?: Action[];
}

/** Kept only for the objects that a Stage has to do with. */
interface Progress<T extends KubeObject> {
  readonly object: T;
  /** Whether the kubelet must keep off the object as it stands, whatever is pending. */
  readonly held: boolean;
  pending: Pending<T> | undefined;
  /** How many Stages have been played since a time. */
  readonly burst: { since: number; count: number };
}

const LONGEST_RETRY = minutes(32);
/** Stages that lead to each other without a delay would otherwise never let time move. */
const MOST_PER_SECOND = 50;
const FINAL_CODES = [400, 405, 413, 415, 422];

const isHeld = (progress: Progress<KubeObject> | undefined): boolean =>
  progress !== undefined && (progress.held || progress.pending?.holds === true);

/** In proportion to the weights, or evenly if there are none. */
function pick<T extends KubeObject>(stages: readonly Stage<T>[], object: T, moment: Moment): Stage<T> | undefined {
  if (stages.length <= 1) return stages[0];
  const weights = stages.map((stage) => stage.weight(object, moment));
  const total = weights.reduce((sum, weight) => sum + weight);
  if (total === 0) return stages[moment.random.below(stages.length)];
  let left = moment.random.fraction() * total;
  return stages.find((_, at) => (left -= weights[at] ?? 0) < 0);
}

export class Lifecycle<T extends KubeObject> {
  readonly informer: Informer<T>;
  readonly #context: LifecycleContext;
  readonly #subjects: Subjects<T>;
  readonly #queue: WorkQueue;
  readonly #progress = new Map<string, Progress<T>>();
  readonly #playing = new Set<string>();
  /** A rehearsal must not use up the cluster's chance. */
  readonly #rehearsalRandom = new Random(0);
  readonly #unsubscribe: () => void;
  #stages: readonly Stage<T>[] = [];
  /** The latest object that nothing matched, since the kubelet and the informer both bring each change. */
  #unmatched: T | undefined;

  constructor(context: LifecycleContext, informer: Informer<T>, subjects: Subjects<T>) {
    const { clock, logger } = context;
    this.informer = informer;
    this.#context = context;
    this.#subjects = subjects;
    this.#queue = new WorkQueue({ name: 'stages', clock, logger, workers: 16, process: (key) => this.#sync(key) });
    this.#unsubscribe = informer.onChange((object, _, key) => (object ? this.holds(object) : this.#forget(key)));
    this.#queue.start();
  }

  stop(): void {
    this.#unsubscribe();
    this.#queue.stop();
  }

  /** Matches every object afresh. One that waits for a Stage which is still there keeps its time. */
  setStages(stages: readonly Stage<T>[]): void {
    if (stages.length === this.#stages.length && stages.every((stage) => this.#stages.includes(stage))) return;
    const withdrawn = this.#stages.filter((stage) => !stages.includes(stage));
    this.#stages = stages;
    for (const object of this.informer.list()) {
      const key = keyOf(object.metadata);
      const progress = this.#progress.get(key);
      const wasHeld = isHeld(progress);
      if (progress?.pending && withdrawn.includes(progress.pending.stage)) progress.pending = undefined;
      if (!this.#playing.has(key) && this.#match(key, object) !== wasHeld) this.#subjects.revisit?.(object);
    }
  }

  /** Takes note of the object, and says whether the kubelet must leave it alone. */
  holds(object: T): boolean {
    const key = keyOf(object.metadata);
    const progress = this.#progress.get(key);
    if (object === this.#unmatched) return false;
    // What a Stage's steps leave between them is no state to match.
    if (this.#playing.has(key)) return isHeld(progress);
    return progress?.object === object && this.#subjects.includes(object) ? isHeld(progress) : this.#match(key, object);
  }

  #forget(key: string): void {
    this.#progress.delete(key);
    this.#queue.forget(key);
  }

  #moment(): Moment {
    return { now: this.#context.clock.now(), random: this.#context.random };
  }

  #matching(object: T): Stage<T>[] {
    const moment = this.#moment();
    const users = this.#stages.filter((stage) => stage.matches(object, moment));
    const isOpen = (stage: Stage<T>): boolean => !users.some(({ name }) => name === stage.name);
    return [...users, ...this.#subjects.builtIn.filter((stage) => stage.matches(object, moment) && isOpen(stage))];
  }

  #rehearse(stage: Stage<T>, object: T): Action[] {
    const where = { ...this.#subjects.whereabouts?.(object), podAddress: () => ANY_ADDRESS };
    const moment = { now: this.#context.clock.now(), random: this.#rehearsalRandom };
    try {
      return stage.actions(object, hostOf(where, moment, this.#context.startTime));
    } catch {
      // It replaces nothing, then. The failure is reported when it is played.
      return [];
    }
  }

  #match(key: string, object: T): boolean {
    const subjects = this.#subjects;
    this.#unmatched = undefined;
    if (!subjects.includes(object)) {
      this.#forget(key);
      return false;
    }
    const moment = this.#moment();
    const earlier = this.#progress.get(key);
    const rehearse = (state: T): Action[][] => this.#matching(state).map((each) => this.#rehearse(each, state));
    const matching = this.#matching(object);
    const replacing = matching.filter((each) =>
      subjects.replaceStep?.(this.#rehearse(each, object), object, (state) => each.matches(state, moment)),
    );
    let held = replacing.length > 0 || subjects.keepsFailure?.(object, rehearse) === true;

    let pending = earlier?.pending;
    if (pending?.holds && subjects.overtakes?.(object, pending.matched)) pending = undefined;
    const leadIn = held || pending?.holds ? undefined : subjects.leadIn?.(object, rehearse, moment.now);
    held ||= leadIn !== undefined;
    const stage = leadIn ?? pick(matching, object, moment);
    if (stage && !(pending?.stage === stage && pending.matched === object)) {
      const [shortest, longest] = stage.delay(object, moment) ?? [0, 0];
      const wait = Math.floor(shortest + (longest > shortest ? moment.random.fraction() * (longest - shortest) : 0));
      pending = { stage, matched: object, holds: replacing.includes(stage), due: moment.now + wait, failures: 0 };
      this.#queue.forget(key);
      this.#queue.addAfter(key, wait);
    }

    if (pending === undefined && !held) {
      this.#forget(key);
      this.#unmatched = object;
      return false;
    }
    const progress = { object, held, pending, burst: earlier?.burst ?? { since: moment.now, count: 0 } };
    this.#progress.set(key, progress);
    return isHeld(progress);
  }

  async #sync(key: string): Promise<Outcome> {
    const progress = this.#progress.get(key);
    const pending = progress?.pending;
    if (progress === undefined || pending === undefined) return settled;
    const now = this.#context.clock.now();
    const { burst } = progress;
    if (now - burst.since >= seconds(1)) Object.assign(burst, { since: now, count: 0 });
    const due = burst.count < MOST_PER_SECOND ? pending.due : burst.since + seconds(1);
    if (due > now) return revisitIn(due - now);
    burst.count++;

    const wasHeld = isHeld(progress);
    this.#playing.add(key);
    const retryIn = this.#subjects.includes(progress.object) ? await this.#play(key, pending) : undefined;
    this.#playing.delete(key);
    if (retryIn === undefined) progress.pending = undefined;
    else pending.due = now + retryIn;
    const latest = this.informer.getByKey(key);
    // A Stage that failed half way goes on from there, and is not matched anew against its own first steps.
    if (latest && retryIn !== undefined && this.#progress.get(key) === progress) return revisitIn(retryIn);
    if (latest && this.holds(latest) !== wasHeld) this.#subjects.revisit?.(latest);
    return settled;
  }

  /** Gives the time until another try, if one is worth it. */
  async #play(key: string, pending: Pending<T>): Promise<number | undefined> {
    const { player, logger, startTime } = this.#context;
    const { stage, matched } = pending;
    try {
      pending.actions ??= stage.actions(
        matched,
        hostOf(this.#subjects.whereabouts?.(matched) ?? {}, this.#moment(), startTime),
      );
      let deleted = false;
      for (const action of pending.actions) {
        const isOver = deleted || this.informer.getByKey(key)?.metadata.uid !== matched.metadata.uid;
        const skips = action.kind === 'apply' ? deleted : action.kind !== 'event' && isOver;
        if (!skips) await player.play(action, this.informer.kind, matched);
        deleted ||= action.kind === 'delete';
        pending.actions = pending.actions.slice(1);
      }
      return undefined;
    } catch (error) {
      const message = `Stage ${stage.name} failed on ${this.informer.kind.kind} ${key}: ${messageOf(error)}`;
      if (this.#context.signal.aborted) return undefined;
      if (pending.failures++ === 0) logger.warn(message);
      player.events.warning(matched, 'FailedStage', message);
      const isFinal =
        pending.actions === undefined || (error instanceof StatusError && FINAL_CODES.includes(error.code));
      return isFinal ? undefined : Math.min(seconds(2 ** (pending.failures - 1)), LONGEST_RETRY);
    }
  }
}
