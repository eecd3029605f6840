// From the body of a request to an object of the right kind, name and namespace.
import { BoundedMap } from '../../kube/bounded-map.ts';
import { badRequest, invalid, type StatusError } from '../../kube/errors.ts';
import { Field } from '../../kube/field.ts';
import {
  equal,
  goEscaped,
  isObject,
  type JsonObject,
  omit,
  quote,
  valueAt,
  withField,
  withValueAt,
} from '../../kube/json.ts';
import { type Kind, splitApiVersion } from '../../kube/kind.ts';
import type { ResourceCall } from '../../kube/request.ts';
import type { KubeObject, ObjectMeta } from '../../kube/types.ts';
import { DecodeError } from '../../schema/decode-error.ts';
import { unconvertible } from '../../schema/fields/errors.ts';
import { inGoOrder } from '../../schema/go-order.ts';
import { showPlain } from '../../schema/patch/errors.ts';
import type { Shape } from '../../schema/shape.ts';
import type { RegistryRequest } from '../request.ts';
import { MAX_MANAGER_LENGTH } from '../validation/options.ts';

/** A kind that a request may carry, and how to read it. */
export interface Decoder {
  readonly kind: Pick<Kind, 'apiVersion' | 'kind'>;
  readonly custom?: boolean;
  /** An older version with the same fields, which clients may still send. */
  readonly formerApiVersion?: string;
  decode(body: unknown, old?: KubeObject, unknownFields?: string[], applied?: boolean): KubeObject;
}

export function withMetadata<T extends KubeObject>(object: T, changes: ObjectMeta): T {
  return withField(object, 'metadata', { ...object.metadata, ...changes });
}

/** So that the entries of one client share one name, which then compares at once. */
const managersByAgent = (): BoundedMap<string, string> => new BoundedMap(64);

export function managerOf({ call: { parameters, userAgent }, services }: RegistryRequest): string {
  if (parameters.fieldManager) return parameters.fieldManager;
  const managers = services.once(managersByAgent);
  return (
    managers.get(userAgent) ??
    managers.set(userAgent, userAgent.replace(/\/.*|\p{C}/gsu, '').slice(0, MAX_MANAGER_LENGTH))
  );
}

function cannotHandle(sent: { apiVersion: string; kind: string }, wanted: string, cause: string): StatusError {
  const { version } = splitApiVersion(sent.apiVersion);
  return badRequest(`${sent.kind} in version ${quote(version)} cannot be handled as a ${wanted}: ${cause}`);
}

/** Why the real server could not read this type as the wanted one, if there is a reason. */
function typeProblem(
  { services }: RegistryRequest,
  wanted: Decoder['kind'],
  { apiVersion, kind }: Decoder['kind'],
): string | undefined {
  const { group } = splitApiVersion(wanted.apiVersion);
  if (services.catalog.typeName(apiVersion, kind) === undefined) {
    const scheme =
      group === 'apiextensions.k8s.io' ? 'pkg/apiserver/apiserver.go:55' : 'pkg/api/legacyscheme/scheme.go:30';
    return `no kind ${quote(kind)} is registered for version ${quote(apiVersion)} in scheme ${quote(scheme)}`;
  }
  if (kind === wanted.kind) return undefined;
  const internal = group.split('.', 1)[0] || 'core';
  return `converting (${splitApiVersion(apiVersion).version}.${kind}) to (${internal}.${wanted.kind}): unknown conversion`;
}

/** A built-in kind may leave out its `apiVersion` and `kind`, which the URL implies. */
function typeOf(body: JsonObject, wanted: Decoder['kind']): Decoder['kind'] {
  const { apiVersion, kind } = body;
  return {
    apiVersion: typeof apiVersion === 'string' && apiVersion ? apiVersion.replace(/^\//, '') : wanted.apiVersion,
    kind: typeof kind === 'string' && kind ? kind : wanted.kind,
  };
}

function wrongVersion(sent: unknown, wanted: string): StatusError {
  return badRequest(
    `the API version in the data (${showPlain(sent ?? '')}) does not match the expected API version (${wanted})`,
  );
}

/** The body, with the wanted `apiVersion` and `kind`. Throws `DecodeError` if it is of another type. */
function typed(
  request: RegistryRequest,
  { kind: wanted, custom, formerApiVersion }: Decoder,
  body: JsonObject,
): JsonObject {
  if (body.apiVersion === wanted.apiVersion && body.kind === wanted.kind) return body;
  if (formerApiVersion && body.apiVersion === formerApiVersion && body.kind === wanted.kind)
    return { ...body, apiVersion: wanted.apiVersion };
  if (custom) {
    const at = Field.root();
    if (body.apiVersion === wanted.apiVersion) at.child('kind').invalid(body.kind ?? '', `must be ${wanted.kind}`);
    else if (request.call.verb !== 'patch') throw wrongVersion(body.apiVersion, wanted.apiVersion);
    else at.child('apiVersion').invalid(body.apiVersion ?? '', `must be ${wanted.apiVersion}`);
    const { apiVersion, kind } = typeOf(body, wanted);
    const name = showPlain(valueAt(body, ['metadata', 'name']) ?? '');
    throw invalid({ group: splitApiVersion(apiVersion).group, kind }, name, at.errors);
  }
  const sent = typeOf(body, wanted);
  const problem = typeProblem(request, wanted, sent);
  if (problem) throw new DecodeError(problem);
  if (sent.apiVersion !== wanted.apiVersion) throw wrongVersion(sent.apiVersion, wanted.apiVersion);
  return { ...body, ...sent };
}

/** Decodes under the call's `fieldValidation`. Throws `DecodeError`. */
function decodeStrictly(request: RegistryRequest, decoder: Decoder, body: unknown, old?: KubeObject): KubeObject {
  const { fieldValidation } = request.call.parameters;
  const applied = request.call.patchType === 'apply';
  const strict = fieldValidation === 'Strict';
  if (!strict && (fieldValidation === 'Ignore' || !request.wantsWarnings))
    return decoder.decode(body, old, undefined, applied);
  const unknownFields: string[] = [];
  const object = decoder.decode(body, old, unknownFields, applied);
  const problems = [
    ...(request.caller.repeatedKeys ?? []),
    ...unknownFields.map((path) => `unknown field ${quote(path)}`),
  ];
  if (strict && problems.length > 0) throw new DecodeError(`strict decoding error: ${problems.join(', ')}`);
  request.warnAll(problems);
  return object;
}

/** The object that a POST or a PUT carries. */
export function decodeBody(request: RegistryRequest, decoder: Decoder, old?: KubeObject): KubeObject {
  const { body } = request.call;
  if (!isObject(body)) throw badRequest(`the object provided is unrecognized (must be of type ${decoder.kind.kind})`);
  try {
    return decodeStrictly(request, decoder, typed(request, decoder, body), old);
  } catch (error) {
    throw error instanceof DecodeError
      ? cannotHandle(typeOf(body, decoder.kind), decoder.kind.kind, error.message)
      : error;
  }
}

/** The objects that a JSON patch or a merge patch leads through, as a tree. */
function reopenedBy({ patchType, body }: ResourceCall): unknown {
  if (patchType !== 'json') return body;
  const paths = (body as readonly JsonObject[]).map(({ path }) => showPlain(path).split('/').slice(1));
  return paths.filter(({ length }) => length > 0).reduce<object>((tree, path) => withValueAt(tree, path, true), {});
}

/** The object that a patch has produced. */
export function decodePatched(
  request: RegistryRequest,
  decoder: Decoder & { readonly shape: Shape },
  patched: JsonObject,
  old?: KubeObject,
): KubeObject {
  const { call } = request;
  const { apiVersion, kind } = decoder.kind;
  // The result of a strategic patch is never asked what type it is.
  const body =
    call.patchType === 'strategic' ? withField(withField(patched, 'apiVersion', apiVersion), 'kind', kind) : patched;
  if (!body.apiVersion && !decoder.custom) {
    // The real server then reads the object as its internal type, in which it recognises no field.
    const fields = Object.keys(omit(body, 'apiVersion', 'kind')).sort();
    request.warnAll(fields.map((field) => `unknown field ${quote(field)}`));
    return decoder.decode({ apiVersion, kind });
  }
  try {
    return decodeStrictly(request, decoder, typed(request, decoder, body), old);
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    if (call.patchType === 'apply') throw unconvertible(patched, error);
    const at = Field.root().child('patch');
    if (call.patchType === 'strategic') at.invalid(showPlain(call.body), error.conversionMessage);
    else {
      const shown = inGoOrder(decoder.custom ? undefined : decoder.shape, patched, reopenedBy(call));
      at.invalid(goEscaped(JSON.stringify(shown)), error.message);
    }
    throw invalid({ group: '', kind: '' }, '', at.errors);
  }
}

/** Gives the object the namespace of the URL; another one is an error. */
export function inNamespace({ call }: RegistryRequest, object: KubeObject): KubeObject {
  const { namespace = '' } = object.metadata;
  if (namespace === call.namespace) return object;
  if (namespace !== '' && call.namespace !== '') {
    throw badRequest('the namespace of the provided object does not match the namespace sent on the request');
  }
  return { ...object, metadata: withField(object.metadata, 'namespace', call.namespace || undefined) };
}

export function requireName({ call }: RegistryRequest, { metadata: { name } }: KubeObject): void {
  if (name === call.name) return;
  if (!name) {
    throw badRequest(`the name of the object (${call.name} based on URL) was undeterminable: name must be provided`);
  }
  throw badRequest(`the name of the object (${name}) does not match the name on the URL (${call.name})`);
}

export function withDistinctOwners(request: RegistryRequest, object: KubeObject): KubeObject {
  const owners = object.metadata.ownerReferences;
  if (owners === undefined || owners.length < 2) return object;
  const isRepeat = owners.map((owner, i) => owners.findIndex((other) => equal(other, owner)) < i);
  if (!isRepeat.includes(true)) return object;
  const uids = owners.filter((_, i) => isRepeat[i]).map(({ uid }) => uid);
  request.warn(
    `.metadata.ownerReferences contains duplicate entries; API server dedups owner references in 1.20+, and may reject such requests as early as 1.24; please fix your requests; duplicate UID(s) observed: ${uids.join(', ')}`,
  );
  return withMetadata(object, { ownerReferences: owners.filter((_, i) => !isRepeat[i]) });
}
