// From the values in a file to a checked trace.
import { isObject } from '../../kube/json.ts';
import { keyOf } from '../../kube/kind.ts';
import {
  entryOf,
  idOf,
  joinId,
  type NodeCount,
  type Run,
  type Trace,
  type TraceEvent,
  type TraceObject,
} from '../trace.ts';
import { entriesAt, listAt, Malformed, mapAt, textAt, timeAt, unexpected } from './malformed.ts';
import { decodeTracerConfig, gvkAt } from './tracer-config.ts';

export function objectAt(value: unknown, place: string): TraceObject {
  const object = mapAt(value, place);
  textAt(object.apiVersion, `${place}.apiVersion`);
  textAt(object.kind, `${place}.kind`);
  const { name, namespace } = mapAt(object.metadata, `${place}.metadata`);
  textAt(name, `${place}.metadata.name`);
  if (namespace != null && namespace !== '') textAt(namespace, `${place}.metadata.namespace`);
  return object as TraceObject;
}

function eventAt(value: unknown, place: string): TraceEvent {
  const event = mapAt(value, place);
  const objects = (field: string): TraceObject[] =>
    listAt(event[field] ?? [], `${place}.${field}`).map((object, i) => objectAt(object, `${place}.${field}[${i}]`));
  return { ts: timeAt(event.ts, `${place}.ts`), applied: objects('applied_objs'), deleted: objects('deleted_objs') };
}

/** In JSON a hash is a rounded number, or text when it is a key. */
export function hashAt(value: unknown, place: string): bigint {
  if (typeof value === 'bigint') return BigInt.asUintN(64, value);
  if (Number.isInteger(value)) return BigInt.asUintN(64, BigInt(Number(value)));
  if (typeof value === 'string' && /^\d{1,20}$/.test(value)) return BigInt.asUintN(64, BigInt(value));
  throw unexpected(place, 'a hash', value);
}

function runsAt(value: unknown, place: string): Run[] {
  return listAt(value, place).flatMap((entry, i): Run[] => {
    const at = `${place}[${i}]`;
    if (entry === 'Empty') return [];
    if (isObject(entry) && 'Running' in entry) return [{ start: timeAt(entry.Running, at) }];
    if (!isObject(entry) || !('Finished' in entry)) throw unexpected(at, 'Finished or Running', entry);
    const [start, end] = listAt(entry.Finished, at);
    return [{ start: timeAt(start, at), end: timeAt(end, at) }];
  });
}

export function nodeCountAt(value: unknown, place: string): NodeCount {
  const { ts, groups } = mapAt(value, place);
  const counts = Object.entries(mapAt(groups, `${place}.groups`)).map(([name, count]) => {
    if (typeof count !== 'number') throw unexpected(`${place}.groups.${name}`, 'a number', count);
    return [name, count] as const;
  });
  return { ts: timeAt(ts, `${place}.ts`), groups: Object.fromEntries(counts) };
}

/** Our own addition to the format, which SimKube skips. A later version of it is skipped here too. */
function nodeCountsAt(extension: unknown): NodeCount[] {
  if (!isObject(extension) || extension.version !== 1) return [];
  return listAt(extension.nodeCounts, 'kubetwin.nodeCounts').map((each, i) =>
    nodeCountAt(each, `kubetwin.nodeCounts[${i}]`),
  );
}

/** Version 1 names objects without their kind, so a name means every object that bears it. */
function idsByKey(events: readonly TraceEvent[]): (key: string) => Iterable<string> {
  let ids: Map<string, Set<string>> | undefined;
  return (key) => {
    if (ids === undefined) {
      ids = new Map();
      for (const { applied } of events) {
        for (const object of applied) entryOf(ids, keyOf(object.metadata), () => new Set()).add(idOf(object));
      }
    }
    return ids.get(key) ?? [];
  };
}

/** JSON cannot have a list as a key, so there it may be the list's text, or its two items with a comma between. */
function ownerAt(key: unknown): readonly unknown[] {
  if (typeof key !== 'string') return listAt(key, 'pod_lifecycles');
  return /^[[(]?\s*"?([^\s",]+)"?\s*,\s*"?([^"]+)"?\s*[\])]?$/.exec(key)?.slice(1) ?? [key];
}

function sectionsOf(value: unknown): { readonly version: 1 | 2 } & Record<string, unknown> {
  if (Array.isArray(value) && value.length === 4 && Array.isArray(value[1])) {
    const [config, events, index, pod_lifecycles] = value as unknown[];
    return { version: 1, config, events, index, pod_lifecycles };
  }
  if (!isObject(value) || !('version' in value || 'events' in value)) {
    throw new Malformed('top level', 'this is not a SimKube trace, which has a version, a config and events');
  }
  if (typeof value.version !== 'number') throw unexpected('version', 'the number 2', value.version);
  if (value.version !== 2) {
    throw new Malformed(
      'version',
      `unknown version ${value.version}; a trace is a map of version 2 or a list of version 1`,
    );
  }
  return { ...value, version: 2 };
}

export function decodeTrace(value: unknown): { readonly trace: Trace; readonly version: 1 | 2 } {
  const { version, ...sections } = sectionsOf(value);
  const config = decodeTracerConfig(sections.config, 'config');
  const events = listAt(sections.events, 'events').map((event, i) => eventAt(event, `events[${i}]`));
  const bearersOf = idsByKey(events);

  const index = new Map<string, bigint>();
  for (const [outer, entry] of entriesAt(sections.index, 'index')) {
    const place = `index[${textAt(outer, 'index')}]`;
    if (version === 1) for (const id of bearersOf(String(outer))) index.set(id, hashAt(entry, place));
    else {
      const gvk = gvkAt(outer, 'index');
      for (const [key, hash] of entriesAt(entry, place))
        index.set(joinId(gvk, textAt(key, place)), hashAt(hash, place));
    }
  }

  const runs = new Map<string, Map<bigint, Run[]>>();
  for (const [owner, lists] of entriesAt(sections.pod_lifecycles, 'pod_lifecycles')) {
    const [first, second] = ownerAt(owner);
    const key = textAt(second ?? first, 'pod_lifecycles');
    const place = `pod_lifecycles[${key}]`;
    const byHash = new Map(entriesAt(lists, place).map(([hash, list]) => [hashAt(hash, place), runsAt(list, place)]));
    for (const id of second === undefined ? bearersOf(key) : [joinId(gvkAt(first, place), key)]) runs.set(id, byHash);
  }
  return { version, trace: { config, events, index, runs, nodeCounts: nodeCountsAt(sections.kubetwin) } };
}
