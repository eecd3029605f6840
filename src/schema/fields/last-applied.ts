// The way from kubectl's client-side apply, which records its configuration in an annotation, to server-side apply.
import { canonicalJson, goEscaped, isObject, type JsonObject, valueAt, withValueAt } from '../../kube/json.ts';
import type { Shape } from '../shape.ts';
import { Comparer } from './compare.ts';
import { FieldSetPool } from './pool.ts';
import { claimedFields, describeMisfits } from './config.ts';
import { difference, type FieldSet, union } from './set.ts';

const ANNOTATIONS = ['metadata', 'annotations'];
const LAST_APPLIED = [...ANNOTATIONS, 'kubectl.kubernetes.io/last-applied-configuration'];
const MAX_ANNOTATION_BYTES = 256 * 1024;

/** The fields that still hold what client-side apply put there, which kubectl may take over without a conflict. */
export function fieldsLastApplied(shape: Shape, live: JsonObject): FieldSet | undefined {
  const config = parseOrUndefined(valueAt(live, LAST_APPLIED));
  if (!isObject(config) || config.apiVersion !== live.apiVersion || describeMisfits(shape, config)) return undefined;
  const { changed, removed } = new Comparer(new FieldSetPool()).compare(shape, config, live);
  return difference(claimedFields(shape, config), union(changed, removed));
}

/** Keeps an existing annotation current, so that the user can go back to client-side apply. */
export function withLastApplied(object: JsonObject, config: JsonObject): JsonObject {
  if (!valueAt(object, LAST_APPLIED)) return object;
  const json = canonicalJson(withValueAt(config, LAST_APPLIED, undefined));
  const text = goEscaped(json);
  const annotated = withValueAt(object, LAST_APPLIED, `${text}\n`);
  const size = Buffer.byteLength(
    Object.entries(valueAt(annotated, ANNOTATIONS) as JsonObject)
      .flat()
      .join(''),
  );
  return size > MAX_ANNOTATION_BYTES ? withValueAt(object, LAST_APPLIED, undefined) : annotated;
}

function parseOrUndefined(text: unknown): unknown {
  try {
    return typeof text === 'string' ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}
