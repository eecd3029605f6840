import { type Awaitable, andThen } from '../../kube/awaitable.ts';
import { conflict, invalid, notFound } from '../../kube/errors.ts';
import { Field } from '../../kube/field.ts';
import { copyWith, equal, omit, quote, withField } from '../../kube/json.ts';
import type { KubeObject, StoredMeta } from '../../kube/types.ts';
import { withoutTimestampOnlyChanges } from '../../schema/fields/manager.ts';
import { unclassified } from '../../schema/patch/errors.ts';
import type { Answer, RegistryRequest } from '../request.ts';
import { checkChangedMetadata } from '../validation/metadata-rules.ts';
import { admissionRequest } from './admit.ts';
import { withMetadata } from './body.ts';
import { type Attempt, type Current, commit, readCurrent, START_OVER, untilCommitted } from './commit.ts';
import { insert, withoutSystemFields } from './create.ts';
import { edited, replacement } from './edit.ts';
import { type Surface, surfaceOf } from './surface.ts';

type Parts = KubeObject & { readonly spec?: unknown; readonly status?: unknown };

const MODIFIED = 'the object has been modified; please apply your changes to the latest version and try again';

/** PUT and PATCH, of an object or of a subresource: read, change, compare and swap. */
export function update(request: RegistryRequest): Promise<Answer> {
  const surface = surfaceOf(request);
  return untilCommitted(() => {
    const reading = readCurrent(request);
    return reading instanceof Promise
      ? reading.then((current) => attempt(request, surface, current))
      : attempt(request, surface, reading);
  });
}

function attempt(request: RegistryRequest, surface: Surface, current: Current | undefined): Attempt<Answer> {
  return current ? replace(request, surface, current) : createInstead(request, surface);
}

async function createInstead(request: RegistryRequest, surface: Surface): Attempt<Answer> {
  const { resource, call, services, user } = request;
  const applies = call.patchType === 'apply';
  // A kind that PUT may create can also be created through its status.
  const creates = resource.strategy.createOnUpdate
    ? (applies || call.verb === 'update') && (call.subresource === '' || call.subresource === 'status')
    : applies && call.subresource === '';
  if (!creates) {
    if (call.verb === 'update') replacement(request, surface, undefined);
    throw notFound(resource.kind, call.name);
  }
  const sent = edited(request, surface, undefined);
  const { uid } = sent.metadata;
  if (uid) {
    const cause = `uid mismatch: the provided object specified uid ${uid}, and no existing object was found`;
    throw conflict(resource.kind, call.name, cause);
  }
  services.authorizer.require({ ...call, user, verb: 'create' });
  // A dry run never reaches the store, which is what would replace the version that was sent.
  const metadata = request.dryRun ? sent.metadata : withField(sent.metadata, 'resourceVersion', undefined as never);
  const bare = withoutSystemFields({ ...sent, metadata });
  const admitted = await request.admission.mutate(admissionRequest(request, surface, 'CREATE', bare, undefined));
  return insert(request, admitted as KubeObject);
}

function requireCurrentVersion({ resource, call }: RegistryRequest, sent: StoredMeta, old: StoredMeta): void {
  const { kind, strategy } = resource;
  if (sent.resourceVersion && sent.resourceVersion !== '0') {
    if (sent.resourceVersion !== old.resourceVersion && /\D/.test(sent.resourceVersion)) {
      throw unclassified(`strconv.ParseUint: parsing ${quote(sent.resourceVersion)}: invalid syntax`);
    }
    if (sent.resourceVersion !== old.resourceVersion) throw conflict(kind, call.name, MODIFIED);
  } else if (strategy.versionRequired) {
    const at = Field.root();
    at.child('metadata').child('resourceVersion').invalid(0, 'must be specified for an update');
    throw invalid({ group: kind.group, kind: kind.plural }, call.name, at.errors);
  }
}

/** Puts back the metadata that only the server sets. */
function withServerMetadata(sent: StoredMeta, old: StoredMeta): StoredMeta {
  let metadata = withField(sent, 'generation', old.generation);
  metadata = withField(metadata, 'uid', sent.uid || old.uid);
  metadata = withField(metadata, 'resourceVersion', old.resourceVersion);
  metadata = withField(metadata, 'creationTimestamp', old.creationTimestamp);
  metadata = withField(metadata, 'deletionTimestamp', old.deletionTimestamp ?? sent.deletionTimestamp);
  return withField(
    metadata,
    'deletionGracePeriodSeconds',
    sent.deletionGracePeriodSeconds ?? old.deletionGracePeriodSeconds,
  );
}

/** The subresource whose rules apply. A change of scale is an ordinary update of the object. */
const endpointName = ({ call }: RegistryRequest): string => (call.subresource === 'scale' ? '' : call.subresource);

function withStatus(old: Parts, metadata: StoredMeta, status: unknown): Parts {
  return status === undefined ? { ...omit(old, 'status'), metadata } : copyWith(old, { metadata, status });
}

function prepared(request: RegistryRequest, sent: Parts, old: Parts): KubeObject {
  const { resource } = request;
  const { strategy } = resource;
  const name = endpointName(request);
  const metadata = withServerMetadata(
    request.dryRun ? sent.metadata : withField(sent.metadata, 'selfLink', undefined),
    old.metadata,
  );
  let object: Parts =
    name === 'status' ? withStatus(old, metadata, sent.status) : withField(sent, 'metadata', metadata);
  if (name !== '') object = resource.endpoint(name)?.prepare?.(object, old, request) ?? object;
  else {
    if (resource.hasStatus && !strategy.keepsSentStatus) object = withField(object, 'status', old.status);
    object = strategy.prepareForUpdate?.(object, old, request) ?? object;
  }
  const { generation } = strategy;
  if (!generation || name === 'status') return object;
  const changed = generation === true ? !equal(object.spec, old.spec) : generation.changed(object, old);
  return changed ? withMetadata(object, { generation: (old.metadata.generation ?? 0) + 1 }) : object;
}

function validate(request: RegistryRequest, object: KubeObject, old: KubeObject): Awaitable<void> {
  const { resource, call } = request;
  const { strategy } = resource;
  const name = endpointName(request);
  const endpoint = resource.endpoint(name);
  const at = Field.root();
  checkChangedMetadata(resource, name, object, old, at);
  const checking = name === '' ? checkUpdate(request, object, old, at) : endpoint?.validate?.(object, old, at, request);
  return andThen(checking, () => {
    if (at.errors.length > 0) throw invalid(resource.storedKind, call.name, at.errors);
    if (request.wantsWarnings) request.warnAll((name === '' ? strategy : endpoint)?.warnings?.(object, old));
  });
}

function checkUpdate(request: RegistryRequest, object: KubeObject, old: KubeObject, at: Field): Awaitable<void> {
  const { strategy } = request.resource;
  return andThen(strategy.revalidates ? strategy.validate?.(object, at, request) : undefined, () =>
    strategy.validateUpdate
      ? strategy.validateUpdate(object, old, at, request)
      : strategy.validate?.(object, at, request),
  );
}

/** The update that takes away a deleted object's last finalizer also removes the object. */
function releases({ resource }: RegistryRequest, object: KubeObject, { metadata }: KubeObject): boolean {
  if (!metadata.deletionTimestamp || metadata.deletionGracePeriodSeconds) return false;
  return !object.metadata.finalizers?.length && !resource.strategy.isHeld?.(object);
}

async function replace(request: RegistryRequest, surface: Surface, current: Current): Attempt<Answer> {
  const { resource, admission } = request;
  const old = current.object;
  const live = surface.editable(old);
  const admitted = await admission.mutate(
    admissionRequest(request, surface, 'UPDATE', edited(request, surface, live), live),
  );
  const sent = surface.merge(admitted as KubeObject, old);
  requireCurrentVersion(request, sent.metadata, old.metadata);
  const object = withoutTimestampOnlyChanges<KubeObject>(old, prepared(request, sent, old));
  await validate(request, object, old);
  await admission.validate(admissionRequest(request, surface, 'UPDATE', surface.show(object), surface.show(old)));

  if (releases(request, object, old)) {
    const removed = await commit(request, current, undefined, undefined);
    if (removed === START_OVER) return removed;
    return {
      code: 200,
      body: surface.show(withMetadata(object, { resourceVersion: removed.object.metadata.resourceVersion })),
    };
  }
  const stored = resource.strategy.conversion ? await resource.toStored(object) : object;
  if (equal(stored, current.entry.value)) return { code: 200, body: surface.show(old) };
  const result = await commit(request, current, object, stored);
  return result === START_OVER ? result : { code: 200, body: surface.show(result.object) };
}

/** Replaces an object with whatever `change` makes of it, for the server's own use. */
export function changeUnchecked(
  request: RegistryRequest,
  change: (old: KubeObject) => KubeObject,
): Promise<KubeObject> {
  const { resource, call } = request;
  return untilCommitted(async () => {
    const current = await readCurrent(request);
    if (current === undefined) throw notFound(resource.kind, call.name);
    const object = change(current.object);
    if (equal(object, current.object)) return current.object;
    const result = releases(request, object, current.object)
      ? await commit(request, current, undefined, undefined)
      : await commit(request, current, object, resource.strategy.conversion ? await resource.toStored(object) : object);
    return result === START_OVER ? result : result.object;
  });
}
