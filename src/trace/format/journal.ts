// What a recording streams to disk: a header, then one line of JSON for each thing seen. A trace file cannot be
// appended to, so it is built from this.
import { BoundedMap } from '../../kube/bounded-map.ts';
import { entryOf, idOf, type NodeCount, type Run, type Trace, type TraceObject, type TracerConfig } from '../trace.ts';
import { hashAt, nodeCountAt, objectAt } from './decode.ts';
import { specHash } from './hashes.ts';
import { Malformed, mapAt, textAt, timeAt } from './malformed.ts';
import { decodeTracerConfig, encodeTracerConfig } from './tracer-config.ts';

export interface PodRun extends Run {
  /** The pod's uid. A later entry for it replaces the earlier one. */
  readonly pod: string;
  readonly owner: string;
  readonly hash: string;
}

/** One with only a time says that the recording was still going on. */
export interface JournalEntry {
  readonly ts: number;
  readonly apply?: TraceObject;
  readonly delete?: TraceObject;
  readonly run?: PodRun;
  readonly groups?: NodeCount['groups'];
}

const MAGIC = '{"kubetwinJournal":';

export const journalPathOf = (tracePath: string): string => `${tracePath}.journal`;
export const isJournal = (bytes: Buffer): boolean => bytes.toString('latin1', 0, MAGIC.length) === MAGIC;
export const journalHeader = (config: TracerConfig): string =>
  `${JSON.stringify({ kubetwinJournal: 1, config: encodeTracerConfig(config) })}\n`;

/** A last line without its end is one that a kill cut short. */
function* linesOf(bytes: Buffer): Generator<readonly [Readonly<Record<string, unknown>>, string]> {
  for (let start = 0, line = 1, end; (end = bytes.indexOf(10, start)) >= 0; start = end + 1, line++) {
    let value: unknown;
    try {
      value = JSON.parse(bytes.toString('utf8', start, end));
    } catch {
      throw new Malformed(`line ${line}`, 'this is not JSON');
    }
    yield [mapAt(value, `line ${line}`), `line ${line}`];
  }
}

function podRunAt(value: unknown, place: string): PodRun {
  const { pod, owner, hash, start, end } = mapAt(value, place);
  return {
    pod: textAt(pod, place),
    owner: textAt(owner, place),
    hash: String(hashAt(hash, place)),
    start: timeAt(start, place),
    end: end === undefined ? undefined : timeAt(end, place),
  };
}

export interface Journal {
  readonly config: TracerConfig;
  readonly entries: readonly JournalEntry[];
}

export function decodeJournal(bytes: Buffer): Journal {
  const lines = linesOf(bytes);
  const [header] = lines.next().value ?? [];
  if (header?.kubetwinJournal !== 1) throw new Malformed('line 1', 'this is not version 1 of a recording journal');
  const specs = new BoundedMap<string, unknown>(4096);
  const sharing = (object: TraceObject): TraceObject => {
    const text = JSON.stringify(object.spec ?? null);
    return object.spec == null ? object : { ...object, spec: specs.get(text) ?? specs.set(text, object.spec) };
  };
  const entries = Array.from(lines, ([entry, place]) => ({
    ts: timeAt(entry.ts, place),
    apply: entry.apply === undefined ? undefined : sharing(objectAt(entry.apply, place)),
    delete: entry.delete === undefined ? undefined : objectAt(entry.delete, place),
    run: entry.run === undefined ? undefined : podRunAt(entry.run, place),
    groups: entry.groups === undefined ? undefined : nodeCountAt(entry, place).groups,
  }));
  return { config: decodeTracerConfig(header.config, 'line 1: config'), entries };
}

/** Changes within one second share an event. An empty last event marks the end of the recording. */
export function traceOfJournal({ config, entries }: Journal): Trace {
  const events: { ts: number; applied: TraceObject[]; deleted: TraceObject[] }[] = [];
  const eventAt = (ts: number, isApply: boolean): (typeof events)[number] => {
    const last = events.at(-1);
    // An event's applies play before its deletes, so an apply that came after a delete needs an event of its own.
    if (last?.ts === ts && !(isApply && last.deleted.length > 0)) return last;
    const event = { ts, applied: [], deleted: [] };
    events.push(event);
    return event;
  };
  const specs = new Map<string, unknown>();
  const pods = new Map<string, PodRun>();
  const counts = new Map<number, NodeCount>();
  if (entries[0]) eventAt(entries[0].ts, false);
  for (const { ts, apply, delete: deleted, run, groups } of entries) {
    if (apply) {
      eventAt(ts, true).applied.push(apply);
      specs.set(idOf(apply), apply.spec);
    }
    if (deleted) eventAt(ts, false).deleted.push(deleted);
    if (run) pods.set(run.pod, run);
    if (groups) counts.set(ts, { ts, groups });
  }
  const last = entries.at(-1);
  if (last) eventAt(last.ts, false);

  const runs = new Map<string, Map<bigint, Run[]>>();
  for (const { owner, hash, start, end } of pods.values()) {
    entryOf(
      entryOf(runs, owner, () => new Map()),
      BigInt(hash),
      () => [],
    ).push({ start, end });
  }
  const hashes = new Map<unknown, bigint>();
  const index = new Map([...specs].map(([id, spec]) => [id, entryOf(hashes, spec, () => specHash(spec))]));
  return { config, events, index, runs, nodeCounts: [...counts.values()] };
}
