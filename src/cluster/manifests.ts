import type { Client } from '../client/client.ts';
import { UsageError } from '../kube/errors.ts';
import { isObject } from '../kube/json.ts';
import type { KubeObject } from '../kube/types.ts';
import { parseDocuments } from '../schema/files.ts';

/** YAML or JSON text, objects, or any mixture of them. */
export type Manifests = string | object | readonly (string | object)[];

function objectsIn(value: unknown, position: number): KubeObject[] {
  if (!isObject(value) || typeof value.apiVersion !== 'string' || typeof value.kind !== 'string') {
    throw new UsageError(`manifest ${position + 1} is not an object with an apiVersion and a kind`);
  }
  return value.kind.endsWith('List') && Array.isArray(value.items)
    ? value.items.flatMap(objectsIn)
    : [value as unknown as KubeObject];
}

/** Applies in order, on the server's side, taking over any field in conflict and refusing unknown ones. */
export async function applyManifests(client: Client, manifests: Manifests): Promise<KubeObject[]> {
  const sources: unknown[] = [manifests].flat();
  const documents = await Promise.all(
    sources.map(async (each) => (typeof each === 'string' ? parseDocuments(each, 'the manifests') : [each])),
  );
  const applied: KubeObject[] = [];
  for (const object of documents.flat().flatMap(objectsIn)) {
    const kind = await client.kindFor(object.apiVersion, object.kind);
    if (kind === undefined)
      throw new UsageError(`no matches for kind "${object.kind}" in version "${object.apiVersion}"`);
    const options = { fieldValidation: 'Strict' };
    applied.push(
      await (object.metadata?.name
        ? client.apply(kind, object, { ...options, force: true })
        : client.create(kind, object, options)),
    );
  }
  return applied;
}
