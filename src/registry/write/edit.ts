// What the client wants an object to become: by PUT, by one of the three patches, or by server-side apply.
import { conflict } from '../../kube/errors.ts';
import type { JsonObject } from '../../kube/json.ts';
import { keyOf } from '../../kube/kind.ts';
import type { KubeObject } from '../../kube/types.ts';
import { applyJsonPatch } from '../../schema/patch/json.ts';
import { applyMergePatch } from '../../schema/patch/merge.ts';
import { applyStrategicPatch } from '../../schema/patch/strategic.ts';
import type { RegistryRequest } from '../request.ts';
import { decodeBody, decodePatched, inNamespace, managerOf, requireName, withDistinctOwners } from './body.ts';
import { withOwnership } from './ownership.ts';
import type { Surface } from './surface.ts';

function patched({ call: { patchType, body } }: RegistryRequest, { shape }: Surface, live: JsonObject): JsonObject {
  if (patchType === 'json') return applyJsonPatch(live, body);
  return patchType === 'strategic' ? applyStrategicPatch(shape, live, body) : applyMergePatch(live, body);
}

/** A PUT that names a uid is meant for that object, and not for a later one with the same name. */
function requireUid(
  { resource, call, dryRun }: RegistryRequest,
  { metadata: { uid } }: KubeObject,
  live?: KubeObject,
): void {
  const stored = live?.metadata.uid ?? '';
  if (!uid || uid === stored) return;
  // A dry run is refused before the store has added its prefix.
  const key = `${resource.collection.name}${keyOf(call)}`.replace(dryRun ? '/registry' : '', '');
  const precondition = `Precondition failed: UID in precondition: ${uid}, UID in object meta: ${stored}`;
  const cause = `StorageError: invalid object, Code: 4, Key: ${key}, ResourceVersion: 0, AdditionalErrorMsg: ${precondition}`;
  throw conflict(resource.kind, call.name, cause);
}

/** The body of a PUT, checked against the URL. */
export function replacement(request: RegistryRequest, surface: Surface, live: KubeObject | undefined): KubeObject {
  const object = inNamespace(request, decodeBody(request, surface, live));
  requireName(request, object);
  requireUid(request, object, live);
  return object;
}

/** The edited object, with its `managedFields`. Without `live`, the object is being created. */
export function edited(request: RegistryRequest, surface: Surface, live: KubeObject | undefined): KubeObject {
  const { call, services } = request;
  const liveJson = live as JsonObject | undefined;
  const fromPatch = (result: JsonObject): KubeObject => {
    const object = inNamespace(request, decodePatched(request, surface, result, live));
    requireName(request, object);
    return object;
  };

  if (call.patchType === 'apply') {
    const { body, parameters } = call;
    const now = services.clock.timestamp();
    const merged = surface.fields.apply(
      liveJson,
      body as JsonObject,
      managerOf(request),
      parameters.force ?? false,
      now,
    );
    return withDistinctOwners(request, fromPatch(merged));
  }
  const sent = call.verb === 'update' ? (call.body as JsonObject) : patched(request, surface, liveJson ?? {});
  const object = call.verb === 'update' ? replacement(request, surface, live) : fromPatch(sent);
  return withOwnership(request, surface.fields, live, withDistinctOwners(request, object), sent);
}
