import { entryOf, type Run, splitId, type Trace } from '../trace.ts';
import { pack } from './pack.ts';
import { encodeTracerConfig } from './tracer-config.ts';

const encodeRun = ({ start, end }: Run): object =>
  end === undefined ? { Running: start } : { Finished: [start, end] };

/** SimKube's version 2, in MessagePack. */
export function encodeTrace({ config, events, index, runs, nodeCounts }: Trace): Buffer {
  const indexByKind = new Map<string, Map<string, bigint>>();
  for (const [id, hash] of index) {
    const { gvk, key } = splitId(id);
    entryOf(indexByKind, gvk, () => new Map()).set(key, hash);
  }
  const lifecycles = [...runs].map(([id, byHash]) => {
    const { gvk, key } = splitId(id);
    return [[gvk, key], new Map([...byHash].map(([hash, list]) => [hash, list.map(encodeRun)]))] as const;
  });
  return pack({
    version: 2,
    config: encodeTracerConfig(config),
    events: events.map(({ ts, applied, deleted }) => ({ ts, applied_objs: applied, deleted_objs: deleted })),
    index: indexByKind,
    pod_lifecycles: new Map(lifecycles),
    kubetwin: nodeCounts.length > 0 ? { version: 1, nodeCounts } : undefined,
  });
}
