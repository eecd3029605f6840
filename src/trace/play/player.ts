import { type ComponentContext, onStop } from '../../client/component.ts';
import type { Timer } from '../../clock/clock.ts';
import { seconds } from '../../kube/time.ts';
import { type Timeline, timelineOf } from '../timeline.ts';
import type { Trace } from '../trace.ts';
import { Notebook, type PlayNotes } from './notes.ts';
import { Performer } from './performer.ts';
import { noteRefusedPods } from './refused-pods.ts';
import { ownCluster, type Venue } from './venue.ts';

export interface PlayOptions {
  /** By default, a cluster that exists for this replay alone. */
  readonly venue?: Venue;
  /** How many times faster than the context's clock the events come. */
  readonly speed?: number;
  /** In seconds of the trace, which is cut or padded to this length. */
  readonly duration?: number;
}

/**
 * Applies and deletes a trace's objects, each at its time counted from `play`. It only sets timers, so on a virtual
 * clock the caller advances. How long pods run is up to the nodes: see `RunTimes`.
 */
export class Player {
  readonly timeline: Timeline;
  readonly #context: ComponentContext;
  readonly #speed: number;
  readonly #notes = new Notebook();
  readonly #performer: Performer;
  /** The time on the clock at which the trace began, moved on by each pause. */
  #origin: number | undefined;
  #pausedAt: number | undefined;
  #wake: (() => void) | undefined;

  constructor(
    trace: Trace,
    context: ComponentContext,
    { venue = ownCluster(), speed = 1, duration }: PlayOptions = {},
  ) {
    this.timeline = timelineOf(trace, duration);
    this.#context = context;
    this.#speed = speed;
    this.#performer = new Performer(context, trace, venue, this.#notes);
    if (!venue.shared) noteRefusedPods(context, this.#notes);
  }

  /** Resolves once the last event has been played, or the context's signal aborts. Call it once. */
  async play(): Promise<void> {
    const { clock, signal } = this.#context;
    this.#origin = this.#pausedAt ?? clock.now();
    onStop(this.#context, () => this.#wake?.());
    for (const event of this.timeline.events) {
      const offset = Math.round(seconds(event.ts - this.timeline.start) / this.#speed);
      while (!signal.aborted && (this.#pausedAt !== undefined || clock.now() < this.#origin + offset)) {
        await this.#waitUntil(this.#pausedAt === undefined ? this.#origin + offset : undefined);
      }
      if (signal.aborted) return;
      await clock.track(this.#performer.perform(event, signal));
    }
  }

  /** Holds back further events. Pods carry on meanwhile. */
  pause(): void {
    this.#pausedAt ??= this.#context.clock.now();
  }

  resume(): void {
    if (this.#pausedAt === undefined) return;
    if (this.#origin !== undefined) this.#origin += this.#context.clock.now() - this.#pausedAt;
    this.#pausedAt = undefined;
    this.#wake?.();
  }

  /** How far into the trace it is, in seconds. */
  get position(): number {
    const now = this.#pausedAt ?? this.#context.clock.now();
    return Math.min(((now - (this.#origin ?? now)) * this.#speed) / 1000, this.timeline.seconds);
  }

  notes(): PlayNotes {
    return this.#notes.read();
  }

  /** Whether the trace wants an object to exist just now. `id` names it as the cluster does. */
  holds(id: string): boolean {
    return this.#performer.holds(id);
  }

  #waitUntil(time: number | undefined): Promise<void> {
    return new Promise((resolve) => {
      let timer: Timer | undefined;
      this.#wake = () => {
        timer?.cancel();
        resolve();
      };
      if (time !== undefined) timer = this.#context.clock.at(time, resolve);
    });
  }
}
