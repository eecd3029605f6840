import type { Clock } from '../clock/clock.ts';
import { BoundedMap } from '../kube/bounded-map.ts';
import { isAlreadyExists, isNotFound, messageOf } from '../kube/errors.ts';
import type { Logger } from '../kube/logger.ts';
import { minutes, timestamp } from '../kube/time.ts';
import { Event, type KubeObject } from '../kube/types.ts';
import type { Client } from './client.ts';

export interface EventSource {
  readonly component: string;
  readonly host?: string;
}

/** An Event that has been written, and is counted up when it happens again. */
interface Series {
  readonly message: string;
  name: string;
  count: number;
  lastTime: number;
}

/** What one source has lately said about one object. */
interface History {
  tokens: number;
  refilledAt: number;
  readonly byReason: Map<string, Series[]>;
  writing: Promise<void> | undefined;
}

// The limits of client-go's event correlator.
const BURST = 25;
const REFILL_PERIOD = minutes(5);
const SIMILAR_LIMIT = 10;
const SIMILAR_WINDOW = minutes(10);
const COMBINED = '(combined from similar events): ';
const REMEMBERED_OBJECTS = 4096;

/** Writes Events in the background, counting repeats, combining similar ones and dropping floods, as client-go does. */
export class EventRecorder {
  readonly #client: Client;
  readonly #clock: Clock;
  readonly #logger: Logger;
  readonly #source: EventSource;
  #histories = new BoundedMap<string, History>(REMEMBERED_OBJECTS);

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
    return recorder;
  }

  /** `fieldPath` names a part of the object, such as `spec.containers{web}`. */
  normal(object: KubeObject, reason: string, message: string, fieldPath?: string): void {
    this.#record('Normal', object, reason, message, fieldPath);
  }

  warning(object: KubeObject, reason: string, message: string, fieldPath?: string): void {
    this.#record('Warning', object, reason, message, fieldPath);
  }

  #record(type: string, object: KubeObject, reason: string, said: string, fieldPath: string | undefined): void {
    const now = this.#clock.now();
    const history = this.#historyOf(object.metadata.uid, now);
    if (history.tokens < 1) return;
    history.tokens--;

    const series = seriesFor(history, `${reason}${fieldPath ?? ''}`, said, now);
    const message = series.message === COMBINED ? COMBINED + said : said;
    const count = ++series.count;
    series.lastTime = now;
    const { apiVersion, kind, metadata } = object;
    const { name, uid, resourceVersion } = metadata;
    const namespace = metadata.namespace ?? 'default';
    const lastTimestamp = timestamp(now);

    const create = (): Promise<unknown> => {
      series.name = `${name.slice(0, 236)}.${this.#clock.uniqueNanos().toString(16)}`;
      return this.#client.create(Event, {
        apiVersion: 'v1',
        kind: 'Event',
        metadata: { name: series.name, namespace },
        involvedObject: { kind, namespace: metadata.namespace, name, uid, apiVersion, resourceVersion, fieldPath },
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

  readonly #drop = (error: unknown): void => this.#logger.debug(`an Event was dropped: ${messageOf(error)}`);

  #historyOf(uid: string, now: number): History {
    const history =
      this.#histories.get(uid) ??
      this.#histories.set(uid, { tokens: BURST, refilledAt: now, byReason: new Map(), writing: undefined });
    history.tokens = Math.min(BURST, history.tokens + (now - history.refilledAt) / REFILL_PERIOD);
    history.refilledAt = now;
    return history;
  }
}

function seriesFor({ byReason }: History, reason: string, said: string, now: number): Series {
  const known = byReason.get(reason) ?? [];
  const distinct = known.filter(({ message, lastTime }) => message !== said && now - lastTime <= SIMILAR_WINDOW);
  const message = distinct.length + 1 >= SIMILAR_LIMIT ? COMBINED : said;
  const series = known.find((each) => each.message === message) ?? { message, name: '', count: 0, lastTime: now };
  if (series.count === 0) byReason.set(reason, [...known.slice(-BURST), series]);
  return series;
}
