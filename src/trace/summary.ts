import { timelineOf } from './timeline.ts';
import { entryOf, gvkOf, idOf, type Trace } from './trace.ts';

export interface KindSummary {
  readonly kind: string;
  /** Entries, of which an object has one for each change. */
  readonly applied: number;
  readonly objects: number;
  readonly deleted: number;
}

export interface TraceSummary {
  readonly events: number;
  readonly emptyEvents: number;
  /** In Unix seconds. */
  readonly start: number;
  readonly seconds: number;
  readonly namespaces: readonly string[];
  readonly kinds: readonly KindSummary[];
  readonly podRuns: { readonly finished: number; readonly running: number };
  /** The most nodes at one time, if they were recorded. */
  readonly peakNodes?: number;
}

export function summariseTrace(trace: Trace): TraceSummary {
  const { start, seconds, events } = timelineOf(trace);
  const kinds = new Map<string, { applied: number; ids: Set<string>; deleted: number }>();
  const tallyOf = (gvk: string): { applied: number; ids: Set<string>; deleted: number } =>
    entryOf(kinds, gvk, () => ({ applied: 0, ids: new Set(), deleted: 0 }));
  const namespaces = new Set<string>();
  for (const { applied, deleted } of events) {
    for (const object of applied) {
      const tally = tallyOf(gvkOf(object));
      tally.applied++;
      tally.ids.add(idOf(object));
      if (object.metadata.namespace) namespaces.add(object.metadata.namespace);
    }
    for (const object of deleted) tallyOf(gvkOf(object)).deleted++;
  }
  const runs = [...trace.runs.values()].flatMap((byHash) => [...byHash.values()].flat());
  const running = runs.filter(({ end }) => end === undefined).length;
  const totals = trace.nodeCounts.map(({ groups }) => Object.values(groups).reduce((sum, count) => sum + count, 0));
  return {
    events: events.length,
    emptyEvents: events.filter(({ applied, deleted }) => applied.length + deleted.length === 0).length,
    start,
    seconds,
    namespaces: [...namespaces].sort(),
    kinds: [...kinds].map(([kind, { applied, ids, deleted }]) => ({ kind, applied, objects: ids.size, deleted })),
    podRuns: { finished: runs.length - running, running },
    peakNodes: totals.length > 0 ? totals.reduce((most, total) => Math.max(most, total)) : undefined,
  };
}
