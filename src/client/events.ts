import type { Clock } from '../clock/clock.ts';
import { BoundedMap } from '../kube/bounded-map.ts';
import { isAlreadyExists, isNotFound, messageOf } from '../kube/errors.ts';
import { equal } from '../kube/json.ts';
import type { Logger } from '../kube/logger.ts';
import { minutes } from '../kube/time.ts';
import { Event, type KubeObject, type ObjectReference } from '../kube/types.ts';
import type { Client } from './client.ts';

export interface EventSource {
  readonly component: string;
  readonly host?: string;
}

/** An Event that has been written, and is counted up when it happens again. */
interface Series {
  readonly reason: string;
  readonly fieldPath: string | undefined;
  readonly message: string;
  name: string;
  count: number;
  lastTime: number;
}

/** What one source has lately said about one object. */
interface History {
  /** How many more Events of each type may be written, so that a flood of good news hides no warning. */
  Normal: number;
  Warning: number;
  refilledAt: number;
  /** The latest few, oldest first. */
  series: readonly Series[];
  /** How the latest Event named the object, which the next one can often share. */
  reference: ObjectReference | undefined;
  writing: Promise<void> | undefined;
}

// The limits of client-go's event correlator.
const BURST = 25;
const REFILL_PERIOD = minutes(5);
const SIMILAR_LIMIT = 10;
const SIMILAR_WINDOW = minutes(10);
const COMBINED = '(combined from similar events): ';
const REMEMBERED_OBJECTS = 4096;
const REMEMBERED_SERIES = 4096;
const REMEMBERED_TEXTS = 256;

/** Writes Events in the background, counting repeats, combining similar ones and dropping floods, as client-go does. */
export class EventRecorder {
  readonly #client: Client;
  readonly #clock: Clock;
  readonly #logger: Logger;
  readonly #source: EventSource;
  #histories = new BoundedMap<string, History>(REMEMBERED_OBJECTS);
  #texts = new BoundedMap<string, string>(REMEMBERED_TEXTS);
  #seriesBegun = 0;

  constructor({ client, clock, logger }: { client: Client; clock: Clock; logger: Logger }, source: EventSource) {
    this.#client = client;
    this.#clock = clock;
    this.#logger = logger;
    this.#source = source;
  }

  /** A recorder for one host, which shares this one's memory, so that thousands of nodes need no more than one. */
  onHost(host: string): EventRecorder {
    const parts = { client: this.#client, clock: this.#clock, logger: this.#logger };
    const recorder = new EventRecorder(parts, { ...this.#source, host });
    recorder.#histories = this.#histories;
    recorder.#texts = this.#texts;
    return recorder;
  }

  /** `fieldPath` names a part of the object, such as `spec.containers{web}`. */
  normal(object: KubeObject, reason: string, message: string, fieldPath?: string): void {
    this.#record('Normal', object, reason, message, fieldPath);
  }

  warning(object: KubeObject, reason: string, message: string, fieldPath?: string): void {
    this.#record('Warning', object, reason, message, fieldPath);
  }

  #record(
    type: 'Normal' | 'Warning',
    object: KubeObject,
    reason: string,
    text: string,
    path: string | undefined,
  ): void {
    const now = this.#clock.now();
    const history = this.#historyOf(object.metadata.uid, now);
    if (history[type] < 1) return;
    history[type]--;
    const [said, fieldPath] = [this.#shared(text), path && this.#shared(path)];

    const series = seriesFor(history, reason, fieldPath, said, now);
    const message = series.message === COMBINED ? COMBINED + said : said;
    const count = ++series.count;
    series.lastTime = now;
    if (count === 1) this.#countSeries();
    const { apiVersion, kind, metadata } = object;
    const { name, uid, resourceVersion } = metadata;
    const namespace = metadata.namespace ?? 'default';
    const lastTimestamp = this.#clock.timestamp(now);
    const reference = { kind, namespace: metadata.namespace, name, uid, apiVersion, resourceVersion, fieldPath };
    if (!equal(reference, history.reference)) history.reference = reference;
    const involvedObject = history.reference;

    const create = (): Promise<unknown> => {
      series.name = [name.slice(0, 236), this.#clock.uniqueNanos().toString(16)].join('.');
      return this.#client.create(Event, {
        apiVersion: 'v1',
        kind: 'Event',
        metadata: { name: series.name, namespace },
        involvedObject,
        reason,
        message,
        source: this.#source,
        firstTimestamp: lastTimestamp,
        lastTimestamp,
        count,
        type,
        eventTime: null,
        reportingComponent: this.#source.component,
        reportingInstance: this.#source.host ?? '',
      });
    };
    const countUp = (): Promise<unknown> =>
      this.#client.patch(Event, { name: series.name, namespace }, 'merge', { count, lastTimestamp, message });
    const write = async (): Promise<void> => {
      try {
        await (count === 1 ? create() : countUp());
      } catch (error) {
        // The Event has expired, or its name is taken.
        if (isNotFound(error) || isAlreadyExists(error)) await create().catch(this.#drop);
        else this.#drop(error);
      }
    };
    const writing = this.#clock.track(history.writing?.then(write) ?? write()).then(() => {
      if (history.writing === writing) history.writing = undefined;
    });
    history.writing = writing;
  }

  /** A controller says dozens of things about each object, so a limit on objects alone would let it hold too much. */
  #countSeries(): void {
    if (this.#source.host === undefined && ++this.#seriesBegun % REMEMBERED_SERIES === 0) this.#histories.age();
  }

  /** Thousands of pods are told the same thing, and their Events can hold one copy of it. */
  #shared(text: string): string {
    return this.#texts.get(text) ?? this.#texts.set(text, text);
  }

  readonly #drop = (error: unknown): void => this.#logger.debug(`an Event was dropped: ${messageOf(error)}`);

  #historyOf(uid: string, now: number): History {
    const history =
      this.#histories.get(uid) ??
      this.#histories.set(uid, {
        Normal: BURST,
        Warning: BURST,
        refilledAt: now,
        series: [],
        reference: undefined,
        writing: undefined,
      });
    const refill = (now - history.refilledAt) / REFILL_PERIOD;
    history.Normal = Math.min(BURST, history.Normal + refill);
    history.Warning = Math.min(BURST, history.Warning + refill);
    history.refilledAt = now;
    return history;
  }
}

function seriesFor(history: History, reason: string, fieldPath: string | undefined, said: string, now: number): Series {
  const known = history.series.filter((each) => each.reason === reason && each.fieldPath === fieldPath);
  const distinct = known.filter(({ message, lastTime }) => message !== said && now - lastTime <= SIMILAR_WINDOW);
  const message = distinct.length + 1 >= SIMILAR_LIMIT ? COMBINED : said;
  const series = known.find((each) => each.message === message) ?? {
    reason,
    fieldPath,
    message,
    name: '',
    count: 0,
    lastTime: now,
  };
  if (series.count === 0) history.series = history.series.slice(-2 * BURST).concat(series);
  return series;
}
