// The failures that the API reports, worded as the real server words them.
import { describeFieldErrors, type FieldError } from './field.ts';
import { quote } from './json.ts';
import { qualified } from './kind.ts';

export interface FailureDetails {
  readonly name?: string;
  readonly group?: string;
  readonly kind?: string;
  readonly uid?: string;
  readonly causes?: readonly { readonly reason?: string; readonly message?: string; readonly field?: string }[];
  readonly retryAfterSeconds?: number;
}

/** A `Status` that reports a failure. */
export interface Failure {
  readonly kind: 'Status';
  readonly apiVersion: 'v1';
  readonly metadata: { readonly continue?: string };
  readonly status: 'Failure';
  readonly message: string;
  readonly reason?: string;
  readonly details?: FailureDetails;
  readonly code: number;
}

/** A refusal by the API server, in process or remote. */
export class StatusError extends Error {
  override readonly name = 'StatusError';
  readonly code: number;
  /** Such as `NotFound`; empty where the server gives none. */
  readonly reason: string;
  readonly details: FailureDetails | undefined;

  constructor(code: number, reason: string, message: string, details?: FailureDetails) {
    super(message);
    this.code = code;
    this.reason = reason;
    this.details = details;
  }

  get status(): Failure {
    const { message, reason, details, code } = this;
    return {
      kind: 'Status',
      apiVersion: 'v1',
      metadata: {},
      status: 'Failure',
      message,
      reason: reason || undefined,
      details,
      code,
    };
  }
}

export interface GroupResource {
  readonly group: string;
  readonly plural: string;
}

/** Such as `pods` or `deployments.apps`. */
export const resourceName = ({ group, plural }: GroupResource): string => qualified(plural, group);

const detailsOf = (group: string, kind: string, name: string): FailureDetails => ({
  name: name || undefined,
  group: group || undefined,
  kind: kind || undefined,
});

export function notFound({ group, plural }: GroupResource, name: string): StatusError {
  const message = `${qualified(plural, group)} ${quote(name)} not found`;
  return new StatusError(404, 'NotFound', message, detailsOf(group, plural, name));
}

/** For a path that names nothing that is served. */
export function noSuchResource(): StatusError {
  return new StatusError(404, 'NotFound', 'the server could not find the requested resource', {});
}

export function alreadyExists({ group, plural }: GroupResource, name: string, prefix = ''): StatusError {
  const message = `${prefix}${qualified(plural, group)} ${quote(name)} already exists`;
  return new StatusError(409, 'AlreadyExists', message, detailsOf(group, plural, name));
}

export function conflict({ group, plural }: GroupResource, name: string, cause: string): StatusError {
  const message = `Operation cannot be fulfilled on ${qualified(plural, group)} ${quote(name)}: ${cause}`;
  return new StatusError(409, 'Conflict', message, detailsOf(group, plural, name));
}

export function forbidden(
  { group, plural }: GroupResource,
  name: string,
  cause: string,
  causes?: FailureDetails['causes'],
): StatusError {
  const subject = plural === '' ? '' : `${qualified(plural, group)}${name === '' ? '' : ` ${quote(name)}`} is `;
  return new StatusError(403, 'Forbidden', `${subject}forbidden: ${cause}`, {
    ...detailsOf(group, plural, name),
    causes,
  });
}

export function invalid(
  { group, kind }: { readonly group: string; readonly kind: string },
  name: string,
  errors: readonly FieldError[],
): StatusError {
  const message = `${qualified(kind, group)} ${quote(name)} is invalid: ${describeFieldErrors(errors)}`;
  return new StatusError(422, 'Invalid', message, { ...detailsOf(group, kind, name), causes: errors });
}

export function badRequest(message: string): StatusError {
  return new StatusError(400, 'BadRequest', message);
}

export function unauthorized(): StatusError {
  return new StatusError(401, 'Unauthorized', 'Unauthorized');
}

export function methodNotSupported({ group, plural }: GroupResource, action: string): StatusError {
  const message = `${action} is not supported on resources of kind ${quote(qualified(plural, group))}`;
  return new StatusError(405, 'MethodNotAllowed', message, detailsOf(group, plural, ''));
}

export function methodNotAllowed(): StatusError {
  return new StatusError(
    405,
    'MethodNotAllowed',
    'the server does not allow this method on the requested resource',
    {},
  );
}

export function expired(message: string): StatusError {
  return new StatusError(410, 'Expired', message);
}

export function tooLarge(message: string): StatusError {
  return new StatusError(413, 'RequestEntityTooLarge', `Request entity too large: ${message}`);
}

export function tooManyRequests(message: string, retryAfterSeconds: number): StatusError {
  return new StatusError(429, 'TooManyRequests', message, { retryAfterSeconds: retryAfterSeconds || undefined });
}

export function internalError(cause: string): StatusError {
  return new StatusError(500, 'InternalError', `Internal error occurred: ${cause}`, { causes: [{ message: cause }] });
}

export function serviceUnavailable(message: string): StatusError {
  return new StatusError(503, 'ServiceUnavailable', message);
}

export const hasReason = (error: unknown, reason: string): boolean =>
  error instanceof StatusError && error.reason === reason;
export const isNotFound = (error: unknown): boolean => hasReason(error, 'NotFound');
export const isConflict = (error: unknown): boolean => hasReason(error, 'Conflict');
export const isAlreadyExists = (error: unknown): boolean => hasReason(error, 'AlreadyExists');

export const isNamespaceTerminating = (error: unknown): boolean =>
  error instanceof StatusError && (error.details?.causes ?? []).some(({ reason }) => reason === 'NamespaceTerminating');

/** For a failed create: whether its namespace is gone, or on its way out. */
export const isNamespaceGoing = (error: unknown): boolean => isNotFound(error) || isNamespaceTerminating(error);

/** For `.catch(ignoreNotFound)`, where an object that is already gone needs no more work. */
export function ignoreNotFound(error: unknown): undefined {
  if (!isNotFound(error)) throw error;
}

export function ignoreAlreadyExists(error: unknown): undefined {
  if (!isAlreadyExists(error)) throw error;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Something that the user gave us is wrong: a flag, a file, a port. Shown as one line, with no stack trace. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}
