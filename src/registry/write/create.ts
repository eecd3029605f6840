import type { Awaitable } from '../../kube/awaitable.ts';
import { alreadyExists, invalid, StatusError } from '../../kube/errors.ts';
import { Field } from '../../kube/field.ts';
import { copyWith, omit, withField } from '../../kube/json.ts';
import { keyOf } from '../../kube/kind.ts';
import type { KubeObject, StoredMeta } from '../../kube/types.ts';
import type { Answer, RegistryRequest } from '../request.ts';
import { checkNewMetadata } from '../validation/metadata-rules.ts';
import { admissionRequest } from './admit.ts';
import { decodeBody, inNamespace, withDistinctOwners, withMetadata } from './body.ts';
import { type Attempt, commit, START_OVER, untilCommitted } from './commit.ts';
import { withOwnership } from './ownership.ts';

const MAX_PREFIX_LENGTH = 58;
const NAME_ATTEMPTS = 8;

export function withoutSystemFields(object: KubeObject): KubeObject {
  const { metadata } = object;
  const kept = omit(
    metadata,
    'uid',
    'creationTimestamp',
    'deletionTimestamp',
    'deletionGracePeriodSeconds',
    'selfLink',
  );
  return withField(object, 'metadata', kept as StoredMeta);
}

export function create(request: RegistryRequest): Promise<Answer> {
  const { resource, call } = request;
  const sent = withDistinctOwners(request, withoutSystemFields(inNamespace(request, decodeBody(request, resource))));
  const managed = withOwnership(request, resource.fieldManager(''), undefined, sent, call.body);
  const admitting = request.admission.mutate(admissionRequest(request, resource, 'CREATE', managed, undefined));
  return untilCommitted(() => insert(request, admitting as Awaitable<KubeObject>));
}

function freeName({ resource, services }: RegistryRequest, { generateName = '', namespace }: StoredMeta): string {
  for (let attempt = 1; ; attempt++) {
    const name = [generateName.slice(0, MAX_PREFIX_LENGTH), services.random.suffix()].join('');
    if (attempt === NAME_ATTEMPTS || resource.collection.get(keyOf({ name, namespace })) === undefined) return name;
  }
}

function prepared(request: RegistryRequest, sent: KubeObject): KubeObject {
  const { resource, services } = request;
  const { strategy } = resource;
  const uid = services.random.uid();
  const creationTimestamp = services.clock.timestamp();
  const name = sent.metadata.name || (sent.metadata.generateName ? freeName(request, sent.metadata) : '');
  const metadata = strategy.generation
    ? copyWith(sent.metadata, { generation: 1, uid, creationTimestamp, name })
    : copyWith(sent.metadata, { uid, creationTimestamp, name });
  const named: KubeObject & { readonly status?: unknown } = withField(sent, 'metadata', metadata);
  const resetsStatus = resource.hasStatus && !strategy.keepsInitialStatus;
  const object = resetsStatus ? withField(named, 'status', resource.zero.status) : named;
  return strategy.prepareForCreate?.(object, request) ?? object;
}

/** The rest of a creation, from what mutating admission makes of the object. PUT and server-side apply join here. */
export async function insert(request: RegistryRequest, admitting: Awaitable<KubeObject>): Attempt<Answer> {
  const { resource } = request;
  const { strategy, kind } = resource;
  const object = prepared(request, withDistinctOwners(request, await admitting));
  const { name, resourceVersion } = object.metadata;

  const at = Field.root();
  checkNewMetadata(resource, object, at);
  await strategy.validate?.(object, at, request);
  if (at.errors.length > 0) throw invalid(resource.storedKind, name, at.errors);
  if (request.wantsWarnings) request.warnAll(strategy.warnings?.(object, undefined));
  await request.admission.validate(admissionRequest(request, resource, 'CREATE', object, undefined));

  if (resourceVersion && resourceVersion !== '0' && !request.dryRun) {
    throw new StatusError(500, '', 'resourceVersion should not be set on objects to be created');
  }
  const key = keyOf(object.metadata);
  const existing = resource.collection.get(key)?.value;
  if (existing && request.call.verb !== 'create') return START_OVER;
  if (existing) throw alreadyExists(kind, name, existing.metadata.deletionTimestamp ? 'object is being deleted: ' : '');
  const stored = strategy.conversion ? await resource.toStored(object) : object;
  // `prepared` has copied the object and its metadata. What a conversion webhook makes of them may be shared.
  const result = await commit(request, key, object, stored, !resource.custom);
  return result === START_OVER ? result : { code: 201, body: result.object };
}

/** Stores an object as it is, for the server's own use. */
export async function insertUnchecked(request: RegistryRequest, sent: KubeObject): Promise<KubeObject> {
  const { resource, services } = request;
  const stamps = { uid: services.random.uid(), creationTimestamp: services.clock.timestamp() };
  const object = withMetadata({ ...resource.zero, ...sent }, stamps);
  const result = await commit(request, keyOf(object.metadata), object, await resource.toStored(object));
  if (result === START_OVER) throw alreadyExists(resource.kind, object.metadata.name);
  return result.object;
}
