import type { Clock } from '../clock/clock.ts';
import { BoundedMap } from '../kube/bounded-map.ts';
import { isAlreadyExists, isNotFound, messageOf } from '../kube/errors.ts';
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
  readonly fingerprint: number;
  name: string;
  count: number;
  lastTime: number;
}

type Reference = ObjectReference & { readonly name: string };

interface Occurrence {
  readonly series: Series;
  readonly source: EventSource;
  readonly involvedObject: Reference;
  readonly type: 'Normal' | 'Warning';
  readonly message: string;
  readonly count: number;
  readonly lastTimestamp: string;
}

/** What one source has lately said about one object. */
interface History {
  /** How many more Events of each type may be written, so that a flood of good news hides no warning. */
  Normal: number;
  Warning: number;
  refilledAt: number;
  /** The latest few, oldest first. */
  readonly series: Series[];
  /** How the latest Event named the object, which the next one can often share. */
  reference: Reference | undefined;
  /** The first is being written. */
  readonly unwritten: Occurrence[];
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
/** What a name's 253 characters leave beside a dot and a time in hexadecimal. */
const LONGEST_STEM = 236;

export function eventName(objectName: string, clock: Clock): string {
  const stem = objectName.length > LONGEST_STEM ? objectName.slice(0, LONGEST_STEM).replace(/[.-]+$/, '') : objectName;
  return [stem, clock.uniqueNanos().toString(16)].join('.');
}

/** Messages mostly differ in a name or a number at their end. Comparing this spares a read of each one. */
function fingerprintOf(text: string): number {
  let hash = text.length;
  for (let at = Math.max(text.length - 4, 0); at < text.length; at++)
    hash = (hash * 61 + text.charCodeAt(at)) & 0xffffff;
  return hash;
}

const COMBINED_FINGERPRINT = fingerprintOf(COMBINED);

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

  /** For an object that is gone, about which nothing will be said again. */
  forget(uid: string): void {
    this.#histories.delete(uid);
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
    const said = this.#shared(text);
    const fieldPath = path && this.#shared(path);

    const series = seriesFor(history, reason, fieldPath, said, now);
    const message = series.message === COMBINED ? COMBINED + said : said;
    const count = ++series.count;
    series.lastTime = now;
    if (count === 1) this.#countSeries();
    const involvedObject = (history.reference = referenceTo(object, fieldPath, history.reference));
    const lastTimestamp = this.#clock.timestamp(now);
    history.unwritten.push({ series, source: this.#source, involvedObject, type, message, count, lastTimestamp });
    if (history.unwritten.length > 1) return;
    const write = (): Promise<void> => this.#writeAll(history.unwritten);
    // Most Events come from nodes, and no component acts on those.
    void (this.#source.host === undefined ? write() : this.#clock.atLeisure(write));
  }

  /** One after another, since a later one may count up an earlier. */
  async #writeAll(unwritten: Occurrence[]): Promise<void> {
    const release = this.#clock.hold();
    for (let next = unwritten[0]; next !== undefined; next = unwritten[0]) {
      try {
        await (next.count === 1 ? this.#create(next) : this.#countUp(next));
      } catch (error) {
        // The Event has expired, or its name is taken.
        if (isNotFound(error) || isAlreadyExists(error)) await this.#create(next).catch(this.#drop);
        else this.#drop(error);
      }
      unwritten.shift();
    }
    release();
  }

  #create({ series, source, involvedObject, type, message, count, lastTimestamp }: Occurrence): Promise<unknown> {
    const { name, namespace = 'default' } = involvedObject;
    series.name = eventName(name, this.#clock);
    return this.#client.create(Event, {
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { name: series.name, namespace },
      involvedObject,
      reason: series.reason,
      message,
      source,
      firstTimestamp: lastTimestamp,
      lastTimestamp,
      count,
      type,
      eventTime: null,
      reportingComponent: source.component,
      reportingInstance: source.host ?? '',
    });
  }

  #countUp({
    series: { name },
    involvedObject: { namespace },
    message,
    count,
    lastTimestamp,
  }: Occurrence): Promise<unknown> {
    return this.#client.patch(Event, { name, namespace }, 'merge', { count, lastTimestamp, message });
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
        unwritten: [],
      });
    const refill = (now - history.refilledAt) / REFILL_PERIOD;
    history.Normal = Math.min(BURST, history.Normal + refill);
    history.Warning = Math.min(BURST, history.Warning + refill);
    history.refilledAt = now;
    return history;
  }
}

/** No key holds `undefined`, which would make the write path copy it. */
function referenceTo(
  { apiVersion, kind, metadata }: KubeObject,
  fieldPath: string | undefined,
  latest: Reference | undefined,
): Reference {
  const { namespace, name, uid, resourceVersion } = metadata;
  const isSame = latest?.name === name && latest.resourceVersion === resourceVersion && latest.fieldPath === fieldPath;
  if (isSame) return latest;
  if (fieldPath !== undefined) return { kind, namespace, name, uid, apiVersion, resourceVersion, fieldPath };
  if (namespace !== undefined) return { kind, namespace, name, uid, apiVersion, resourceVersion };
  return { kind, name, uid, apiVersion, resourceVersion };
}

function seriesFor(history: History, reason: string, fieldPath: string | undefined, said: string, now: number): Series {
  let same: Series | undefined;
  let combined: Series | undefined;
  let distinct = 1;
  const fingerprint = fingerprintOf(said);
  for (const each of history.series) {
    if (each.reason !== reason || each.fieldPath !== fieldPath) continue;
    if (each.fingerprint === COMBINED_FINGERPRINT && each.message === COMBINED) combined ??= each;
    if (each.fingerprint === fingerprint && each.message === said) same ??= each;
    else if (now - each.lastTime <= SIMILAR_WINDOW) distinct++;
  }
  const isCombined = distinct >= SIMILAR_LIMIT;
  const known = isCombined ? combined : same;
  if (known !== undefined) return known;
  const message = isCombined ? COMBINED : said;
  const series = { reason, fieldPath, message, fingerprint: fingerprintOf(message), name: '', count: 0, lastTime: now };
  if (history.series.push(series) > 2 * BURST + 1) history.series.shift();
  return series;
}
