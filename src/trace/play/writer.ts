// Writes as `kubectl apply` does without a server's help: an object is created, and from then on only what the trace
// changed is patched. Server-side apply would refuse repeated variables and unknown fields, which real objects have.
import type { Client } from '../../client/client.ts';
import type { ServedKind } from '../../client/discovery.ts';
import { ignoreAlreadyExists, ignoreNotFound } from '../../kube/errors.ts';
import { equal, isObject, type JsonObject, own, setOwn } from '../../kube/json.ts';
import type { KubeObject } from '../../kube/types.ts';
import { gvkOf, idOf, type TraceObject } from '../trace.ts';

interface Written {
  readonly kind: ServedKind;
  readonly object: TraceObject;
  readonly uid: string;
}

function mergePatchBetween(before: JsonObject, after: JsonObject): JsonObject {
  const patch: Record<string, unknown> = {};
  for (const key of Object.keys({ ...before, ...after })) {
    const from = own(before, key) ?? null;
    const to = own(after, key) ?? null;
    if (!equal(from, to)) setOwn(patch, key, isObject(from) && isObject(to) ? mergePatchBetween(from, to) : to);
  }
  return patch;
}

export class Writer {
  readonly #client: Client;
  readonly #kinds = new Map<string, ServedKind>();
  readonly #written = new Map<string, Written>();

  constructor(client: Client) {
    this.#client = client;
  }

  /** Undefined if the cluster does not serve it, which a later object of the trace may change. */
  async kindOf(object: TraceObject): Promise<ServedKind | undefined> {
    const gvk = gvkOf(object);
    const kind = this.#kinds.get(gvk) ?? (await this.#client.kindFor(object.apiVersion, object.kind));
    if (kind) this.#kinds.set(gvk, kind);
    return kind;
  }

  uidOf(id: string): string | undefined {
    return this.#written.get(id)?.uid;
  }

  async write(kind: ServedKind, object: TraceObject): Promise<void> {
    const id = idOf(object);
    const before = this.#written.get(id)?.object;
    const patched =
      before &&
      (await this.#client
        .patch(kind, object.metadata, 'merge', mergePatchBetween(before, object))
        .catch(ignoreNotFound));
    const { metadata } = patched ?? (await this.#create(kind, object));
    this.#written.set(id, { kind, object, uid: metadata.uid });
  }

  async delete(id: string): Promise<void> {
    const written = this.#written.get(id);
    if (written === undefined) return;
    this.#written.delete(id);
    // Left to its default, a Job would leave its pods running.
    await this.#client
      .delete(written.kind, written.object.metadata, { propagationPolicy: 'Background' })
      .catch(ignoreNotFound);
  }

  /** The name may be taken by a stand-in, or by a predecessor that is still shutting down. */
  async #create(kind: ServedKind, object: TraceObject): Promise<KubeObject> {
    const client = this.#client;
    const created = await client.create(kind, object).catch(ignoreAlreadyExists);
    if (created) return created;
    const holder = await client.find(kind, object.metadata);
    if (holder && !holder.metadata.deletionTimestamp) return client.patch(kind, object.metadata, 'merge', object);
    await client.delete(kind, object.metadata, { gracePeriodSeconds: 0 }).catch(ignoreNotFound);
    return client.create(kind, object);
  }
}
