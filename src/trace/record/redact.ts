// What of a live object goes into a trace.
import { isObject, type JsonObject, mapShared, omit } from '../../kube/json.ts';
import type { Kind } from '../../kube/kind.ts';
import type { KubeObject } from '../../kube/types.ts';
import { EVERY, removeAt, updateAt } from '../places.ts';
import type { TraceObject } from '../trace.ts';

/** What the user has asked to keep, though it may be confidential. */
export interface Disclosure {
  readonly includeSecrets?: boolean;
  readonly includeEnv?: boolean;
}

/** The first two hold a copy of the whole object, with its confidential parts. */
const DROPPED_ANNOTATIONS = [
  'kubectl.kubernetes.io/last-applied-configuration',
  'kapp.k14s.io/original',
  'deployment.kubernetes.io/revision',
];

/** Custom kinds keep environments outside their templates too, so every `env` at any depth counts. */
function withoutEnvValues(value: unknown, isEnv = false): unknown {
  if (Array.isArray(value)) {
    return mapShared(value, (item: unknown) =>
      isEnv && isObject(item) ? omit(item, 'value') : withoutEnvValues(item),
    );
  }
  if (!isObject(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => {
    return [
      key,
      isEnv && typeof item === 'string' ? '' : withoutEnvValues(item, key === 'env' || key === 'envVars'),
    ] as const;
  });
  return Object.fromEntries(entries);
}

export function redacted(
  { apiVersion, kind }: Kind,
  object: KubeObject,
  { includeSecrets, includeEnv }: Disclosure,
): TraceObject {
  const { name, namespace, labels, annotations, ownerReferences } = object.metadata;
  const metadata = {
    name,
    namespace,
    labels,
    annotations: annotations && omit(annotations, ...DROPPED_ANNOTATIONS),
    ownerReferences,
  };
  let fields: JsonObject = omit({ ...object } as JsonObject, 'apiVersion', 'kind', 'metadata', 'status');
  if (kind === 'Pod') fields = removeAt(fields, ['spec', 'nodeName']);
  if (kind === 'Secret') fields = includeSecrets ? fields : updateAt(fields, ['data', EVERY], () => '');
  else if (!includeEnv) fields = withoutEnvValues(fields) as JsonObject;
  return { apiVersion, kind, metadata, ...fields };
}
