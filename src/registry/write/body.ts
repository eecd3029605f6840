// From the body of a request to an object of the right kind, name and namespace.
import { badRequest, invalid, type StatusError } from '../../kube/errors.ts';
import { Field } from '../../kube/field.ts';
import { equal, isObject, type JsonObject, quote, withField } from '../../kube/json.ts';
import { type Kind, splitApiVersion } from '../../kube/kind.ts';
import type { ResourceCall } from '../../kube/request.ts';
import type { KubeObject, ObjectMeta } from '../../kube/types.ts';
import { DecodeError } from '../../schema/decode-error.ts';
import { unconvertible } from '../../schema/fields/errors.ts';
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
  return { ...object, metadata: { ...object.metadata, ...changes } };
}

export function managerOf({ parameters, userAgent }: ResourceCall): string {
  if (parameters.fieldManager) return parameters.fieldManager;
  const slash = userAgent.indexOf('/');
  return (slash < 0 ? userAgent : userAgent.slice(0, slash)).slice(0, MAX_MANAGER_LENGTH);
}

function cannotHandle(sent: { apiVersion: string; kind: string }, wanted: string, cause: string): StatusError {
  const { version } = splitApiVersion(sent.apiVersion);
  return badRequest(`${sent.kind} in version ${quote(version)} cannot be handled as a ${wanted}: ${cause}`);
}

/** A built-in kind may leave out its `apiVersion` and `kind`, which the URL implies. */
function typed(
  { services }: RegistryRequest,
  { kind: wanted, custom, formerApiVersion }: Decoder,
  body: unknown,
): unknown {
  if (!isObject(body)) {
    const cause = `couldn't get version/kind; json parse error: the body is not a JSON object`;
    throw badRequest(`the object provided is unrecognized (must be of type ${wanted.kind}): ${cause}`);
  }
  if (body.apiVersion === wanted.apiVersion && body.kind === wanted.kind) return body;
  if (formerApiVersion && body.apiVersion === formerApiVersion && body.kind === wanted.kind)
    return { ...body, apiVersion: wanted.apiVersion };
  const apiVersion = typeof body.apiVersion === 'string' && body.apiVersion ? body.apiVersion : wanted.apiVersion;
  const kind = typeof body.kind === 'string' && body.kind ? body.kind : wanted.kind;
  if (custom && !body.kind) {
    const cause = `Object 'Kind' is missing in '${JSON.stringify(body)}'`;
    throw badRequest(`the object provided is unrecognized (must be of type ${wanted.kind}): ${cause}`);
  }
  const mismatch = `the API version in the data (${custom && !body.apiVersion ? '' : apiVersion}) does not match the expected API version (${wanted.apiVersion})`;
  if (custom && body.apiVersion !== wanted.apiVersion) throw badRequest(mismatch);
  // A custom resource of the wrong kind is refused by validation.
  if (custom) return body;
  if (services.catalog.typeName(apiVersion, kind) === undefined) {
    const cause = `no kind ${quote(kind)} is registered for version ${quote(apiVersion)} in scheme "pkg/api/legacyscheme/scheme.go:30"`;
    throw cannotHandle({ apiVersion, kind }, wanted.kind, cause);
  }
  if (kind !== wanted.kind) {
    const internal = splitApiVersion(wanted.apiVersion).group.split('.', 1)[0] || 'core';
    const cause = `converting (${splitApiVersion(apiVersion).version}.${kind}) to (${internal}.${wanted.kind}): unknown conversion`;
    throw cannotHandle({ apiVersion, kind }, wanted.kind, cause);
  }
  if (apiVersion !== wanted.apiVersion) throw badRequest(mismatch);
  return { ...body, apiVersion, kind };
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
    ...(request.caller.duplicateFields ?? []).map((path) => `duplicate field ${quote(path)}`),
    ...unknownFields.map((path) => `unknown field ${quote(path)}`),
  ];
  if (strict && problems.length > 0) throw new DecodeError(`strict decoding error: ${problems.join(', ')}`);
  request.warnAll(problems);
  return object;
}

/** The object that a POST or a PUT carries. */
export function decodeBody(request: RegistryRequest, decoder: Decoder, old?: KubeObject): KubeObject {
  try {
    return decodeStrictly(request, decoder, typed(request, decoder, request.call.body), old);
  } catch (error) {
    throw error instanceof DecodeError ? cannotHandle(decoder.kind, decoder.kind.kind, error.message) : error;
  }
}

/** The object that a patch has produced. */
export function decodePatched(
  request: RegistryRequest,
  decoder: Decoder,
  patched: unknown,
  old?: KubeObject,
): KubeObject {
  try {
    return decodeStrictly(request, decoder, typed(request, decoder, patched), old);
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    if (request.call.patchType === 'apply') throw unconvertible(patched as JsonObject, error);
    const at = Field.root();
    at.child('patch').invalid(JSON.stringify(patched), error.message);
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
