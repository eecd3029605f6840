import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Client } from '../../client/client.ts';
import { UsageError } from '../../kube/errors.ts';
import { isObject } from '../../kube/json.ts';
import type { KubeObject } from '../../kube/types.ts';
import { parseDocuments, readDocuments } from '../../schema/files.ts';

/** YAML or JSON text, objects, the path or `file:` URL of a file or a folder, or a list of any of these. */
export type Manifests = string | object | readonly (string | object)[];

/** Others depend on these, wherever they stand among the manifests. */
const FOUNDATIONS: readonly string[] = ['Namespace', 'CustomResourceDefinition'];

export function objectsIn(documents: readonly unknown[], source: string): KubeObject[] {
  return documents.flatMap((value, position) => {
    if (!isObject(value) || typeof value.apiVersion !== 'string' || typeof value.kind !== 'string') {
      throw new UsageError(`${source}: manifest ${position + 1} is not an object with an apiVersion and a kind`);
    }
    const isList = value.kind.endsWith('List') && Array.isArray(value.items);
    return isList ? objectsIn(value.items as unknown[], source) : [value as unknown as KubeObject];
  });
}

/** Of a folder, as kubectl does: its YAML and JSON files in the order of their names, but not its subfolders. */
async function objectsAt(path: string): Promise<KubeObject[]> {
  if (!(await stat(path).catch(() => undefined))?.isDirectory()) return objectsIn(await readDocuments(path), path);
  const files = (await readdir(path)).filter((name) => /\.(ya?ml|json)$/i.test(name)).sort();
  if (files.length === 0) throw new UsageError(`${path} holds no .yaml, .yml or .json file`);
  return (await Promise.all(files.map((name) => objectsAt(join(path, name))))).flat();
}

async function objectsOf(source: string | object): Promise<KubeObject[]> {
  if (source instanceof URL) return objectsAt(fileURLToPath(source));
  if (typeof source !== 'string') return objectsIn([source], 'apply');
  const isText = /\n|: |^\s*([[{#]|---|$)/.test(source);
  return isText ? objectsIn(await parseDocuments(source, 'the manifests'), 'the manifests') : objectsAt(source);
}

/**
 * Applies on the server's side, taking over any field in conflict and refusing unknown ones. Nothing is applied unless
 * all can be read. The results are in the order of the manifests.
 */
export async function applyManifests(
  client: Client,
  manifests: Manifests,
  settle: () => Promise<void>,
): Promise<KubeObject[]> {
  const sources: (string | object)[] = [manifests].flat();
  const objects = (await Promise.all(sources.map(objectsOf))).flat();
  const results = [...objects];
  const apply = async (object: KubeObject): Promise<KubeObject> => {
    const kind = await client.kindFor(object.apiVersion, object.kind);
    if (!kind) throw new UsageError(`no matches for kind "${object.kind}" in version "${object.apiVersion}"`);
    const options = { fieldValidation: 'Strict' };
    return object.metadata?.name
      ? client.apply(kind, object, { ...options, force: true })
      : client.create(kind, object, options);
  };
  for (const isFoundation of [true, false]) {
    for (const [at, object] of objects.entries()) {
      if (FOUNDATIONS.includes(object.kind) === isFoundation) results[at] = await apply(object);
    }
    // A new kind must be served, and a new namespace have its ServiceAccount.
    if (isFoundation && objects.some(({ kind }) => FOUNDATIONS.includes(kind))) await settle();
  }
  return results;
}
