// A part of a recording, cut out as sk-tracer's export does it.
import { matches, type Selector } from '../../kube/selectors.ts';
import { idOf, type Run, type Trace, type TraceEvent, type TraceObject } from '../trace.ts';

export interface Window {
  /** In Unix seconds. The end is not included. */
  readonly start: number;
  readonly end: number;
  readonly excludedNamespaces: readonly string[];
  readonly excludedLabels: readonly Selector[];
}

function eventsIn(trace: Trace, { start, end, excludedNamespaces, excludedLabels }: Window): TraceEvent[] {
  const isWanted = ({ metadata: { namespace = '', labels } }: TraceObject): boolean =>
    !excludedNamespaces.includes(namespace) && !excludedLabels.some((selector) => matches(selector, labels));
  const hadFinished = (object: TraceObject): boolean => {
    const runs = [...(trace.runs.get(idOf(object))?.values() ?? [])].flat();
    return (
      (object.kind === 'Pod' || object.kind === 'Job') &&
      runs.length > 0 &&
      runs.every((run) => (run.end ?? Infinity) < start)
    );
  };

  const earlier = new Map<string, TraceObject>();
  for (const { applied, deleted } of trace.events.filter(({ ts }) => ts < start)) {
    for (const object of applied) earlier.set(idOf(object), object);
    for (const object of deleted) earlier.delete(idOf(object));
  }
  const first = {
    ts: start,
    applied: [...earlier.values()].filter((each) => isWanted(each) && !hadFinished(each)),
    deleted: [],
  };
  // A deleted entry has no labels, so it goes by whether its object was let in.
  const alive = new Set(first.applied.map(idOf));
  const later = trace.events
    .filter(({ ts }) => ts >= start && ts < end)
    .map(({ ts, applied, deleted }) => ({
      ts,
      applied: applied.filter((object) => isWanted(object) && alive.add(idOf(object))),
      deleted: deleted.filter((object) => alive.delete(idOf(object))),
    }));
  return [first, ...later.filter(({ applied, deleted }) => applied.length + deleted.length > 0)];
}

export function windowOf(trace: Trace, window: Window): Trace {
  const { start, end } = window;
  const events = eventsIn(trace, window);
  const ids = new Set(events.flatMap(({ applied }) => applied.map(idOf)));
  const clipped = (runs: readonly Run[]): Run[] =>
    runs
      .filter((run) => run.start < end && (run.end ?? Infinity) >= start)
      .map((run) => ({ ...run, start: Math.max(run.start, start) }));
  const runs = [...trace.runs].flatMap(([id, byHash]) => {
    const lists = [...byHash]
      .map(([hash, list]) => [hash, clipped(list)] as const)
      .filter(([, list]) => list.length > 0);
    return ids.has(id) && lists.length > 0 ? [[id, new Map(lists)] as const] : [];
  });
  const countAtStart = trace.nodeCounts.findLast(({ ts }) => ts <= start);
  return {
    config: trace.config,
    events,
    index: new Map([...trace.index].filter(([id]) => ids.has(id))),
    runs: new Map(runs),
    nodeCounts: [
      ...(countAtStart ? [{ ...countAtStart, ts: start }] : []),
      ...trace.nodeCounts.filter(({ ts }) => ts > start && ts < end),
    ],
  };
}
