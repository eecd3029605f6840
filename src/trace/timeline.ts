import { idOf, type Trace, type TraceEvent } from './trace.ts';

export interface Timeline {
  /** The first event's time, in Unix seconds. */
  readonly start: number;
  /** From the first event to the latest. */
  readonly seconds: number;
  /** In file order, with times that never go backwards. */
  readonly events: readonly TraceEvent[];
}

/** A trace whose times are below this counts from zero, so its leading 0 is meant. */
const EARLIEST_DATE = 100_000_000;

function startOf(events: readonly TraceEvent[]): number {
  const firstSet = events.find(({ ts }) => ts !== 0)?.ts ?? 0;
  return firstSet >= EARLIEST_DATE ? firstSet : (events[0]?.ts ?? 0);
}

/** When each event plays. With a `duration` in seconds, the trace is cut or padded to exactly that length. */
export function timelineOf(trace: Pick<Trace, 'events'>, duration?: number): Timeline {
  const start = startOf(trace.events);
  let latest = start;
  const events = trace.events.map((event) => {
    latest = Math.max(latest, event.ts);
    return event.ts === latest ? event : { ...event, ts: latest };
  });
  if (duration === undefined) return { start, seconds: latest - start, events };
  const end = { ts: start + duration, applied: [], deleted: [] };
  return { start, seconds: duration, events: [...events.filter(({ ts }) => ts < end.ts), end] };
}

const andMore = (count: number): string => (count > 1 ? ` (and ${count - 1} more)` : '');

/** What is odd about the events, and how it is dealt with. */
export function timelineWarnings({ events }: Pick<Trace, 'events'>): string[] {
  const start = startOf(events);
  const backwards: number[] = [];
  const unknown: string[] = [];
  const alive = new Set<string>();
  let latest = 0;
  events.forEach(({ ts, applied, deleted }, position) => {
    if (ts < latest) backwards.push(position);
    latest = Math.max(latest, ts);
    for (const object of applied) alive.add(idOf(object));
    for (const object of deleted) {
      if (!alive.delete(idOf(object))) unknown.push(`events[${position}] deletes ${idOf(object)}`);
    }
  });
  return [
    start !== (events[0]?.ts ?? 0) && `the first timestamp is 0; the trace is taken to start at ${start}`,
    backwards.length > 0 &&
      `the timestamp of events[${backwards[0]}] goes backwards${andMore(backwards.length)}; it plays right after the event before it`,
    unknown.length > 0 && `${unknown[0]}, which is unknown at that point${andMore(unknown.length)}; this is ignored`,
  ].filter((warning) => warning !== false);
}
