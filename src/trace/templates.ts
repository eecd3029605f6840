// The pods that an object of a trace stands for.
import { isObject, type JsonObject } from '../kube/json.ts';
import { KNOWN_TEMPLATE_PATHS } from './format/tracer-config.ts';
import { EVERY, type Pattern, type Place, patternOfPointer, placesOf, readAt, textsAt, valuesAt } from './places.ts';
import { gvkOf, type TraceObject, type TracerConfig } from './trace.ts';

export interface Template {
  /** Where its `metadata` and `spec` lie in the object. */
  readonly place: Place;
  readonly spec: JsonObject;
  /** How many of its pods the object asks for at once. */
  readonly replicas: number;
}

export const CONTAINER_LISTS = ['initContainers', 'containers'] as const;

/** What kinds call the number of pods, beside their template. */
const COUNT_FIELDS = ['replicas', 'parallelism', 'count', 'instances', 'size'];

function replicasAt(object: TraceObject, place: Place): number {
  if (place.length === 0) return 1;
  const holder = readAt(object, place.slice(0, -1));
  for (const field of COUNT_FIELDS) {
    const count = readAt(holder, [field]);
    if (typeof count === 'number' && Number.isInteger(count) && count >= 0) return count;
  }
  return 1;
}

const KNOWN_PATTERNS: ReadonlyMap<string, readonly Pattern[]> = new Map(
  [...KNOWN_TEMPLATE_PATHS].map(([gvk, pointer]) => [gvk, [patternOfPointer(pointer)]]),
);

export function templatesOf(object: TraceObject, config: TracerConfig): Template[] {
  const gvk = gvkOf(object);
  const templates: Template[] = [];
  for (const pattern of KNOWN_PATTERNS.get(gvk) ?? config.get(gvk)?.templatePaths.map(patternOfPointer) ?? []) {
    for (const place of placesOf(object, pattern)) {
      const spec = readAt(readAt(object, place), ['spec']);
      if (isObject(spec)) templates.push({ place, spec, replicas: replicasAt(object, place) });
    }
  }
  return templates;
}

/** Something that a pod names, and that must exist for it to run. */
export interface Reference {
  readonly kind: 'ServiceAccount' | 'ConfigMap' | 'Secret' | 'PersistentVolumeClaim' | 'PriorityClass' | 'RuntimeClass';
  readonly name: string;
  readonly from: 'spec' | 'env' | 'volume';
  /** The keys that it must hold. */
  readonly keys: readonly string[];
  readonly optional: boolean;
}

type Source = readonly [Reference['kind'], Reference['from'], Pattern, nameField?: string];

const inContainers = (kind: Reference['kind'], ...pattern: Pattern): Source[] =>
  CONTAINER_LISTS.map((list) => [kind, 'env', [list, EVERY, ...pattern]]);

const SOURCES: readonly Source[] = [
  ['PriorityClass', 'spec', [], 'priorityClassName'],
  ['RuntimeClass', 'spec', [], 'runtimeClassName'],
  ...inContainers('ConfigMap', 'env', EVERY, 'valueFrom', 'configMapKeyRef'),
  ...inContainers('ConfigMap', 'envFrom', EVERY, 'configMapRef'),
  ...inContainers('Secret', 'env', EVERY, 'valueFrom', 'secretKeyRef'),
  ...inContainers('Secret', 'envFrom', EVERY, 'secretRef'),
  ['ConfigMap', 'volume', ['volumes', EVERY, 'configMap']],
  ['ConfigMap', 'volume', ['volumes', EVERY, 'projected', 'sources', EVERY, 'configMap']],
  ['Secret', 'volume', ['volumes', EVERY, 'secret'], 'secretName'],
  ['Secret', 'volume', ['volumes', EVERY, 'projected', 'sources', EVERY, 'secret']],
  ['PersistentVolumeClaim', 'volume', ['volumes', EVERY, 'persistentVolumeClaim'], 'claimName'],
];

/** Every cluster makes these by itself. */
const isBuiltIn = ({ kind, name }: Reference): boolean =>
  (kind === 'ServiceAccount' && name === 'default') || (kind === 'ConfigMap' && name === 'kube-root-ca.crt');

export function referencesOf(spec: JsonObject): Reference[] {
  const account: Source = [
    'ServiceAccount',
    'spec',
    [],
    spec.serviceAccountName ? 'serviceAccountName' : 'serviceAccount',
  ];
  const references: Reference[] = [];
  for (const [kind, from, pattern, nameField = 'name'] of [account, ...SOURCES]) {
    for (const source of valuesAt(spec, pattern)) {
      for (const name of textsAt(source, [nameField])) {
        const keys = [...textsAt(source, ['key']), ...textsAt(source, ['items', EVERY, 'key'])];
        references.push({ kind, name, from, keys, optional: readAt(source, ['optional']) === true });
      }
    }
  }
  return references.filter((reference) => !isBuiltIn(reference));
}

/** Whether a Job or a pod had already ended when it was recorded. */
export function hasEnded({ kind, status }: { readonly kind: string; readonly status?: unknown }): boolean {
  if (kind === 'Pod') return textsAt(status, ['phase']).some((phase) => phase === 'Succeeded' || phase === 'Failed');
  const isVerdict = (condition: unknown): boolean =>
    isObject(condition) &&
    condition.status === 'True' &&
    (condition.type === 'Complete' || condition.type === 'Failed');
  return kind === 'Job' && valuesAt(status, ['conditions', EVERY]).some(isVerdict);
}
