// SimKube's tracer config: which kinds a trace holds, and where their pod templates are.
import type { JsonObject } from '../../kube/json.ts';
import { readDocuments } from '../../schema/files.ts';
import type { TracerConfig, TrackedKind } from '../trace.ts';
import { entriesAt, listAt, Malformed, mapAt, naming, unexpected } from './malformed.ts';

/** The kinds whose pods every cluster makes by itself. */
export const KNOWN_TEMPLATE_PATHS: ReadonlyMap<string, string> = new Map([
  ['apps/v1.Deployment', '/spec/template'],
  ['apps/v1.StatefulSet', '/spec/template'],
  ['apps/v1.DaemonSet', '/spec/template'],
  ['apps/v1.ReplicaSet', '/spec/template'],
  ['v1.ReplicationController', '/spec/template'],
  ['batch/v1.Job', '/spec/template'],
  ['batch/v1.CronJob', '/spec/jobTemplate/spec/template'],
  ['v1.Pod', ''],
]);

const OPTIONS = ['podSpecTemplatePaths', 'podSpecTemplatePath', 'trackLifecycle', 'skipOwned'];

export function gvkAt(value: unknown, place: string): string {
  const gvk = typeof value === 'string' ? value.replace(/^\//, '') : '';
  if (!/^([^\s/]+\/)?[^\s/.]+\.[^\s/.]+$/.test(gvk))
    throw unexpected(place, 'a kind such as apps/v1.Deployment', value);
  return gvk;
}

function decodeKind(options: JsonObject, place: string): TrackedKind {
  const flag = (name: string): boolean => {
    const value = options[name] ?? false;
    if (typeof value !== 'boolean') throw unexpected(`${place}.${name}`, 'true or false', value);
    return value;
  };
  const pointer = (value: unknown): string => {
    if (typeof value === 'string' && (value === '' || value.startsWith('/'))) return value;
    throw unexpected(`${place}.podSpecTemplatePaths`, 'a pointer such as /spec/template', value);
  };
  const plural = listAt(options.podSpecTemplatePaths ?? [], `${place}.podSpecTemplatePaths`);
  const paths = plural.length > 0 || options.podSpecTemplatePath == null ? plural : [options.podSpecTemplatePath];
  return { templatePaths: paths.map(pointer), trackLifecycle: flag('trackLifecycle'), skipOwned: flag('skipOwned') };
}

/** Takes whatever some version of SimKube may have written into a trace. */
export function decodeTracerConfig(value: unknown, place: string): TracerConfig {
  const at = `${place}.trackedObjects`;
  return new Map(
    entriesAt(mapAt(value, place).trackedObjects, at).map(([key, options]) => {
      const gvk = gvkAt(key, at);
      return [gvk, decodeKind(mapAt(options ?? {}, `${at}[${gvk}]`), `${at}[${gvk}]`)];
    }),
  );
}

export function encodeTracerConfig(config: TracerConfig): JsonObject {
  const encode = ({ templatePaths, trackLifecycle, skipOwned }: TrackedKind): JsonObject => ({
    podSpecTemplatePaths: templatePaths.length > 0 ? templatePaths : undefined,
    trackLifecycle: trackLifecycle || undefined,
    skipOwned: skipOwned || undefined,
  });
  return { trackedObjects: Object.fromEntries([...config].map(([gvk, kind]) => [gvk, encode(kind)])) };
}

/** Stricter than a trace's own config, since a misspelt option here would spoil a recording. */
export async function readTracerConfig(path: string): Promise<TracerConfig> {
  const [document] = await readDocuments(path);
  return naming(path, () => {
    const config = decodeTracerConfig(document, 'config');
    if (config.size === 0) throw new Malformed('trackedObjects', 'it names no kind');
    for (const [gvk, options] of entriesAt(mapAt(document, 'config').trackedObjects, 'trackedObjects')) {
      const unknown = Object.keys(options ?? {}).find((name) => !OPTIONS.includes(name));
      if (unknown !== undefined)
        throw unexpected(`trackedObjects[${String(gvk)}]`, `one of ${OPTIONS.join(', ')}`, unknown);
    }
    for (const [gvk, { templatePaths }] of config) {
      const known = KNOWN_TEMPLATE_PATHS.get(gvk);
      // SimKube's own default for ReplicaSets is `/spec`.
      const other = templatePaths.find((each) => known !== undefined && each !== known && each !== '/spec');
      if (other !== undefined) throw unexpected(`trackedObjects[${gvk}]`, `the template path "${known}"`, other);
    }
    return config;
  });
}

/** Tracks kinds whose template paths are known, with the run times of those in `timed`. */
export function trackKinds(untimed: readonly string[], timed: readonly string[]): TracerConfig {
  return new Map(
    [...untimed, ...timed].map((gvk) => [
      gvk,
      { templatePaths: [], trackLifecycle: timed.includes(gvk), skipOwned: false },
    ]),
  );
}
